//! Which filters the proxy can apply to protobuf, as far as the request tells.

use http::Method;
use http::request::Parts;
use kubecodec::schema::{BuiltinResource, Layout, MessageId, Schema, ValueType};
use kubecodec::{FieldPath, Format, Representation, ResourcePath, View};

/// Whether the cluster's answer in this representation can be filtered. Protobuf has no names, so that takes
/// a schema with the kind and with every field that the filter names.
pub fn can_filter(schema: &Schema, head: &Parts, asked: &Representation) -> bool {
    let filter = asked.filter();
    if asked.format() != Format::Protobuf || !filter.is_free_form() {
        return true;
    }
    let own = if asked.view() == View::Full { message(schema, head) } else { None };
    // `manager=` fails on any newer field. That shows only in the answer, and a write cannot be sent again.
    if filter.manager().is_some()
        && asked.view() == View::Full
        && (own.is_none() || head.method != Method::GET)
    {
        return false;
    }
    // Every kind has its metadata in the same place.
    let root = own.or_else(|| schema.message("meta.v1.PartialObjectMetadata"));
    let is_known = |path: &FieldPath| {
        let segments: Vec<_> = path.segments().collect();
        let is_outside_view = asked.view() != View::Full && segments.first() != Some(&"metadata");
        is_outside_view || root.is_some_and(|root| has_path(schema, root, &segments))
    };
    filter.omitted().iter().chain(filter.kept()).all(is_known)
}

fn message(schema: &Schema, head: &Parts) -> Option<MessageId> {
    let path = ResourcePath::parse(head.uri.path())?;
    let resource = BuiltinResource::find(path.group(), path.version(), path.resource())?;
    let subresource = resource.subresources().iter().find(|found| Some(found.name()) == path.subresource());
    let [group, version, kind] =
        subresource.and_then(|found| found.kind()).unwrap_or([path.group(), path.version(), resource.kind()]);
    schema.kind(format!("{group}/{version}").trim_start_matches('/'), kind)
}

fn has_path(schema: &Schema, id: MessageId, path: &[&str]) -> bool {
    let [name, rest @ ..] = path else { return true };
    let message = &schema[id];
    if message.is_union() || (message.has_type_fields() && matches!(*name, "kind" | "apiVersion")) {
        return true;
    }
    message.fields().iter().any(|field| match (field.layout(), field.value_type()) {
        (Layout::Inline, ValueType::Message(inner)) => has_path(schema, inner, path),
        _ if field.name() != *name => false,
        (Layout::Map, ValueType::Message(inner)) => {
            has_path(schema, inner, rest.get(1..).unwrap_or_default())
        }
        (_, ValueType::Message(inner)) => has_path(schema, inner, rest),
        _ => true,
    })
}
