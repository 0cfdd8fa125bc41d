//! The object that a request asks for, and who would own its fields.

use std::fmt::Display;

use kubecodec_negotiation::PatchType;
use serde_json::Value;

use super::{Job, Live, Writer, metadata};
use crate::fieldset::Path;
use crate::format::json::compact::Kind as JsonKind;
use crate::format::json::{self, tree};
use crate::object::{Cause, Status};
use crate::patch::json::{json_patch, merge_patch};
use crate::patch::kind::{Description, Kind, failure};
use crate::patch::ownership::{Entries, NO_ENTRIES, Tracker};
use crate::patch::strategic;
use crate::patch::write::Body;

impl Job<'_> {
    /// `target` is the job's own writer, or that of a Scale.
    pub(super) fn propose(
        &mut self,
        target: &Writer,
        live: Option<&Live>,
    ) -> Result<(Value, Entries), Status> {
        let kind = &target.kind;
        let ignored =
            self.ignored_fields(kind).iter().map(|names| Path::from_iter(names.iter().copied())).collect();
        let subresource = &self.write.subresource;
        let tracker = Tracker { kind, versions: &target.versions, subresource, ignored, now: self.now };
        let old = match live {
            Some(live) => &live.value,
            None => &kind.empty()?,
        };
        let stored = live.map(|live| &*live.managed_fields);

        let sent = match &self.write.body {
            Body::Create(object) | Body::Update(object) => kind.tree_of(object).map_err(malformed_body)?,
            Body::Patch(_, json) if self.write.is_apply() => {
                let applied = configuration(kind, json)?;
                let (manager, force) = (&self.write.manager, self.write.force);
                let (merged, entries) =
                    tracker.apply(manager, force, old, stored.unwrap_or(NO_ENTRIES), &applied)?;
                let mut new = kind
                    .through_go_types(merged, &mut self.decoding)
                    .map_err(|error| failure("the applied configuration", error))?;
                target.apply_defaults(&mut new)?;
                return Ok((new, entries));
            }
            Body::Patch(patch_type, json) => {
                patched(kind, old, stored.unwrap_or(NO_ENTRIES), *patch_type, json)?
            }
        };
        let mut new = self.decode(kind, sent)?;
        let managed_fields = metadata::take(&mut new, "managedFields");
        if !matches!(self.write.body, Body::Patch(..)) {
            self.drop_repeated_owners(&mut new);
        }
        if live.is_none() {
            metadata::clear_system_fields(&mut new);
        }
        target.apply_defaults(&mut new)?;
        let entries = tracker.update(&self.write.manager, old, &new, stored, &managed_fields);
        Ok((new, entries))
    }

    /// What this endpoint cannot change.
    pub(super) fn ignored_fields(&self, kind: &Kind) -> &'static [&'static [&'static str]] {
        match &*self.write.subresource {
            "status" => kind.strategy().status_ignores,
            _ if kind.has_subresource("status") => &[&["status"]],
            _ => &[],
        }
    }

    fn decode(&mut self, kind: &Kind, sent: Value) -> Result<Value, Status> {
        let name = metadata::text(&sent, "name").to_owned();
        // What is wrong with a patch's result is the patch's fault.
        let refuse = |cause: &dyn Display| match self.write.body {
            Body::Patch(..) => kind.invalid(&name, [Cause::invalid("patch", cause)]),
            _ => malformed_body(cause),
        };
        for (field, expected) in [("apiVersion", kind.api_version()), ("kind", kind.type_meta.kind())] {
            if !(sent[field] == expected || sent[field].is_null() || sent[field] == "") {
                return Err(refuse(&format_args!("{field}: expected {expected:?}, found {}", sent[field])));
            }
        }
        let decoded = kind.decode(sent, &mut self.decoding).map_err(|error| refuse(&error))?;
        let faults: Vec<_> =
            self.decoding.unknown.drain(..).map(|path| format!("unknown field {path:?}")).collect();
        if self.write.is_strict && !faults.is_empty() {
            return Err(refuse(&format_args!("strict decoding error: {}", faults.join(", "))));
        }
        if self.write.faults.is_some() {
            let new: Vec<_> = faults.into_iter().filter(|fault| !self.warnings.contains(fault)).collect();
            self.warnings.extend(new);
        }
        Ok(decoded)
    }
}

fn malformed_body(cause: impl Display) -> Status {
    Status::bad_request(format!("the body cannot be decoded: {cause}"))
}

fn parse(kind: &Kind, text: &[u8], expected: JsonKind) -> Result<Value, Status> {
    let mut compact = Vec::new();
    let patch = json::compact(text, &kind.codec.limits, &mut compact).and_then(|()| tree::parse(&compact));
    let patch = patch.and_then(|patch| match tree::kind(&patch) {
        found if found == expected => Ok(patch),
        found => Err(found.instead_of(expected.described())),
    });
    patch.map_err(malformed_body)
}

fn configuration(kind: &Kind, json: &[u8]) -> Result<Value, Status> {
    let mut applied = parse(kind, json, JsonKind::Object)?;
    for (field, expected) in [("apiVersion", kind.api_version()), ("kind", kind.type_meta.kind())] {
        if applied[field] != expected {
            return Err(Status::bad_request(format!(
                "{field}: an apply must have {expected:?}, not {}",
                applied[field]
            )));
        }
    }
    if !metadata::take(&mut applied, "managedFields").is_null() {
        return Err(Status::bad_request("metadata.managedFields: an apply must leave it out"));
    }
    Ok(applied)
}

fn patched(
    kind: &Kind,
    live: &Value,
    managed_fields: &[u8],
    patch_type: PatchType,
    json: &[u8],
) -> Result<Value, Status> {
    let mut live = live.clone();
    let managed_fields = tree::parse(managed_fields).map_err(|error| failure("the live object", error))?;
    metadata::set(&mut live, "managedFields", managed_fields);
    match (patch_type, &kind.description) {
        (PatchType::Json, _) => json_patch(
            live,
            &parse(kind, json, JsonKind::Array)?,
            kind.codec.limits.request_body(),
            tree::MAX_DEPTH,
        ),
        (PatchType::Merge, _) => merge_patch(live, &parse(kind, json, JsonKind::Object)?),
        (PatchType::Strategic, &Description::Message(message)) => {
            strategic::apply(live, parse(kind, json, JsonKind::Object)?, &kind.codec.schema, message)
        }
        _ => Err(unsupported(patch_type)),
    }
}

pub(super) fn unsupported(patch_type: PatchType) -> Status {
    let advice = "use a merge patch, a JSON patch or an apply";
    Status::unsupported_media_type(format!(
        "a custom kind does not take {}; {advice}",
        patch_type.media_type()
    ))
}
