//! The order of values in a field set, which decides the order of FieldsV1's keys.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use crate::format::json::tree;

/// A value that orders as in structured-merge-diff: numbers, strings, booleans, lists, maps, null.
#[derive(Clone, Debug)]
pub(crate) struct Ordered(pub Value);

impl Ord for Ordered {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(&self.0, &other.0)
    }
}

impl PartialOrd for Ordered {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ordered {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ordered {}

fn compare(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => numbers(left, right),
        (Value::String(left), Value::String(right)) => left.cmp(right),
        (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
        (Value::Array(left), Value::Array(right)) => {
            first_difference(left.iter().zip(right).map(|(left, right)| compare(left, right)))
                .then(left.len().cmp(&right.len()))
        }
        (Value::Object(left), Value::Object(right)) => {
            let pairs = tree::sorted(left).zip(tree::sorted(right));
            first_difference(
                pairs.map(|(left, right)| left.0.cmp(right.0).then_with(|| compare(left.1, right.1))),
            )
            .then(left.len().cmp(&right.len()))
        }
        _ => rank(left).cmp(&rank(right)),
    }
}

fn first_difference(mut orders: impl Iterator<Item = Ordering>) -> Ordering {
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// Integers that round to one float stay apart.
fn numbers(left: &Number, right: &Number) -> Ordering {
    let both = |number: &Number| {
        let float = number.as_f64().unwrap_or_default();
        // A large whole float is written with its shortest digits, and is that integer when it is read back.
        (
            float,
            number.as_i64().map_or_else(|| float.to_string().parse().unwrap_or(float as i128), i128::from),
        )
    };
    both(left).partial_cmp(&both(right)).unwrap_or(Ordering::Equal)
}

fn rank(value: &Value) -> u8 {
    match value {
        Value::Number(_) => 0,
        Value::String(_) => 1,
        Value::Bool(_) => 2,
        Value::Array(_) => 3,
        Value::Object(_) => 4,
        Value::Null => 5,
    }
}
