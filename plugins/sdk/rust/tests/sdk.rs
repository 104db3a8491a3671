//! The SDK as an agent uses it, against the scripted host.

use std::time::Duration;

use baton::testing::{Host, calls, replies, says};
use baton::*;

fn host(handle: fn(&Turn) -> Result<Outcome>) -> Host {
    let identity = || Identity { version: "1.2.0".into(), ..Identity::default() };
    let accept = |envelope: &Envelope| match envelope.inputs.contains_key("id") {
        true => Ok(()),
        false => Err(Reject::new("inputs.id", "Which one?")),
    };
    Host::new(Agent { identity, scope: None, transfers: None, accept: Some(accept), handle })
}

#[test]
fn state_lasts_until_forgotten_or_done() {
    let mut host = host(|turn| {
        turn.remember(|count: &mut u32| {
            *count += 1;
            Ok(match turn.message.as_str() {
                "forget" => Outcome::reply("").forget(),
                "bye" => Outcome::done(""),
                _ => Outcome::reply(format!("{count}{}", turn.state_version)),
            })
        })
    });
    let said = ["a", "b", "forget", "c", "bye", "d"].map(|message| host.say(message).text);
    assert_eq!(said, ["1", "21.2.0", "", "1", "", "1"]);

    host.turn.state = json!("of another shape");
    assert!(host.say("e").message.starts_with("read the state"));
}

fn stepper(turn: &Turn) -> Result<Outcome> {
    turn.remember(|open: &mut bool| {
        turn.steps(open, |open| match open {
            false => Prompt::new("shut").step_tool("open", "", Value::Null, |open, ()| {
                *open = true;
                Ok("opened")
            }),
            true => {
                Prompt::new("open").tool("leave", "", Value::Null, |()| Ok(Outcome::reply("Left.")))
            }
        })
    })
}

#[test]
fn a_step_takes_effect_within_the_turn() {
    let mut host = host(stepper);
    host.imports.model = replies([calls("open", ""), calls("leave", "{}")]);
    assert_eq!(host.say("go"), Outcome::reply("Left.").with_state(true));
}

#[test]
fn the_model_reads_what_went_wrong() {
    for (tool, arguments, want) in [
        ("leave", "", "error: there is no tool named \"leave\" at this step"),
        ("open", "{oops", "error: read the arguments"),
        ("open", "", "opened"),
        ("finish", "", "(left to the host)"),
    ] {
        let mut host = host(stepper);
        host.imports.model = Some(Box::new(move |request| {
            assert!(request.transfers);
            Ok(match &request.append[..] {
                [] => calls(tool, arguments),
                [_] => says("(left to the host)"),
                [.., answer] => says(&answer.content),
            })
        }));
        let got = host.say("go").text;
        assert!(got.starts_with(want), "{got}");
    }
}

#[test]
fn the_tool_loop_ends() {
    let mut host = host(|turn| turn.ask(&Prompt::new("").max_calls(2)));
    assert!(host.say("go").message.starts_with("denied"));
    host.imports.model = Some(Box::new(|_| Ok(calls("again", ""))));
    assert!(host.say("go").message.contains("after 2 calls"));
    assert_eq!(host.imports.calls, ["model", "model"]);
}

#[test]
fn storage_compares_and_sets() {
    let mut host = host(|turn| {
        turn.swap("a/1", None, 1)?;
        assert!(turn.swap("a/1", None, 2).unwrap_err().is(Code::Conflict));
        assert!(turn.swap("a/1", Some(7), 2).unwrap_err().is(Code::Conflict));
        turn.swap("a/1", Some(1), 2)?;
        turn.set("a/2", false)?;
        turn.set("b", "gone")?;
        turn.delete("b")?;
        let seen = json!([turn.get::<u8>("a/1")?, turn.get::<String>("b")?, turn.keys("a/")?]);
        Ok(Outcome::reply("").with_data(seen))
    });
    host.imports.kv = Some(Default::default());
    assert_eq!(host.say("go").data, json!([2, null, ["a/1", "a/2"]]));
}

#[test]
fn the_other_imports_cross() {
    let mut host = host(|turn| {
        turn.log(Level::Warn, "careful");
        turn.emit("Wait. ")?;
        let echoed = turn.http(&HttpRequest::new("POST", "https://a.example/").bytes(&[0xff]))?;
        let found = turn.call_tool("crm/find", json!({"id": 7}))?;
        let results = turn.delegate(&[Task::new("research", Envelope::new("Look."))])?;
        let value = &results[0].as_ref().unwrap().value;
        Ok(Outcome::reply(found.content).with_data(json!([echoed.bytes()?, value, turn.can])))
    });
    host.imports.http = Some(Box::new(|HttpRequest { body_base64, .. }| {
        Ok(HttpResponse { body_base64, ..Default::default() })
    }));
    host.imports.tool = Some(Box::new(|(name, arguments)| {
        Ok(ToolReply { content: format!("{name}{arguments}"), ..Default::default() })
    }));
    host.imports.delegate = Some(Box::new(|task| Ok(TaskResult::new(Status::Done, task.to))));
    assert_eq!(host.say("go").data, json!([[255], "research", ["http", "tool", "delegate"]]));
    assert_eq!(host.turn.history[1].text, r#"Wait. crm/find{"id":7}"#);
    assert_eq!(host.imports.logs, [(Level::Warn, "careful".into())]);
}

#[test]
fn weak_old_and_future_claims_are_doubtful() {
    let mut host = host(|turn| {
        let doubtful = turn.doubtful(0.8, Duration::from_secs(3600));
        Ok(Outcome::reply(doubtful.iter().map(|claim| claim.claim.as_str()).collect::<String>()))
    });
    let dated = |name, at: &str| Claim { checked_at: at.into(), ..Claim::observed(name, "ledger") };
    let envelope = Envelope::new("Weigh these.").claims([
        Claim::observed("a", "ledger"),
        Claim::inferred("b", "a guess", 0.5),
        dated("c", "2001-01-01T00:00:00Z"),
        dated("d", "2999-01-01T00:00:00+02:00"),
    ]);
    assert_eq!(host.receive(envelope.clone()), Err(Reject::new("inputs.id", "Which one?")));
    assert_eq!(host.receive(envelope.input("id", 1)), Ok(()));
    assert_eq!(host.say("go").text, "bcd");
}

#[test]
fn a_repair_sees_what_the_receiver_needs() {
    let mut host = host(|turn| {
        Ok(match &turn.rejection {
            None => Outcome::transfer("account", Envelope::new("Help.")),
            Some(rejection) => Outcome::reply(turn.required_inputs(&rejection.to).concat()),
        })
    });
    let target = Target { accepts: json!({"required": ["account_id"]}), require: vec![] };
    host.turn.targets.insert("account".into(), target);
    host.say("go");
    assert_eq!(host.reject([]).text, "account_id");
    assert_eq!(host.turn.history.len(), 2);
}
