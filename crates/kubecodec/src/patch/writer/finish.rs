//! What the server makes of the object that a request asks for, as in apiserver's `rest.BeforeUpdate`.

use serde_json::Value;

use super::metadata::{self, at, set_at};
use super::{Job, Live};
use crate::error::{Error, ErrorKind};
use crate::object::Status;
use crate::patch::kind::{Description, failure};
use crate::patch::ownership::Entries;
use crate::patch::write::Written;

impl Job<'_> {
    pub(super) fn finish(
        mut self,
        live: Option<&Live>,
        mut new: Value,
        entries: Entries,
    ) -> Result<Written, Status> {
        let (kind, old) = (&self.writer.kind, live.map(|live| &live.value));
        self.check_place(&mut new, old)?;
        self.check_preconditions(&new, old)?;
        self.drop_repeated_owners(&mut new);
        let mut causes = Vec::from_iter(metadata::write_guard(&new));
        self.restore_ignored(&mut new, old);
        causes.extend(self.set_system_fields(&mut new, old));
        if let Some(admit) = self.writer.admission.as_ref().filter(|_| causes.is_empty()) {
            admit(&mut new, old)?;
            new = kind.decode(new, &mut self.decoding).map_err(unstorable)?;
            self.writer.apply_defaults(&mut new)?;
        }
        causes.extend(self.metadata_faults(&new, old));
        match (&kind.description, &*self.write.subresource) {
            (Description::Structural(schema), "status") => causes.extend(schema.validate_status(&new, old)),
            (Description::Structural(schema), _) => causes.extend(schema.validate(&new, old)),
            _ => {}
        }
        if !causes.is_empty() {
            return Err(kind.invalid(metadata::text(&new, "name"), causes));
        }

        let mut new = kind.as_stored(new, &mut self.decoding).map_err(unstorable)?;
        self.writer.apply_defaults(&mut new)?;
        self.set_generation(&mut new, old);
        // A write that changes nothing else changes no time either.
        let stored =
            live.filter(|live| live.value == new).and_then(|live| Entries::read(&live.managed_fields).ok());
        let stored = stored.filter(|stored| stored.equals_but_for_times(&entries));
        let object = kind.encode(new, stored.as_ref().unwrap_or(&entries)).map_err(unstorable)?;
        Ok(Written { object, is_changed: stored.is_none(), warnings: self.warnings })
    }

    /// Undoes what this endpoint cannot change.
    fn restore_ignored(&self, new: &mut Value, old: Option<&Value>) {
        let (kind, strategy) = (&self.writer.kind, self.writer.kind.strategy());
        match old {
            None if strategy.creates_status => {}
            Some(old) if self.write.subresource == "status" && !strategy.status_writes_metadata => {
                let sent = std::mem::replace(new, old.clone());
                match sent.get("status") {
                    Some(status) => new["status"] = status.clone(),
                    None => set_at(new, &["status"], Value::Null),
                }
            }
            _ => {
                for path in self.ignored_fields(kind) {
                    set_at(new, path, at(old.unwrap_or_default(), path).clone());
                }
            }
        }
    }

    fn set_generation(&self, new: &mut Value, old: Option<&Value>) {
        let (kind, strategy) = (&self.writer.kind, self.writer.kind.strategy());
        if !strategy.has_generation || self.write.subresource == "status" {
            return;
        }
        let Some(old) = old else { return metadata::set(new, "generation", 1.into()) };
        let counts =
            |name: &&String| *name != "metadata" && !(*name == "status" && kind.has_subresource("status"));
        let names = [old, &*new].into_iter().filter_map(Value::as_object).flat_map(|members| members.keys());
        let is_new = names.filter(counts).any(|name| old.get(name) != new.get(name))
            || strategy.generation_follows.is_some_and(|name| old["metadata"][name] != new["metadata"][name]);
        if is_new {
            let generation = old["metadata"]["generation"].as_i64().unwrap_or(1);
            metadata::set(new, "generation", generation.saturating_add(1).into());
        }
    }
}

pub(super) fn unstorable(error: Error) -> Status {
    match error.kind() {
        ErrorKind::Limit => Status::request_entity_too_large(format!("the new object is {error}")),
        _ => failure("the new object", error),
    }
}
