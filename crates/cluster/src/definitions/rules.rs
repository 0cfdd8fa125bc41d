//! What the server does with a CustomResourceDefinition that is written.

use kubecodec::Status;
use kubecodec_apiserver::{Admission, Kind};
use serde_json::{Value, json};

use super::fields::is_empty;
use super::validation;
use crate::conditions;
use crate::json::{items, text};

/// Keeps a deleted definition until its objects are gone.
pub(super) const CLEANUP_FINALIZER: &str = "customresourcecleanup.apiextensions.k8s.io";

pub(crate) fn with_rules(kind: Kind) -> Kind {
    let defaults = |definition: &mut Value| {
        if let Some(spec) = definition.get_mut("spec").filter(|spec| spec.is_object()) {
            fill_defaults(spec);
        }
    };
    kind.defaults(defaults).admit(admit).admit_delete(admit_delete)
}

fn admit_delete(definition: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    if write.old().is_some_and(|old| old["metadata"]["deletionTimestamp"].is_null()) {
        let others =
            items(&definition["metadata"]["finalizers"]).iter().filter(|&other| other != CLEANUP_FINALIZER);
        definition["metadata"]["finalizers"] = others.cloned().chain([CLEANUP_FINALIZER.into()]).collect();
        let message = "its objects are about to be deleted";
        conditions::set(&mut definition["status"], "Terminating", true, "InstanceDeletionPending", message);
    }
    Ok(())
}

fn admit(definition: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    let causes = match (write.subresource(), write.old()) {
        (Some(_), Some(old)) => validation::check_status(definition, old),
        (_, old) => {
            if old.is_none_or(|old| old["spec"] != definition["spec"]) {
                note_storage_version(definition);
            }
            if old.is_none() {
                definition["status"]["acceptedNames"] = json!({"plural": "", "kind": ""});
            }
            validation::check(definition, old)
        }
    };
    if causes.is_empty() { Ok(()) } else { Err(write.invalid(causes)) }
}

pub(super) fn fill_defaults(spec: &mut Value) {
    let kind = text(&spec["names"]["kind"]).to_owned();
    if !kind.is_empty() {
        fill(&mut spec["names"]["singular"], kind.to_lowercase());
        fill(&mut spec["names"]["listKind"], kind + "List");
    }
    if spec["conversion"].is_null() {
        spec["conversion"] = json!({"strategy": "None"});
    }
    if let Some(Value::Object(service)) = spec.pointer_mut("/conversion/webhook/clientConfig/service") {
        service.entry("port").or_insert(443.into());
    }
}

fn fill(field: &mut Value, default: String) {
    if is_empty(field) {
        *field = default.into();
    }
}

fn note_storage_version(definition: &mut Value) {
    let mut stored = items(&definition["status"]["storedVersions"]).to_vec();
    let storage = items(&definition["spec"]["versions"]).iter().find(|version| version["storage"] == true);
    if let Some(name) = storage.map(|version| text(&version["name"]).into())
        && !stored.contains(&name)
    {
        stored.push(name);
        definition["status"]["storedVersions"] = stored.into();
    }
}
