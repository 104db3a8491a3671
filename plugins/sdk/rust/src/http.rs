use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use crate::{Result, Turn, Value, base64, wire};

sparse! {
    /// One request to a granted URL.
    pub struct HttpRequest {
        /// `GET` if empty.
        pub method: String,
        /// It must start with a granted prefix.
        pub url: String,
        /// A value may hold `{{secret:NAME}}`, which the host fills in.
        pub headers: BTreeMap<String, String>,
        /// The body as text.
        pub body: String,
        /// The body as bytes; see [`bytes`](Self::bytes).
        pub body_base64: String,
    }
}

impl HttpRequest {
    /// A request with no headers or body.
    pub fn new(method: &str, url: impl Into<String>) -> Self {
        Self { method: method.into(), url: url.into(), ..Self::default() }
    }

    /// A `GET`.
    pub fn get(url: impl Into<String>) -> Self {
        Self::new("GET", url)
    }

    /// Sets a header.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.insert(name.to_ascii_lowercase(), value.into());
        self
    }

    /// Sets a body of text.
    pub fn text(self, body: impl Into<String>) -> Self {
        Self { body: body.into(), body_base64: String::new(), ..self }
    }

    /// Sets a body of JSON, and its content type.
    pub fn json(self, body: &Value) -> Self {
        self.header("content-type", "application/json").text(body.to_string())
    }

    /// Sets a body of any bytes.
    pub fn bytes(self, body: &[u8]) -> Self {
        Self { body: String::new(), body_base64: base64::encode(body), ..self }
    }
}

sparse! {
    /// What a server answered.
    pub struct HttpResponse {
        /// The status code.
        pub status: u16,
        /// Names are in lower case.
        pub headers: BTreeMap<String, String>,
        /// The body, if it is UTF-8.
        pub body: String,
        /// The body otherwise; see [`bytes`](Self::bytes).
        pub body_base64: String,
    }
}

impl HttpResponse {
    /// The body, in whichever form it came.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        if self.body_base64.is_empty() {
            return Ok(self.body.clone().into_bytes());
        }
        base64::decode(&self.body_base64).ok_or_else(|| "body_base64 is not base64".into())
    }

    /// Reads the body as JSON.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        wire::decode("the response's body", self.body.as_bytes())
    }
}

impl Turn {
    /// Makes a request. Any status is a response, not an error. A turn can be run again, so send
    /// [`id`](Self::id) as the idempotency key of a request that changes something.
    pub fn http(&self, request: &HttpRequest) -> Result<HttpResponse> {
        self.link.http(request)
    }
}
