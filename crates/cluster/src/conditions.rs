//! The conditions in an object's status.

use jiff::Timestamp;
use serde_json::{Value, json};

pub(crate) fn is_true(status: &Value, name: &str) -> bool {
    let mut conditions = status["conditions"].as_array().into_iter().flatten();
    conditions.any(|condition| condition["type"] == name && condition["status"] == "True")
}

/// A condition keeps its time for as long as it stays true or false.
pub(crate) fn set(status: &mut Value, name: &str, holds: bool, reason: &str, message: &str) {
    let mut new = json!({
        "type": name,
        "status": if holds { "True" } else { "False" },
        "lastTransitionTime": format!("{:.0}", Timestamp::now()),
        "reason": reason,
        "message": message,
    });
    let mut conditions = status["conditions"].as_array().cloned().unwrap_or_default();
    match conditions.iter_mut().find(|condition| condition["type"] == name) {
        Some(old) => {
            if old["status"] == new["status"] && old["lastTransitionTime"].is_string() {
                new["lastTransitionTime"] = old["lastTransitionTime"].take();
            }
            *old = new;
        }
        None => conditions.push(new),
    }
    status["conditions"] = conditions.into();
}
