//! Decoding for a type that has defaults of its own, and so should get only what the client sent.

use std::collections::HashMap;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde_ignored::Path;

use super::Warnings;
use crate::error::{Error, Result};
use crate::format::json::compact::{Kind, Value, write_string};
use crate::format::json::edit::close;

/// serde_json reads no deeper.
const MAX_SERDE_DEPTH: usize = 128;

/// The members of `sent`, each with its value in `stored` if it has one there.
pub(super) fn respelt(sent: &[u8], stored: &[u8]) -> Bytes {
    let mut out = Vec::new();
    write_respelt(Value::new(sent), Value::new(stored), MAX_SERDE_DEPTH, &mut out);
    out.into()
}

fn write_respelt(sent: Value<'_>, stored: Value<'_>, depth: usize, out: &mut Vec<u8>) {
    match (sent.kind(), stored.kind()) {
        _ if depth == 0 || sent.bytes() == stored.bytes() => out.extend_from_slice(sent.bytes()),
        (Kind::Object, Kind::Object) => {
            let stored: HashMap<_, _> =
                stored.members().map(|member| (member.key.bytes(), member.value)).collect();
            out.push(b'{');
            for member in sent.members() {
                let (key, value) = (member.key.bytes(), member.value);
                write_string(out, &key);
                out.push(b':');
                write_respelt(value, stored.get(&key).copied().unwrap_or(value), depth - 1, out);
                out.push(b',');
            }
            close(out, b'}');
        }
        (Kind::Array, Kind::Array) => {
            out.push(b'[');
            for (sent, stored) in sent.elements().zip(stored.elements()) {
                write_respelt(sent, stored, depth - 1, out);
                out.push(b',');
            }
            close(out, b']');
        }
        (_, Kind::Null) | (Kind::Null, Kind::Object) => out.extend_from_slice(sent.bytes()),
        _ => out.extend_from_slice(stored.bytes()),
    }
}

/// A type need not have fields for `kind` and `apiVersion`, which have been checked already.
pub(crate) fn deserialize<T: DeserializeOwned>(json: &[u8], faults: &mut Warnings) -> Result<T> {
    let mut report = |path: Path<'_>| match &path {
        Path::Map { parent: Path::Root, key } if key == "kind" || key == "apiVersion" => {}
        _ if faults.is_full() => {}
        _ => faults.push_field("unknown", &dotted(&path)),
    };
    let mut reader = serde_json::Deserializer::from_slice(json);
    serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut reader, &mut report))
        .map_err(Error::from_serde)
}

/// Recurses no deeper than serde_json, which stops at 128 levels.
fn dotted(path: &Path<'_>) -> String {
    match path {
        Path::Root => String::new(),
        Path::Seq { parent, index } => format!("{}[{index}]", dotted(parent)),
        Path::Map { parent, key } => match dotted(parent) {
            start if start.is_empty() => key.clone(),
            start => format!("{start}.{key}"),
        },
        Path::Some { parent } | Path::NewtypeStruct { parent } | Path::NewtypeVariant { parent } => {
            dotted(parent)
        }
    }
}
