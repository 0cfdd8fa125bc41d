//! The type and metadata of resources inside a resource: `x-kubernetes-embedded-resource`.

use kubecodec_schema::Schema;
use serde_json::Value;

use super::cause::{self, Causes};
use super::node::Node;
use crate::error::{Error, Result};
use crate::format::go::names::{is_dns_label, is_label_key, is_label_value, is_letter_label};
use crate::format::json::serialize;
use crate::format::json::tree::Location;
use crate::format::json::tree::sorted;
use crate::format::transcode::{Transcoder, Unknown};
use crate::limits::Limits;
use crate::object::Cause;

/// Of all keys and values together.
pub(crate) const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// Checks the type of `apiVersion`, `kind` or `metadata`. Metadata becomes what Go writes once it has read
/// it, and the paths of its unknown fields are returned.
pub(super) fn coerce(name: &str, member: &mut Value, node: Option<&Node>) -> Result<Vec<String>> {
    let mut unknown = Vec::new();
    match member {
        Value::String(_) if name != "metadata" => {}
        _ if name != "metadata" => return Err(Error::invalid("must be a string")),
        Value::Null => *member = Value::Object(serde_json::Map::new()),
        _ => {
            node.inspect(|node| drop_described_nulls(member, node));
            let schema = Schema::builtin();
            let message = schema.message("meta.v1.ObjectMeta").expect("ObjectMeta is built in");
            let mut transcoder = Transcoder {
                schema: &schema,
                unknown: Unknown::Collect(&mut unknown),
                limits: Limits::new(),
            };
            let (mut sent, mut protobuf, mut kept) = (Vec::new(), Vec::new(), Vec::new());
            serialize(member, &mut sent)?;
            transcoder.to_protobuf(message, &sent, &mut protobuf).map_err(Error::without_offset)?;
            transcoder.to_json(message, &protobuf, &mut kept)?;
            *member = serde_json::from_slice(&kept).map_err(|error| Error::invalid(error.to_string()))?;
        }
    }
    Ok(unknown)
}

fn drop_described_nulls(value: &mut Value, node: &Node) {
    let Value::Object(members) = value else { return };
    members.retain(|name, member| {
        let Some(node) = node.member(name) else { return true };
        drop_described_nulls(member, node);
        !member.is_null() || node.nullable || node.default.is_some()
    });
}

/// The root's own type and metadata are the caller's to check.
pub(super) fn validate(value: &Value, node: &Node, place: &Location<'_>, causes: &mut Causes) {
    if node.embedded_resource && value.is_object() && !place.is_root() && !causes.is_full() {
        check_type(value, place, causes);
        check_metadata(&value["metadata"], &place.field("metadata"), causes);
    }
    node.visit_children(value, place, |child, node, place| validate(child, node, place, causes));
}

fn check_type(resource: &Value, place: &Location<'_>, causes: &mut Causes) {
    for name in ["apiVersion", "kind"] {
        let Some(value) = resource.get(name) else {
            causes.push(Cause::required(place.field(name).to_string(), ""));
            continue;
        };
        let rule = match (name, value.as_str()) {
            (_, None) => "must be a string",
            (_, Some("")) => "must not be empty",
            ("apiVersion", Some(text)) if text.matches('/').count() > 1 => {
                "must be a version, or group/version"
            }
            ("kind", Some(text)) if !is_letter_label(&text.to_lowercase()) => {
                "must be at most 63 letters, digits and inner hyphens, and start with a letter"
            }
            _ => continue,
        };
        causes.push(cause::invalid(place.field(name), value, rule));
    }
}

/// What is wrong with the coerced metadata of a whole object.
pub(crate) fn metadata_faults(metadata: &Value) -> Vec<Cause> {
    let mut causes = Causes::default();
    check_metadata(metadata, &Location::Root.field("metadata"), &mut causes);
    causes.finish()
}

/// The metadata has been coerced, so what is there has the right type.
fn check_metadata(metadata: &Value, place: &Location<'_>, causes: &mut Causes) {
    const KEY: &str = "must be a name of at most 63 characters, after an optional DNS subdomain and a slash";
    let text = |name: &str| metadata[name].as_str().unwrap_or_default();
    let entries = |name: &str| metadata[name].as_object().into_iter().flat_map(sorted);
    let elements = |name: &str| metadata[name].as_array().map_or(&[][..], Vec::as_slice);
    let mut require = |holds: bool, field: &str, value: &Value, rule: &str| {
        if !holds && !causes.is_full() {
            causes.push(cause::invalid(place.field(field), value, rule));
        }
    };
    for name in ["generateName", "name"] {
        let is_segment =
            !text(name).contains(['/', '%']) && (name != "name" || !matches!(text(name), "." | ".."));
        require(is_segment, name, &metadata[name], "must be usable as one segment of a path");
    }
    let namespace = text("namespace");
    require(
        namespace.is_empty() || is_dns_label(namespace),
        "namespace",
        &namespace.into(),
        "must be a DNS label",
    );
    let generation = &metadata["generation"];
    require(generation.as_i64().unwrap_or(0) >= 0, "generation", generation, "must not be negative");
    for (key, value) in entries("labels") {
        require(is_label_key(key), "labels", &key.as_str().into(), KEY);
        let rule = "must be empty, or a name of at most 63 characters";
        require(value.as_str().is_some_and(is_label_value), "labels", value, rule);
    }
    let mut annotation_bytes = 0;
    for (key, value) in entries("annotations") {
        require(is_label_key(&key.to_lowercase()), "annotations", &key.as_str().into(), KEY);
        annotation_bytes += key.len() + value.as_str().map_or(0, str::len);
    }
    let owners = elements("ownerReferences");
    for owner in owners {
        let api_version = owner["apiVersion"].as_str().unwrap_or_default();
        let version = api_version.split_once('/').map_or(api_version, |(_, version)| version);
        let has_version = !version.is_empty() && !version.contains('/');
        require(has_version, "ownerReferences.apiVersion", &owner["apiVersion"], "must name a version");
        require(
            api_version != "v1" || owner["kind"] != "Event",
            "ownerReferences",
            owner,
            "an Event cannot be an owner",
        );
        for name in ["kind", "name", "uid"] {
            require(owner[name] != "", &format!("ownerReferences.{name}"), &owner[name], "must not be empty");
        }
    }
    let controllers = owners.iter().filter(|owner| owner["controller"] == true).count();
    require(
        controllers <= 1,
        "ownerReferences",
        &metadata["ownerReferences"],
        "only one may be the controller",
    );
    let finalizers = elements("finalizers");
    for finalizer in finalizers {
        require(finalizer.as_str().is_some_and(is_label_key), "finalizers", finalizer, KEY);
    }
    let has_both =
        ["orphan", "foregroundDeletion"].iter().all(|name| finalizers.iter().any(|set| set == name));
    require(
        !has_both,
        "finalizers",
        &metadata["finalizers"],
        "orphan and foregroundDeletion exclude each other",
    );
    if annotation_bytes > MAX_ANNOTATION_BYTES {
        causes.push(Cause::too_long(place.field("annotations").to_string(), MAX_ANNOTATION_BYTES));
    }
}
