//! Comparing documents as serde_json reads them.

use serde::de::IgnoredAny;
use serde_json::Value;

/// `None` also for valid JSON that a `Value` cannot hold: deep nesting, lone surrogates and huge numbers.
pub fn parse(json: &[u8]) -> Option<Value> {
    serde_json::from_slice(json).ok()
}

#[track_caller]
pub fn assert_well_formed(json: &[u8]) {
    let read = serde_json::from_slice::<IgnoredAny>(json);
    assert!(read.is_ok(), "{read:?} in {}", json.escape_ascii());
}

#[track_caller]
pub fn assert_same(found: &Value, expected: &Value) {
    assert!(
        is_within(found, expected) && is_within(expected, found),
        "\n   found {found}\nexpected {expected}"
    );
}

/// Whether `part` is `whole` less some members and elements. `1` and `1.0` are the same number.
pub fn is_within(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| is_within(part, whole)))
        }
        (Value::Array(part), Value::Array(whole)) => {
            let mut rest = whole.iter();
            part.iter().all(|part| rest.any(|whole| is_within(part, whole)))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => part == whole,
    }
}
