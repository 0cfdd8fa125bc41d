//! The order of a merged list.

use std::collections::HashMap;

use serde_json::Value;

use super::fault::unmergeable;
use super::{PATCH, SET_ORDER};
use crate::format::json::tree::Identity;
use crate::format::json::tree::Location;
use crate::object::status::Status;

/// Go's stable sort is an insertion sort up to this length.
const INSERTION_SORT_MAX: usize = 20;

/// An element's merge key, or with none the element itself.
pub(super) fn identity(
    element: &Value,
    merge_key: Option<&str>,
    place: &Location<'_>,
) -> Result<Identity, Status> {
    let Some(key) = merge_key else {
        return Identity::of(element)
            .ok_or_else(|| unmergeable(place, "the list has no merge key, so it must hold scalars"));
    };
    let value =
        element.get(key).ok_or_else(|| unmergeable(place, format_args!("it lacks the merge key {key:?}")))?;
    Identity::of(value).ok_or_else(|| unmergeable(&place.field(key), "a merge key must be a scalar"))
}

pub(super) fn identities(
    elements: &[Value],
    merge_key: Option<&str>,
    place: &Location<'_>,
) -> Result<Vec<Identity>, Status> {
    elements
        .iter()
        .enumerate()
        .map(|(index, element)| identity(element, merge_key, &place.index(index)))
        .collect()
}

/// Where each identity first stands.
pub(super) fn positions(identities: Vec<Identity>) -> HashMap<Identity, usize> {
    identities.into_iter().enumerate().rev().map(|(index, identity)| (identity, index)).collect()
}

/// The elements of the patch must stand in `order` too, and in the same sequence.
pub(super) fn check(
    patch: &[Value],
    order: &[Identity],
    merge_key: Option<&str>,
    place: &Location<'_>,
) -> Result<(), Status> {
    if order.is_empty() {
        return Ok(());
    }
    let mut order = order.iter();
    for (index, element) in patch.iter().enumerate() {
        let place = place.index(index);
        let fits = match element.get(PATCH) {
            Some(directive) if directive == "delete" => true,
            Some(_) => order.len() > 0,
            None => {
                let identity = identity(element, merge_key, &place)?;
                order.any(|next| *next == identity)
            }
        };
        if !fits {
            return Err(unmergeable(
                &place,
                format_args!("{SET_ORDER} lacks it, or has it in another order"),
            ));
        }
    }
    Ok(())
}

struct Placed {
    element: Value,
    /// Where it stood in the live list.
    before: Option<usize>,
}

/// Puts the elements that are `wanted` in that order, and the others in their `live` order. One of the others
/// goes ahead of a wanted one only if it was ahead of it before.
pub(super) fn arrange(
    list: &mut Vec<Value>,
    wanted: Vec<Identity>,
    live: Vec<Identity>,
    merge_key: Option<&str>,
    place: &Location<'_>,
) -> Result<(), Status> {
    let (wanted, live) = (positions(wanted), positions(live));
    let (mut named, mut others) = (Vec::new(), Vec::new());
    for (identity, element) in identities(list, merge_key, place)?.into_iter().zip(list.drain(..)) {
        let placed = Placed { element, before: live.get(&identity).copied() };
        match wanted.get(&identity) {
            Some(&position) => named.push((position, placed)),
            None => others.push(placed),
        }
    }
    // An element that was added whole may still hold its directives. Those to delete go last, unsorted.
    let is_deletion =
        |placed: &Placed| placed.element.get(PATCH).is_some_and(|directive| directive == "delete");
    named.sort_by_key(|(position, placed)| if is_deletion(placed) { usize::MAX } else { *position });
    let deletions = Vec::from_iter(others.extract_if(.., |placed| is_deletion(placed)));
    sort_as_before(&mut others);
    others.extend(deletions);
    let mut others = others.into_iter().peekable();
    for (_, next) in named {
        while let Some(other) = others.next_if(|other| other.before.is_some() && other.before < next.before) {
            list.push(other.element);
        }
        list.push(next.element);
    }
    list.extend(others.map(|other| other.element));
    Ok(())
}

/// An empty `$setElementOrder` leaves new elements among these. Upstream holds each of them to be both less and
/// greater than any other, so the result is whatever its sort makes of that.
fn sort_as_before(list: &mut [Placed]) {
    if list.len() > INSERTION_SORT_MAX {
        return list.sort_by_key(|placed| placed.before.unwrap_or(usize::MAX));
    }
    for end in 1..list.len() {
        let stays_behind = |other: &Placed| other.before.is_some() && other.before <= list[end].before;
        let start = list[..end].iter().rposition(stays_behind).map_or(0, |index| index + 1);
        list[start..=end].rotate_right(1);
    }
}
