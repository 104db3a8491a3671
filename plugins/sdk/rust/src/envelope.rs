use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Map;

use crate::wire::or_default;
use crate::{Claim, Error, Result, Value};

/// What one agent hands to another. In an optional list, `None` is "not stated" and an empty list
/// is "none". The host refuses an envelope without a [`done_when`](Self::done_when).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Envelope {
    /// Always 1 so far.
    pub version: u32,
    /// What the receiver must do.
    pub task: String,
    /// The data that the task needs.
    #[serde(deserialize_with = "or_default")]
    pub inputs: Map<String, Value>,
    /// Rules that bind the receiver, and every agent after it.
    #[serde(deserialize_with = "or_default")]
    pub constraints: Vec<String>,
    /// How the receiver knows that it has finished.
    #[serde(deserialize_with = "or_default")]
    pub done_criteria: Vec<String>,
    /// What is settled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decisions: Option<Vec<Decision>>,
    /// Facts, with how far each can be trusted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claims: Option<Vec<Claim>>,
    /// What the sender did not look at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_checked: Option<Vec<String>>,
    /// In a delegation, the JSON Schema of the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub return_format: Option<Value>,
    /// In a delegation, what the delegate may not do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<Limits>,
    /// Stamped by the host, over anything that the sender wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
}

sparse! {
    /// Something that the sender settled, so that the receiver need not.
    pub struct Decision {
        /// What was decided.
        pub decision: String,
        /// Why.
        pub reason: String,
    }
}

sparse! {
    /// Narrows what a delegate may do. It can never widen the delegate's grants.
    pub struct Limits {
        /// Imports that it may not call.
        pub deny: Vec<String>,
        /// The most model calls that it may make.
        pub model_calls: Option<u32>,
        /// How long it may take.
        pub seconds: Option<f64>,
    }
}

sparse! {
    /// The host's word on where an envelope came from.
    pub struct Provenance {
        /// The envelope's id.
        pub id: String,
        /// The sender's name.
        pub from: String,
        /// The sender's version.
        pub version: String,
        /// The digest of the sender's module.
        pub digest: String,
        /// The turn's number in the conversation.
        pub turn: u64,
        /// A salted hash of the sender's input.
        pub input_hash: String,
        /// The id of the envelope that the sender was working under.
        pub parent: Option<String>,
        /// When it was stamped, in RFC 3339.
        pub at: String,
    }
}

impl Envelope {
    /// Starts an envelope. The task should make sense to an agent that has not read the
    /// conversation.
    pub fn new(task: impl Into<String>) -> Self {
        Self { version: 1, task: task.into(), ..Self::default() }
    }

    /// Sets one input. [`Turn::required_inputs`](crate::Turn::required_inputs) says which a
    /// receiver needs.
    pub fn input(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.inputs.insert(name.into(), value.into());
        self
    }

    /// Adds a rule that binds the receiver, and every agent after it.
    pub fn constraint(mut self, constraint: impl Into<String>) -> Self {
        self.constraints.push(constraint.into());
        self
    }

    /// Adds a criterion by which the receiver knows that it has finished.
    pub fn done_when(mut self, criterion: impl Into<String>) -> Self {
        self.done_criteria.push(criterion.into());
        self
    }

    /// Records something that is settled.
    pub fn decided(self, decision: impl Into<String>, reason: impl Into<String>) -> Self {
        self.decisions([Decision { decision: decision.into(), reason: reason.into() }])
    }

    /// Adds decisions as they are. An empty list states that there are none.
    pub fn decisions(mut self, decisions: impl IntoIterator<Item = Decision>) -> Self {
        self.decisions.get_or_insert_default().extend(decisions);
        self
    }

    /// Adds a claim.
    pub fn claim(self, claim: Claim) -> Self {
        self.claims([claim])
    }

    /// Adds claims, such as those that the agent received. An empty list states that there are
    /// none.
    pub fn claims(mut self, claims: impl IntoIterator<Item = Claim>) -> Self {
        self.claims.get_or_insert_default().extend(claims);
        self
    }

    /// Adds things that the agent did not look at. An empty list states that there are none.
    pub fn not_checked<'a>(mut self, things: impl IntoIterator<Item = &'a str>) -> Self {
        self.not_checked.get_or_insert_default().extend(things.into_iter().map(String::from));
        self
    }

    /// Sets the JSON Schema of a delegate's answer. Every delegation needs one.
    pub fn returns(self, schema: Value) -> Self {
        Self { return_format: Some(schema), ..self }
    }

    /// Narrows what a delegate may do.
    pub fn limit(self, limits: Limits) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// Reads the inputs as a type of the agent's own.
    pub fn read_inputs<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.inputs)
            .map_err(|cause| Error::other(format!("read the envelope's inputs: {cause}")))
    }
}
