//! The first place at which two JSON values differ.

use serde_json::{Number, Value};

/// Longer strings are described, not cut: half a token would escape the report's filter.
const MAX_SHOWN: usize = 100;

/// Names the path and both values. If `confidential`, it shows no value but a type or a name.
pub fn describe(expected: &Value, got: &Value, confidential: bool) -> Option<String> {
    let (steps, expected, got) = find(Some(expected), Some(got))?;
    let path: String = steps.into_iter().rev().collect();
    let is_public = [".kind", ".apiVersion", ".metadata.name"].contains(&path.as_str());
    let [shown, other] = [expected, got].map(|value| show(value, confidential && !is_public));
    let path = path.strip_prefix('.').unwrap_or("the object");
    let other = if shown == other { "another".to_owned() } else { other };
    Some(format!("{path}: expected {shown}, got {other}"))
}

type Found<'a> = (Vec<String>, Option<&'a Value>, Option<&'a Value>);

/// The steps come innermost first. serde_json reads at most 128 levels, which bounds the recursion.
fn find<'a>(expected: Option<&'a Value>, got: Option<&'a Value>) -> Option<Found<'a>> {
    let within = |mut found: Found<'a>, step| {
        found.0.push(step);
        found
    };
    match (expected, got) {
        (Some(Value::Object(expected)), Some(Value::Object(got))) => {
            let mut keys = expected.keys().chain(got.keys().filter(|key| !expected.contains_key(*key)));
            keys.find_map(|key| Some(within(find(expected.get(key), got.get(key))?, format!(".{key}"))))
        }
        (Some(Value::Array(expected)), Some(Value::Array(got))) => (0..expected.len().max(got.len()))
            .find_map(|index| Some(within(find(expected.get(index), got.get(index))?, format!("[{index}]")))),
        (Some(Value::Number(expected)), Some(Value::Number(got))) if same_number(expected, got) => None,
        _ => (expected != got).then_some((Vec::new(), expected, got)),
    }
}

/// Formats differ in whether a whole number stays a float.
fn same_number(one: &Number, other: &Number) -> bool {
    (one.is_f64() || other.is_f64()) && one.as_f64() == other.as_f64()
}

fn show(value: Option<&Value>, hidden: bool) -> String {
    match value {
        None => "nothing".to_owned(),
        Some(Value::Object(map)) if !map.is_empty() => format!("a map of {}", map.len()),
        Some(Value::Array(array)) if !array.is_empty() => format!("an array of {}", array.len()),
        Some(Value::String(_) | Value::Number(_) | Value::Bool(_)) if hidden => "a hidden value".to_owned(),
        Some(Value::String(text)) if text.len() > MAX_SHOWN => format!("a string of {} bytes", text.len()),
        Some(value) => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_the_path_and_both_values() {
        let between = |expected, got| describe(&expected, &got, false);
        assert_eq!(between(json!({"a": [1, 2.0]}), json!({"a": [1.0, 2]})), None);
        assert_eq!(
            between(json!({"a": [{"b": "on"}]}), json!({"a": [{"b": true}]})).unwrap(),
            "a[0].b: expected \"on\", got true"
        );
        assert_eq!(between(json!({}), json!({"a": []})).unwrap(), "a: expected nothing, got []");
        assert_eq!(between(json!({"a": null}), json!({})).unwrap(), "a: expected null, got nothing");
        assert!(between(json!({"a": i64::MAX}), json!({"a": i64::MAX - 1})).is_some());
    }

    #[test]
    fn hides_confidential_values_under_any_key() {
        let difference = describe(&json!({"data": {"kind": "a"}}), &json!({"data": {"kind": "b"}}), true);
        assert_eq!(difference.unwrap(), "data.kind: expected a hidden value, got another");
    }
}
