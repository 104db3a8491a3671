use crate::link::Link;
use crate::{Envelope, Identity, Outcome, Result, Scope, Transfers, Turn, json, wire};

type Check = fn(&Envelope) -> Result<(), Reject>;

/// A plugin: who it is, where its job ends, and how it answers. [`agent!`](crate::agent!) makes
/// one, together with its exports.
#[derive(Clone, Copy, Debug)]
pub struct Agent {
    /// Who it is, and what it needs.
    pub identity: fn() -> Identity,
    /// What is its own. Without this and `transfers`, the host routes each of its turns.
    pub scope: Option<fn() -> Scope>,
    /// Where everything else goes.
    pub transfers: Option<fn() -> Transfers>,
    /// Checks an envelope, after the host has checked its shape and its inputs.
    pub accept: Option<Check>,
    /// Answers one turn.
    pub handle: fn(&Turn) -> Result<Outcome>,
}

sparse! {
    /// A receiver's refusal of an envelope.
    pub struct Reject {
        /// The field at fault, such as `inputs.account_id`.
        pub field: String,
        /// A reason from which the sender can mend it.
        pub reason: String,
    }
}

impl Reject {
    /// Refuses an envelope for the sake of one field.
    pub fn new(field: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { field: field.into(), reason: reason.into() }
    }
}

impl Agent {
    pub(crate) fn answer(&self, input: &[u8], link: Link) -> Vec<u8> {
        let outcome = wire::decode("the turn", input)
            .and_then(|turn| {
                let turn = Turn { link, ..turn };
                (self.handle)(&turn).map(|outcome| turn.noted.take().add_to(outcome))
            })
            .unwrap_or_else(Outcome::fail);
        wire::encode(&outcome)
    }

    pub(crate) fn acceptance(&self, input: &[u8]) -> Vec<u8> {
        let verdict = wire::decode("the envelope", input)
            .map_err(|error| Reject::new("", error.message))
            .and_then(|envelope| self.accept.map_or(Ok(()), |check| check(&envelope)));
        wire::encode(&match verdict {
            Ok(()) => json!({"ack": true}),
            Err(reject) => json!({"reject": reject}),
        })
    }
}

/// Defines the constant `AGENT`, and the module's exports for the parts that are named.
///
/// The keys are the fields of [`Agent`], in that order; `scope`, `transfers` and `accept` may be
/// left out. After them, `guard` may name a [`Guard`](crate::guard::Guard). A last key, `init`, may
/// name a function that runs once, when the plugin loads. Every call starts from the memory that it
/// left, so it is the place to force a `LazyLock`.
#[macro_export]
macro_rules! agent {
    (
        identity: $identity:expr,
        $(scope: $scope:expr, transfers: $transfers:expr,)?
        $(accept: $accept:expr,)?
        handle: $handle:expr
        $(, guard: $guard:expr)?
        $(, init: $init:expr)? $(,)?
    ) => {
        /// This plugin's agent.
        pub const AGENT: $crate::Agent = $crate::Agent {
            identity: $identity,
            scope: $crate::agent!(@option $($scope)?),
            transfers: $crate::agent!(@option $($transfers)?),
            accept: $crate::agent!(@option $($accept)?),
            handle: $handle,
        };
        $(const _: $crate::guard::Guard = $guard;)?
        $(const _: fn() = $init;)?

        #[cfg(target_family = "wasm")]
        const _: () = {
            $crate::agent!(@start $($init)?);
            $crate::agent!(@declare baton_describe, $identity);
            $($crate::agent!(@declare baton_scope, $scope);)?
            $($crate::agent!(@declare baton_transfers, $transfers);)?
            $($crate::agent!(@answer baton_accept, accept, $accept);)?
            $crate::agent!(@answer baton_handle, handle, $handle);
            $($crate::agent!(@guard $guard);)?
        };
    };
    (@option) => { None };
    (@option $function:expr) => { Some($function) };
    (@start $($init:expr)?) => {
        #[unsafe(no_mangle)]
        extern "C" fn _initialize() {
            $crate::exports::report_panics();
            $(($init)();)?
        }
    };
    (@guard $guard:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn baton_guard(size: usize) {
            // SAFETY: the host passes the size of the pending input.
            unsafe { $crate::exports::guard($guard, size) }
        }
    };
    (@declare $export:ident, $function:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn $export(_: usize) {
            $crate::exports::declare(&($function)());
        }
    };
    (@answer $export:ident, $answer:ident, $function:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn $export(size: usize) {
            // SAFETY: the host passes the size of the pending input.
            unsafe { $crate::exports::$answer(&AGENT, size) }
        }
    };
}
