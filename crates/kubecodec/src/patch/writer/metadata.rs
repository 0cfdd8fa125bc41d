//! Reading and changing the metadata in a tree.

use std::time::Duration;

use serde_json::Value;

use crate::format::go::time;

/// Empty if it is missing.
pub(super) fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    object["metadata"][name].as_str().unwrap_or_default()
}

/// Null if it is missing.
pub(super) fn take(object: &mut Value, name: &str) -> Value {
    let metadata = object.get_mut("metadata").and_then(Value::as_object_mut);
    metadata.and_then(|metadata| metadata.remove(name)).unwrap_or_default()
}

pub(super) fn set(object: &mut Value, name: &str, value: Value) {
    set_at(object, &["metadata", name], value);
}

/// Null removes the field. Whatever is in the way becomes an object.
pub(super) fn set_at(object: &mut Value, path: &[&str], value: Value) {
    let Some((name, rest)) = path.split_first() else { return *object = value };
    if !value.is_null() {
        if !object.is_object() {
            *object = Value::Null;
        }
        set_at(&mut object[name], rest, value);
    } else if rest.is_empty() {
        object.as_object_mut().map(|members| members.remove(*name));
    } else if let Some(inner) = object.get_mut(name) {
        set_at(inner, rest, value);
    }
}

pub(super) fn at<'a>(object: &'a Value, path: &[&str]) -> &'a Value {
    path.iter().fold(object, |value, name| &value[name])
}

pub(super) fn clear_system_fields(object: &mut Value) {
    let names = ["uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"];
    names.into_iter().for_each(|name| _ = take(object, name));
}

pub(super) fn is_deleted(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// Follows apiserver's `rest.BeforeDelete`.
pub(super) fn mark_deleted(object: &mut Value, finalizers: &[String], grace_period: Duration, now: i64) {
    // A longer one would end in a year that cannot be written.
    let mut seconds = i64::from(u32::try_from(grace_period.as_secs()).unwrap_or(u32::MAX));
    if is_deleted(object) {
        let earlier = object["metadata"]["deletionGracePeriodSeconds"].as_i64().unwrap_or(0).max(0);
        seconds = seconds.min(earlier);
        let end = text(object, "deletionTimestamp").parse::<jiff::Timestamp>();
        if let Some(end) = end.ok().filter(|_| seconds < earlier) {
            let end = end.as_second().saturating_sub(earlier - seconds);
            if end < now {
                seconds = seconds.min(1);
            }
            set(object, "deletionTimestamp", time::format(end.max(now)).into());
        }
    } else {
        set(object, "deletionTimestamp", time::format(now + seconds).into());
        // Controllers that act only on a new generation must see this too.
        if let Some(generation @ 1..) = object["metadata"]["generation"].as_i64() {
            set(object, "generation", generation.saturating_add(1).into());
        }
    }
    set(object, "deletionGracePeriodSeconds", seconds.into());
    set(object, "finalizers", if finalizers.is_empty() { Value::Null } else { finalizers.into() });
}
