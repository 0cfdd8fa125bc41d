//! Takes compact JSON apart one level at a time, so that each part keeps its exact size.

use std::fmt;

use anyhow::Result;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

pub struct Member<'a> {
    pub key: String,
    pub value: &'a [u8],
    /// With the key, the colon and one comma.
    pub size: usize,
}

/// The members of an object. Any other value has none.
pub fn members(json: &[u8]) -> Result<Vec<Member<'_>>> {
    if !json.starts_with(b"{") {
        return Ok(Vec::new());
    }
    Ok(serde_json::Deserializer::from_slice(json).deserialize_map(Members)?)
}

/// The elements of an array. Any other value has none.
pub fn elements(json: &[u8]) -> Result<Vec<&[u8]>> {
    if !json.starts_with(b"[") {
        return Ok(Vec::new());
    }
    let elements: Vec<&RawValue> = serde_json::from_slice(json)?;
    Ok(elements.into_iter().map(|element| element.get().as_bytes()).collect())
}

/// A map would lose the bytes of a key that is repeated.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<Member<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            members.push(Member {
                key: serde_json::from_str(key.get()).map_err(M::Error::custom)?,
                value: value.get().as_bytes(),
                size: key.get().len() + value.get().len() + ":,".len(),
            });
        }
        Ok(members)
    }
}
