use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use baton::*;

static INITIALISED: AtomicBool = AtomicBool::new(false);

baton::agent! {
    identity: identity,
    handle: handle,
    init: || INITIALISED.store(true, Ordering::Relaxed),
}

fn identity() -> Identity {
    let needs = Needs { kv: true, ..Needs::default() };
    Identity { name: "reach".into(), needs, ..Identity::default() }
}

fn handle(turn: &Turn) -> Result<Outcome> {
    assert!(INITIALISED.load(Ordering::Relaxed));
    let before = system::now();
    system::sleep(Duration::from_millis(5));
    assert!(system::now() >= before + Duration::from_millis(5));
    let mut luck = [0; 16];
    system::random(&mut luck);
    system::print("printed\n");

    turn.log(Level::Info, "logged");
    turn.emit("Emitted. ")?;
    turn.place(&turn.message)?;
    let count: Option<u32> = turn.get("count")?;
    turn.swap("count", count, count.unwrap_or(0) + 1)?;
    let refusals = [
        turn.model(&ModelRequest::default()).err(),
        turn.http(&HttpRequest::get("https://ungranted.example/")).err(),
        turn.call_tool("crm/find", Value::Null).err(),
        turn.delegate(&[]).err(),
    ];
    let denied = refusals.iter().flatten().filter(|error| error.is(Code::Denied)).count();
    let (count, luck) = (turn.get::<u32>("count")?, format!("{luck:?}"));
    let checked_at = Claim::observed("It is now.", "the clock").checked_at;
    let data = json!({"count": count, "denied": denied, "luck": luck, "now": checked_at});
    Ok(Outcome::reply("Replied.").with_data(data))
}
