use std::fmt;

/// The result of a handler, a tool or a host call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

open_enum! {
    /// Why the host refused a call or a crossing.
    Code {
        Denied = "denied",
        Invalid = "invalid",
        Limit = "limit",
        Conflict = "conflict",
        Unavailable = "unavailable",
        EnvelopeInvalid = "envelope_invalid",
        EnvelopeVague = "envelope_vague",
        EnvelopeUnfounded = "envelope_unfounded",
        EnvelopeTooLarge = "envelope_too_large",
        TargetNotDeclared = "target_not_declared",
        HandoffRejected = "handoff_rejected",
        HandoffLoop = "handoff_loop",
        ResultInvalid = "result_invalid",
        ApprovalRequired = "approval_required",
        ApprovalDenied = "approval_denied",
        ApprovalExpired = "approval_expired",
        FlowForbidden = "flow_forbidden",
        LinkRemoved = "link_removed",
        ShareRefused = "share_refused",
        AttachmentRefused = "attachment_refused",
    }
}

sparse! {
    /// The host's refusal, or a fault of the agent's own. Returned from a handler it fails the
    /// turn: the operator reads it, and the user does not.
    pub struct Error {
        /// Set when the host refused.
        pub code: Option<Code>,
        /// What went wrong.
        pub message: String,
    }
}

impl Error {
    /// A refusal by the host, as a test scripts one.
    pub fn refused(code: Code, message: impl Into<String>) -> Self {
        Self { code: Some(code), message: message.into() }
    }

    /// Any other fault. It suits `map_err`.
    pub fn other(cause: impl fmt::Display) -> Self {
        Self { code: None, message: cause.to_string() }
    }

    /// Whether the host refused with this code.
    pub fn is(&self, code: Code) -> bool {
        self.code == Some(code)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.code {
            Some(code) => write!(f, "{}: {}", code.as_str(), self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::other(message)
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self { code: None, message }
    }
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::other(cause)
    }
}

sparse! {
    /// One fault in something that an agent wrote.
    pub struct Problem {
        /// The kind of fault.
        pub code: Code,
        /// A path such as `claims[0].source`, or empty when the fault is in the whole.
        pub field: String,
        /// What is wrong there.
        pub reason: String,
    }
}
