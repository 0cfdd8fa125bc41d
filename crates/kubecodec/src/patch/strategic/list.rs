//! Merging lists. Elements are found by hash, so the time grows in step with the length.

use std::collections::HashSet;

use serde_json::Value;

use super::fault::{invalid, too_large, unmergeable};
use super::order::{self, arrange, identities, identity};
use super::shape::{Rule, Shape};
use super::{Intent, Members, Merger, PATCH, SET_ORDER, drop_directed, is_same_type};
use crate::format::json::tree::Identity;
use crate::format::json::tree::Location;
use crate::format::json::tree::size;
use crate::object::status::Status;

/// Each repeat of a key walks its element again, which would otherwise take quadratic time.
const MAX_MERGED_AGAIN: usize = 16 << 20;

/// What a merge did to a list's keys, as far as `$setElementOrder` cares.
#[derive(Default)]
pub(super) struct Changes {
    deleted: HashSet<Identity>,
    added: Vec<Identity>,
}

impl Merger<'_> {
    pub(super) fn list(
        &mut self,
        live: &mut Vec<Value>,
        patch: Vec<Value>,
        rule: Rule<'_>,
        intent: Intent,
        place: &Location<'_>,
    ) -> Result<Changes, Status> {
        if !rule.merges && intent == Intent::Merge {
            *live = patch;
            return Ok(Changes::default());
        }
        match common_type(live, &patch, place)? {
            None => {}
            Some(Value::Object(_)) => return self.objects(live, patch, rule, place),
            Some(_) if intent == Intent::Delete => {
                let deleted: HashSet<_> = patch.iter().map(Identity::of).collect();
                live.retain(|element| !deleted.contains(&Identity::of(element)));
            }
            Some(_) => {
                let before = identities(live, rule.merge_key, place)?;
                let wanted = identities(&patch, rule.merge_key, place)?;
                let mut seen = HashSet::new();
                live.extend(patch);
                live.retain(|element| seen.insert(Identity::of(element)));
                arrange(live, wanted, before, None, place)?;
            }
        }
        Ok(Changes::default())
    }

    fn objects(
        &mut self,
        live: &mut Vec<Value>,
        patch: Vec<Value>,
        rule: Rule<'_>,
        place: &Location<'_>,
    ) -> Result<Changes, Status> {
        let key = rule.merge_key.ok_or_else(|| unmergeable(place, "the list has no merge key"))?;
        let (mut changes, mut replaces, mut plain) = (Changes::default(), false, Vec::new());
        for (index, element) in patch.into_iter().enumerate() {
            let place = place.index(index);
            match element.get(PATCH) {
                None => plain.push((index, identity(&element, Some(key), &place)?, element)),
                Some(directive) if directive == "replace" => replaces = true,
                Some(directive) if directive == "delete" => match element.get(key) {
                    Some(value) => changes.deleted.extend(Identity::of(value)),
                    None => return Err(unmergeable(&place, format_args!("it lacks the merge key {key:?}"))),
                },
                Some(other) => {
                    return Err(unmergeable(&place, format_args!("a list cannot have {PATCH}: {other}")));
                }
            }
        }
        if replaces {
            *live = std::mem::take(&mut plain).into_iter().map(|(_, _, element)| element).collect();
        } else {
            live.retain(|element| {
                !element.get(key).and_then(Identity::of).is_some_and(|key| changes.deleted.contains(&key))
            });
        }
        let before = identities(live, Some(key), place)?;
        let (mut positions, mut wanted, mut seen) =
            (order::positions(before.clone()), Vec::new(), HashSet::new());
        for (index, identity, element) in plain {
            let position = *positions.entry(identity.clone()).or_insert(live.len());
            let (place, is_repeat) = (place.index(index), !seen.insert(position));
            if is_repeat {
                self.count_repeat(&live[position], &place)?;
            }
            match (live.get_mut(position), element) {
                (Some(Value::Object(live)), Value::Object(patch)) => {
                    self.object(live, patch, rule.shape, &place)?
                }
                (_, element) => {
                    live.push(element);
                    changes.added.push(identity.clone());
                }
            }
            wanted.push(identity);
        }
        arrange(live, wanted, before, Some(key), place)?;
        Ok(changes)
    }

    fn count_repeat(&mut self, element: &Value, place: &Location<'_>) -> Result<(), Status> {
        self.merged_again += size(element);
        if self.merged_again > MAX_MERGED_AGAIN {
            return Err(too_large(
                place,
                format_args!("repeated keys merge into over {MAX_MERGED_AGAIN} bytes"),
            ));
        }
        Ok(())
    }

    /// Merges the list `name`, which has a `$setElementOrder`.
    pub(super) fn ordered_list(
        &mut self,
        parent: &mut Members,
        name: &str,
        patch: Option<Value>,
        order: &[Value],
        shape: Shape,
        place: &Location<'_>,
    ) -> Result<(), Status> {
        let elements = |value: Option<Value>| match value {
            None => Ok(None),
            Some(Value::Array(elements)) => Ok(Some(elements)),
            Some(_) => Err(unmergeable(place, format_args!("{SET_ORDER} needs an array here"))),
        };
        let (live, patch) = (elements(parent.remove(name))?, elements(patch)?);
        let rule = shape.list(name, self.schema, place)?;
        if live.is_none() && patch.is_none() {
            return Ok(());
        }
        let wanted = identities(order, rule.merge_key, &place.field(SET_ORDER))?;
        order::check(patch.as_deref().unwrap_or_default(), &wanted, rule.merge_key, place)?;
        let (old, new) = (live.as_deref().unwrap_or_default(), patch.as_deref().unwrap_or_default());
        if live.is_none() && new.iter().any(Value::is_array) {
            return Err(unmergeable(place, "a list of lists cannot be ordered"));
        }
        if common_type(old, new, place)?.is_none() {
            return Err(unmergeable(place, format_args!("{SET_ORDER} has no elements to order")));
        }
        let mut before = identities(old, rule.merge_key, place)?;
        let mut list = match (live, patch) {
            (Some(mut live), Some(patch)) => {
                let Changes { deleted, added } = self.list(&mut live, patch, rule, Intent::Merge, place)?;
                // Upstream reads the old order from a slice that it has merged into, where new elements have
                // taken the room that deleted ones left at the end.
                let length = before.len();
                before.retain(|identity| !deleted.contains(identity));
                before.extend(added);
                before.truncate(length);
                live
            }
            (None, Some(mut patch)) => {
                patch.retain_mut(drop_directed);
                patch
            }
            (live, None) => live.unwrap_or_default(),
        };
        arrange(&mut list, wanted, before, rule.merge_key, place)?;
        parent.insert(name.to_owned(), Value::Array(list));
        Ok(())
    }
}

/// The first element, once all are known to have its type.
fn common_type<'v>(
    live: &'v [Value],
    patch: &'v [Value],
    place: &Location<'_>,
) -> Result<Option<&'v Value>, Status> {
    let Some(first) = live.first().or(patch.first()) else { return Ok(None) };
    if first.is_array() {
        return Err(invalid(place, "a list of lists cannot be merged"));
    }
    for list in [live, patch] {
        if let Some(index) =
            list.iter().position(|element| element.is_null() || !is_same_type(element, first))
        {
            return Err(unmergeable(
                &place.index(index),
                "the elements must all have one type, and not be null",
            ));
        }
    }
    Ok(Some(first))
}
