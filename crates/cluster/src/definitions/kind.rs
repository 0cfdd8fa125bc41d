//! From the `spec` of a definition to a kind.

use std::collections::BTreeSet;

use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::schema::BuiltinResource;
use kubecodec::{Columns, Error, Object, Resource};
use kubecodec_apiserver::Kind;
use kubecodec_apiserver::webhook::Client;
use serde_json::{Value, json};

use super::fields::definition_name;
use super::webhook;
use crate::json::{items, text};
use crate::plugins::owner_rights;
use crate::settings::Settings;

/// One that is being written.
pub(super) fn read_new(spec: &Value) -> Result<CustomResourceDefinition, Error> {
    CustomResourceDefinition::from_object(&with_usable_columns(spec)?)
}

/// One that is to be served, even if it has a rule that does not compile.
fn read_stored(spec: &Value) -> Result<CustomResourceDefinition, Error> {
    CustomResourceDefinition::from_stored(&with_usable_columns(spec)?)
}

fn with_usable_columns(spec: &Value) -> Result<Object, Error> {
    let mut definition = json!({"spec": spec});
    let versions = definition.pointer_mut("/spec/versions").and_then(Value::as_array_mut);
    for version in versions.into_iter().flatten() {
        // kube-apiserver takes a column whose path is malformed, and prints only those before it.
        if let Some(Value::Array(columns)) = version.get_mut("additionalPrinterColumns")
            && let Some(first) = columns.iter().position(is_malformed)
        {
            columns.truncate(first);
        }
    }
    Object::from_serde(&definition)
}

fn is_malformed(column: &Value) -> bool {
    Columns::from_printer_columns(json!([column]).to_string().as_bytes()).is_err()
}

pub(super) fn served(spec: &Value, settings: &Settings, client: &Client) -> Result<Kind, Error> {
    let definition = read_stored(spec)?;
    let kind = Kind::from_definition(&definition, |version| settings.adjust_stored(version))?;
    let kind = owner_rights::add(kind, text(&spec["group"]), text(&spec["names"]["plural"]), settings);
    Ok(if definition.has_conversion_webhook() { webhook::converting(kind, spec, client) } else { kind })
}

/// Enough to delete the objects in every version, even if none is served or the definition cannot be read.
pub(super) fn without_schema(spec: &Value, status: &Value, settings: &Settings) -> Option<Kind> {
    let listed = items(&spec["versions"]).iter().map(|version| &version["name"]);
    let versions = BTreeSet::from_iter(listed.chain(items(&status["storedVersions"])).map(text));
    let mut builders = versions.into_iter().map(|version| {
        let builder = Resource::builder(text(&spec["group"]), version, text(&spec["names"]["kind"]));
        settings
            .adjust(builder.plural(text(&spec["names"]["plural"])).namespaced(spec["scope"] == "Namespaced"))
    });
    let first = Kind::new(builders.next()?);
    Some(builders.fold(first, Kind::version))
}

/// Without keys of its own, a definition would serve and delete the objects of another kind.
pub(super) fn check_has_own_keys(name: &str, spec: &Value) -> Result<(), String> {
    let (group, plural) = (text(&spec["group"]), text(&spec["names"]["plural"]));
    if name != definition_name(spec) || !group.contains('.') || plural.contains('.') {
        return Err("its name must be its plural and its group, which is a domain".into());
    }
    if BuiltinResource::all().iter().any(|builtin| builtin.group() == group && builtin.plural() == plural) {
        return Err("a built-in resource has its name".into());
    }
    Ok(())
}
