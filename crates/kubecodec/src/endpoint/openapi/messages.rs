//! The schemas of the messages in a [`Schema`].

use kubecodec_schema::{
    Field, Layout, ListType, MapType, Message, MessageId, PatchStrategy, Schema, ValueType,
};
use serde_json::{Value, json};

use super::definitions::{Definitions, KIND, OPEN, kind};
use super::dialect::Dialect;

const MAP_TYPE: &str = "x-kubernetes-map-type";

impl Definitions<'_> {
    pub(super) fn describe_message(&mut self, id: MessageId) -> Value {
        let message = &self.schema()[id];
        if message.is_union() {
            return json!({});
        }
        let mut object = json!({"type": "object"});
        if message.has_type_fields() || self.root_message() == Some(id) {
            object["properties"] = json!({"apiVersion": {"type": "string"}, "kind": {"type": "string"}});
            set_if_any(&mut object, KIND, builtin_kinds(id));
        }
        let mut required = Vec::new();
        self.add_fields(message, &mut object, &mut required);
        set_if_any(&mut object, "required", required);
        if let Some(name) = message.map_type().and_then(map_type_name) {
            object[MAP_TYPE] = name.into();
        }
        object
    }

    fn add_fields(&mut self, message: &Message, object: &mut Value, required: &mut Vec<Value>) {
        let release = self.settings.release.filter(|&release| message.is_in(release));
        for field in
            message.fields().iter().filter(|field| release.is_none_or(|release| field.is_in(release)))
        {
            if let (Layout::Inline, ValueType::Message(id)) = (field.layout(), field.value_type()) {
                self.add_fields(&self.schema()[id], object, required);
                continue;
            }
            let mut property = self.dialect.extensible(self.field(message, field));
            add_merge_rules(field, &mut property);
            // kube-apiserver leaves defaults out of v2 too.
            let default = field.default_json().filter(|_| self.dialect == Dialect::V3);
            if let Some(default) = default.and_then(|json| serde_json::from_str(json).ok()) {
                property["default"] = default;
            }
            object["properties"][field.name()] = property;
            required.extend(field.is_required().then(|| field.name().into()));
        }
    }

    fn field(&mut self, parent: &Message, field: &Field) -> Value {
        let value = self.value(parent, field);
        match field.layout() {
            Layout::Repeated => json!({"type": "array", "items": value}),
            Layout::Map => json!({"type": "object", "additionalProperties": value}),
            _ => value,
        }
    }

    fn value(&mut self, parent: &Message, field: &Field) -> Value {
        let typed = |name: &str, format: &str| json!({"type": name, "format": format});
        let (name, definition) = match (field.value_type(), self.dialect) {
            (ValueType::Bool, _) => return json!({"type": "boolean"}),
            (ValueType::Int32, _) => return typed("integer", "int32"),
            (ValueType::Int64, _) => return typed("integer", "int64"),
            (ValueType::Double, _) => return typed("number", "double"),
            (ValueType::String, _) => return json!({"type": "string"}),
            (ValueType::Bytes, _) => return typed("string", "byte"),
            (ValueType::Message(id), _) => {
                let message = &self.schema()[id];
                return match message.fields() {
                    // In Go it is only a name for an array.
                    [only] if message.is_union() => self.field(message, only),
                    _ => self.message(id),
                };
            }
            (ValueType::Time, _) => ("apis.meta.v1.Time", typed("string", "date-time")),
            (ValueType::MicroTime, _) => ("apis.meta.v1.MicroTime", typed("string", "date-time")),
            (ValueType::Duration, _) => ("apis.meta.v1.Duration", json!({"type": "string"})),
            (ValueType::Quantity, Dialect::V2) => ("api.resource.Quantity", json!({"type": "string"})),
            (ValueType::Quantity, Dialect::V3) => {
                ("api.resource.Quantity", json!({"oneOf": [{"type": "string"}, {"type": "number"}]}))
            }
            (ValueType::IntOrString, Dialect::V2) => {
                ("util.intstr.IntOrString", typed("string", "int-or-string"))
            }
            (ValueType::IntOrString, Dialect::V3) => (
                "util.intstr.IntOrString",
                json!({"format": "int-or-string", "oneOf": [{"type": "integer"}, {"type": "string"}]}),
            ),
            _ => return self.any_json(parent, field),
        };
        self.machinery(name, definition)
    }

    /// Go has several types for any JSON, and clients know them by their names.
    fn any_json(&mut self, parent: &Message, field: &Field) -> Value {
        let object = json!({"type": "object"});
        match (parent.go_package(), parent.name().strip_suffix(".JSONSchemaProps")) {
            (None, _) => json!({OPEN: true}),
            (_, Some(package)) => {
                self.define(format!("io.k8s.apiextensions-apiserver.pkg.apis.{package}.JSON"), |_| json!({}))
            }
            _ if field.value_type() == ValueType::TypedJson => self.machinery("runtime.Unknown", object),
            _ if field.name() == "fieldsV1" => self.machinery("apis.meta.v1.FieldsV1", object),
            _ => self.machinery("runtime.RawExtension", object),
        }
    }

    /// A type of k8s.io/apimachinery that is not a message.
    pub(super) fn machinery(&mut self, name: &str, definition: Value) -> Value {
        self.define(format!("io.k8s.apimachinery.pkg.{name}"), |_| definition)
    }
}

fn builtin_kinds(id: MessageId) -> Vec<Value> {
    let schema = Schema::builtin();
    if schema.kind("v1", "Status") == Some(id) {
        return vec![kind("", "v1", "Status")];
    }
    let kinds = schema.kinds().filter(|&(_, _, message)| message == id).map(|(api_version, name, _)| {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        kind(group, version, name)
    });
    kinds.collect()
}

fn add_merge_rules(field: &Field, property: &mut Value) {
    let strategies = field.patch_strategies().iter().filter_map(|strategy| match strategy {
        PatchStrategy::Merge => Some("merge"),
        PatchStrategy::RetainKeys => Some("retainKeys"),
        PatchStrategy::Replace => Some("replace"),
        _ => None,
    });
    let strategies = Vec::from_iter(strategies).join(",");
    let list_type = field.list_type().and_then(|list_type| match list_type {
        ListType::Atomic => Some("atomic"),
        ListType::Set => Some("set"),
        ListType::Map => Some("map"),
        _ => None,
    });
    for (name, text) in [
        ("x-kubernetes-patch-strategy", Some(strategies.as_str()).filter(|text| !text.is_empty())),
        ("x-kubernetes-patch-merge-key", field.patch_merge_key()),
        ("x-kubernetes-list-type", list_type),
        (MAP_TYPE, field.map_type().and_then(map_type_name)),
    ] {
        if let Some(text) = text {
            property[name] = text.into();
        }
    }
    set_if_any(property, "x-kubernetes-list-map-keys", field.list_map_keys().map(Value::from).collect());
}

fn map_type_name(map_type: MapType) -> Option<&'static str> {
    match map_type {
        MapType::Atomic => Some("atomic"),
        MapType::Granular => Some("granular"),
        _ => None,
    }
}

pub(super) fn set_if_any(object: &mut Value, name: &str, elements: Vec<Value>) {
    if !elements.is_empty() {
        object[name] = elements.into();
    }
}
