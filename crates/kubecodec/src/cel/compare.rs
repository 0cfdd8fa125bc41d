//! Equality and order, and the sets and keyed lists that rest on equality.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use super::meter::{Fault, Meter};
use super::types::ListKind;
use super::value::{List, Map, Outcome, Text, VALUE_BYTES, Value};

pub(super) fn equal<'a>(left: &Value<'a>, right: &Value<'a>, meter: &Meter) -> Result<bool, Fault> {
    match (left, right) {
        (Value::List(left), Value::List(right)) => equal_lists(left, right, meter),
        (Value::Map(left), Value::Map(right)) => equal_maps(left, right, meter),
        (Value::Optional(Some(left)), Value::Optional(Some(right))) => {
            equal(&left.content, &right.content, meter)
        }
        _ => equal_scalars(left, right, meter),
    }
}

fn equal_scalars(left: &Value<'_>, right: &Value<'_>, meter: &Meter) -> Result<bool, Fault> {
    Ok(match (left, right) {
        (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => true,
        (Value::Type(left), Value::Type(right)) => left == right,
        (Value::Ip(left), Value::Ip(right)) => left == right,
        (Value::Cidr(left, left_bits), Value::Cidr(right, right_bits)) => {
            left == right && left_bits == right_bits
        }
        (Value::Opaque(left_kind, left), Value::Opaque(right_kind, right)) => {
            meter.spend(left.identity.len() / 64)?;
            left_kind == right_kind && left.identity == right.identity
        }
        _ => counted_order(left, right, meter)? == Some(Ordering::Equal),
    })
}

fn equal_lists<'a>(left: &List<'a>, right: &List<'a>, meter: &Meter) -> Result<bool, Fault> {
    if left.len() != right.len() {
        return Ok(false);
    }
    if !matches!(left.kind(), ListKind::Ordered) {
        return meter.releasing(|| equal_unordered(left, right, meter));
    }
    for index in 0..left.len() {
        if !equal(&left.get(index, meter)?, &right.get(index, meter)?, meter)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn equal_unordered<'a>(left: &List<'a>, right: &List<'a>, meter: &Meter) -> Result<bool, Fault> {
    let known = Index::of(left, left.kind(), meter)?;
    for element in right.iter(meter) {
        let element = element?;
        let Some(position) = known.find(&element)? else { return Ok(false) };
        // In a set, finding it was the comparison.
        if matches!(left.kind(), ListKind::Keyed(_)) && !equal(&known.elements[position], &element, meter)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn equal_maps<'a>(left: &Map<'a>, right: &Map<'a>, meter: &Meter) -> Result<bool, Fault> {
    if left.len() != right.len() {
        return Ok(false);
    }
    for key in left.keys() {
        match (left.member(&key, meter)?, right.member(&key, meter)?) {
            (Some(left), Some(right)) if equal(&left, &right, meter)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

pub(super) fn order(left: &Value<'_>, right: &Value<'_>, meter: &Meter) -> Result<Ordering, Fault> {
    counted_order(left, right, meter)?.ok_or_else(|| match (left, right) {
        (Value::Double(number), _) | (_, Value::Double(number)) if number.is_nan() => {
            Fault::new("NaN values cannot be ordered")
        }
        _ => Fault::NoOverload,
    })
}

fn counted_order(left: &Value<'_>, right: &Value<'_>, meter: &Meter) -> Result<Option<Ordering>, Fault> {
    let length = |value: &Value<'_>| match value {
        Value::String(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        _ => 0,
    };
    meter.spend(1 + length(left).min(length(right)) / 64)?;
    Ok(partial_order(left, right))
}

pub(super) fn partial_order(left: &Value<'_>, right: &Value<'_>) -> Option<Ordering> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => Some(str::cmp(left, right)),
        (Value::Bytes(left), Value::Bytes(right)) => Some(left.cmp(right)),
        (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
        (Value::Duration(left), Value::Duration(right)) => Some(left.cmp(right)),
        (Value::Timestamp(left), Value::Timestamp(right)) => Some(left.as_nanos().cmp(&right.as_nanos())),
        (Value::Int(_) | Value::Uint(_), Value::Int(_) | Value::Uint(_)) => {
            Some(left.whole_number().cmp(&right.whole_number()))
        }
        _ => as_double(left).zip(as_double(right)).and_then(|(left, right)| left.partial_cmp(&right)),
    }
}

pub(super) fn as_double(value: &Value<'_>) -> Option<f64> {
    match *value {
        Value::Int(number) => Some(number as f64),
        Value::Uint(number) => Some(number as f64),
        Value::Double(number) => Some(number),
        _ => None,
    }
}

/// `left + right`. A set gains what it lacks, and in a keyed list an element replaces the one with its key.
pub(super) fn concatenate<'a>(left: &List<'a>, right: &List<'a>, meter: &Meter) -> Outcome<'a> {
    if matches!(left.kind(), ListKind::Ordered) {
        let mut elements = left.to_vec(meter)?;
        elements.append(&mut right.to_vec(meter)?);
        return Value::list(elements);
    }
    let mut union = Index::of(left, left.kind(), meter)?;
    for element in right.iter(meter) {
        let element = element?;
        match union.find(&element)? {
            Some(position) => union.elements[position] = element,
            None => union.push(element)?,
        }
    }
    Value::list_of_kind(union.elements, left.kind())
}

/// Elements that can be found by their keys if they have some, and otherwise by their value.
pub(super) struct Index<'m, 'a> {
    pub elements: Vec<Value<'a>>,
    kind: &'a ListKind,
    positions: HashMap<u64, Vec<usize>>,
    hasher: RandomState,
    meter: &'m Meter,
}

impl<'m, 'a> Index<'m, 'a> {
    pub(super) fn new(kind: &'a ListKind, meter: &'m Meter) -> Self {
        Self { elements: Vec::new(), kind, positions: HashMap::new(), hasher: RandomState::new(), meter }
    }

    pub(super) fn of(list: &List<'a>, kind: &'a ListKind, meter: &'m Meter) -> Result<Self, Fault> {
        let mut index = Self::new(kind, meter);
        for element in list.iter(meter) {
            index.push(element?)?;
        }
        Ok(index)
    }

    pub(super) fn push(&mut self, element: Value<'a>) -> Result<(), Fault> {
        self.meter.hold(4 * VALUE_BYTES)?;
        let hash = self.hash(&self.identity(&element)?)?;
        self.positions.entry(hash).or_default().push(self.elements.len());
        self.elements.push(element);
        Ok(())
    }

    pub(super) fn find(&self, element: &Value<'a>) -> Result<Option<usize>, Fault> {
        let wanted = self.identity(element)?;
        'candidates: for &position in self.positions.get(&self.hash(&wanted)?).into_iter().flatten() {
            for (known, wanted) in self.identity(&self.elements[position])?.iter().zip(&wanted) {
                if !equal(known, wanted, self.meter)? {
                    continue 'candidates;
                }
            }
            return Ok(Some(position));
        }
        Ok(None)
    }

    fn identity(&self, element: &Value<'a>) -> Result<Vec<Value<'a>>, Fault> {
        self.meter.spend(10)?;
        let (ListKind::Keyed(keys), Value::Map(members)) = (self.kind, element) else {
            return Ok(vec![element.clone()]);
        };
        let part = |key: &String| members.member(&Value::String(Text::Borrowed(key)), self.meter);
        keys.iter().map(|key| Ok(part(key)?.unwrap_or(Value::Null))).collect()
    }

    /// Containers all hash alike, so that only comparing them tells them apart.
    fn hash(&self, identity: &[Value<'a>]) -> Result<u64, Fault> {
        let mut hasher = self.hasher.build_hasher();
        for part in identity {
            match part {
                Value::String(text) => {
                    self.meter.spend(text.len() / 16)?;
                    text.hash(&mut hasher);
                }
                Value::Bytes(bytes) => {
                    self.meter.spend(bytes.len() / 16)?;
                    bytes.hash(&mut hasher);
                }
                Value::Duration(nanos) => nanos.hash(&mut hasher),
                Value::Timestamp(time) => time.as_nanos().hash(&mut hasher),
                // The sum makes a negative zero positive.
                _ => as_double(part).map(|number| (number + 0.0).to_bits()).hash(&mut hasher),
            }
        }
        Ok(hasher.finish())
    }
}
