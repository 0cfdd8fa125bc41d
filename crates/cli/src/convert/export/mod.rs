//! `--export`: objects without what one cluster has added, ready to apply to another.

mod kinds;
mod remove;

use anyhow::{Result, bail};
use kinds::Bindings;
use kubecodec::object::Document;
use kubecodec::{Format, Object};
use remove::{remove, remove_entries};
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
        Document::Object(object) => {
            return Ok(Document::Object(Object::from_serde(&exported(object, &Bindings::default())?)?));
        }
        Document::List(list) if list.kind() != Some("Table") => list,
        _ => bail!("only whole objects can be exported"),
    };
    let bindings = Bindings::among(list.items())?;
    let items: Vec<_> =
        list.items().iter().map(|item| Ok(exported(item, &bindings)?.to_string())).collect::<Result<_>>()?;
    let [api_version, kind] =
        [list.api_version().unwrap_or("v1"), list.kind().unwrap_or("List")].map(|name| json!(name));
    let json = format!(r#"{{"apiVersion":{api_version},"items":[{}],"kind":{kind}}}"#, items.join(","));
    Ok(Document::List(crate::limits::unlimited().read_list(json, Format::Json)?))
}

/// A filter cannot do this, since it always keeps an object's namespace, uid and resourceVersion.
fn exported(object: &Object, bindings: &Bindings) -> Result<Value> {
    let mut value: Value = object.to_serde()?;
    kinds::remove_added(object, &mut value, bindings);
    remove(&mut value, "", &["status"]);
    remove(&mut value, "/metadata", &METADATA);
    remove_entries(&mut value, "/metadata/annotations", &[crate::LAST_APPLIED]);
    Ok(value)
}
