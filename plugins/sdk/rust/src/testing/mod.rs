//! Runs an agent natively, under `cargo test`, against a scripted host.
//!
//! Everything crosses as JSON, as it does in WebAssembly. The real host's classifier, envelope
//! checks and limits are not here: `baton test` applies those to the built plugin.

mod files;
mod guard;
mod script;

use std::mem;

pub use files::Files;
pub use guard::GuardHost;
pub use script::{Imports, calls, mine, replies, says, theirs};

use crate::{
    Agent, Attachment, Envelope, HistoryAttachment, Kind, Message, Outcome, Problem, Reject,
    Rejection, Role, Turn, Value, wire,
};

/// One conversation with one agent. Set its fields at any time between turns.
pub struct Host {
    /// What the next turn starts from. Set its config, context and targets as the test needs;
    /// [`say`](Self::say) keeps its history and state, and the facts that the agent shares.
    pub turn: Turn,
    /// The scripts behind the imports, and what the last turn did with them.
    pub imports: Imports,
    agent: Agent,
    turns: u32,
    attempt: u32,
    last: Outcome,
}

impl Host {
    /// Starts a conversation with an agent that has been granted nothing.
    pub fn new(agent: Agent) -> Self {
        let turn =
            Turn { conversation: "conversation".into(), user: "user".into(), ..Turn::default() };
        let (imports, last) = Default::default();
        Self { turn, imports, agent, turns: 0, attempt: 0, last }
    }

    /// Runs one turn.
    pub fn say(&mut self, message: &str) -> Outcome {
        self.send(message, Value::Null, &[])
    }

    /// Runs one turn whose message comes with data and files.
    pub fn send(&mut self, message: &str, data: Value, files: &[Attachment]) -> Outcome {
        (self.turn.data, self.turn.attached, self.turn.attachments) =
            (data, files.len(), files.into());
        self.turns += 1;
        self.attempt = 0;
        self.turn.id = format!("turn-{}", self.turns);
        self.turn.message = message.into();
        self.run(None)
    }

    /// Refuses the transfer that the agent just made, and returns its second thoughts.
    ///
    /// # Panics
    /// If the last outcome was no transfer.
    pub fn reject(&mut self, problems: impl Into<Vec<Problem>>) -> Outcome {
        assert_eq!(self.last.kind, Kind::Transfer, "there is no transfer to reject");
        self.attempt += 1;
        self.turn.history.truncate(self.turn.history.len().saturating_sub(2));
        self.turn.history_attachments.retain(|file| file.message < self.turn.history.len());
        let Outcome { to, envelope, .. } = mem::take(&mut self.last);
        self.run(Some(Rejection { to, attempt: self.attempt, envelope, problems: problems.into() }))
    }

    /// Offers the agent an envelope. If it accepts, the envelope comes with the turns that follow.
    pub fn receive(&mut self, envelope: Envelope) -> Result<(), Reject> {
        let answer: Value = decode(&self.agent.acceptance(&wire::encode(&envelope)));
        if answer["ack"] != true {
            return Err(decode(&wire::encode(&answer["reject"])));
        }
        self.turn.envelope = Some(envelope);
        Ok(())
    }

    fn run(&mut self, rejection: Option<Rejection>) -> Outcome {
        let mut turn = self.turn.clone();
        turn.rejection = rejection.or(turn.rejection);
        turn.can.extend(self.imports.begin());

        let input = wire::encode(&turn);
        self.last = decode(&self.imports.serve(|link| self.agent.answer(&input, link)));
        self.advance();
        self.keep_facts();
        self.last.clone()
    }

    /// Puts facts in the next turn's context, unless the application has said otherwise.
    fn keep_facts(&mut self) {
        let (next, author) = (&mut self.turn, (self.agent.identity)());
        for (key, value) in &self.last.share {
            assert!(author.needs.share.contains(key), "the fact {key} is not in Needs::share");
            if next.context.contains_key(key) && next.shared_by.remove(key).is_none() {
                continue;
            }
            next.context.remove(key);
            if !value.is_null() {
                next.context.insert(key.clone(), value.clone());
                next.shared_by.insert(key.clone(), author.name.clone());
            }
        }
    }

    /// Does to the next turn what the real host does after an outcome.
    fn advance(&mut self) {
        let (next, outcome) = (&mut self.turn, &self.last);
        let message = |role, text| Message { role, text, ..Message::default() };
        for Attachment { id, name, r#type, size } in next.attachments.clone() {
            next.history_attachments.push(HistoryAttachment {
                message: next.history.len(),
                id,
                name,
                r#type,
                size,
            });
        }
        next.history
            .push(Message { attached: next.attached, ..message(Role::User, next.message.clone()) });
        next.history.push(Message {
            transferred_to: (outcome.kind == Kind::Transfer).then(|| outcome.to.clone()),
            ..message(Role::Assistant, self.imports.emitted.clone() + &outcome.text)
        });
        if matches!(outcome.kind, Kind::Done | Kind::Error) {
            (next.state, next.envelope, next.inherited) = Default::default();
        } else if let Some(state) = &outcome.state {
            (next.state, next.state_version) = (state.clone(), (self.agent.identity)().version);
        }
        if next.state.is_null() {
            next.state_version.clear();
        }
    }
}

fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> T {
    wire::decode("what the agent wrote", bytes).unwrap_or_else(|error| panic!("{error}"))
}
