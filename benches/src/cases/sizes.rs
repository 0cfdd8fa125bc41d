//! Cutting JSON of other sizes, to show that the cost follows the bytes.

use anyhow::{Context, Result};
use bytes::Bytes;
use kubecodec::{Format, Object, Offer, Shape};
use serde_json::{Value, json};

use super::Work;
use super::lists::{JSON, convert};
use crate::pods::{Pods, uncached};

pub struct Size {
    pub name: &'static str,
    /// How much input one run of `work` reads.
    pub bytes: usize,
    pub work: Work,
}

impl std::fmt::Debug for Size {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

/// A small object, a large one, the list, and a list ten times as long.
pub fn sizes(pods: &Pods) -> Result<[Size; 4]> {
    let objects = pods.objects()?;
    let long = Pods::of(&objects.iter().cycle().take(10 * objects.len()).cloned().collect::<Vec<_>>())?;
    let list = |name, json: &Bytes| {
        anyhow::Ok(Size { name, bytes: json.len(), work: convert(json, Format::Json, JSON)? })
    };
    let pod = objects.first().context("the list has no pods")?.to_serde()?;
    Ok([
        object("300-byte object", &small(), 1000)?,
        object("1 MiB object", &large(pod), 1)?,
        list("list", &pods.json)?,
        list("list ten times as long", &long.json)?,
    ])
}

/// `repeats` lifts a run above the resolution of the clock.
fn object(name: &'static str, value: &Value, repeats: usize) -> Result<Size> {
    let encoder = uncached().encoder(Offer::new().negotiate_accept(JSON, Shape::Object)?.best().clone());
    let json = Bytes::from(value.to_string());
    let bytes = repeats * json.len();
    let work: Work = Box::new(move |out| {
        for _ in 0..repeats {
            out.clear();
            out.extend_from_slice(&encoder.object(&Object::from_json(json.clone())?)?);
        }
        Ok(())
    });
    Ok(Size { name, bytes, work })
}

fn small() -> Value {
    let entry = json!({
        "manager": "kubectl", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1",
        "fieldsV1": {"f:data": {".": {}, "f:hue": {}}},
    });
    let metadata = json!({"name": "paint", "namespace": "default", "resourceVersion": "48213", "managedFields": [entry]});
    json!({"kind": "ConfigMap", "apiVersion": "v1", "metadata": metadata, "data": {"hue": "dark teal"}})
}

/// A pod with as many containers and managers as make 1 MiB.
fn large(mut pod: Value) -> Value {
    let parts = ["/spec/containers", "/metadata/managedFields"];
    let size: usize =
        parts.iter().flat_map(|part| pod.pointer(part)).map(|part| part.to_string().len()).sum();
    for part in parts {
        if let Some(Value::Array(elements)) = pod.pointer_mut(part) {
            *elements = vec![elements.clone(); (1 << 20) / size].concat();
        }
    }
    pod
}
