use crate::{Code, Error, Result, Turn, Value, base64, json};

pub(crate) const MAX_READ: usize = 512 << 10;
/// What fits one request as base64. The host would end the call for a larger request.
const MAX_CREATE: usize = 750 << 10;

sparse! {
    /// A reference to a file, whose bytes stay in the host.
    pub struct Attachment {
        /// The same for every agent, so it can be passed on in an envelope.
        pub id: String,
        /// The file's name.
        pub name: String,
        /// A media type such as `image/png`, which the host has checked against the bytes.
        pub r#type: String,
        /// In bytes.
        pub size: usize,
    }
}

sparse! {
    /// An [`Attachment`] of one of the user's earlier messages.
    pub struct HistoryAttachment {
        /// That message's index in [`Turn::history`].
        pub message: usize,
        /// As [`Attachment::id`].
        pub id: String,
        /// The file's name.
        pub name: String,
        /// Its media type.
        pub r#type: String,
        /// In bytes.
        pub size: usize,
    }
}

sparse! {
    struct Reply {
        attachment: Attachment,
        body_base64: String,
    }
}

impl Turn {
    /// Reads a whole file.
    pub fn read_attachment(&self, id: &str) -> Result<Vec<u8>> {
        self.read_attachment_range(id, 0, usize::MAX)
    }

    /// Reads `length` bytes of a file from `offset`, or fewer at its end.
    pub fn read_attachment_range(&self, id: &str, offset: usize, length: usize) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        while content.len() < length {
            let (at, wanted) = (offset + content.len(), MAX_READ.min(length - content.len()));
            let reply =
                self.attachment(json!({"op": "read", "id": id, "offset": at, "length": wanted}))?;
            let part =
                base64::decode(&reply.body_base64).ok_or("the host's reply is not base64")?;
            let whole = length.min(reply.attachment.size.saturating_sub(offset));
            content.reserve_exact(whole.saturating_sub(content.len()));
            content.extend_from_slice(&part);
            if part.is_empty() || content.len() >= whole {
                break;
            }
        }
        Ok(content)
    }

    /// Makes a file of 750 KiB at most. The user gets it only through [`attach`](Self::attach).
    pub fn create_attachment(
        &self,
        name: &str,
        media_type: &str,
        content: impl AsRef<[u8]>,
    ) -> Result<Attachment> {
        let size = content.as_ref().len();
        if size > MAX_CREATE {
            let most = format!("a plugin can create one of {MAX_CREATE} at most");
            return Err(Error::refused(
                Code::Limit,
                format!("the file has {size} bytes, and {most}"),
            ));
        }
        let body = base64::encode(content.as_ref());
        let request =
            json!({"op": "create", "name": name, "type": media_type, "body_base64": body});
        Ok(self.attachment(request)?.attachment)
    }

    fn attachment(&self, request: Value) -> Result<Reply> {
        self.link.attachment(&request)
    }
}
