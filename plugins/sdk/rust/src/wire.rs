//! The ABI's rules for JSON: null is absent, and unknown fields and enum values are no error.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Error, Result};

/// Defines a struct whose fields read as their defaults when null or absent, and are left out
/// when they hold their defaults.
macro_rules! sparse {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        $vis struct $name {$(
            $(#[$field_meta])*
            #[serde(deserialize_with = "crate::wire::or_default")]
            #[serde(skip_serializing_if = "crate::wire::is_default")]
            $field_vis $field: $type,
        )*}
    };
}

/// Defines an enum of strings to which the host may add.
macro_rules! open_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(from = "String", into = "String")]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* #[doc = concat!("`", $text, "`")] $variant,)*
            /// A value that this version of the SDK does not know.
            Other(String),
        }

        impl $name {
            /// The value as the ABI spells it.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => $text,)*
                    Self::Other(text) => text,
                }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::Other(String::new())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                match text.as_str() {
                    $($text => Self::$variant,)*
                    _ => Self::Other(text),
                }
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.as_str().into()
            }
        }
    };
}

pub fn or_default<'de, D, T>(from: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(from).map(Option::unwrap_or_default)
}

/// Reads a field in which null differs from absent.
pub fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(from).map(Some)
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Encodes one of the SDK's own types, all of which JSON can hold.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("the SDK's types have string keys")
}

pub fn decode<T: DeserializeOwned>(what: &str, bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|cause| Error::other(format!("read {what}: {cause}")))
}

pub fn to_value(what: &str, value: impl Serialize) -> Result<Value> {
    serde_json::to_value(value).map_err(|cause| Error::other(format!("write {what}: {cause}")))
}

/// Reads a value of the agent's own type, or `None` for null.
pub fn from_value<T: DeserializeOwned>(what: &str, value: &Value) -> Result<Option<T>> {
    Option::deserialize(value).map_err(|cause| Error::other(format!("read {what}: {cause}")))
}

pub fn strings(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    items.into_iter().map(Into::into).collect()
}
