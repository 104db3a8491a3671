//! The ABI's vectors, which every SDK passes.

use std::cell::RefCell;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use crate::link::Link;
use crate::*;

fn each(file: &str, check: impl Fn(&Value) -> (Value, Value)) {
    let path = format!("{}/../../../abi/vectors/{file}", env!("CARGO_MANIFEST_DIR"));
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let (got, want) = check(&case);
        assert_eq!(floats(got), floats(want), "{}", case["name"]);
    }
}

/// JSON has one kind of number, and `Value` has three.
fn floats(value: Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.into_iter().map(floats).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, v)| (key, floats(v))).collect(),
        other => other,
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn typed<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

#[test]
fn turns() {
    each("turns.json", |case| {
        let turn: Turn = wire::decode("the turn", text(&case["text"]).as_bytes()).unwrap();
        (json!(turn), case["expect"].clone())
    });
}

#[test]
fn replies() {
    each("replies.json", |case| {
        let reply = text(&case["text"]).as_bytes().to_vec();
        let link = Link { script: Some(Rc::new(move |_, _| reply.clone())) };
        let mut want = case["expect"].clone();
        // The SDK shows these as empty values, which it does not write.
        for (parent, key) in [("/ok", "found"), ("/ok", "headers"), ("/ok/message", "content")] {
            if let Some(Value::Object(fields)) = want.pointer_mut(parent) {
                fields.retain(|k, v| k != key || ![json!(false), json!({}), json!("")].contains(v));
            }
        }
        match call(&Turn { link, ..Turn::default() }, text(&case["import"])) {
            Ok(ok) => (json!({"ok": ok}), want),
            Err(error) => (json!({"error": error}), want),
        }
    });
}

fn call(turn: &Turn, import: &str) -> Result<Value> {
    Ok(match import {
        "log" => turn.link.log(&())?,
        "emit" => turn.emit("").map(|()| json!({}))?,
        "match" => json!(turn.place("")?),
        "model" => json!(turn.model(&ModelRequest::default())?),
        "http" => json!(turn.http(&HttpRequest::get(""))?),
        "kv" => json!(turn.link.kv::<kv::Reply>(&())?),
        "tool" => json!(turn.call_tool("", Value::Null)?),
        "delegate" => {
            let results = turn.delegate(&[])?.into_iter();
            let results = results.map(|r| r.map_or_else(|e| json!({"error": e}), |r| json!(r)));
            json!({"results": results.collect::<Vec<_>>()})
        }
        other => panic!("the SDK lacks the import {other}"),
    })
}

#[test]
fn writes() {
    fn handle(turn: &Turn) -> Result<Outcome> {
        let want = &turn.config;
        typed::<Outcome>(want).share.into_iter().for_each(|(key, value)| turn.share(key, value));
        typed::<Outcome>(want).attachments.iter().for_each(|id| turn.attach(id));
        Ok(write(want))
    }
    let agent =
        Agent { identity: Identity::default, scope: None, transfers: None, accept: None, handle };
    each("writes.json", |case| {
        let written =
            agent.answer(&wire::encode(&json!({"config": case["outcome"]})), Link::default());
        (wire::decode("it", &written).unwrap(), case["outcome"].clone())
    });
}

/// A turn whose host gives these replies in order, and the requests that it got.
fn replying(replies: Vec<Value>) -> (Turn, Rc<RefCell<Vec<Value>>>) {
    let requests = Rc::new(RefCell::new(Vec::new()));
    let seen = Rc::clone(&requests);
    let script = Rc::new(move |_: &str, request: &[u8]| {
        seen.borrow_mut().push(wire::decode("it", request).unwrap());
        wire::encode(&replies[seen.borrow().len() - 1])
    });
    (Turn { link: Link { script: Some(script) }, ..Turn::default() }, requests)
}

#[test]
fn attachments() {
    each("attachments.json", |case| {
        let all = |key: &str| {
            case["calls"].as_array().unwrap().iter().map(|call| call[key].clone()).collect()
        };
        let (turn, requests) = replying(all("reply"));
        let (read, create) = (&case["read"], &case["create"]);
        let encoded = |content: Vec<u8>| json!(base64::encode(&content));
        let got = if read.is_null() {
            let content = base64::decode(text(&create["body_base64"])).unwrap();
            turn.create_attachment(text(&create["name"]), text(&create["type"]), content)
                .map(|file| json!(file))
        } else if read["length"].is_null() {
            turn.read_attachment(text(&read["id"])).map(encoded)
        } else {
            turn.read_attachment_range(
                text(&read["id"]),
                typed(&read["offset"]),
                typed(&read["length"]),
            )
            .map(encoded)
        };
        let got = got.map_or_else(|error| json!({"error": error}), |ok| json!({"ok": ok}));
        (json!([got, requests.take()]), json!([case["expect"], all("request")]))
    });
}

