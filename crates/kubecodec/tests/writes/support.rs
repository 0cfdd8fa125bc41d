use std::time::{Duration, SystemTime};

use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::negotiation::PatchType;
use kubecodec::patch::{Write, Writer, Written};
use kubecodec::{Object, Resource, Status};
use serde_json::{Value, json};

/// A custom kind with each type of list and map, in `v1` and `v2`.
pub fn kite_definition() -> CustomResourceDefinition {
    let text = json!({"type": "string"});
    let set = json!({"type": "array", "items": text, "x-kubernetes-list-type": "set"});
    let line = json!({"type": "object", "required": ["id"], "properties": {
        "id": {"type": "integer"}, "side": {"type": "string", "default": "left"}, "hue": text, "knots": set,
    }});
    let spec = json!({"type": "object", "properties": {
        "size": {"type": "integer"},
        "span": {"type": "integer"},
        "sail": {"type": "object", "properties": {"cloth": {"type": "string", "default": "silk"}, "hue": text}},
        "tags": set,
        "route": {"type": "array", "items": text},
        "notes": {"type": "object", "additionalProperties": text},
        "frame": {"type": "object", "additionalProperties": text, "x-kubernetes-map-type": "atomic"},
        "extra": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
        "lines": {"type": "array", "items": line, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id", "side"]},
    }});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let versions = ["v1", "v2"]
        .map(|name| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema}));
    let names = json!({"kind": "Kite", "plural": "kites"});
    CustomResourceDefinition::from_serde(
        &json!({"spec": {"group": "example.com", "scope": "Cluster", "names": names, "versions": versions}}),
    )
    .unwrap()
}

pub fn kites() -> [Resource; 2] {
    ["v1", "v2"].map(|version| kite_definition().builder(version).unwrap().build())
}

pub fn kite(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Kite", "metadata": {"name": "red"}, "spec": spec})
}

pub fn config_map(data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "paint"}, "data": data})
}

pub fn apply(manager: &str, configuration: &Value) -> Write {
    Write::patch(PatchType::ApplyYaml, configuration.to_string()).with_manager(manager)
}

pub fn merge(manager: &str, patch: Value) -> Write {
    Write::patch(PatchType::Merge, patch.to_string()).with_manager(manager)
}

pub fn object(value: &Value) -> Object {
    Object::from_serde(value).unwrap()
}

/// One object, and a clock that moves on with each write.
#[derive(Clone)]
pub struct Store {
    pub writer: Writer,
    pub live: Option<Object>,
    seconds: u64,
}

impl Store {
    pub fn new(writer: Writer) -> Self {
        Self { writer, live: None, seconds: 0 }
    }

    pub fn of_kites() -> Self {
        Self::new(kites()[0].writer())
    }

    pub fn of_config_maps() -> Self {
        Self::new(Resource::builtin("", "v1", "configmaps").unwrap().build().writer())
    }

    pub fn try_write(&mut self, write: Write) -> Result<Written, Status> {
        self.seconds += 1;
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(self.seconds);
        let written = self.writer.write(self.live.as_ref(), &write, now)?;
        self.live = Some(written.object().clone());
        Ok(written)
    }

    /// Whether it changed the object.
    #[track_caller]
    pub fn write(&mut self, write: Write) -> bool {
        self.try_write(write).unwrap().is_changed()
    }

    #[track_caller]
    pub fn assert_refuses(&mut self, write: Write, code: u16, mention: &str) {
        let status = self.try_write(write).unwrap_err();
        assert!(status.code() == code && status.message().contains(mention), "{}: {status}", status.code());
    }

    pub fn value(&self) -> Value {
        self.live.as_ref().unwrap().to_serde().unwrap()
    }

    pub fn managers(&self) -> Vec<String> {
        let entries = self.value()["metadata"]["managedFields"].as_array().cloned().unwrap_or_default();
        entries.iter().map(|entry| entry["manager"].as_str().unwrap().to_owned()).collect()
    }
}
