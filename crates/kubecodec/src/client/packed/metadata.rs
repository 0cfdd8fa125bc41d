//! Splits metadata into an `ObjectMeta` and a remainder, and joins them again.
//!
//! The remainder has each member that `ObjectMeta` would not give back as it was: an unknown one, one with an
//! unknown field inside, a null, a time with a fraction. It is nearly always empty.

use std::collections::BTreeMap;

use kube_core::ObjectMeta;

use super::parse;
use crate::error::{Error, Result};
use crate::format::json::compact::{Kind, Member, Value};
use crate::format::json::edit::close;

/// What tells an owner reference, or an entry of managedFields, from its neighbours.
const IDENTITY: [&str; 4] = ["uid", "manager", "operation", "subresource"];

pub(super) fn split(original: Value<'_>) -> Result<(ObjectMeta, Vec<u8>)> {
    let typed = parse(original.bytes())?;
    let written = to_json(&typed)?;
    let (written, mut remainder) = (members(Value::new(&written)), vec![b'{']);
    for (key, member) in members(original) {
        if !written.get(key).is_some_and(|written| same(written.value, member.value)) {
            remainder.extend_from_slice(member.text);
            remainder.push(b',');
        }
    }
    close(&mut remainder, b'}');
    Ok((typed, remainder))
}

pub(super) fn join(typed: &ObjectMeta, remainder: Option<Value<'_>>) -> Result<Vec<u8>> {
    let after = to_json(typed)?;
    let Some(original) = remainder.filter(|remainder| remainder.bytes() != b"{}") else { return Ok(after) };
    let before = to_json(&parse(original.bytes())?)?;
    let mut out = Vec::new();
    merge(original, Value::new(&before), Value::new(&after), &mut out);
    Ok(out)
}

fn to_json(typed: &ObjectMeta) -> Result<Vec<u8>> {
    serde_json::to_vec(typed).map_err(|error| Error::invalid(error.to_string()))
}

/// Of repeated keys the last counts. serde_json wrote them all, so equal keys are spelled alike.
fn members(object: Value<'_>) -> BTreeMap<&[u8], Member<'_>> {
    object.members().map(|member| (member.key.raw(), member)).collect()
}

/// Equal but for the order of members.
fn same(a: Value<'_>, b: Value<'_>) -> bool {
    match (a.kind(), b.kind()) {
        _ if a == b => true,
        (Kind::Object, Kind::Object) => {
            let (a, b) = (members(a), members(b));
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same(a.value, b.value))
        }
        (Kind::Array, Kind::Array) => {
            let mut others = b.elements();
            a.elements().all(|a| others.next().is_some_and(|b| same(a, b))) && others.next().is_none()
        }
        _ => false,
    }
}

/// Writes `original` with the changes that lead from `before`, which is its typed form, to `after`.
fn merge(original: Value<'_>, before: Value<'_>, after: Value<'_>, out: &mut Vec<u8>) {
    match [original, before, after].map(Value::kind) {
        _ if same(before, after) => out.extend_from_slice(original.bytes()),
        [Kind::Object, Kind::Object, Kind::Object] => merge_members(original, before, after, out),
        [Kind::Array, Kind::Array, Kind::Array] => merge_elements(original, before, after, out),
        _ => out.extend_from_slice(after.bytes()),
    }
}

fn merge_members(original: Value<'_>, before: Value<'_>, after: Value<'_>, out: &mut Vec<u8>) {
    let (mut original, before) = (members(original), members(before));
    out.push(b'{');
    for after in after.members() {
        match (original.remove(after.key.raw()), before.get(after.key.raw())) {
            (Some(original), Some(before)) => {
                out.extend_from_slice(&after.text[..after.text.len() - after.value.bytes().len()]);
                merge(original.value, before.value, after.value, out);
            }
            // A default of the type's own.
            (None, Some(before)) if same(before.value, after.value) => continue,
            _ => out.extend_from_slice(after.text),
        }
        out.push(b',');
    }
    // What the typed form had and has no more was removed. The rest it never saw.
    for (_, unseen) in original.iter().filter(|(key, _)| !before.contains_key(*key)) {
        out.extend_from_slice(unseen.text);
        out.push(b',');
    }
    close(out, b'}');
}

/// Elements may have been added, removed, moved and changed. Unchanged ones are paired first.
fn merge_elements(original: Value<'_>, before: Value<'_>, after: Value<'_>, out: &mut Vec<u8>) {
    let has_same_identity = |a: Value<'_>, b: Value<'_>| IDENTITY.iter().all(|key| a.get(key) == b.get(key));
    let mut unpaired = Vec::from_iter(original.elements().zip(before.elements()));
    let mut pairs = Vec::from_iter(after.elements().map(|after| (after, None)));
    for belong_together in [same, has_same_identity] {
        for (after, earlier) in pairs.iter_mut().filter(|(_, earlier)| earlier.is_none()) {
            let position = unpaired.iter().position(|&(_, before)| belong_together(before, *after));
            *earlier = position.map(|position| unpaired.remove(position));
        }
    }
    out.push(b'[');
    for (after, earlier) in pairs {
        match earlier {
            Some((original, before)) => merge(original, before, after, out),
            None => out.extend_from_slice(after.bytes()),
        }
        out.push(b',');
    }
    close(out, b']');
}
