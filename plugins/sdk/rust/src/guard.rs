//! Plugins that judge messages, replies, envelopes or calls before they pass.
//! [`guard!`](crate::guard!) makes one.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::link::Link;
use crate::{
    Attachment, Envelope, HttpRequest, HttpResponse, Level, ModelReply, ModelRequest, Result,
    ToolReply, Turn, Value, json, wire,
};

/// Judges one input. An `Err` or a panic is the guard's failure, which blocks unless the operator
/// has chosen otherwise.
pub type Guard = fn(&Input) -> Result<Answer>;

open_enum! {
    /// Where the operator has placed a guard.
    At {
        Message = "message",
        Reply = "reply",
        Envelope = "envelope",
        Tool = "tool",
        Http = "http",
    }
}

sparse! {
    /// One thing that is about to pass, and the way to the host.
    pub struct Input {
        /// What kind of thing it is.
        pub at: At,
        /// Its author. For a message, the agent that would get it, or empty while there is none.
        pub agent: String,
        /// The message or the reply.
        pub text: String,
        /// The JSON that came with the text, such as a click on a widget.
        pub data: Value,
        /// How many files came with it, whether or not the plugin may read them.
        pub attached: usize,
        /// Those that it may read.
        pub attachments: Vec<Attachment>,
        /// There at [`At::Envelope`].
        pub envelope: Option<Envelope>,
        /// The agent that the envelope is for, or `human`.
        pub to: String,
        /// See [`tool_request`](Self::tool_request) and [`http_request`](Self::http_request).
        pub request: Value,
        /// The operator's settings.
        pub config: Value,
        /// The imports that need a grant, have one, and are available now.
        pub can: Vec<String>,
        #[serde(skip)]
        turn: Turn,
    }
}

/// A guard's verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "lowercase")]
pub enum Answer {
    /// Lets the input pass.
    Allow,
    /// Stops it.
    Block {
        /// For the operator, and for the agent whose envelope or call that was.
        reason: String,
        /// For the user, after a message or a reply. If it is empty, the operator's words stand in.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        text: String,
    },
    /// Replaces a message or a reply. Anywhere else it is a failure.
    Rewrite {
        /// What passes in its place.
        text: String,
    },
}

impl Answer {
    /// An [`Answer::Block`].
    pub fn block(reason: impl Into<String>, text: impl Into<String>) -> Self {
        Self::Block { reason: reason.into(), text: text.into() }
    }

    /// An [`Answer::Rewrite`].
    pub fn rewrite(text: impl Into<String>) -> Self {
        Self::Rewrite { text: text.into() }
    }
}

impl Input {
    /// At [`At::Tool`], the tool's name as `server/tool`, and its arguments.
    pub fn tool_request(&self) -> Option<(&str, &Value)> {
        let name = self.request["name"].as_str().unwrap_or_default();
        (self.at == At::Tool).then(|| (name, &self.request["arguments"]))
    }

    /// At [`At::Http`], the request.
    pub fn http_request(&self) -> Result<Option<HttpRequest>> {
        match self.at {
            At::Http => wire::from_value("the request", &self.request),
            _ => Ok(None),
        }
    }

    /// The operator's settings, or the default if there are none.
    pub fn read_config<T: Default + DeserializeOwned>(&self) -> Result<T> {
        Ok(wire::from_value("the config", &self.config)?.unwrap_or_default())
    }

    /// Whether an import, such as `"model"`, is granted and available now.
    pub fn allowed(&self, import: &str) -> bool {
        self.can.iter().any(|name| name == import)
    }

    /// Makes one call to the operator's model. Unless the request has `messages`, the model gets
    /// the thing to judge as the user's message.
    pub fn model(&self, request: &ModelRequest) -> Result<ModelReply> {
        self.turn.model(request)
    }

    /// As [`Turn::log`].
    pub fn log(&self, level: Level, message: &str) {
        self.turn.log(level, message);
    }

    /// As [`Turn::http`].
    pub fn http(&self, request: &HttpRequest) -> Result<HttpResponse> {
        self.turn.http(request)
    }

    /// As [`Turn::call_tool`].
    pub fn call_tool(&self, name: &str, arguments: Value) -> Result<ToolReply> {
        self.turn.call_tool(name, arguments)
    }

    /// As [`Turn::read_attachment`].
    pub fn read_attachment(&self, id: &str) -> Result<Vec<u8>> {
        self.turn.read_attachment(id)
    }

    /// As [`Turn::read_attachment_range`].
    pub fn read_attachment_range(&self, id: &str, offset: usize, length: usize) -> Result<Vec<u8>> {
        self.turn.read_attachment_range(id, offset, length)
    }

    /// As [`Turn::get`].
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.turn.get(key)
    }

    /// As [`Turn::set`].
    pub fn set(&self, key: &str, value: impl Serialize) -> Result<()> {
        self.turn.set(key, value)
    }

    /// As [`Turn::swap`].
    pub fn swap<T: Serialize>(&self, key: &str, old: Option<T>, value: T) -> Result<()> {
        self.turn.swap(key, old, value)
    }

    /// As [`Turn::delete`].
    pub fn delete(&self, key: &str) -> Result<()> {
        self.turn.delete(key)
    }

    /// As [`Turn::keys`].
    pub fn keys(&self, prefix: &str) -> Result<Vec<String>> {
        self.turn.keys(prefix)
    }
}

pub(crate) fn answer(guard: Guard, input: &[u8], link: Link) -> Vec<u8> {
    let turn = Turn { link, ..Turn::default() };
    match wire::decode("the input", input).and_then(|input| guard(&Input { turn, ..input })) {
        Ok(answer) => wire::encode(&answer),
        Err(error) => wire::encode(&json!({"verdict": "error", "reason": error.to_string()})),
    }
}

/// Defines the exports of a plugin that only guards. `check` is a [`Guard`], and `init` is as in
/// [`agent!`](crate::agent!), which has the key `guard` for an agent that also guards.
#[macro_export]
macro_rules! guard {
    (identity: $identity:expr, check: $check:expr $(, init: $init:expr)? $(,)?) => {
        const _: (fn() -> $crate::Identity, $crate::guard::Guard) = ($identity, $check);
        $(const _: fn() = $init;)?

        #[cfg(target_family = "wasm")]
        const _: () = {
            $crate::agent!(@start $($init)?);
            $crate::agent!(@declare baton_describe, $identity);
            $crate::agent!(@guard $check);
        };
    };
}
