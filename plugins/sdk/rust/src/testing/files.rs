use std::collections::BTreeMap;

use crate::attachment::MAX_READ;
use crate::{Attachment, Code, Error, Result, Value, base64, json};

/// The files of a conversation.
#[derive(Clone, Debug, Default)]
pub struct Files(BTreeMap<String, (Attachment, Vec<u8>)>);

impl Files {
    /// Stores a file, for a message or for a scripted tool's reply.
    pub fn add(&mut self, name: &str, media_type: &str, content: impl Into<Vec<u8>>) -> Attachment {
        let (id, content) = (format!("file-{}", self.0.len() + 1), content.into());
        let file =
            Attachment { id, name: name.into(), r#type: media_type.into(), size: content.len() };
        self.0.insert(file.id.clone(), (file.clone(), content));
        file
    }

    /// A file that was added or created, and its bytes.
    pub fn get(&self, id: &str) -> Option<(&Attachment, &[u8])> {
        self.0.get(id).map(|(file, content)| (file, content.as_slice()))
    }

    pub(super) fn serve(&mut self, request: &Value) -> Result<Value> {
        let text = |key: &str| request[key].as_str().unwrap_or_default();
        let number = |key: &str| request[key].as_u64().unwrap_or_default() as usize;
        if text("op") == "create" {
            let content = base64::decode(text("body_base64")).unwrap_or_default();
            return Ok(json!({"attachment": self.add(text("name"), text("type"), content)}));
        }
        let unknown =
            || Error::refused(Code::Denied, format!("the test has no file {}", text("id")));
        let (file, content) = self.get(text("id")).ok_or_else(unknown)?;
        let rest = content.get(number("offset")..).unwrap_or_default();
        let part = &rest[..rest.len().min(number("length")).min(MAX_READ)];
        Ok(json!({"attachment": file, "body_base64": base64::encode(part)}))
    }
}
