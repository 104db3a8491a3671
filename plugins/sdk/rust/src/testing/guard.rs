use super::{Imports, decode};
use crate::guard::{Answer, Guard, answer};
use crate::{Attachment, Envelope, HttpRequest, Result, Value, json, wire};

/// Tries a guard. Each method gives it one input, and returns its answer or its failure.
pub struct GuardHost {
    /// The `agent` of each input.
    pub agent: String,
    /// The operator's settings.
    pub config: Value,
    /// The scripts behind the imports, and what the last check did with them.
    pub imports: Imports,
    guard: Guard,
}

impl GuardHost {
    /// Takes a guard that has been granted nothing.
    pub fn new(guard: Guard) -> Self {
        Self { agent: "agent".into(), config: Value::Null, imports: Imports::default(), guard }
    }

    /// A user's message.
    pub fn message(&mut self, text: &str) -> Result<Answer> {
        self.check(json!({"at": "message", "text": text}))
    }

    /// A user's message that comes with data and files.
    pub fn message_with(
        &mut self,
        text: &str,
        data: Value,
        files: &[Attachment],
    ) -> Result<Answer> {
        let attached = files.len();
        self.check(json!({"at": "message", "text": text, "data": data, "attached": attached, "attachments": files}))
    }

    /// An agent's reply.
    pub fn reply(&mut self, text: &str) -> Result<Answer> {
        self.check(json!({"at": "reply", "text": text}))
    }

    /// An envelope on its way to an agent.
    pub fn envelope(&mut self, to: &str, envelope: &Envelope) -> Result<Answer> {
        self.check(json!({"at": "envelope", "to": to, "envelope": envelope}))
    }

    /// A call of a tool.
    pub fn tool(&mut self, name: &str, arguments: &Value) -> Result<Answer> {
        self.check(json!({"at": "tool", "request": {"name": name, "arguments": arguments}}))
    }

    /// An HTTP request.
    pub fn http(&mut self, request: &HttpRequest) -> Result<Answer> {
        self.check(json!({"at": "http", "request": request}))
    }

    fn check(&mut self, mut input: Value) -> Result<Answer> {
        input["agent"] = json!(self.agent);
        input["config"] = self.config.clone();
        input["can"] = json!(self.imports.begin());
        let written = self.imports.serve(|link| answer(self.guard, &wire::encode(&input), link));
        let fields: Value = decode(&written);
        match fields["reason"].as_str() {
            Some(cause) if fields["verdict"] == "error" => Err(cause.into()),
            _ => Ok(decode(&written)),
        }
    }
}
