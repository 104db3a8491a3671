//! Files, shared facts and data, against the scripted host.

use baton::guard::{Answer, Input};
use baton::testing::{GuardHost, Host, calls, replies};
use baton::{
    Agent, Code, Identity, ModelReply, Needs, Outcome, Prompt, ROUTER, Result, ToolOutput,
    ToolReply, Turn, Value, json,
};

fn host_with(handle: fn(&Turn) -> Result<Outcome>) -> Host {
    let identity = || Identity {
        name: "desk".into(),
        needs: Needs { share: vec!["booking".into(), "seat".into()], ..Needs::default() },
        ..Identity::default()
    };
    Host::new(Agent { identity, scope: None, transfers: None, accept: None, handle })
}

#[test]
fn a_file_is_read_in_parts_and_stays_in_the_history() {
    let mut host = host_with(|turn| {
        let seat: Option<String> = turn.read_data()?;
        Ok(Outcome::reply(match turn.attachments.first() {
            Some(file) => format!(
                "{seat:?} {}",
                turn.read_attachment(&file.id)? == b"seven\0\xff".repeat(170_000)
            ),
            None => format!(
                "{seat:?} {} {}",
                turn.history[0].attached, turn.history_attachments[0].name
            ),
        }))
    });
    let file = host.imports.files().add(
        "a.bin",
        "application/octet-stream",
        b"seven\0\xff".repeat(170_000),
    );
    assert_eq!(host.send("this", json!("2A"), &[file]).text, r#"Some("2A") true"#);
    assert_eq!(host.imports.calls, ["attachment"; 3]);
    assert_eq!(host.say("again").text, "None 1 a.bin");
}

#[test]
fn what_a_tool_notes_goes_on_the_outcome() {
    for ending in
        [Outcome::reply("Booked."), Outcome::done("Booked."), Outcome::transfer(ROUTER, None)]
    {
        let mut host = host_with(|turn| {
            let prompt = Prompt::new("")
                .mcp_tool("book", "air/book", |reply| turn.share("booking", &*reply.content))
                .tool("pass", "", Value::Null, |()| {
                    let file = turn.create_attachment("pass.txt", "text/plain", "Gate 4")?;
                    turn.attach(&file.id);
                    turn.show(json!({"widget": "seats"}));
                    Ok(ToolOutput::with_files("made", [file]))
                });
            turn.ask(&prompt)
        });
        host.imports.files();
        host.imports.tool =
            Some(Box::new(|_| Ok(ToolReply { content: "LL0EZ6".into(), ..Default::default() })));
        let last = ModelReply { outcome: Some(ending.clone()), ..ModelReply::default() };
        let mut script =
            replies([calls("book", "[]"), calls("book", ""), calls("pass", ""), last]).unwrap();
        host.imports.model = Some(Box::new(move |request| {
            if let [_, bad, .., made] = &request.append[..] {
                assert!(bad.content.starts_with("error: read the arguments"));
                assert_eq!(made.attachments.len(), usize::from(made.content == "made"));
            }
            script(request)
        }));
        let got = host.say("book it");
        assert_eq!(got.kind, ending.kind);
        assert_eq!(
            json!([got.share, got.data, got.attachments]),
            json!([{"booking": "LL0EZ6"}, {"widget": "seats"}, ["file-1"]])
        );
        assert_eq!(
            json!([host.turn.context, host.turn.shared_by]),
            json!([{"booking": "LL0EZ6"}, {"booking": "desk"}])
        );
        assert_eq!(host.imports.files().get("file-1").unwrap().1, b"Gate 4");
    }
}

#[test]
fn the_outcome_has_the_last_word_and_a_failure_carries_nothing() {
    let mut host = host_with(|turn| {
        turn.share("booking", "old");
        turn.clone().share("seat", "2A");
        turn.attach("a");
        turn.show(1);
        let error = turn.create_attachment("a", "text/plain", vec![0; 768_001]).unwrap_err();
        assert!(error.is(Code::Limit));
        if turn.message == "fail" {
            return Ok(Outcome::fail("no"));
        }
        let mut outcome = Outcome::reply("ok").with_data(0);
        outcome.share.insert("booking".into(), Value::Null);
        outcome.attachments = vec!["b".into(), "a".into()];
        Ok(outcome)
    });
    host.turn.context = [("booking".into(), json!("B")), ("seat".into(), json!("mine"))].into();
    host.turn.shared_by.insert("booking".into(), "other".into());
    assert_eq!(host.say("fail"), Outcome::fail("no"));
    let got = host.say("hi");
    assert_eq!(
        json!([got.share, got.data, got.attachments]),
        json!([{"booking": null, "seat": "2A"}, 0, ["a", "b"]])
    );
    assert_eq!(json!([host.turn.context, host.turn.shared_by]), json!([{"seat": "mine"}, {}]));
}

#[test]
fn a_guard_reads_files() {
    let mut host = GuardHost::new(|input: &Input| {
        let start = input.read_attachment_range(&input.attachments[0].id, 1, 1)?;
        Ok(Answer::block(format!("{} {} {start:?}", input.attached, input.data), ""))
    });
    let file = host.imports.files().add("a", "text/plain", "ABC");
    assert_eq!(host.message_with("", json!(7), &[file]), Ok(Answer::block("1 7 [66]", "")));
}
