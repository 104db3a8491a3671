use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::wire::{is_default, or_default, present};
use crate::{Envelope, Status, TaskResult, Value, json};

open_enum! {
    /// How an agent ends its part of a turn.
    Kind {
        Reply = "reply",
        Done = "done",
        Transfer = "transfer",
        Result = "result",
        Error = "error",
    }
}

/// A handler's answer. `envelope` and `result` stay plain JSON because a model may have written
/// them, and the host must see their faults as they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// How the agent ends.
    pub kind: Kind,
    /// For the user, after whatever was streamed.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub text: String,
    /// For the calling application.
    #[serde(skip_serializing_if = "is_default")]
    pub data: Value,
    /// The role that takes over.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub to: String,
    /// What it is handed.
    #[serde(skip_serializing_if = "is_default")]
    pub envelope: Value,
    /// A delegate's answer.
    #[serde(skip_serializing_if = "is_default")]
    pub result: Value,
    /// Explains an error to the operator.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub message: String,
    /// For the agent's next turn: `None` leaves it as it was, and null clears it.
    #[serde(deserialize_with = "present", skip_serializing_if = "is_default")]
    pub state: Option<Value>,
    /// Facts for other agents, of which null withdraws one. See [`Turn::share`](crate::Turn::share).
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub share: BTreeMap<String, Value>,
    /// The ids of files for the user. See [`Turn::attach`](crate::Turn::attach).
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_default")]
    pub attachments: Vec<String>,
}

impl Outcome {
    fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// Answers the user, and keeps the conversation.
    pub fn reply(text: impl Into<String>) -> Self {
        Self::of(Kind::Reply).with_text(text)
    }

    /// Answers the user, and gives the conversation back. The agent's state is dropped.
    pub fn done(text: impl Into<String>) -> Self {
        Self::of(Kind::Done).with_text(text)
    }

    /// Hands the turn to a role in the agent's transfer table. The envelope may be `None` for
    /// [`ROUTER`](crate::ROUTER) and [`HUMAN`](crate::HUMAN). If the transfer is refused, the
    /// handler is called again with [`Turn::rejection`](crate::Turn::rejection).
    pub fn transfer(to: impl Into<String>, envelope: impl Into<Option<Envelope>>) -> Self {
        Self { to: to.into(), envelope: json!(envelope.into()), ..Self::of(Kind::Transfer) }
    }

    /// Ends the turn as failed, as returning an error does.
    pub fn fail(cause: impl std::fmt::Display) -> Self {
        Self { message: cause.to_string(), ..Self::of(Kind::Error) }
    }

    /// Answers a delegated task with a value in the envelope's return format.
    pub fn completed(value: impl Into<Value>) -> Self {
        TaskResult::new(Status::Done, value).into()
    }

    /// Answers a delegated task that cannot be done.
    pub fn blocked(why: impl Into<String>) -> Self {
        TaskResult::new(Status::Blocked, why.into()).into()
    }

    /// Answers a delegated task with a question, which the caller can put to the user.
    pub fn needs_decision(question: impl Into<String>) -> Self {
        TaskResult::new(Status::NeedsDecision, question.into()).into()
    }

    /// Sets the text. A transfer's is shown once the envelope is acknowledged.
    pub fn with_text(self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..self }
    }

    /// Adds data for the calling application.
    pub fn with_data(self, data: impl Into<Value>) -> Self {
        Self { data: data.into(), ..self }
    }

    /// Sets the agent's state. [`Turn::remember`](crate::Turn::remember) does so for a type.
    pub fn with_state(self, state: impl Into<Value>) -> Self {
        Self { state: Some(state.into()), ..self }
    }

    /// Clears the agent's state.
    pub fn forget(self) -> Self {
        self.with_state(Value::Null)
    }
}

/// Answers a delegated task in full, with what was changed and what was not verified.
impl From<TaskResult> for Outcome {
    fn from(result: TaskResult) -> Self {
        Self { result: json!(result), ..Self::of(Kind::Result) }
    }
}
