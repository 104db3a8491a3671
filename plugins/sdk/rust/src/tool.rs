use crate::{Attachment, ChatMessage, Outcome, Role, ToolReply, Value};

/// What a tool gives back. Text, a JSON value, a [`ToolReply`] and an [`Outcome`] each convert into it.
#[derive(Clone, Debug, PartialEq)]
pub enum ToolOutput {
    /// The model reads this.
    Text(String),
    /// The model reads its content, and is shown its files.
    Reply(ToolReply),
    /// The turn ends with this.
    End(Box<Outcome>),
}

impl From<String> for ToolOutput {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for ToolOutput {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Value> for ToolOutput {
    fn from(value: Value) -> Self {
        Self::Text(value.to_string())
    }
}

impl From<Outcome> for ToolOutput {
    fn from(outcome: Outcome) -> Self {
        Self::End(Box::new(outcome))
    }
}

impl From<ToolReply> for ToolOutput {
    fn from(reply: ToolReply) -> Self {
        Self::Reply(reply)
    }
}

impl ToolOutput {
    /// A text with which the model is shown files.
    pub fn with_files(text: impl Into<String>, files: impl Into<Vec<Attachment>>) -> Self {
        ToolReply { content: text.into(), attachments: files.into(), ..ToolReply::default() }.into()
    }
}

impl ToolReply {
    pub(crate) fn into_message(self) -> ChatMessage {
        let mut text =
            if self.is_error { format!("error: {}", self.content) } else { self.content };
        let unread = self.attached.saturating_sub(self.attachments.len());
        if unread > 0 {
            text += &format!("\n[Attached files that you may not read: {unread}]");
        }
        let attachments = self.attachments.into_iter().map(|file| file.id).collect();
        ChatMessage { attachments, ..ChatMessage::new(Role::Tool, text) }
    }
}
