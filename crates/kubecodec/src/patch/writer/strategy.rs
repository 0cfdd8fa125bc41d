//! What a client may not choose, as in apiserver's `rest.BeforeCreate` and `rest.BeforeUpdate`. Programs
//! match on the words of these refusals, so they are kube-apiserver's.

use std::collections::{BTreeSet, HashSet};

use kubecodec_schema::NameRule;
use serde_json::Value;

use super::Writer;
use super::decode::Request;
use super::live::{Live, differs_outside};
use super::metadata::{clear_system_fields, is_deleted, set, set_at, take, text};
use crate::decode::{Tree, Warnings};
use crate::format::go::quote::Quoted;
use crate::format::go::time;
use crate::format::json::tree;
use crate::object::{Cause, Object, Status};
use crate::patch::kind::unexplained;
use crate::patch::ownership::Entries;
use crate::patch::write::Options;
use crate::structural;

/// One try at a write.
pub(super) struct Attempt {
    pub writer: Writer,
    pub verb: Verb,
    pub options: Options,
    /// Seconds since 1970.
    pub now: i64,
    pub warnings: Warnings,
    /// Only of a write to `scale`.
    pub scales: Option<Box<super::scale::Scales>>,
}

/// What an attempt hands from stage to stage.
pub(super) struct Draft {
    pub attempt: Attempt,
    pub live: Option<Live>,
    pub new: Tree,
    pub entries: Entries,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verb {
    Create,
    Update,
    Apply,
    Patch,
    Edit,
    /// A change that the server itself makes, the mark of a delete included.
    Amend,
}

impl Verb {
    pub(super) fn of(request: &Request) -> Self {
        match request {
            Request::Create(_) => Self::Create,
            Request::Update(_) => Self::Update,
            Request::Apply(_) => Self::Apply,
            Request::Patch(..) => Self::Patch,
            Request::Edit(_) => Self::Edit,
            Request::Amend(_) | Request::Delete(..) => Self::Amend,
        }
    }
}

impl Attempt {
    pub(super) fn check_existence(&self, live: Option<&Object>) -> Result<(), Status> {
        let kind = &self.writer.kind;
        let may_create = match self.verb {
            Verb::Create | Verb::Apply => self.options.subresource.is_empty(),
            Verb::Update => self.options.subresource.is_empty() && self.writer.creates_on_update,
            Verb::Patch | Verb::Edit | Verb::Amend => false,
        };
        match live {
            Some(live) if self.verb == Verb::Create => {
                Err(Status::name_taken(kind.group(), &kind.plural, live))
            }
            None if !may_create => Err(Status::not_found(
                kind.group(),
                &kind.plural,
                self.options.name.as_deref().unwrap_or_default(),
            )),
            _ => Ok(()),
        }
    }

    /// Undoes what this endpoint cannot change. Tells whether there may have been anything to undo.
    pub(super) fn restore_ignored(&self, new: &mut Value, old: Option<&Value>) -> bool {
        let (kind, subresource) = (&self.writer.kind, &self.options.subresource);
        match old {
            None if kind.strategy.creates_status => false,
            Some(old) if subresource == "status" && !kind.strategy.status_writes_metadata => {
                let sent = std::mem::replace(new, old.clone());
                match sent.get("status") {
                    Some(status) => new["status"] = status.clone(),
                    None => set_at(new, &["status"], Value::Null),
                }
                true
            }
            _ => {
                let (old, mut is_changed) = (old.unwrap_or_default(), false);
                for path in kind.ignored_fields(subresource) {
                    let [sent, kept] = [new, old].map(|object| path.iter().try_fold(object, Value::get));
                    if sent != kept {
                        set_at(new, path, kept.cloned().unwrap_or_default());
                        is_changed = true;
                    }
                }
                is_changed
            }
        }
    }

