//! The metadata that a client may not choose.

use std::collections::HashSet;

use kubecodec_schema::NameRule;
use serde_json::Value;

use super::Job;
use crate::fieldset::entry::format_time;
use crate::format::json::tree;
use crate::object::{Cause, Object, Status};
use crate::patch::kind::name_fault;
use crate::patch::write::Body;
use crate::structural;

/// Empty if it is missing.
pub(super) fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    object["metadata"][name].as_str().unwrap_or_default()
}

/// Null if it is missing.
pub(super) fn take(object: &mut Value, name: &str) -> Value {
    let metadata = object.get_mut("metadata").and_then(Value::as_object_mut);
    metadata.and_then(|metadata| metadata.remove(name)).unwrap_or_default()
}

pub(super) fn set(object: &mut Value, name: &str, value: Value) {
    set_at(object, &["metadata", name], value);
}

/// Null removes the field. Whatever is in the way becomes an object.
pub(super) fn set_at(object: &mut Value, path: &[&str], value: Value) {
    let Some((name, rest)) = path.split_first() else { return *object = value };
    if !value.is_null() {
        if !object.is_object() {
            *object = Value::Null;
        }
        set_at(&mut object[name], rest, value);
    } else if rest.is_empty() {
        object.as_object_mut().map(|members| members.remove(*name));
    } else if let Some(inner) = object.get_mut(name) {
        set_at(inner, rest, value);
    }
}

pub(super) fn at<'a>(object: &'a Value, path: &[&str]) -> &'a Value {
    path.iter().fold(object, |value, name| &value[name])
}

pub(super) fn clear_system_fields(object: &mut Value) {
    let names = ["uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"];
    names.into_iter().for_each(|name| _ = take(object, name));
}

impl Job<'_> {
    /// Holds the object to the name and the namespace that the request is for.
    pub(super) fn check_place(&self, new: &mut Value, live: Option<&Value>) -> Result<(), Status> {
        let wanted =
            |stated: &Option<String>, field| stated.clone().or_else(|| Some(text(live?, field).to_owned()));
        let differs = |field, found: &str, wanted: &str| {
            Err(Status::bad_request(format!(
                "metadata.{field}: the object has {found:?}, but the request is for {wanted:?}"
            )))
        };
        match (wanted(&self.write.namespace, "namespace"), text(new, "namespace")) {
            _ if !self.writer.kind.is_namespaced => _ = take(new, "namespace"),
            (Some(wanted), _) if wanted.is_empty() => {}
            (Some(wanted), "") => set(new, "namespace", wanted.into()),
            (Some(wanted), found) if wanted != found => return differs("namespace", found, &wanted),
            _ => {}
        }
        match (wanted(&self.write.name, "name"), text(new, "name")) {
            (Some(wanted), found) if wanted != found => differs("name", found, &wanted),
            (None, "") if self.write.is_apply() => {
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
        let Some(live) = live else {
            if matches!(self.write.body, Body::Create(_)) && !matches!(version, "" | "0") {
                return Err(Status::internal("metadata.resourceVersion: a new object must not have one"));
            }
            return if uid.is_empty() { Ok(()) } else { conflict(&format!("no object has the uid {uid:?}")) };
        };
        if matches!(self.write.body, Body::Update(_)) && !uid.is_empty() && uid != text(live, "uid") {
            return conflict(&format!("its uid is {:?}, not {uid:?}", text(live, "uid")));
        }
        match (version, text(live, "resourceVersion")) {
            (_, "") => Ok(()),
            ("" | "0", _) if kind.strategy().needs_resource_version => {
                Err(kind
                    .invalid(name, [Cause::invalid("metadata.resourceVersion", "an update must state it")]))
            }
            ("" | "0", _) => Ok(()),
            (stated, current) if stated == current => Ok(()),
            // Clients look for "the object has been modified".
            (stated, current) => conflict(&format!(
                "the object has been modified: its resourceVersion is {current}, not {stated}"
            )),
        }
    }

    /// Sets what the server sets, and tells what the client tried to change of it.
    pub(super) fn set_system_fields(&self, new: &mut Value, live: Option<&Value>) -> Vec<Cause> {
        let Some(live) = live else {
            clear_system_fields(new);
            take(new, "resourceVersion");
            set(new, "creationTimestamp", format_time(self.now).into());
            return Vec::new();
        };
        take(new, "selfLink");
        let overruled = ["resourceVersion", "generation", "creationTimestamp"];
        let is_deleted = !live["metadata"]["deletionTimestamp"].is_null();
        let mut causes = Vec::new();
        for name in overruled.into_iter().chain(["uid", "deletionTimestamp", "deletionGracePeriodSeconds"]) {
            let (old, sent) = (&live["metadata"][name], take(new, name));
            let is_overruled = overruled.contains(&name) || (name == "deletionTimestamp" && is_deleted);
            if !is_overruled && !sent.is_null() && sent != *old {
                causes.push(Cause::invalid(
                    format!("metadata.{name}"),
                    format_args!("{sent}: field is immutable"),
                ));
            }
            set(new, name, old.clone());
        }
        causes
    }

    /// What holds for the metadata of every kind.
    pub(super) fn metadata_faults(&self, new: &Value, live: Option<&Value>) -> Vec<Cause> {
        let mut causes = structural::metadata_faults(&new["metadata"]);
        if live.is_none() {
            let fields = [("name", self.writer.kind.strategy().names), ("namespace", NameRule::Label)];
            for (field, rule) in fields {
                let name = text(new, field);
                if let Some(rule) = name_fault(rule, name).filter(|_| !name.is_empty()) {
                    causes
                        .push(Cause::invalid(format!("metadata.{field}"), format_args!("{name:?}: {rule}")));
                }
            }
        }
        if let Some(live) = live.filter(|live| !live["metadata"]["deletionTimestamp"].is_null()) {
            let [old, new] = [live, new].map(|object| {
                let finalizers = object["metadata"]["finalizers"].as_array().into_iter().flatten();
                finalizers.filter_map(Value::as_str).collect::<HashSet<_>>()
            });
            if !new.is_subset(&old) {
                causes.push(Cause::forbidden(
                    "metadata.finalizers",
                    "none can be added while the object is being deleted",
                ));
            }
        }
        causes
    }

    pub(super) fn drop_repeated_owners(&mut self, new: &mut Value) {
        let Some(Value::Array(owners)) = new.pointer_mut("/metadata/ownerReferences") else { return };
        let (mut seen, count) = (HashSet::new(), owners.len());
        owners.retain(|owner| seen.insert(tree::to_vec(owner)));
        if owners.len() < count {
            self.warnings.push("repeated entries of metadata.ownerReferences were dropped".into());
        }
    }
}

/// An object that was read through a filter must not be stored.
pub(super) fn write_guard(new: &Value) -> Option<Cause> {
    let field = format!("metadata.annotations[{}]", Object::WRITE_GUARD);
    let why = "the object was read through a field filter; read it again without the filter";
    new["metadata"]["annotations"].get(Object::WRITE_GUARD).map(|_| Cause::forbidden(field, why))
}
