use serde::{Deserialize, Serialize};

use crate::wire::or_default;
use crate::{Code, Envelope, Problem, Result, Turn, Value, json};

open_enum! {
    /// How a delegated task ended.
    Status {
        Done = "done",
        Blocked = "blocked",
        NeedsDecision = "needs_decision",
    }
}

sparse! {
    /// Work for another agent.
    pub struct Task {
        /// A role in [`Needs::delegate`](crate::Needs::delegate).
        pub to: String,
        /// It needs [`Envelope::returns`].
        pub envelope: Envelope,
    }
}

impl Task {
    /// A task for a role.
    pub fn new(to: impl Into<String>, envelope: Envelope) -> Self {
        Self { to: to.into(), envelope }
    }
}

/// A delegate's answer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskResult {
    /// How it ended.
    #[serde(deserialize_with = "or_default")]
    pub status: Status,
    /// When done, the answer in the return format. Otherwise, what is in the way.
    pub value: Value,
    /// What the task changed.
    #[serde(deserialize_with = "or_default")]
    pub changed: Vec<String>,
    /// What was not verified.
    #[serde(deserialize_with = "or_default")]
    pub unverified: Vec<String>,
}

impl TaskResult {
    /// A result with nothing changed or unverified.
    pub fn new(status: Status, value: impl Into<Value>) -> Self {
        Self { status, value: value.into(), ..Self::default() }
    }
}

sparse! {
    /// Why a task has no result.
    pub struct TaskError {
        /// The kind of fault.
        pub code: Code,
        /// What went wrong.
        pub message: String,
        /// Each field at fault, if any.
        pub problems: Vec<Problem>,
    }
}

impl Turn {
    /// Runs tasks side by side, and returns what came of each, in order. The outer error means
    /// that the host ran none of them.
    pub fn delegate(&self, tasks: &[Task]) -> Result<Vec<Result<TaskResult, TaskError>>> {
        #[derive(Deserialize)]
        struct Entry {
            error: Option<TaskError>,
            #[serde(flatten)]
            result: TaskResult,
        }
        #[derive(Deserialize)]
        struct Reply {
            results: Vec<Entry>,
        }
        let Reply { results } = self.link.delegate(&json!({"tasks": tasks}))?;
        Ok(results.into_iter().map(|entry| entry.error.map_or(Ok(entry.result), Err)).collect())
    }
}
