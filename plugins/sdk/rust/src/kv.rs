use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, Turn, Value, wire};

sparse! {
    pub(crate) struct Request {
        pub op: String,
        pub key: String,
        pub value: Value,
        pub expect: Value,
        pub expect_absent: bool,
    }
}

sparse! {
    pub(crate) struct Reply {
        pub found: bool,
        pub value: Value,
        pub keys: Vec<String>,
    }
}

fn request(op: &str, key: &str) -> Request {
    Request { op: op.into(), key: key.into(), ..Request::default() }
}

/// Storage, which is private to this agent and user. Unlike state it outlasts the conversation,
/// and a change takes effect at once, even if the turn then fails.
impl Turn {
    /// Reads a stored value.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        wire::from_value(key, &self.kv(request("get", key))?.value)
    }

    /// Stores a value.
    pub fn set(&self, key: &str, value: impl Serialize) -> Result<()> {
        self.kv(Request { value: wire::to_value(key, value)?, ..request("set", key) }).map(drop)
    }

    /// Stores `value` only if `key` holds `old` or, for `None`, nothing. Otherwise it fails with
    /// [`Code::Conflict`](crate::Code::Conflict).
    pub fn swap<T: Serialize>(&self, key: &str, old: Option<T>, value: T) -> Result<()> {
        let (expect, value) = (wire::to_value(key, old)?, wire::to_value(key, value)?);
        let expect_absent = expect.is_null();
        self.kv(Request { value, expect, expect_absent, ..request("set", key) }).map(drop)
    }

    /// Removes a key.
    pub fn delete(&self, key: &str) -> Result<()> {
        self.kv(request("delete", key)).map(drop)
    }

    /// Lists the keys that start with `prefix`.
    pub fn keys(&self, prefix: &str) -> Result<Vec<String>> {
        Ok(self.kv(request("list", prefix))?.keys)
    }

    fn kv(&self, request: Request) -> Result<Reply> {
        self.link.kv(&request)
    }
}
