//! A kind with two versions as structs, whose conversions panic on what they should never get.

mod applies;
mod writes;

use kubecodec::Cause;
use kubecodec_apiserver::TypedKind;
use kubecodec_apiserver::storage::Memory;
use serde_json::{Value, json};

use crate::support::{Client, GEARS as V1, V2};

pub mod v1 {
    use kube::{CustomResource, KubeSchema};
    use serde::{Deserialize, Serialize};

    #[derive(Clone, Debug, CustomResource, Deserialize, KubeSchema, Serialize)]
    #[kube(
        group = "example.com",
        version = "v1",
        kind = "Gear",
        namespaced,
        status = "super::v2::GearStatus"
    )]
    pub struct GearSpec {
        pub cogs: i64,
        #[x_kube(validation = Rule::new("self != ''"))]
        pub colour: Option<String>,
        #[serde(default)]
        pub spare: bool,
        pub maker: Option<String>,
        pub notes: Option<std::collections::BTreeMap<String, String>>,
    }
}

pub mod v2 {
    use kube::{CustomResource, KubeSchema};
    use serde::{Deserialize, Serialize};

    #[derive(Clone, Debug, CustomResource, Deserialize, KubeSchema, Serialize)]
    #[kube(group = "example.com", version = "v2", kind = "Gear", namespaced, status = "GearStatus")]
    #[kube(scale(spec_replicas_path = ".spec.teeth", status_replicas_path = ".status.turns"))]
    pub struct GearSpec {
        #[x_kube(validation = Rule::new("self != 13").message("unlucky"))]
        pub teeth: i16,
        pub paint: Option<Paint>,
        #[serde(default)]
        pub reserve: bool,
        pub maker: Option<String>,
        pub remarks: Option<std::collections::BTreeMap<String, String>>,
    }

    #[derive(Clone, Debug, Deserialize, KubeSchema, Serialize)]
    pub struct Paint {
        #[x_kube(validation = Rule::new("self != ''"))]
        pub color: String,
    }

    #[derive(Clone, Debug, Deserialize, KubeSchema, Serialize)]
    pub struct GearStatus {
        pub turns: Option<i32>,
        pub load: Option<i32>,
    }
}

impl TryFrom<v1::Gear> for v2::Gear {
    type Error = Cause;

    fn try_from(gear: v1::Gear) -> Result<Self, Cause> {
        let v1::GearSpec { cogs, colour, spare, maker, notes } = gear.spec;
        assert_ne!(colour.as_deref(), Some(""));
        let teeth = cogs.try_into().map_err(|_| Cause::invalid("spec.cogs", "too many"))?;
        let paint = colour.map(|color| v2::Paint { color });
        let spec = v2::GearSpec { teeth, paint, reserve: spare, maker, remarks: notes };
        Ok(Self { metadata: gear.metadata, spec, status: gear.status })
    }
}

/// It forgets the metadata.
impl TryFrom<v2::Gear> for v1::Gear {
    type Error = &'static str;

    fn try_from(gear: v2::Gear) -> Result<Self, Self::Error> {
        let v2::GearSpec { teeth, paint, reserve, maker, remarks } = gear.spec;
        let colour = paint.map(|paint| paint.color);
        assert!(teeth != 13 && colour.as_deref() != Some(""));
        if colour.as_deref() == Some("infrared") {
            return Err("there is no such colour");
        }
        let spec = v1::GearSpec { cogs: teeth.into(), colour, spare: reserve, maker, notes: remarks };
        Ok(Self { status: gear.status, ..Self::new("other", spec) })
    }
}

pub fn typed() -> TypedKind<v2::Gear> {
    TypedKind::new().version::<v1::Gear>()
}

pub fn serve(kind: TypedKind<v2::Gear>) -> Client {
    Client::over(Memory::new(), kind.build().unwrap())
}

/// The Gear `a`, in the version of the path.
pub fn gear(path: &str, spec: Value) -> Value {
    let api_version = if path.starts_with(V1) { "example.com/v1" } else { "example.com/v2" };
    json!({"apiVersion": api_version, "kind": "Gear", "metadata": {"name": "a"}, "spec": spec})
}

pub fn fields(status: &Value) -> Vec<&str> {
    let causes = status["details"]["causes"].as_array().unwrap_or_else(|| panic!("{status}"));
    causes.iter().filter_map(|cause| cause["field"].as_str()).filter(|field| *field != "<nil>").collect()
}