    pub(super) fn set_generation(&self, new: &mut Value, old: Option<&Value>) {
        let kind = &self.writer.kind;
        if !kind.strategy.has_generation || self.options.subresource == "status" || self.verb == Verb::Amend {
            return;
        }
        let Some(old) = old else { return set(new, "generation", 1.into()) };
        let uncounted: &[&str] =
            if kind.has_subresource("status") { &["metadata", "status"] } else { &["metadata"] };
        let is_new = differs_outside(uncounted, old, new)
            || kind
                .strategy
                .generation_follows
                .is_some_and(|name| old["metadata"][name] != new["metadata"][name]);
        if is_new {
            let generation = old["metadata"]["generation"].as_i64().unwrap_or(1);
            set(new, "generation", generation.saturating_add(1).into());
        }
    }

    /// Holds the object to the name and the namespace that the request is for.
    pub(super) fn check_name(&self, object: &mut Tree, live: Option<&Value>) -> Result<(), Status> {
        let new = &mut object.value;
        let wanted =
            |stated: &Option<String>, field| stated.clone().or_else(|| Some(text(live?, field).to_owned()));
        // A write that comes by no URL is held to the live object.
        let differs = |field, found: &str, live: &str| {
            Err(Status::bad_request(format!("metadata.{field}: {found:?} is not the live object's {live:?}")))
        };
        match (wanted(&self.options.namespace, "namespace"), text(new, "namespace")) {
            _ if !self.writer.kind.is_namespaced => _ = take(new, "namespace"),
            (Some(wanted), _) if wanted.is_empty() => {}
            (Some(wanted), "") => {
                set(new, "namespace", wanted.into());
                // A default may follow from it.
                object.is_defaulted = false;
            }
            (Some(wanted), found) if wanted != found && self.options.namespace.is_none() => {
                return differs("namespace", found, &wanted);
            }
            (Some(wanted), found) if wanted != found => {
                return Err(Status::bad_request(
                    "the namespace of the provided object does not match the namespace sent on the request",
                ));
            }
            _ => {}
        }
        match (wanted(&self.options.name, "name"), text(new, "name")) {
            (Some(wanted), found) if wanted != found && self.options.name.is_none() => {
                differs("name", found, &wanted)
            }
            (Some(wanted), "") if !wanted.is_empty() => Err(Status::bad_request(format!(
                "the name of the object ({wanted} based on URL) was undeterminable: name must be provided"
            ))),
            (Some(wanted), found) if wanted != found => Err(Status::bad_request(format!(
                "the name of the object ({found}) does not match the name on the URL ({wanted})"
            ))),
            (None, "") if self.verb == Verb::Apply => {
                Err(Status::bad_request("metadata.name: an apply must have it"))
            }
            (None, "") if text(new, "generateName").is_empty() => Err(self
                .writer
                .kind
                .invalid("", [Cause::required("metadata.name", "name or generateName is required")])),
            _ => Ok(()),
        }
    }

    /// A stated `uid` or `resourceVersion` must be the live object's.
    pub(super) fn check_preconditions(&self, new: &Value, live: Option<&Value>) -> Result<(), Status> {
        let (kind, name) = (&self.writer.kind, text(new, "name"));
        let conflict = |why: &str| Err(Status::conflict(kind.group(), &kind.plural, name, why));
        let (uid, version) = (text(new, "uid"), text(new, "resourceVersion"));
        self.check_uid(new, live)?;
        let Some(live) = live else {
            if self.verb == Verb::Create && !self.options.is_dry_run && !matches!(version, "" | "0") {
                return Err(unexplained("resourceVersion should not be set on objects to be created"));
            }
            if uid.is_empty() {
                return Ok(());
            }
            return conflict(&format!(
                "uid mismatch: the provided object specified uid {uid}, and no existing object was found"
            ));
        };
        match (version, text(live, "resourceVersion")) {
            (_, "") => Ok(()),
            ("" | "0", _) if kind.strategy.needs_resource_version => {
                let why = "must be specified for an update";
                let cause = Cause::invalid_value("metadata.resourceVersion", &0.into(), why);
                // Here alone, kube-apiserver names the resource and not the kind.
                Err(Status::invalid(kind.group(), &kind.plural, name, [cause]))
            }
            ("" | "0", _) => Ok(()),
            (stated, current) if stated == current => Ok(()),
            _ => conflict(
                "the object has been modified; please apply your changes to the latest version and try again",
            ),
        }
    }

