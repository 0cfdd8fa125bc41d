//! The type and metadata of resources inside a resource: `x-kubernetes-embedded-resource`.

use kubecodec_schema::{NameRule, Schema};
use serde_json::Value;

use super::cause::{self, Causes};
use super::metadata;
use super::node::Node;
use crate::error::{Error, Result};
use crate::format::go::name_faults::name_faults;
use crate::format::json::serialize;
use crate::format::json::tree::Location;
use crate::format::transcode::{Transcoder, Unknown};
use crate::limits::Limits;
use crate::object::Cause;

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
    if !node.holds.embedded_resources {
        return;
    }
    if node.embedded_resource && value.is_object() && !place.is_root() && !causes.is_full() {
        check_type(value, place, causes);
        metadata::validate(&value["metadata"], NameRule::PathSegment, &place.field("metadata"), causes);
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
            (_, None) => "must be a string".to_owned(),
            (_, Some("")) => "must not be empty".to_owned(),
            ("apiVersion", Some(text)) if text.matches('/').count() > 1 => {
                format!("unexpected GroupVersion string: {text}")
            }
            ("kind", Some(text)) => match &name_faults(NameRule::LetterLabel, &text.to_lowercase())[..] {
                [] => continue,
                faults => format!("may have mixed case, but should otherwise match: {}", faults.join(",")),
            },
            _ => continue,
        };
        causes.push(cause::invalid(place.field(name), value, rule));
    }
}
