use crate::wire::strings;
use crate::{ROUTER, Value};

sparse! {
    /// Who a plugin is, and what it needs. Only the name is required.
    pub struct Identity {
        /// Lower-case letters, digits and hyphens, 40 at most.
        pub name: String,
        /// A semantic version.
        pub version: String,
        /// What the agent does, for operators and the router.
        pub description: String,
        /// Who makes it.
        pub vendor: String,
        /// The rights that it asks for.
        pub needs: Needs,
        /// A JSON Schema for the operator's settings.
        pub config: Value,
    }
}

sparse! {
    /// The rights that a plugin asks for. It gets those that the operator also grants.
    pub struct Needs {
        /// The operator's model.
        pub model: bool,
        /// Storage.
        pub kv: bool,
        /// URL prefixes, or `{{config:KEY}}` for one from the operator's settings.
        pub http: Vec<String>,
        /// Names for `{{secret:NAME}}` in a request's headers.
        pub secrets: Vec<String>,
        /// Keys of what the calling application says of the user, and of shared facts.
        pub context: Vec<String>,
        /// Names of the form `server/tool`.
        pub tools: Vec<String>,
        /// Roles to give tasks to.
        pub delegate: Vec<String>,
        /// The media types of the files to read and create, such as `application/pdf` or `image/*`.
        pub attachments: Vec<String>,
        /// Keys for [`Turn::share`](crate::Turn::share).
        pub share: Vec<String>,
    }
}

sparse! {
    /// Which requests are an agent's own. It needs three examples or more in all.
    pub struct Scope {
        /// The kinds of request.
        pub topics: Vec<Topic>,
        /// A JSON Schema for the inputs of envelopes sent to this agent.
        pub accepts: Value,
    }
}

sparse! {
    /// One kind of request in a [`Scope`].
    pub struct Topic {
        /// Its name, as in [`Match::topic`](crate::Match::topic).
        pub topic: String,
        /// What it covers.
        pub description: String,
        /// Messages as users would write them.
        pub examples: Vec<String>,
    }
}

impl Scope {
    /// A scope with no topics yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a topic.
    pub fn topic<'a>(
        mut self,
        topic: &str,
        description: &str,
        examples: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let (topic, description) = (topic.into(), description.into());
        self.topics.push(Topic { topic, description, examples: strings(examples) });
        self
    }

    /// Sets the JSON Schema for the inputs of envelopes sent to this agent.
    pub fn accepts(self, accepts: Value) -> Self {
        Self { accepts, ..self }
    }
}

sparse! {
    /// Where other requests go, and when the agent is finished.
    pub struct Transfers {
        /// The rows of the table.
        pub transfers: Vec<Transfer>,
        /// The target for anything else.
        pub otherwise: String,
        /// When the agent is finished.
        pub done: String,
    }
}

sparse! {
    /// One row of [`Transfers`].
    pub struct Transfer {
        /// Which requests it covers.
        pub when: String,
        /// Messages as users would write them.
        pub examples: Vec<String>,
        /// A role, which the host resolves to an agent.
        pub to: String,
    }
}

impl Transfers {
    /// A table that says when the agent is finished, and leaves all else to the router.
    pub fn done_when(done: &str) -> Self {
        Self { transfers: Vec::new(), otherwise: ROUTER.into(), done: done.into() }
    }

    /// Adds a row that sends some requests to a role.
    pub fn to<'a>(
        mut self,
        role: &str,
        when: &str,
        examples: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let row = Transfer { when: when.into(), examples: strings(examples), to: role.into() };
        self.transfers.push(row);
        self
    }

    /// Names another target than the router for anything else.
    pub fn otherwise(self, role: &str) -> Self {
        Self { otherwise: role.into(), ..self }
    }
}
