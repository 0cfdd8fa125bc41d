//! A stored kind in the version that is stored, and its rules.

use kube::{CustomResource, KubeSchema};
use kubecodec::schema::{FieldSpec, Schema};
use kubecodec::{Cause, Codec, Subresource, Verb};
use kubecodec_apiserver::{Kind, TypedKind};
use serde::{Deserialize, Serialize};

use crate::{log, v1beta1};

#[derive(Clone, Debug, CustomResource, Deserialize, KubeSchema, Serialize)]
#[kube(group = "workshop.example.com", version = "v1", kind = "Gadget", namespaced, status = "GadgetStatus")]
#[kube(printcolumn = r#"{"name":"Size","type":"integer","jsonPath":".spec.size"}"#)]
#[kube(printcolumn = r#"{"name":"Color","type":"string","jsonPath":".spec.color"}"#)]
#[kube(printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#)]
pub struct GadgetSpec {
    /// The width in centimetres.
    pub size: Option<i32>,
    /// Any name of a colour.
    #[x_kube(validation = Rule::new("self != ''").message("name a colour, or leave it out"))]
    pub color: Option<String>,
}

#[derive(Clone, Debug, Deserialize, KubeSchema, Serialize)]
pub struct GadgetStatus {
    /// Whether it has been built.
    ready: Option<bool>,
}

pub fn kind() -> anyhow::Result<Kind> {
    let codec = protobuf()?;
    let gadgets = TypedKind::<Gadget>::new()
        .version::<v1beta1::Gadget>()
        .validate(|gadget, _old| {
            let is_negative = gadget.spec.size.is_some_and(i32::is_negative);
            is_negative.then(|| Cause::invalid("spec.size", "must not be negative"))
        })
        .adjust(move |version| version.codec(codec.clone()));
    Ok(gadgets.build()?.subresource(Subresource::new("log").with_verbs([Verb::Get]), log::answer))
}

/// Field numbers, with which v1 is served in protobuf too. It would work without them.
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
