#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

#[macro_use]
mod wire;

mod agent;
mod ask;
mod attachment;
mod base64;
mod claim;
mod declaration;
mod delegate;
mod envelope;
mod error;
pub mod guard;
mod http;
mod imports;
mod kv;
mod link;
mod model;
mod noted;
mod outcome;
mod rfc3339;
pub mod system;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod tool;
mod turn;

#[doc(hidden)]
#[cfg(target_family = "wasm")]
pub mod exports;

pub use agent::{Agent, Reject};
pub use ask::Prompt;
pub use attachment::{Attachment, HistoryAttachment};
pub use claim::{Basis, Claim};
pub use declaration::{Identity, Needs, Scope, Topic, Transfer, Transfers};
pub use delegate::{Status, Task, TaskError, TaskResult};
pub use envelope::{Decision, Envelope, Limits, Provenance};
pub use error::{Code, Error, Problem, Result};
pub use http::{HttpRequest, HttpResponse};
pub use imports::{Level, Match, ToolReply, Verdict};
pub use model::{ChatMessage, Function, FunctionCall, ModelReply, ModelRequest, Tool, ToolCall};
pub use outcome::{Kind, Outcome};
pub use serde_json::{Value, json};
pub use tool::ToolOutput;
pub use turn::{Constraint, Message, Rejection, Role, Target, Turn};

/// The transfer target that lets the host's router choose. It needs no declaration.
pub const ROUTER: &str = "router";
/// The transfer target that escalates to a person. It needs no declaration.
pub const HUMAN: &str = "human";

#[cfg(test)]
mod vectors;
