use std::collections::BTreeMap;

use crate::{Kind, Outcome, Turn, Value};

/// What a handler and its tools have put aside for the outcome that ends the call.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Noted {
    facts: BTreeMap<String, Value>,
    files: Vec<String>,
    data: Value,
}

impl Turn {
    /// Gives a fact to the agents that are granted its key as context. Null withdraws it.
    ///
    /// Like [`attach`](Self::attach) and [`show`](Self::show), it may be called from a tool, and goes
    /// on the reply, done or transfer that ends the call, even if the model chooses that.
    pub fn share(&self, key: impl Into<String>, value: impl Into<Value>) {
        let (key, value) = (key.into(), value.into());
        self.noted.borrow_mut().facts.insert(key, value);
    }

    /// Gives a file to the user.
    pub fn attach(&self, id: &str) {
        self.noted.borrow_mut().files.push(id.into());
    }

    /// Gives data to the calling application, such as a widget's. The last data counts.
    pub fn show(&self, data: impl Into<Value>) {
        self.noted.borrow_mut().data = data.into();
    }
}

impl Noted {
    /// Lets an outcome's own data and facts replace those that were noted.
    pub(crate) fn add_to(mut self, outcome: Outcome) -> Outcome {
        if matches!(outcome.kind, Kind::Result | Kind::Error) {
            return outcome;
        }
        self.facts.extend(outcome.share);
        let mut attachments = Vec::new();
        for id in self.files.into_iter().chain(outcome.attachments) {
            if !attachments.contains(&id) {
                attachments.push(id);
            }
        }
        let data = if outcome.data.is_null() { self.data } else { outcome.data };
        Outcome { data, share: self.facts, attachments, ..outcome }
    }
}
