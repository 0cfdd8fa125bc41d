//! What a CustomResourceDefinition must be. The reasons and fields are those of apiextensions-apiserver, which
//! validates an internal form with the layout of `v1beta1`.

mod conversion;
mod keywords;
mod names;
mod node;
mod structure;
mod values;
mod versions;

use std::collections::HashSet;

use kubecodec::Cause;
use kubecodec::patch::syntax::is_dns_subdomain;
use serde_json::Value;

use super::fields::definition_name;
use super::{approval, kind};
use crate::conditions;
use crate::json::{items, text};

pub(super) fn check(definition: &Value, old: Option<&Value>) -> Vec<Cause> {
    let spec = &definition["spec"];
    let mut causes = Vec::new();
    let name = text(&definition["metadata"]["name"]);
    if old.is_none() && (name != definition_name(spec) || !is_dns_subdomain(name)) {
        let why = r#"must be spec.names.plural+"."+spec.group, and a domain"#;
        causes.push(Cause::invalid_value("metadata.name", &definition["metadata"]["name"], why));
    }
    // Whatever was stored can have its metadata changed.
    if old.is_none_or(|old| old["spec"] != *spec) {
        causes.extend(new_faults(definition, old, check_spec));
        if causes.is_empty()
            && let Err(error) = kind::read_new(spec)
        {
            causes.extend(versions::explain(spec, &error));
        }
    }
    if let Some(old) = old {
        let mut fixed = vec!["group", "names.plural"];
        if conditions::is_true(&old["status"], "Established") {
            fixed.splice(..0, ["scope", "names.kind"]);
        }
        for field in fixed {
            let pointer = format!("/{}", field.replace('.', "/"));
            let value = spec.pointer(&pointer);
            if value != old["spec"].pointer(&pointer) {
                causes.push(Cause::immutable(format!("spec.{field}"), value.unwrap_or(&"".into())));
            }
        }
    }
    causes.extend(new_faults(definition, old, check_stored_versions));
    causes.extend(approval::check(definition, old));
    causes
}

pub(super) fn check_status(definition: &Value, old: &Value) -> Vec<Cause> {
    new_faults(definition, Some(old), |definition, causes| {
        names::check_forms(&definition["status"]["acceptedNames"], "status.acceptedNames", causes);
    })
}

/// An update may keep the faults that the stored definition has.
fn new_faults(definition: &Value, old: Option<&Value>, check: fn(&Value, &mut Vec<Cause>)) -> Vec<Cause> {
    let mut causes = Vec::new();
    check(definition, &mut causes);
    if let Some(old) = old.filter(|_| !causes.is_empty()) {
        let mut known = Vec::new();
        check(old, &mut known);
        let known: HashSet<_> = known.iter().map(Cause::to_string).collect();
        causes.retain(|cause| !known.contains(&cause.to_string()));
    }
    causes
}

fn check_spec(definition: &Value, causes: &mut Vec<Cause>) {
    let spec = &definition["spec"];
    names::check_group(&spec["group"], causes);
    names::check_choice(&spec["scope"], "spec.scope", &["Cluster", "Namespaced"], causes);
    versions::check(spec, causes);
    for field in ["plural", "singular", "kind", "listKind"] {
        if text(&spec["names"][field]).is_empty() {
            causes.push(Cause::required(format!("spec.names.{field}"), ""));
        }
    }
    names::check_forms(&spec["names"], "spec.names", causes);
    conversion::check(spec, causes);
    if spec["preserveUnknownFields"] == true {
        let why = "use x-kubernetes-preserve-unknown-fields in the schema instead";
        causes.push(Cause::invalid_value("spec.preserveUnknownFields", &true.into(), why));
    }
}

fn check_stored_versions(definition: &Value, causes: &mut Vec<Cause>) {
    const FIELD: &str = "status.storedVersions";
    let stored = &definition["status"]["storedVersions"];
    if items(stored).is_empty() {
        return causes.push(Cause::invalid_value(FIELD, stored, "must have at least one version"));
    }
    let versions = items(&definition["spec"]["versions"]);
    let mut unlisted: HashSet<_> = items(stored).iter().map(text).collect();
    for version in versions {
        let name = text(&version["name"]);
        if !unlisted.remove(name) && version["storage"] == true {
            causes.push(Cause::invalid(FIELD, format_args!("must have the storage version {name}")));
        }
    }
    for (index, version) in items(stored).iter().enumerate() {
        if unlisted.remove(text(version)) {
            let why =
                "must stay in spec.versions until its objects are migrated and it is taken out of this list";
            causes.push(Cause::invalid_value(format!("{FIELD}[{index}]"), version, why));
        }
    }
}
