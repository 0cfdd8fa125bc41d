//! An older version of Gadgets, with other names for the fields.

use kube::{CustomResource, KubeSchema};
use serde::{Deserialize, Serialize};

use crate::gadget as v1;

#[derive(Clone, Debug, CustomResource, Deserialize, KubeSchema, Serialize)]
#[kube(group = "workshop.example.com", version = "v1beta1", kind = "Gadget", namespaced)]
#[kube(status = "v1::GadgetStatus")]
pub struct GadgetSpec {
    width: Option<i32>,
    paint: Option<String>,
}

impl From<Gadget> for v1::Gadget {
    fn from(Gadget { metadata, spec, status }: Gadget) -> Self {
        Self { metadata, spec: v1::GadgetSpec { size: spec.width, color: spec.paint }, status }
    }
}

impl From<v1::Gadget> for Gadget {
    fn from(v1::Gadget { metadata, spec, status }: v1::Gadget) -> Self {
        Self { metadata, spec: GadgetSpec { width: spec.size, paint: spec.color }, status }
    }
}
