use crate::{Outcome, Result, Role, Turn, Value};

sparse! {
    /// One call to the operator's model. Every field is optional.
    pub struct ModelRequest {
        /// The agent's instructions.
        pub system: String,
        /// Replaces the turn's history and message.
        pub messages: Vec<ChatMessage>,
        /// Follows them, so that a tool loop need not send the history back.
        pub append: Vec<ChatMessage>,
        /// The agent's own tools.
        pub tools: Vec<Tool>,
        /// A JSON Schema for the model's answer.
        pub response_schema: Value,
        /// Sends the model's text to the user as it comes.
        pub stream: bool,
        /// Adds the agent's declaration and envelope, and the tools that transfer and finish.
        pub transfers: bool,
        /// Says that a tool loop ends with this call, so that the model is asked for words.
        pub last_round: bool,
    }
}

sparse! {
    /// What the model said.
    pub struct ModelReply {
        /// Its message.
        pub message: ChatMessage,
        /// Ready to return, unless the model called one of the agent's own tools.
        pub outcome: Option<Outcome>,
    }
}

sparse! {
    /// A message in the shape of Chat Completions.
    pub struct ChatMessage {
        /// Who speaks.
        pub role: Role,
        /// The text.
        pub content: String,
        /// The tools that the model calls.
        pub tool_calls: Vec<ToolCall>,
        /// The call that a tool's message answers.
        pub tool_call_id: String,
        /// The ids of files that the model is shown with a user's or a tool's message.
        pub attachments: Vec<String>,
    }
}

impl ChatMessage {
    /// A message of plain text.
    pub fn new(role: Role, content: impl Into<String>) -> Self {
        Self { role, content: content.into(), ..Self::default() }
    }
}

sparse! {
    /// A model's call of a tool.
    pub struct ToolCall {
        /// Names the call, for its answer.
        pub id: String,
        /// Always `function`.
        pub r#type: String,
        /// What is called.
        pub function: FunctionCall,
        /// A provider's own data, which it needs back unchanged.
        pub extra_content: Value,
    }
}

sparse! {
    /// The function in a [`ToolCall`].
    pub struct FunctionCall {
        /// The tool's name.
        pub name: String,
        /// JSON text, which a model may have malformed.
        pub arguments: String,
    }
}

sparse! {
    /// Offers a function to the model.
    pub struct Tool {
        /// Always `function`.
        pub r#type: String,
        /// What is offered.
        pub function: Function,
        /// An operator's tool, as `server/tool`, whose server supplies a missing description or schema.
        pub describes: String,
    }
}

sparse! {
    /// The function in a [`Tool`].
    pub struct Function {
        /// Its name.
        pub name: String,
        /// When to call it.
        pub description: String,
        /// A JSON Schema for its arguments.
        pub parameters: Value,
    }
}

impl Turn {
    /// Makes one call to the operator's model. Most agents want [`ask`](Self::ask).
    pub fn model(&self, request: &ModelRequest) -> Result<ModelReply> {
        self.link.model(request)
    }
}
