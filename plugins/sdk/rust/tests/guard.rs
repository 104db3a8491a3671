use baton::guard::{Answer, Input};
use baton::testing::GuardHost;
use baton::{Envelope, HttpRequest, Identity, Result, json};

baton::guard! { identity: Identity::default, check: quota }

/// Blocks whatever a user causes once there has been too much.
fn quota(input: &Input) -> Result<Answer> {
    let seen: u64 = input.get("seen")?.unwrap_or(0);
    if input.config["most"].as_u64().is_some_and(|most| seen >= most) {
        return Ok(Answer::block(input.at.as_str(), ""));
    }
    input.set("seen", seen + 1)?;
    Ok(Answer::Allow)
}

#[test]
fn a_guard_reaches_the_scripted_host() {
    let mut host = GuardHost::new(quota);
    host.config = json!({"most": 1});
    assert!(host.message("hi").unwrap_err().message.starts_with("denied"));

    host.imports.kv = Some(Default::default());
    assert_eq!(host.message("hi"), Ok(Answer::Allow));
    assert_eq!(host.imports.calls, ["kv", "kv"]);
    let answers = [
        host.reply("Hello."),
        host.envelope("billing", &Envelope::new("Refund it.")),
        host.tool("shop/list", &json!({})),
        host.http(&HttpRequest::get("https://example.com/")),
    ];
    assert_eq!(answers, ["reply", "envelope", "tool", "http"].map(|at| Ok(Answer::block(at, ""))));
}
