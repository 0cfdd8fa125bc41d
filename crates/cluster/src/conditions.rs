//! The conditions in an object's status.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::json::{items_mut, push};

pub(crate) fn is_true(status: &Value, name: &str) -> bool {
    let mut conditions = status["conditions"].as_array().into_iter().flatten();
    conditions.any(|condition| condition["type"] == name && condition["status"] == "True")
}

pub(crate) fn set(status: &mut Value, name: &str, holds: bool, reason: &str, message: &str) {
    let state = if holds { "True" } else { "False" };
    put(status, json!({"type": name, "status": state, "reason": reason, "message": message}));
}

/// Puts a condition in the place of the one of its type. It keeps its time for as long as it stays true or false.
pub(crate) fn put(status: &mut Value, mut new: Value) {
    new["lastTransitionTime"] = format!("{:.0}", Timestamp::now()).into();
    let Some(old) = items_mut(status, "conditions").iter_mut().find(|old| old["type"] == new["type"]) else {
        return push(&mut status["conditions"], new);
    };
    if old["status"] == new["status"] && old["lastTransitionTime"].is_string() {
        new["lastTransitionTime"] = old["lastTransitionTime"].take();
    }
    *old = new;
}
