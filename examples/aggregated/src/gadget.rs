//! The kind.

use std::sync::LazyLock;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kubecodec::schema::{FieldSpec, Schema};
use kubecodec::{
    Cause, Codec, Column, ColumnType, Columns, Format, Object, Representation, Resource, Status,
};
use serde::{Deserialize, Serialize};

pub const GROUP: &str = "workshop.example.com";
pub const VERSION: &str = "v1";
pub const KIND: &str = "Gadget";
pub const PLURAL: &str = "gadgets";

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Gadget {
    pub metadata: ObjectMeta,
    pub spec: Spec,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
pub struct Spec {
    pub size: Option<i32>,
    pub color: Option<String>,
}

pub static GADGETS: LazyLock<Resource> = LazyLock::new(|| {
    let gadget =
        [FieldSpec::new(1, "metadata", "meta.v1.ObjectMeta"), FieldSpec::new(2, "spec", "GadgetSpec")];
    let spec = [FieldSpec::new(1, "size", "int32"), FieldSpec::new(2, "color", "string")];
    let schema = Schema::builder()
        .kind(format!("{GROUP}/{VERSION}"), KIND, "Gadget")
        .message("Gadget", gadget)
        .message("GadgetSpec", spec.map(|field| field.optional().omit_empty()));
    let columns = Columns::from_paths([
        (Column::new("Size", ColumnType::Integer), ".spec.size"),
        (Column::new("Color", ColumnType::String), ".spec.color"),
        (Column::new("Age", ColumnType::Date), ".metadata.creationTimestamp"),
    ]);
    Resource::builder(GROUP, VERSION, KIND)
        .plural(PLURAL)
        .codec(Codec::new().with_schema(schema.build().expect("the schema is sound")))
        .columns(columns.expect("the paths are well-formed"))
        .build()
});

impl Gadget {
    /// In protobuf, as kube-apiserver stores built-in kinds. That also gives empty values one spelling.
    pub fn to_object(&self) -> Result<Object, Status> {
        let protobuf = GADGETS.encoder(Representation::new(Format::Protobuf));
        let bytes = Object::from_serde(self).and_then(|object| protobuf.object(&object));
        bytes.and_then(Object::from_protobuf).map_err(Status::internal)
    }

    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn validate(&self) -> Result<(), Status> {
        let mut causes = Vec::new();
        if !is_dns_subdomain(self.name()) {
            causes.push(Cause::invalid("metadata.name", "must be a DNS subdomain in lower case"));
        }
        if self.spec.size.is_some_and(|size| size < 0) {
            causes.push(Cause::invalid("spec.size", "must not be negative"));
        }
        if causes.is_empty() { Ok(()) } else { Err(Status::invalid(GROUP, KIND, self.name(), causes)) }
    }
}

pub fn parse<T: serde::de::DeserializeOwned>(object: &Object) -> Result<T, Status> {
    let json = GADGETS.encoder(Representation::new(Format::Json)).object(object).map_err(Status::internal)?;
    serde_json::from_slice(&json).map_err(Status::internal)
}

pub fn is_dns_subdomain(name: &str) -> bool {
    let is_label = |label: &str| {
        let has_letters = label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        has_letters && !label.is_empty() && label.trim_matches('-') == label
    };
    name.len() <= 253 && name.split('.').all(is_label)
}
