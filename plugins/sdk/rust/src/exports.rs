//! What the exports of `agent!` and `guard!` call. It is no part of the SDK's API.

use crate::guard::{Guard, answer};
use crate::link::{self, Link};
use crate::{Agent, system, wire};

/// A panic's message would otherwise be lost: this target has no stderr of its own.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload();
        let message = message
            .downcast_ref::<&str>()
            .copied()
            .or_else(|| message.downcast_ref::<String>().map(String::as_str));
        let place = panic.location().map(|at| format!(" at {at}")).unwrap_or_default();
        system::print(&format!("panic: {}{place}\n", message.unwrap_or("(no message)")));
    }));
}

pub fn declare(declaration: &impl serde::Serialize) {
    link::write(&wire::encode(declaration));
}

/// # Safety
/// `size` is the size of the pending input.
pub unsafe fn accept(agent: &Agent, size: usize) {
    link::write(&agent.acceptance(&unsafe { link::read(size) }));
}

/// # Safety
/// `size` is the size of the pending input.
pub unsafe fn handle(agent: &Agent, size: usize) {
    link::write(&agent.answer(&unsafe { link::read(size) }, Link::default()));
}

/// # Safety
/// `size` is the size of the pending input.
pub unsafe fn guard(guard: Guard, size: usize) {
    link::write(&answer(guard, &unsafe { link::read(size) }, Link::default()));
}
