//! Kubernetes' functions of lists, version 3 of cel-go's, and those that treat lists as sets.

use std::cmp::Ordering;

use super::operators::{int, uint};
use super::time::span;
use crate::cel::call::{Call, Declaration};
use crate::cel::compare::{Index, equal, order, partial_order};
use crate::cel::meter::{Fault, Meter};
use crate::cel::types::{Kind, ListKind};
use crate::cel::value::{List, Outcome, VALUE_BYTES, Value};

pub(super) const FUNCTIONS: &[Declaration] = &[
    (".isSorted(list) bool", is_sorted),
    (".sum(list) content", sum),
    (".min(list) content", |call| extreme(call, Ordering::Less)),
    (".max(list) content", |call| extreme(call, Ordering::Greater)),
    (".indexOf(list, dyn) int", |call| first_equal(call, 0..call.list(0).len())),
    (".lastIndexOf(list, dyn) int", |call| first_equal(call, (0..call.list(0).len()).rev())),
    (".slice(list, int, int) first", slice),
    (".flatten(list) list", flatten),
    (".flatten(list, int) list", flatten),
    (".sort(list) first", |call| sorted_by(call.list(0), &call.list(0).to_vec(call.meter)?, call.meter)),
    (".distinct(list) first", distinct),
    (".reverse(list) first", |call| {
        Value::list(call.list(0).to_vec(call.meter)?.into_iter().rev().collect())
    }),
    ("lists.range(int) list:int", |call| {
        let length = usize::try_from(call.int(0)).unwrap_or(0);
        call.meter.charge(length)?;
        call.meter.hold(length * VALUE_BYTES)?;
        Value::list((0..call.int(0)).map(Value::Int).collect())
    }),
    ("sets.contains(list, list) bool", |call| Ok(Value::Bool(shared(call, 0, 1)? == call.list(1).len()))),
    ("sets.intersects(list, list) bool", |call| Ok(Value::Bool(shared(call, 0, 1)? > 0))),
    ("sets.equivalent(list, list) bool", |call| {
        Ok(Value::Bool(
            shared(call, 0, 1)? == call.list(1).len() && shared(call, 1, 0)? == call.list(0).len(),
        ))
    }),
];

fn is_sorted<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let list = call.list(0);
    for (earlier, later) in list.iter(call.meter).zip(list.iter(call.meter).skip(1)) {
        if order(&earlier?, &later?, call.meter)?.is_gt() {
            return Ok(Value::Bool(false));
        }
    }
    Ok(Value::Bool(true))
}

fn sum<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let mut elements = call.list(0).iter(call.meter);
    let first = elements.next().transpose()?;
    let mut total = match (first, call.invocation.sum_kind.get()) {
        (Some(first @ (Value::Int(_) | Value::Uint(_) | Value::Double(_) | Value::Duration(_))), _) => first,
        (Some(_), _) => return Err(Fault::NoOverload),
        (None, Some(Kind::Uint)) => Value::Uint(0),
        (None, Some(Kind::Double)) => Value::Double(0.0),
        (None, Some(Kind::Duration)) => Value::Duration(0),
        (None, _) => Value::Int(0),
    };
    for element in elements {
        total = match (total, element?) {
            (Value::Int(left), Value::Int(right)) => int(left.checked_add(right))?,
            (Value::Uint(left), Value::Uint(right)) => uint(left.checked_add(right))?,
            (Value::Double(left), Value::Double(right)) => Value::Double(left + right),
            (Value::Duration(left), Value::Duration(right)) => span(i128::from(left) + i128::from(right))?,
            _ => return Err(Fault::NoOverload),
        };
    }
    Ok(total)
}

fn extreme<'a>(call: Call<'_, 'a>, side: Ordering) -> Outcome<'a> {
    let mut elements = call.list(0).iter(call.meter);
    let name = if side.is_lt() { "min" } else { "max" };
    let mut best = elements.next().ok_or_else(|| Fault::new(format!("{name} called on empty list")))??;
    for element in elements {
        let element = element?;
        if order(&element, &best, call.meter)? == side {
            best = element;
        }
    }
    Ok(best)
}

fn first_equal<'a>(call: Call<'_, 'a>, indexes: impl Iterator<Item = usize>) -> Outcome<'a> {
    for index in indexes {
        if equal(&call.list(0).get(index, call.meter)?, &call.arguments[1], call.meter)? {
            return Ok(Value::Int(index as i64));
        }
    }
    Ok(Value::Int(-1))
}

fn slice<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let list = call.list(0);
    let (start, end) = (call.int(1), call.int(2));
    if start < 0 || start > end || end > list.len() as i64 {
        return Err(Fault::new(format!("cannot slice({start}, {end}) of a list of {}", list.len())));
    }
    call.meter.hold((end - start) as usize * VALUE_BYTES)?;
    Value::list((start..end).map(|index| list.get(index as usize, call.meter)).collect::<Result<_, _>>()?)
}

fn flatten<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let levels = u64::try_from(call.int_or(1, 1)).map_err(|_| Fault::new("level must be non-negative"))?;
    let mut flat = Vec::new();
    flatten_into(&mut flat, call.list(0), levels, call.meter)?;
    Value::list(flat)
}

fn flatten_into<'a>(
    flat: &mut Vec<Value<'a>>,
    list: &List<'a>,
    levels: u64,
    meter: &Meter,
) -> Result<(), Fault> {
    for element in list.iter(meter) {
        match element? {
            Value::List(inner) if levels > 0 => flatten_into(flat, &inner, levels - 1, meter)?,
            other => {
                meter.hold(2 * VALUE_BYTES)?;
                flat.push(other);
            }
        }
    }
    Ok(())
}

/// There is a key for each element.
pub(in crate::cel) fn sorted_by<'a>(list: &List<'a>, keys: &[Value<'a>], meter: &Meter) -> Outcome<'a> {
    // Sorting needs a total order, and cannot stop halfway, so all is checked and paid for first.
    let rounds = 1 + keys.len().max(1).ilog2() as usize;
    for key in keys {
        if key.kind() != keys[0].kind() {
            return Err(Fault::new("list elements must have the same type"));
        }
        for _ in 0..rounds {
            meter.spend(2)?;
            order(key, key, meter)?;
        }
    }
    meter.hold(keys.len() * 2 * VALUE_BYTES)?;
    let mut indexes = Vec::from_iter(0..keys.len());
    indexes.sort_by(|&left, &right| partial_order(&keys[left], &keys[right]).unwrap_or(Ordering::Equal));
    Value::list(indexes.into_iter().map(|index| list.get(index, meter)).collect::<Result<_, _>>()?)
}

fn distinct<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let mut seen = Index::new(&ListKind::Set, call.meter);
    for element in call.list(0).iter(call.meter) {
        let element = element?;
        if seen.find(&element)?.is_none() {
            seen.push(element)?;
        }
    }
    Value::list(seen.elements)
}

/// How many elements of one argument are in another.
fn shared(call: Call<'_, '_>, within: usize, of: usize) -> Result<usize, Fault> {
    let known = Index::of(call.list(within), &ListKind::Set, call.meter)?;
    call.list(of).iter(call.meter).map(|element| Ok(usize::from(known.find(&element?)?.is_some()))).sum()
}
