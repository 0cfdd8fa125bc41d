//! A stored kind, and its rules.

use kube::{CustomResource, CustomResourceExt, KubeSchema};
use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::schema::{FieldSpec, Schema};
use kubecodec::{Cause, Codec, Status};
use kubecodec_apiserver::{Admission, Kind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, CustomResource, Deserialize, KubeSchema, Serialize)]
#[kube(group = "workshop.example.com", version = "v1", kind = "Gadget", namespaced, status = "GadgetStatus")]
#[kube(printcolumn = r#"{"name":"Size","type":"integer","jsonPath":".spec.size"}"#)]
#[kube(printcolumn = r#"{"name":"Color","type":"string","jsonPath":".spec.color"}"#)]
#[kube(printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#)]
pub struct GadgetSpec {
    /// The width in centimetres.
    size: Option<i32>,
    /// Any name of a colour.
    #[x_kube(validation = Rule::new("self != ''").message("name a colour, or leave it out"))]
    color: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
pub struct GadgetStatus {
    /// Whether it has been built.
    ready: Option<bool>,
}

pub fn kind() -> anyhow::Result<Kind> {
    let (definition, codec) = (CustomResourceDefinition::from_serde(&Gadget::crd())?, protobuf()?);
    Ok(Kind::from_definition(&definition, |version| version.codec(codec.clone()))?.admit(check))
}

fn check(gadget: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    match gadget["spec"]["size"].as_i64() {
        Some(..0) => Err(write.invalid([Cause::invalid("spec.size", "must not be negative")])),
        _ => Ok(()),
    }
}

/// Field numbers, with which the kind is served in protobuf too. It would work without them.
fn protobuf() -> anyhow::Result<Codec> {
    let field = |number, name, of_type| FieldSpec::new(number, name, of_type).optional().omit_empty();
    let metadata = FieldSpec::new(1, "metadata", "meta.v1.ObjectMeta");
    let schema = Schema::builder()
        .kind("workshop.example.com/v1", "Gadget", "Gadget")
        .message("Gadget", [metadata, field(2, "spec", "GadgetSpec"), field(3, "status", "GadgetStatus")])
        .message("GadgetSpec", [field(1, "size", "int32"), field(2, "color", "string")])
        .message("GadgetStatus", [field(1, "ready", "bool")]);
    Ok(Codec::new().with_schema(schema.build()?))
}
