//! What a CustomResourceDefinition must be, and what the server fills in.

use std::fmt::Display;

use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::schema::BuiltinResource;
use kubecodec::{Cause, Object, Resource, Status};
use kubecodec_apiserver::{Admission, Kind};
use serde_json::{Value, json};

/// Keeps a deleted definition until its objects are gone.
pub(super) const CLEANUP_FINALIZER: &str = "customresourcecleanup.apiextensions.k8s.io";

pub(super) fn definition_name(resource: &Resource) -> String {
    format!("{}.{}", resource.plural(), resource.group())
}

pub(crate) fn with_rules(kind: Kind) -> Kind {
    kind.admit(admit).admit_delete(admit_delete)
}

fn admit_delete(definition: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    if write.old().is_some_and(|old| old["metadata"]["deletionTimestamp"].is_null()) {
        let others = definition["metadata"]["finalizers"].as_array().into_iter().flatten().cloned();
        definition["metadata"]["finalizers"] = others.chain([CLEANUP_FINALIZER.into()]).collect();
    }
    Ok(())
}

fn admit(object: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    if write.subresource().is_some() {
        return Ok(());
    }
    let refuse = |field: &str, why: &dyn Display| write.invalid([Cause::invalid(field, why)]);
    // A stored definition may have a rule that does not compile, and must still be able to lose its finalizers.
    let read = match write.old() {
        Some(old) if old["spec"] == object["spec"] => CustomResourceDefinition::from_stored,
        _ => CustomResourceDefinition::from_object,
    };
    let definition = Object::from_serde(object)
        .and_then(|object| read(&object))
        .map_err(|error| refuse(error.path().as_deref().unwrap_or("spec"), &error))?;
    let stored = definition.bare_builder(definition.storage_version()).build();
    let spec = &object["spec"];

    let is_builtin = BuiltinResource::all()
        .iter()
        .any(|own| own.group() == stored.group() && own.plural() == stored.plural());
    if is_builtin || !stored.group().contains('.') {
        return Err(refuse("spec.group", &"it must be a domain, and have no built-in resource of this name"));
    }
    let name = definition_name(&stored);
    if object["metadata"]["name"] != name {
        return Err(refuse("metadata.name", &format_args!("it must be {name:?}")));
    }
    let versions = spec["versions"].as_array().into_iter().flatten();
    if versions.filter(|version| version["storage"] == true).count() != 1 {
        return Err(refuse("spec.versions", &"exactly one must be the storage version"));
    }
    if let Some(old) = write.old()
        && (old["spec"]["scope"] != spec["scope"] || old["spec"]["names"]["kind"] != stored.kind())
    {
        return Err(refuse("spec", &"the scope and the kind cannot change"));
    }

    fill(&mut object["spec"]["names"]["singular"], stored.kind().to_lowercase());
    fill(&mut object["spec"]["names"]["listKind"], definition.list_kind());
    fill(&mut object["spec"]["conversion"], json!({"strategy": "None"}));
    establish(object, stored.version());
    Ok(())
}

fn fill(field: &mut Value, default: impl Into<Value>) {
    if field.is_null() || field == "" {
        *field = default.into();
    }
}

/// Clients wait for these conditions before they use the kind.
fn establish(object: &mut Value, storage_version: &str) {
    let since = object["metadata"]["creationTimestamp"].clone();
    let condition =
        |name, reason| json!({"type": name, "status": "True", "lastTransitionTime": since, "reason": reason});
    let conditions =
        [condition("NamesAccepted", "NoConflicts"), condition("Established", "InitialNamesAccepted")];
    fill(&mut object["status"]["conditions"], conditions);
    object["status"]["acceptedNames"] = object["spec"]["names"].clone();
    let mut versions = object["status"]["storedVersions"].as_array().cloned().unwrap_or_default();
    if !versions.iter().any(|version| version == storage_version) {
        versions.push(storage_version.into());
    }
    object["status"]["storedVersions"] = versions.into();
}
