use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;

use super::{Files, decode};
use crate::link::Link;
use crate::{
    ChatMessage, Code, Error, FunctionCall, HttpRequest, HttpResponse, Level, Match, ModelReply,
    ModelRequest, Outcome, Result, Role, Task, TaskError, TaskResult, ToolCall, ToolReply, Value,
    Verdict, json, kv, wire,
};

type Script<Request, Reply> = Option<Box<dyn FnMut(Request) -> Reply>>;

/// The imports of a [`Host`](super::Host). One that needs a grant is denied while it is `None`.
#[derive(Default)]
pub struct Imports {
    /// Answers `match`, which is unsure while this is `None`. See [`mine`] and [`theirs`].
    pub place: Script<String, Match>,
    /// See [`replies`].
    pub model: Script<ModelRequest, Result<ModelReply>>,
    /// Answers a request.
    pub http: Script<HttpRequest, Result<HttpResponse>>,
    /// Answers a tool's name and arguments.
    pub tool: Script<(String, Value), Result<ToolReply>>,
    /// Answers each task.
    pub delegate: Script<Task, Result<TaskResult, TaskError>>,
    /// The agent's storage.
    pub kv: Option<BTreeMap<String, Value>>,
    /// The files that the plugin may read, and those that it has created. See [`Imports::files`].
    pub attachment: Option<Files>,

    /// The imports that the last turn called, in order.
    pub calls: Vec<String>,
    /// What the last turn streamed.
    pub emitted: String,
    /// What the last turn logged.
    pub logs: Vec<(Level, String)>,
}

impl Imports {
    /// Grants `attachment`, and gives its files.
    pub fn files(&mut self) -> &mut Files {
        self.attachment.get_or_insert_default()
    }

    /// Forgets the last turn, and names the imports that are granted.
    pub(super) fn begin(&mut self) -> Vec<String> {
        (self.calls, self.emitted, self.logs) = Default::default();
        let grants = [
            ("model", self.model.is_some()),
            ("http", self.http.is_some()),
            ("kv", self.kv.is_some()),
            ("tool", self.tool.is_some()),
            ("delegate", self.delegate.is_some()),
            ("attachment", self.attachment.is_some()),
        ];
        grants.into_iter().filter(|(_, granted)| *granted).map(|(name, _)| name.into()).collect()
    }

    /// Answers the host calls of one export.
    pub(super) fn serve(&mut self, export: impl FnOnce(Link) -> Vec<u8>) -> Vec<u8> {
        let imports = Rc::new(RefCell::new(mem::take(self)));
        let shared = Rc::clone(&imports);
        let script =
            Rc::new(move |name: &str, request: &[u8]| shared.borrow_mut().call(name, request));
        let answer = export(Link { script: Some(script) });
        *self = imports.take();
        answer
    }

    fn call(&mut self, name: &str, request: &[u8]) -> Vec<u8> {
        self.calls.push(name.into());
        wire::encode(&match self.answer(name, request) {
            Ok(ok) => json!({"ok": ok}),
            Err(Error { code, message }) => {
                json!({"error": Error::refused(code.unwrap_or(Code::Unavailable), message)})
            }
        })
    }

    fn answer(&mut self, name: &str, request: &[u8]) -> Result<Value> {
        let fields: Value = decode(request);
        let text = |key: &str| fields[key].as_str().unwrap_or_default().to_owned();
        let denied = || Error::refused(Code::Denied, format!("the test has no script for {name}"));
        Ok(match name {
            "log" => {
                self.logs.push((text("level").into(), text("message")));
                json!({})
            }
            "emit" => {
                self.emitted += &text("text");
                json!({})
            }
            "match" => match &mut self.place {
                Some(place) => json!(place(text("text"))),
                None => json!({"verdict": Verdict::Unsure}),
            },
            "model" => json!(self.model.as_mut().ok_or_else(denied)?(decode(request))?),
            "http" => json!(self.http.as_mut().ok_or_else(denied)?(decode(request))?),
            "tool" => {
                let call = (text("name"), fields["arguments"].clone());
                json!(self.tool.as_mut().ok_or_else(denied)?(call)?)
            }
            "kv" => json!(store(self.kv.as_mut().ok_or_else(denied)?, decode(request))?),
            "attachment" => self.attachment.as_mut().ok_or_else(denied)?.serve(&fields)?,
            _ => {
                let tasks: Vec<Task> = decode(&wire::encode(&fields["tasks"]));
                let results = tasks.into_iter().map(self.delegate.as_mut().ok_or_else(denied)?);
                let results = results.map(|r| r.map_or_else(|e| json!({"error": e}), |r| json!(r)));
                json!({"results": results.collect::<Vec<_>>()})
            }
        })
    }
}

fn store(values: &mut BTreeMap<String, Value>, request: kv::Request) -> Result<kv::Reply> {
    let kv::Request { op, key, value, expect, expect_absent } = request;
    let held = values.get(&key).cloned().unwrap_or_default();
    if (expect_absent || !expect.is_null()) && held != expect {
        return Err(Error::refused(Code::Conflict, "the key does not hold the expected value"));
    }
    let mut reply = kv::Reply { found: !held.is_null(), ..Default::default() };
    match op.as_str() {
        "get" => reply.value = held,
        "set" => drop(values.insert(key, value)),
        "delete" => drop(values.remove(&key)),
        _ => reply.keys = values.keys().filter(|name| name.starts_with(&key)).cloned().collect(),
    }
    Ok(reply)
}

/// Scripts a `match` that places every text in one of the agent's topics.
pub fn mine(topic: &str) -> Script<String, Match> {
    always(Match { verdict: Verdict::Mine, topic: topic.into(), ..Match::default() })
}

/// Scripts a `match` that sends every text to a role.
pub fn theirs(role: &str) -> Script<String, Match> {
    always(Match { verdict: Verdict::Transfer, to: role.into(), ..Match::default() })
}

fn always(placed: Match) -> Script<String, Match> {
    Some(Box::new(move |_| Match { confidence: 1.0, ..placed.clone() }))
}

/// Scripts a model that gives these replies in order, and is then unavailable.
pub fn replies(replies: impl Into<Vec<ModelReply>>) -> Script<ModelRequest, Result<ModelReply>> {
    let mut replies = replies.into().into_iter();
    Some(Box::new(move |_| replies.next().ok_or_else(|| "the script has no more replies".into())))
}

/// A reply in which the model answers the user.
pub fn says(text: &str) -> ModelReply {
    let message = ChatMessage::new(Role::Assistant, text);
    ModelReply { message, outcome: Some(Outcome::reply(text)) }
}

/// A reply in which the model calls one of the agent's tools, with arguments as JSON text.
pub fn calls(tool: &str, arguments: &str) -> ModelReply {
    let call = ToolCall {
        id: format!("call-{tool}"),
        r#type: "function".into(),
        function: FunctionCall { name: tool.into(), arguments: arguments.into() },
        extra_content: Value::Null,
    };
    let message = ChatMessage { tool_calls: vec![call], ..ChatMessage::new(Role::Assistant, "") };
    ModelReply { message, outcome: None }
}