#[test]
fn tool_messages() {
    each("tool-messages.json", |case| {
        let (first, last) = (testing::calls("map", r#"{"flight":7}"#), testing::says("So."));
        let (turn, requests) =
            replying(vec![json!({"ok": first}), case["reply"].clone(), json!({"ok": last})]);
        turn.ask(&Prompt::new("").mcp_tool("map", "air/seat_map", |_| ())).unwrap();
        let requests = requests.take();
        let mut message = case["message"].clone();
        (message["role"], message["tool_call_id"]) = (json!("tool"), json!("call-map"));
        let offered =
            json!({"type": "function", "function": {"name": "map"}, "describes": "air/seat_map"});
        let call = json!({"name": "air/seat_map", "arguments": {"flight": 7}});
        (
            json!([requests[0]["tools"][0], requests[1], requests[2]["append"][1]]),
            json!([offered, call, message]),
        )
    });
}

#[test]
fn guard_inputs() {
    each("guard-inputs.json", |case| {
        let input: guard::Input = wire::decode("it", text(&case["text"]).as_bytes()).unwrap();
        let mut got = json!(input);
        got["agent"] = json!(input.agent);
        if let Some((name, arguments)) = input.tool_request() {
            got["request"] = json!({"name": name, "arguments": arguments});
            got["request"].as_object_mut().unwrap().retain(|_, value| !value.is_null());
        }
        if let Some(request) = input.http_request().unwrap() {
            got["request"] = json!(request);
        }
        (got, case["expect"].clone())
    });
}

#[test]
fn guard_answers() {
    // The answer to write comes as the settings.
    fn check(input: &guard::Input) -> Result<guard::Answer> {
        let (reason, words) = (text(&input.config["reason"]), text(&input.config["text"]));
        match text(&input.config["verdict"]) {
            "allow" => Ok(guard::Answer::Allow),
            "block" => Ok(guard::Answer::block(reason, words)),
            "rewrite" => Ok(guard::Answer::rewrite(words)),
            _ => Err(reason.into()),
        }
    }
    each("guard-answer.json", |case| {
        if case["writable"] != true {
            return Default::default();
        }
        let input = wire::encode(&json!({"config": case["document"]}));
        let written = guard::answer(check, &input, Link::default());
        (wire::decode("it", &written).unwrap(), case["document"].clone())
    });
}

/// Makes an outcome through the public API alone.
fn write(want: &Value) -> Outcome {
    let outcome = match text(&want["kind"]) {
        "reply" => Outcome::reply(text(&want["text"])),
        "done" => Outcome::done(text(&want["text"])),
        "error" => Outcome::fail(text(&want["message"])),
        "result" => typed::<TaskResult>(&want["result"]).into(),
        _ => Outcome::transfer(text(&want["to"]), want.get("envelope").map(build))
            .with_text(text(&want["text"])),
    };
    let outcome = outcome.with_data(want["data"].clone());
    match want.get("state") {
        None => outcome,
        Some(Value::Null) => outcome.forget(),
        Some(state) => Turn::default()
            .remember(|kept: &mut Value| {
                kept.clone_from(state);
                Ok(outcome)
            })
            .unwrap(),
    }
}

fn build(want: &Value) -> Envelope {
    let want: Envelope = typed(want);
    let mut made = Envelope::new(want.task);
    made = want.inputs.into_iter().fold(made, |made, (name, value)| made.input(name, value));
    made = want.constraints.into_iter().fold(made, Envelope::constraint);
    made = want.done_criteria.into_iter().fold(made, Envelope::done_when);
    made = want.decisions.into_iter().fold(made, Envelope::decisions);
    made = want.claims.into_iter().fold(made, Envelope::claims);
    want.not_checked.iter().fold(made, |made, all| made.not_checked(all.iter().map(String::as_str)))
}
