//! Takes compact JSON apart one level at a time, so that each part keeps its exact size.

use anyhow::{Context, Result};
use serde::de::{DeserializeOwned, IgnoredAny};

pub struct Member<'a> {
    pub key: String,
    pub value: &'a [u8],
    /// With the key, the colon and one comma.
    pub size: usize,
}

/// The members of an object. Any other value has none.
pub fn members(json: &[u8]) -> Result<Vec<Member<'_>>> {
    let (mut members, mut rest) = (Vec::new(), json.strip_prefix(b"{").unwrap_or_default());
    while rest.starts_with(b"\"") {
        let before = rest.len();
        let (key, _) = take(&mut rest)?;
        let (IgnoredAny, value) = take(&mut rest)?;
        members.push(Member { key, value, size: before - rest.len() });
    }
    Ok(members)
}

/// The elements of an array. Any other value has none.
pub fn elements(json: &[u8]) -> Result<Vec<&[u8]>> {
    let (mut elements, mut rest) = (Vec::new(), json.strip_prefix(b"[").unwrap_or_default());
    while !matches!(rest, [] | [b']']) {
        elements.push(take::<IgnoredAny>(&mut rest)?.1);
    }
    Ok(elements)
}

/// Consumes one value, and the punctuation mark after it.
fn take<'a, T: DeserializeOwned>(rest: &mut &'a [u8]) -> Result<(T, &'a [u8])> {
    let mut values = serde_json::Deserializer::from_slice(rest).into_iter();
    let value = values.next().context("expected a JSON value")??;
    let (text, after) = rest.split_at(values.byte_offset());
    *rest = after.get(1..).unwrap_or_default();
    Ok((value, text))
}
