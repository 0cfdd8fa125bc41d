//! What an answer must hold, given the objects of the plain JSON list.

use kubecodec::negotiation::IncludeObject;
use kubecodec::{Format, Shape};
use serde_json::{Value, json};

use crate::client::Request;
use crate::decode::{codec, encode, has_schema, text};
use crate::difference;
use crate::form::{Form, View};
use crate::outcome::{Checked, NotPassed};

/// kube-apiserver adds these when it converts an object to a served version, which it skips for a view.
const CONVERSION_ANNOTATIONS: [&str; 3] =
    ["deprecated.daemonset.", "deprecated.deployment.", "autoscaling.alpha.kubernetes.io/"];

/// The objects that a body carries, whatever its view.
pub struct Returned {
    pub request: Request,
    pub objects: Vec<Value>,
    /// The list's kind, unless a view replaced it.
    pub list_kind: Option<String>,
    /// Whether the list names a resourceVersion, and whether it has a next page.
    pub paging: Option<(bool, bool)>,
}

impl Returned {
    /// Unwraps a body or an event's object, and checks the wrapping. `columns` is set by a first Table.
    pub fn new(request: &Request, form: Form, mut body: Value, columns: &mut Option<usize>) -> Checked<Self> {
        if let Some((api_version, kind)) = form.view_type() {
            let got = json!({"apiVersion": body["apiVersion"], "kind": body["kind"]});
            same(request, &json!({"apiVersion": api_version, "kind": kind}), &got)?;
        }
        let is_list = form.shape == Shape::List;
        let has = |field| !text(&body["metadata"][field]).is_empty();
        let paging = is_list.then(|| (has("resourceVersion"), has("continue")));
        let list_kind = (is_list && form.view == View::Full).then(|| text(&body["kind"]).to_owned());
        let objects = match form.view {
            View::Table(..) => rows(request, body, columns)?,
            _ if is_list => take_array(request, &mut body, "items")?,
            _ => vec![body],
        };
        Ok(Self { request: request.clone(), objects, list_kind, paging })
    }

    /// Gives list items the type that they may leave out.
    pub fn complete(&mut self, api_version: &str, kind: &str) {
        for item in self.objects.iter_mut().filter_map(Value::as_object_mut) {
            item.entry("apiVersion").or_insert(api_version.into());
            item.entry("kind").or_insert(kind.into());
        }
    }

    /// Fails unless this holds `objects` in the form that `form` gives them.
    pub fn require(&self, form: Form, objects: &[Value]) -> Checked {
        if self.objects.len() != objects.len() {
            return Err(self.request.fail(format!(
                "expected {} objects, got {}",
                objects.len(),
                self.objects.len()
            )));
        }
        let (mut objects, mut got) = (Vec::from_iter(objects), Vec::from_iter(&self.objects));
        // A printer may sort its rows, as that of FlowSchemas does.
        if matches!(form.view, View::Table(..)) {
            objects.sort_by_key(|&object| (namespace(object), name(object)));
            got.sort_by_key(|&object| (namespace(object), name(object)));
        }
        for (object, got) in objects.into_iter().zip(got) {
            let (expected, got) = (tidy(form, in_form(form, object)?), tidy(form, got.clone()));
            if let Some(difference) = difference::describe(&expected, &got, self.request.is_confidential()) {
                return Err(self.request.fail(format!("in {:?}, {difference}", name(object))));
            }
        }
        Ok(())
    }
}

pub fn same(request: &Request, expected: &Value, got: &Value) -> Checked {
    match difference::describe(expected, got, request.is_confidential()) {
        Some(difference) => Err(request.fail(difference)),
        None => Ok(()),
    }
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub fn namespace(object: &Value) -> Option<&str> {
    object["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty())
}

pub fn has_managed_fields(object: &Value) -> bool {
    object["metadata"]["managedFields"].as_array().is_some_and(|entries| !entries.is_empty())
}

pub fn without_managed_fields(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.remove("managedFields");
    }
    object
}

fn take_array(request: &Request, body: &mut Value, field: &str) -> Checked<Vec<Value>> {
    match body.get_mut(field).map(Value::take) {
        Some(Value::Array(array)) if array.iter().all(Value::is_object) => Ok(array),
        Some(Value::Null) => Ok(Vec::new()),
        _ => Err(request.fail(format!("expected {field}, as an array of objects"))),
    }
}

fn rows(request: &Request, mut table: Value, columns: &mut Option<usize>) -> Checked<Vec<Value>> {
    if let Some(definitions) =
        table["columnDefinitions"].as_array().filter(|definitions| !definitions.is_empty())
    {
        if definitions.iter().any(|column| text(&column["name"]).is_empty() || !column["type"].is_string()) {
            return Err(request.fail("a column lacks a name or a type"));
        }
        *columns = Some(definitions.len());
    }
    let columns = columns.ok_or_else(|| request.fail("the Table has no columnDefinitions"))?;
    // kube-apiserver 1.34 prints an age for an IPAddress, but declares no column for it.
    let spare = usize::from(request.path().starts_with("/apis/networking.k8s.io/v1/ipaddresses"));
    let object_of = |mut row: Value| match row["cells"].as_array().map_or(0, Vec::len) {
        cells if (columns..=columns + spare).contains(&cells) => Ok(row["object"].take()),
        cells => Err(request.fail(format!("a row has {cells} cells for {columns} columns"))),
    };
    take_array(request, &mut table, "rows")?.into_iter().map(object_of).collect()
}

fn in_form(form: Form, object: &Value) -> Checked<Value> {
    let object = match form.view {
        View::Full | View::Table(_, IncludeObject::Object) => object.clone(),
        View::Table(_, IncludeObject::None) => Value::Null,
        View::Metadata(version) | View::Table(version, _) => metadata_view(version.api_version(), object),
    };
    if form.format == Format::Protobuf { through_protobuf(&object) } else { Ok(object) }
}

fn metadata_view(api_version: &str, object: &Value) -> Value {
    json!({"apiVersion": api_version, "kind": "PartialObjectMetadata", "metadata": object["metadata"]})
}

/// What can be read back from the object's protobuf form, which spells zeros and quantities in one way.
fn through_protobuf(object: &Value) -> Checked<Value> {
    let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
    if !has_schema(api_version, kind) {
        let view = through_protobuf(&metadata_view("meta.k8s.io/v1", object))?;
        return Ok(json!({"apiVersion": api_version, "kind": kind, "metadata": view["metadata"]}));
    }
    let read =
        encode(object, Format::Protobuf).and_then(|bytes| codec().read_object(bytes, Format::Protobuf));
    read.and_then(|object| codec().deserialize(&object)).map_err(|error| {
        let place = error.path().unwrap_or_default();
        NotPassed::not_offered(format!("{place} in {:?} has no protobuf form to compare with", name(object)))
    })
}

/// Drops the empty metadata fields that Go's ObjectMeta would, except for an empty managedFields: a client
/// that writes that back erases ownership.
fn tidy(form: Form, mut object: Value) -> Value {
    if form.view != View::Full
        && let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations")
    {
        annotations.retain(|key, _| !CONVERSION_ANNOTATIONS.iter().any(|prefix| key.starts_with(prefix)));
    }
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        let empty = [json!(null), json!(""), json!(0), json!({}), json!([])];
        metadata.retain(|key, value| key == "managedFields" || !empty.contains(value));
    }
    object
}
