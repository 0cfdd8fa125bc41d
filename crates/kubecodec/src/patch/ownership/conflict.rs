//! The 409 of an apply. Clients parse its texts, so they have kube-apiserver's form.

use std::fmt::Write;

use http::StatusCode;

use super::{Differences, Entries, Id};
use crate::fieldset::{FieldSet, Operation};
use crate::format::go::quote::Quoted;
use crate::object::status::MAX_CAUSES_BYTES;
use crate::object::{Cause, Reason, Status};

/// For each other owner, its fields that the apply would change.
pub(super) struct Conflicts<'a>(Vec<(&'a Id, FieldSet)>);

impl<'a> Conflicts<'a> {
    pub(super) fn find(entries: &'a Entries, differences: &Differences, applier: &Id) -> Self {
        let others = entries.0.iter().filter(|(id, _)| *id != applier);
        let contested =
            others.map(|(id, entry)| (id, entry.fields.intersection(&differences.for_entry(entry).changed)));
        Self(contested.filter(|(_, fields)| !fields.is_empty()).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn allow(&mut self, allowed: &FieldSet) {
        self.0.retain_mut(|(_, fields)| {
            fields.subtract(allowed);
            !fields.is_empty()
        });
    }

    pub(super) fn into_result(self) -> Result<(), Status> {
        let count: usize = self.0.iter().map(|(_, fields)| fields.len()).sum();
        let mut causes = Vec::new();
        let mut listing = String::new();
        for (id, fields) in self.0 {
            if listing.len() > MAX_CAUSES_BYTES {
                break;
            }
            let owner = owner(id);
            _ = writeln!(listing, "conflicts with {owner}:");
            fields.visit(&mut Vec::new(), &mut |path| {
                let path = String::from_iter(path.iter().map(ToString::to_string));
                _ = writeln!(listing, "- {path}");
                causes.push(Cause::new("FieldManagerConflict", path, format!("conflict with {owner}")));
                listing.len() <= MAX_CAUSES_BYTES
            });
        }
        listing.pop();
        let message = match (count, causes.first()) {
            (0, _) => return Ok(()),
            (1, Some(only)) => format!("Apply failed with 1 conflict: {}: {}", only.message(), only.field()),
            _ => format!("Apply failed with {count} conflicts: {listing}"),
        };
        Err(Status::new(StatusCode::CONFLICT, Reason::Conflict, message).with_causes(causes))
    }
}

fn owner(id: &Id) -> String {
    let mut owner = Quoted(&id.manager).to_string();
    if !id.subresource.is_empty() {
        _ = write!(owner, " with subresource {}", Quoted(&id.subresource));
    }
    if id.operation == Operation::Update {
        _ = write!(owner, " using {}", id.api_version);
    }
    owner
}
