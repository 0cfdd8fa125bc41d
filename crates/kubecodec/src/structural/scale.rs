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
            && let Some(found) = find(object, path).filter(|found| !found.is_ok_and(Value::is_string))
        {
            causes.push(cause::invalid(path, found.unwrap_or_else(|parent| parent), "should be a string"));
        }
    }
}

fn validate_replicas(object: &Value, path: &str, causes: &mut Causes) {
    let Some(found) = find(object, path) else { return };
    let rule = match found.ok().and_then(Value::as_i64) {
        Some(0..=0x7fff_ffff) => return,
        Some(0..) => "should be less than or equal to 2147483647",
        _ => "should be a non-negative integer",
    };
    causes.push(cause::invalid(path, found.unwrap_or_else(|parent| parent), rule));
}

/// `Err` holds a value on the way that is no object.
fn find<'a>(object: &'a Value, path: &str) -> Option<Result<&'a Value, &'a Value>> {
    let mut value = object;
    for name in path.split('.').skip(1) {
        value = match value {
            Value::Object(members) => members.get(name)?,
            Value::Null => return None,
            _ => return Some(Err(value)),
        };
    }
    Some(Ok(value))
}
