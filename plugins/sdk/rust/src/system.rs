//! The clock, randomness, sleep and stderr. On `wasm32-unknown-unknown` the standard library has
//! none of them, so a plugin uses these. They work in native tests too.

use std::time::{Duration, SystemTime};

/// The time now.
pub fn now() -> SystemTime {
    os::now()
}

/// Fills `bytes` with randomness that differs in every call. In a native test it is not fit for
/// secrets.
pub fn random(bytes: &mut [u8]) {
    os::random(bytes);
}

/// Waits, within the call's deadline.
pub fn sleep(duration: Duration) {
    os::sleep(duration);
}

/// Writes to stderr, which is the agent's log. Unlike [`Turn::log`](crate::Turn::log) it needs no
/// turn.
pub fn print(text: &str) {
    os::print(text);
}

#[cfg(target_family = "wasm")]
mod os {
    use std::time::{Duration, SystemTime};

    const REALTIME: u32 = 0;
    const MONOTONIC: u64 = 1;
    const STDERR: u32 = 2;

    #[link(wasm_import_module = "wasi_snapshot_preview1")]
    unsafe extern "C" {
        fn clock_time_get(clock: u32, precision: u64, nanoseconds: &mut u64) -> u32;
        fn random_get(ptr: *mut u8, size: usize) -> u32;
        fn poll_oneoff(on: &[u64; 6], event: &mut [u64; 4], count: u32, fired: &mut u32) -> u32;
        fn fd_write(fd: u32, span: &[usize; 2], count: u32, written: &mut u32) -> u32;
    }

    pub fn now() -> SystemTime {
        let mut nanoseconds = 0;
        // SAFETY: here and below, each pointer covers all that WASI reads or writes through it.
        unsafe { clock_time_get(REALTIME, 1, &mut nanoseconds) };
        SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds)
    }

    pub fn random(bytes: &mut [u8]) {
        let errno = unsafe { random_get(bytes.as_mut_ptr(), bytes.len()) };
        assert_eq!(errno, 0, "the host gave no randomness");
    }

    pub fn sleep(duration: Duration) {
        let nanoseconds = duration.as_nanos().try_into().unwrap_or(u64::MAX);
        // A subscription: user data, tag, clock, time-out, precision and flags.
        let subscription = [0, 0, MONOTONIC, nanoseconds, 0, 0];
        unsafe { poll_oneoff(&subscription, &mut [0; 4], 1, &mut 0) };
    }

    pub fn print(text: &str) {
        unsafe { fd_write(STDERR, &[text.as_ptr() as usize, text.len()], 1, &mut 0) };
    }
}

#[cfg(not(target_family = "wasm"))]
mod os {
    use std::hash::{BuildHasher, RandomState};
    pub use std::thread::sleep;
    use std::time::SystemTime;

    pub fn now() -> SystemTime {
        SystemTime::now()
    }

    pub fn random(bytes: &mut [u8]) {
        bytes.fill_with(|| RandomState::new().hash_one(()) as u8);
    }

    pub fn print(text: &str) {
        eprint!("{text}");
    }
}
