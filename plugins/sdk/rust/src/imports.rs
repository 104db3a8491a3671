use serde::de::IgnoredAny;

use crate::{Attachment, Result, Turn, Value, json};

open_enum! {
    /// How much a line of the log matters.
    Level {
        Debug = "debug",
        Info = "info",
        Warn = "warn",
        Error = "error",
    }
}

open_enum! {
    /// Where a text falls in the agent's declaration.
    Verdict {
        Mine = "mine",
        Transfer = "transfer",
        Unsure = "unsure",
    }
}

sparse! {
    /// The local classifier's answer.
    pub struct Match {
        /// Whose the text is.
        pub verdict: Verdict,
        /// The topic, for [`Verdict::Mine`].
        pub topic: String,
        /// The role, for [`Verdict::Transfer`].
        pub to: String,
        /// From 0 to 1.
        pub confidence: f64,
    }
}

sparse! {
    /// What one of the operator's tools answered.
    pub struct ToolReply {
        /// Its text.
        pub content: String,
        /// Its structured result, if any.
        pub structured: Value,
        /// The tool ran, and reported a failure of its own.
        pub is_error: bool,
        /// How many files the result has, whether or not the plugin may read them.
        pub attached: usize,
        /// Those that it may read.
        pub attachments: Vec<Attachment>,
    }
}

impl Turn {
    /// Writes to the agent's log. A line that the host refuses is dropped.
    pub fn log(&self, level: Level, message: &str) {
        let _: Result<IgnoredAny> = self.link.log(&json!({"level": level, "message": message}));
    }

    /// Streams text to the user now. The outcome's text follows it.
    pub fn emit(&self, text: &str) -> Result<()> {
        self.link.emit(&json!({"text": text})).map(|IgnoredAny| ())
    }

    /// Says where a text falls in the agent's own declaration, through the import `match`. It
    /// costs no model call.
    pub fn place(&self, text: &str) -> Result<Match> {
        self.link.place(&json!({"text": text}))
    }

    /// Calls a tool, named `server/tool`, of one of the operator's MCP servers.
    pub fn call_tool(&self, name: &str, arguments: Value) -> Result<ToolReply> {
        self.link.tool(&json!({"name": name, "arguments": arguments}))
    }
}
