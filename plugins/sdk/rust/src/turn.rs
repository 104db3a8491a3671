use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::link::Link;
use crate::noted::Noted;
use crate::{Attachment, Envelope, HistoryAttachment, Kind, Outcome, Problem, Result, Value, wire};

sparse! {
    /// One user message, with what the agent may know about it, and the way to the host.
    pub struct Turn {
        /// The same across repairs and retries, so it serves as an idempotency key.
        pub id: String,
        /// Opaque, and different for each agent.
        pub conversation: String,
        /// Opaque, and different for each agent.
        pub user: String,
        /// What the user said.
        pub message: String,
        /// The JSON that came with the message, such as a click on a widget.
        pub data: Value,
        /// How many files came with it, whether or not the plugin may read them.
        pub attached: usize,
        /// Those that it may read, and any that a newly arrived envelope names.
        pub attachments: Vec<Attachment>,
        /// The latest messages of the turns that this agent took part in.
        pub history: Vec<Message>,
        /// How many earlier messages are left out.
        pub history_omitted: u64,
        /// The files of the user's earlier messages that the agent may read.
        pub history_attachments: Vec<HistoryAttachment>,
        /// There from a handoff until the conversation moves on.
        pub envelope: Option<Envelope>,
        /// The envelope is a task, to be answered with a result.
        pub delegated: bool,
        /// The constraints of every envelope that led here.
        pub inherited: Vec<Constraint>,
        /// There only when the agent is asked to repair a refused transfer.
        pub rejection: Option<Rejection>,
        /// What the agents behind this agent's roles ask of an envelope.
        pub targets: BTreeMap<String, Target>,
        /// What the calling application said of the user, and the shared facts, under the granted keys.
        pub context: BTreeMap<String, Value>,
        /// The author of each key of `context` that an agent shared. The others are the application's.
        pub shared_by: BTreeMap<String, String>,
        /// What the agent kept; see [`remember`](Self::remember).
        pub state: Value,
        /// The version of the agent that wrote the state.
        pub state_version: String,
        /// The operator's settings.
        pub config: Value,
        /// The imports that need a grant, have one, and are available now.
        pub can: Vec<String>,
        #[serde(skip)]
        pub(crate) link: Link,
        #[serde(skip)]
        pub(crate) noted: Rc<RefCell<Noted>>,
    }
}

open_enum! {
    /// Who speaks in a history, or to a model.
    Role {
        System = "system",
        User = "user",
        Assistant = "assistant",
        Tool = "tool",
    }
}

sparse! {
    /// One entry of a turn's history.
    pub struct Message {
        /// Who spoke.
        pub role: Role,
        /// What was said.
        pub text: String,
        /// The author, when it is another agent.
        pub agent: Option<String>,
        /// The target to which this agent handed that turn.
        pub transferred_to: Option<String>,
        /// How many files came with a user's message.
        pub attached: usize,
    }
}

sparse! {
    /// A constraint that stays in force.
    pub struct Constraint {
        /// The agent that set it.
        pub from: String,
        /// The rule.
        pub constraint: String,
    }
}

sparse! {
    /// Why a transfer was refused.
    pub struct Rejection {
        /// The target.
        pub to: String,
        /// Counts the repairs, from 1.
        pub attempt: u32,
        /// The envelope as it was sent.
        pub envelope: Value,
        /// Each fault.
        pub problems: Vec<Problem>,
    }
}

sparse! {
    /// What the agent behind a role asks of an envelope.
    pub struct Target {
        /// A JSON Schema for the inputs.
        pub accepts: Value,
        /// The optional fields that the operator requires.
        pub require: Vec<String>,
    }
}

impl Turn {
    /// Whether an import, such as `"model"`, is granted and available now.
    pub fn allowed(&self, import: &str) -> bool {
        self.can.iter().any(|name| name == import)
    }

    /// Runs `answer` on the state that the agent kept, or on the default, and keeps what it
    /// leaves there, unless its outcome sets a state of its own. The host drops the state when
    /// the agent says done or fails. A stored state that does not fit `S` is an error.
    pub fn remember<S: Default + Serialize + DeserializeOwned>(
        &self,
        answer: impl FnOnce(&mut S) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let mut state = wire::from_value("the state", &self.state)?.unwrap_or_default();
        let mut outcome = answer(&mut state)?;
        if outcome.state.is_none() && !matches!(outcome.kind, Kind::Done | Kind::Error) {
            outcome.state = Some(wire::to_value("the state", state)?).filter(|s| *s != self.state);
        }
        Ok(outcome)
    }

    /// The operator's settings, or the default if there are none.
    pub fn read_config<T: Default + DeserializeOwned>(&self) -> Result<T> {
        Ok(wire::from_value("the config", &self.config)?.unwrap_or_default())
    }

    /// The data that came with the message, if any did.
    pub fn read_data<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        wire::from_value("the data", &self.data)
    }

    /// What the calling application said or an agent shared under `key`, if the key is granted.
    pub fn read_context<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        wire::from_value(key, self.context.get(key).unwrap_or(&Value::Null))
    }

    /// The inputs of the envelope, if there is one.
    pub fn read_inputs<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.envelope.as_ref().map(Envelope::read_inputs).transpose()
    }

    /// The inputs that the agent behind a role requires, at the top level of its schema.
    pub fn required_inputs(&self, role: &str) -> Vec<&str> {
        let names = self.targets.get(role).and_then(|target| target.accepts["required"].as_array());
        names.into_iter().flatten().filter_map(Value::as_str).collect()
    }
}
