//! A scalar that tells the elements of a list apart.

use serde_json::Value;

/// Equal when Go's `==` says so: `1` and `1.0` differ, as an int64 and a float64 do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    Null,
    Bool(bool),
    Integer(i64),
    Float(u64),
    Text(String),
}

impl Identity {
    /// `None` for a map or an array.
    pub(crate) fn of(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) => match number.as_i64() {
                Some(integer) => Self::Integer(integer),
                // The sum has no negative zero.
                None => Self::Float((number.as_f64()? + 0.0).to_bits()),
            },
            Value::String(text) => Self::Text(text.clone()),
            Value::Array(_) | Value::Object(_) => return None,
        })
    }
}
