//! A scalar that was read, as a JSON key or value.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use granit_parser::{ScalarStyle, Tag};

use super::number::format_float;
use super::resolve::{Typed, resolve};
use super::timestamp::is_timestamp;
use crate::error::{Error, Result};
use crate::format::json::compact;
use crate::format::json::reorder::{Draft, Part};

const CORE_TAGS: &str = "tag:yaml.org,2002:";

#[derive(Clone)]
pub(super) enum Scalar<'a> {
    String(Cow<'a, str>),
    Typed(Typed),
    /// `<<`, which is a string anywhere but in a key.
    Merge,
}

impl<'a> Scalar<'a> {
    pub(super) fn new(text: Cow<'a, str>, style: ScalarStyle, tag: Option<&Tag>) -> Result<Self> {
        match tag {
            Some(tag) => {
                Self::tagged(text, tag.suffix_in_namespace(CORE_TAGS).as_deref().unwrap_or_default())
            }
            None if !matches!(style, ScalarStyle::Plain { .. }) => Ok(Self::String(text)),
            None if text == "<<" => Ok(Self::Merge),
            None => Ok(resolve(text.as_bytes()).map_or(Self::String(text), Self::Typed)),
        }
    }

    fn tagged(text: Cow<'a, str>, tag: &str) -> Result<Self> {
        match (tag, resolve(text.as_bytes())) {
            ("null", Some(typed @ Typed::Null))
            | ("bool", Some(typed @ Typed::Bool(_)))
            | ("int", Some(typed @ Typed::Integer(_)))
            | ("float", Some(typed @ Typed::Float(_))) => Ok(Self::Typed(typed)),
            ("float", Some(Typed::Integer(value))) => Ok(Self::Typed(Typed::Float(value as f64))),
            ("timestamp", _) if is_timestamp(text.as_bytes()) => Ok(Self::String(text)),
            ("null" | "bool" | "int" | "float" | "timestamp", _) => {
                Err(Error::invalid(format!("the value does not fit its tag !!{tag}")))
            }
            ("binary", _) => {
                let bytes = STANDARD.decode(text.replace(['\r', '\n'], ""));
                let bytes = bytes.map_err(|_| Error::invalid("the !!binary value is not base64"))?;
                // Kubernetes would go on, with U+FFFD in place of each bad byte.
                let text = String::from_utf8(bytes)
                    .map_err(|_| Error::invalid("the !!binary value is not UTF-8"))?;
                Ok(Self::String(text.into()))
            }
            ("merge", _) if text == "<<" => Ok(Self::Merge),
            _ => Ok(Self::String(text)),
        }
    }

    /// The key that sigs.k8s.io/yaml's `convertToJSONableObject` makes of it.
    pub(super) fn to_key(&self) -> Result<Cow<'_, str>> {
        Ok(match self {
            Self::String(text) => Cow::Borrowed(text),
            Self::Merge => "<<".into(),
            Self::Typed(Typed::Null) => return Err(Error::invalid("a key cannot be null")),
            Self::Typed(Typed::Bool(value)) => value.to_string().into(),
            Self::Typed(Typed::Integer(value)) => value.to_string().into(),
            Self::Typed(Typed::Float(value)) => format_float(*value as f32).into(),
        })
    }

    pub(super) fn to_value(&self, draft: &mut Draft) -> Result<Part> {
        Ok(match *self {
            Self::String(ref text) => draft.string(text),
            Self::Merge => draft.string("<<"),
            Self::Typed(typed) => {
                let mut outcome = Ok(());
                let part = draft.scalar(|out| outcome = typed.write_json(out));
                outcome.map(|()| part)?
            }
        })
    }
}

impl Typed {
    pub(super) fn write_json(self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Null => out.extend_from_slice(b"null"),
            Self::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            Self::Integer(value) => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
            Self::Float(value) if value.is_finite() => compact::write_float(out, value),
            Self::Float(_) => return Err(Error::invalid("JSON has no infinity or NaN")),
        }
        Ok(())
    }
}
