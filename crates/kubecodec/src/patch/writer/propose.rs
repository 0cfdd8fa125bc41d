//! The second stage: the object that a request asks for, and who would own its fields.

use std::fmt::Display;
use std::time::SystemTime;

use kubecodec_negotiation::PatchType;
use serde_json::Value;

use super::decode::{Decoded, Request, Sent, unsupported};
use super::live::{Live, unusable};
use super::strategy::{Attempt, Draft, Verb};
use super::{Proposed, Writer, metadata, scale, unstorable};
use crate::decode::{NO_ENTRIES, Tree, Warnings, malformed};
use crate::fieldset::Path;
use crate::format::json::tree;
use crate::object::{Cause, Object, Status};
use crate::patch::json::{json_patch, merge_patch};
use crate::patch::kind::failure;
use crate::patch::ownership::{Entries, Tracker};
use crate::patch::strategic;

impl Writer {
    /// What the write asks of the `live` object at the time `now`, which is the second [stage](crate::patch).
    ///
    /// # Errors
    /// Those of [`write`](Self::write), but for a stale or invalid result.
    pub fn propose(
        &self,
        live: Option<&Object>,
        write: &Decoded,
        now: SystemTime,
    ) -> Result<Proposed, Status> {
        let mut attempt = Attempt {
            writer: self.clone(),
            verb: Verb::of(&write.request),
            options: write.options.clone(),
            now: jiff::Timestamp::try_from(now).map_err(Status::internal)?.as_second(),
            warnings: write.warnings.clone(),
            scales: None,
        };
        attempt.check_existence(live)?;
        let ((live, new, entries), meter) = write.meter.clone().run(|| {
            let live = live
                .map(|live| self.recent.take(live).map_or_else(|| self.read_live(live), Ok))
                .transpose()?;
            let (mut new, entries) = match (&live, &self.kind.scale) {
                (Some(live), Some(paths)) if write.options.subresource == scale::NAME => {
                    attempt.scale(&write.request, live, paths)?
                }
                _ => attempt.merge(self, &write.request, live.as_ref())?,
            };
            attempt.check_name(&mut new, live.as_ref().map(|live| &live.value))?;
            Ok((live, new, entries))
        })?;
        Ok(Proposed::new(Draft { attempt, live, new, entries }, meter))
    }
}

impl Attempt {
    /// `target` is the attempt's own writer, or that of a Scale.
    pub(super) fn merge(
        &mut self,
        target: &Writer,
        request: &Request,
        live: Option<&Live>,
    ) -> Result<(Tree, Entries), Status> {
        let kind = &target.kind;
        let old = match live {
            Some(live) => &live.value,
            None => kind.empty()?,
        };
        let stored = live.map(|live| &*live.managed_fields);
        let successor = |value| Live::successor(live, value);
        let same_owners = || Entries::read(stored.unwrap_or(NO_ENTRIES)).unwrap_or_default();
        let Sent { object: mut new, managed_fields } = match request {
            Request::Create(sent) | Request::Update(sent) => sent.clone(),
            Request::Apply(applied) => return self.apply(target, old, live, applied),
            Request::Patch(patch_type, patch) => {
                let whole = if may_reach_entries(*patch_type, patch) {
                    with_entries(old, stored)?
                } else {
                    old.clone()
                };
                self.decode_again(target, successor(patched(target, whole, *patch_type, patch)?))?
            }
            Request::Edit(edit) => {
                let mut edited = with_entries(old, stored)?;
                edit(&mut edited)?;
                self.decode_again(target, successor(edited))?
            }
            Request::Amend(edit) => {
                let mut amended = old.clone();
                edit(&mut amended)?;
                return Ok((successor(amended), same_owners()));
            }
            Request::Delete(finalizers, grace_period) => {
                let mut marked = old.clone();
                metadata::mark_deleted(&mut marked, finalizers, *grace_period, self.now);
                return Ok((successor(marked), same_owners()));
            }
        };
        if self.verb != Verb::Patch {
            self.drop_repeated_owners(&mut new.value);
        }
        if live.is_none() {
            self.check_uid(&new.value, None)?;
            metadata::clear_system_fields(&mut new.value);
        }
        target.complete(&mut new)?;
        let entries = self.tracker(target, live).update(
            &self.options.manager,
            old,
            &new.value,
            stored,
            &managed_fields,
        );
        Ok((new, entries))
    }

