//! `--export`: objects without what one cluster has added, ready to apply to another.

use anyhow::{Result, bail};
use kubecodec::object::Document;
use kubecodec::{Format, Object};
use serde_json::{Value, json};

const METADATA: [&str; 10] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

pub fn export(document: &Document) -> Result<Document> {
    let list = match document {
        Document::Object(object) => return Ok(Document::Object(Object::from_serde(&exported(object)?)?)),
        Document::List(list) if list.kind() != Some("Table") => list,
        _ => bail!("only whole objects can be exported"),
    };
    let items: Vec<_> =
        list.items().iter().map(|item| Ok(exported(item)?.to_string())).collect::<Result<_>>()?;
    let [api_version, kind] =
        [list.api_version().unwrap_or("v1"), list.kind().unwrap_or("List")].map(|name| json!(name));
    let json = format!(r#"{{"apiVersion":{api_version},"items":[{}],"kind":{kind}}}"#, items.join(","));
    Ok(Document::List(crate::limits::unlimited().read_list(json, Format::Json)?))
}

/// A filter cannot do this, since it always keeps an object's namespace, uid and resourceVersion.
fn exported(object: &Object) -> Result<Value> {
    let mut value: Value = object.to_serde()?;
    remove(&mut value, "", &["status"]);
    remove(&mut value, "/metadata", &METADATA);
    remove(&mut value, "/metadata/annotations", &[crate::LAST_APPLIED]);
    if value["metadata"]["annotations"] == json!({}) {
        remove(&mut value, "/metadata", &["annotations"]);
    }
    if (object.api_version(), object.kind()) == (Some("v1"), Some("Service")) {
        if value["spec"]["clusterIP"] != "None" && value["spec"]["clusterIPs"][0] != "None" {
            remove(&mut value, "/spec", &["clusterIP", "clusterIPs"]);
        }
        remove(&mut value, "/spec", &["healthCheckNodePort"]);
        let ports = value.pointer_mut("/spec/ports").and_then(Value::as_array_mut);
        ports.into_iter().flatten().for_each(|port| remove(port, "", &["nodePort"]));
    }
    Ok(value)
}

fn remove(value: &mut Value, pointer: &str, names: &[&str]) {
    if let Some(Value::Object(members)) = value.pointer_mut(pointer) {
        members.retain(|name, _| !names.contains(&name.as_str()));
    }
}
