//! The way to the host: real imports in WebAssembly, and a test's script everywhere else.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result, wire};

#[cfg(not(target_family = "wasm"))]
type Script = std::rc::Rc<dyn Fn(&str, &[u8]) -> Vec<u8>>;

#[derive(Clone, Default)]
pub struct Link {
    #[cfg(not(target_family = "wasm"))]
    pub script: Option<Script>,
}

impl std::fmt::Debug for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Link")
    }
}

// A link is no part of a turn's value.
impl PartialEq for Link {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Gives each import a method of its own, with no dispatcher over them, so that the linker drops
/// those that a plugin never calls.
macro_rules! imports {
    ($($method:ident = $name:literal,)*) => {
        impl Link {$(
            pub fn $method<T: DeserializeOwned>(&self, request: &impl Serialize) -> Result<T> {
                let request = wire::encode(request);
                #[cfg(target_family = "wasm")]
                let reply = {
                    #[link(wasm_import_module = "baton_v1")]
                    unsafe extern "C" {
                        #[link_name = $name]
                        fn import(ptr: *const u8, size: usize) -> usize;
                    }
                    // SAFETY: the host only reads the request, and returns the reply's size.
                    unsafe { read(import(request.as_ptr(), request.len())) }
                };
                #[cfg(not(target_family = "wasm"))]
                let reply = match &self.script {
                    Some(script) => script($name, &request),
                    None => return Err("there is no host; use baton::testing::Host".into()),
                };
                open(&reply)
            }
        )*}
    };
}

imports! {
    log = "log",
    emit = "emit",
    place = "match",
    model = "model",
    http = "http",
    kv = "kv",
    tool = "tool",
    delegate = "delegate",
    attachment = "attachment",
}

fn open<T: DeserializeOwned>(reply: &[u8]) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Reply<T> {
        ok: Option<T>,
        error: Option<Error>,
    }
    let Reply { ok, error } = wire::decode("the host's reply", reply)?;
    match error {
        Some(refusal) => Err(refusal),
        None => ok.ok_or_else(|| "the host's reply has neither ok nor error".into()),
    }
}

#[cfg(target_family = "wasm")]
#[link(wasm_import_module = "baton_v1")]
unsafe extern "C" {
    #[link_name = "read"]
    fn import_read(ptr: *mut u8);
    #[link_name = "write"]
    fn import_write(ptr: *const u8, size: usize);
}

/// # Safety
/// `size` is the size of the pending bytes, all of which the host copies in.
#[cfg(target_family = "wasm")]
pub unsafe fn read(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    unsafe { import_read(bytes.as_mut_ptr()) };
    bytes
}

#[cfg(target_family = "wasm")]
pub fn write(answer: &[u8]) {
    // SAFETY: the host only reads the answer.
    unsafe { import_write(answer.as_ptr(), answer.len()) }
}
