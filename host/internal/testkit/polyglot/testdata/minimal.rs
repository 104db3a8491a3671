use baton::{Identity, Outcome, Result, Turn};

baton::agent! { identity: identity, handle: handle }

fn identity() -> Identity {
    Identity { name: "minimal".into(), ..Identity::default() }
}

#[inline(never)]
fn explode(message: &str) -> ! {
    panic!("cannot bear {message}")
}

fn handle(turn: &Turn) -> Result<Outcome> {
    match turn.message.as_str() {
        "this" => explode(&turn.message),
        message => Ok(Outcome::reply(message)),
    }
}