    fn apply(
        &self,
        target: &Writer,
        old: &Value,
        live: Option<&Live>,
        applied: &Value,
    ) -> Result<(Tree, Entries), Status> {
        let (manager, force) = (&self.options.manager, self.options.force);
        let stored = live.map_or(NO_ENTRIES, |live| &live.managed_fields);
        let (mut merged, entries) = self.tracker(target, live).apply(manager, force, old, stored, applied)?;
        // Defaults that come only after the conversion would call for a second one.
        if target.kind.has_go_type() {
            target.kind.apply_defaults(&mut merged).map_err(unstorable)?;
        }
        let decoded = target.kind.decoder.decode_types(Live::successor(live, merged), &mut Vec::new());
        let mut new = decoded.map_err(|error| failure("the applied configuration", error))?;
        target.complete(&mut new)?;
        Ok((new, entries))
    }

    pub(super) fn tracker<'a>(&'a self, target: &'a Writer, live: Option<&'a Live>) -> Tracker<'a> {
        let subresource = &self.options.subresource;
        let ignored = target.kind.ignored_fields(subresource).iter();
        Tracker {
            kind: &target.kind,
            versions: &target.versions,
            complete: self.completion(target, live.map(|live| &live.value)),
            subresource,
            ignored: ignored.map(|names| Path::from_iter(names.iter().copied())).collect(),
            now: self.now,
        }
    }

    /// The result of a patch or an edit.
    fn decode_again(&mut self, target: &Writer, patched: Tree) -> Result<Sent, Status> {
        let result = &patched.value;
        let (kind, name) = (&target.kind, metadata::text(result, "name").to_owned());
        // What is wrong with a patch's result is the patch's fault.
        let refuse = |cause: &dyn Display| match self.verb {
            Verb::Patch => kind.invalid(&name, [Cause::invalid("patch", cause)]),
            _ => malformed(cause),
        };
        for (field, expected) in [("apiVersion", kind.api_version()), ("kind", kind.type_meta().kind())] {
            if !(result[field] == expected || result[field].is_null() || result[field] == "") {
                return Err(refuse(&format_args!("{field}: expected {expected:?}, found {}", result[field])));
            }
        }
        target.refuse_empty_lists_in_tree(result, &self.options)?;
        let mut unknown = Vec::new();
        let (object, managed_fields) =
            kind.decoder.decode_with_entries(patched, &mut unknown).map_err(|error| refuse(&error))?;
        let mut faults = Warnings::new();
        unknown.iter().for_each(|path| faults.push_field("unknown", path));
        for warning in self.options.validation.judge(faults).map_err(|error| refuse(&error))?.iter() {
            self.warnings.push(warning);
        }
        Ok(Sent { object, managed_fields })
    }
}

/// If not, the patch need not be shown managedFields, which are often half of the object.
fn may_reach_entries(patch_type: PatchType, patch: &Value) -> bool {
    let may_replace_whole =
        |part: &Value| part.as_object().is_none_or(|members| members.keys().any(|key| key.starts_with('$')));
    patch_type == PatchType::Json
        || may_replace_whole(patch)
        || patch
            .get("metadata")
            .is_some_and(|metadata| may_replace_whole(metadata) || metadata.get("managedFields").is_some())
}

fn with_entries(live: &Value, managed_fields: Option<&[u8]>) -> Result<Value, Status> {
    let mut whole = live.clone();
    metadata::set(
        &mut whole,
        "managedFields",
        tree::parse(managed_fields.unwrap_or(NO_ENTRIES)).map_err(unusable)?,
    );
    Ok(whole)
}

fn patched(target: &Writer, live: Value, patch_type: PatchType, patch: &Value) -> Result<Value, Status> {
    let codec = target.kind.codec();
    match (patch_type, target.kind.decoder.go_type()) {
        (PatchType::Json, _) => json_patch(live, patch, codec.limits.request_body(), tree::MAX_DEPTH),
        (PatchType::Merge, _) => merge_patch(live, patch),
        (PatchType::Strategic, Some(message)) => {
            strategic::apply(live, patch.clone(), &codec.schema, message)
        }
        _ => Err(unsupported(patch_type)),
    }
}