    /// The uid in an update says which object is meant, so that one that has gone is not made again.
    pub(super) fn check_uid(&self, new: &Value, live: Option<&Value>) -> Result<(), Status> {
        let (uid, live_uid) = (text(new, "uid"), live.map_or("", |live| text(live, "uid")));
        if !matches!(self.verb, Verb::Update | Verb::Edit) || uid.is_empty() || uid == live_uid {
            return Ok(());
        }
        let why = format!(
            "StorageError: invalid object, Code: 4, \
             Precondition failed: UID in precondition: {uid}, UID in object meta: {live_uid}"
        );
        Err(Status::conflict(self.writer.kind.group(), &self.writer.kind.plural, text(new, "name"), why))
    }

    /// Sets what the server sets, and tells what the client tried to change of it.
    pub(super) fn set_system_fields(&self, new: &mut Value, live: Option<&Value>) -> Vec<Cause> {
        let Some(live) = live else {
            clear_system_fields(new);
            if !(self.verb == Verb::Create && self.options.is_dry_run) {
                take(new, "resourceVersion");
            }
            set(new, "creationTimestamp", time::format(self.now).into());
            return Vec::new();
        };
        take(new, "selfLink");
        let overruled = ["resourceVersion", "generation", "creationTimestamp"];
        let mut causes = Vec::new();
        for name in overruled.into_iter().chain(["uid", "deletionTimestamp", "deletionGracePeriodSeconds"]) {
            let (old, sent) = (&live["metadata"][name], take(new, name));
            let is_overruled = overruled.contains(&name) || (name == "deletionTimestamp" && is_deleted(live));
            if !is_overruled && !sent.is_null() && sent != *old {
                causes.push(Cause::immutable(format!("metadata.{name}"), &sent));
            }
            set(new, name, old.clone());
        }
        causes
    }

    /// What holds for the metadata of every kind.
    pub(super) fn metadata_faults(&self, new: &Value, live: Option<&Value>) -> Vec<Cause> {
        let names = if live.is_none() { self.writer.kind.strategy.names } else { NameRule::PathSegment };
        let mut causes = structural::metadata_faults(&new["metadata"], names);
        // A delete may change its policy, whose finalizer it then adds.
        if let Some(live) = live.filter(|live| self.verb != Verb::Amend && is_deleted(live)) {
            let [old, new] = [live, new].map(|object| {
                let finalizers = object["metadata"]["finalizers"].as_array().into_iter().flatten();
                finalizers.filter_map(Value::as_str).collect::<BTreeSet<_>>()
            });
            let added = Vec::from_iter(new.difference(&old).map(|name| Quoted(name).to_string()));
            if !added.is_empty() {
                let why = format!(
                    "no new finalizers can be added if the object is being deleted, \
                     found new finalizers []string{{{}}}",
                    added.join(", ")
                );
                causes.push(Cause::forbidden("metadata.finalizers", why));
            }
        }
        causes
    }

    pub(super) fn drop_repeated_owners(&mut self, new: &mut Value) {
        let Some(Value::Array(owners)) = new.pointer_mut("/metadata/ownerReferences") else { return };
        let (mut seen, count) = (HashSet::new(), owners.len());
        owners.retain(|owner| seen.insert(tree::to_vec(owner)));
        if owners.len() < count {
            self.warnings
                .push(".metadata.ownerReferences contains duplicate entries; the repeats were dropped");
        }
    }
}
