//! The fields behind the scale subresource.

use serde::Deserialize;
use serde_json::Value;

use super::cause::{self, Causes};
use crate::error::{Error, Result};

/// As the CRD has them, such as `.spec.replicas`.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct ScalePaths {
    #[serde(rename = "specReplicasPath")]
    pub spec_replicas: String,
    #[serde(rename = "statusReplicasPath")]
    pub status_replicas: String,
    #[serde(rename = "labelSelectorPath")]
    pub label_selector: Option<String>,
}

impl ScalePaths {
    pub(crate) fn checked(mut self) -> Result<Self> {
        self.label_selector.take_if(|path| path.is_empty());
        for (name, path, starts) in [
            ("specReplicasPath", Some(&self.spec_replicas), &[".spec."][..]),
            ("statusReplicasPath", Some(&self.status_replicas), &[".status."]),
            ("labelSelectorPath", self.label_selector.as_ref(), &[".spec.", ".status."]),
        ] {
            if path.is_some_and(|path| !starts.iter().any(|start| path.starts_with(start))) {
                return Err(Error::invalid(format!("must start with {}", starts.join(" or "))).in_field(name));
            }
        }
        Ok(self)
    }

    pub(super) fn validate_spec(&self, object: &Value, causes: &mut Causes) {
        validate_replicas(object, &self.spec_replicas, causes);
    }

    pub(super) fn validate_status(&self, object: &Value, causes: &mut Causes) {
        validate_replicas(object, &self.status_replicas, causes);
        if let Some(path) = &self.label_selector
            && find(object, path).is_some_and(|found| !found.is_string())
        {
            causes.push(cause::invalid(
                path,
                &"".into(),
                format_args!("{path} accessor error: expected a string"),
            ));
        }
    }
}

fn validate_replicas(object: &Value, path: &str, causes: &mut Causes) {
    let Some(found) = find(object, path) else { return };
    let (replicas, rule) = match found.as_i64() {
        Some(0..=0x7fff_ffff) => return,
        Some(replicas @ 0..) => (replicas, "should be less than or equal to 2147483647".to_owned()),
        Some(replicas) => (replicas, "should be a non-negative integer".to_owned()),
        None => (0, format!("{path} accessor error: expected an integer")),
    };
    causes.push(cause::invalid(path, &replicas.into(), rule));
}

/// A value on the way that is no object counts as null, which is no count and no selector.
fn find<'a>(object: &'a Value, path: &str) -> Option<&'a Value> {
    let mut value = object;
    for name in path.split('.').skip(1) {
        value = match value {
            Value::Object(members) => members.get(name)?,
            Value::Null => return None,
            _ => return Some(&Value::Null),
        };
    }
    Some(value)
}
