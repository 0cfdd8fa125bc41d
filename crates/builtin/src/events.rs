//! Events, which two groups serve with other names for some fields.

use kubecodec::Status;
use serde_json::Value;

use crate::fields::take;
use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("v1", "Event", &[]).conversion(convert),
    kind("events.k8s.io/v1", "Event", &[]).conversion(convert),
];

/// In the core group, and in `events.k8s.io`.
const RENAMED: [[&str; 2]; 7] = [
    ["count", "deprecatedCount"],
    ["firstTimestamp", "deprecatedFirstTimestamp"],
    ["involvedObject", "regarding"],
    ["lastTimestamp", "deprecatedLastTimestamp"],
    ["message", "note"],
    ["reportingComponent", "reportingController"],
    ["source", "deprecatedSource"],
];

fn convert(mut event: Value, api_version: &str) -> Result<Value, Status> {
    for [core, grouped] in RENAMED {
        let (from, to) = if api_version == "v1" { (grouped, core) } else { (core, grouped) };
        if let Some(value) = take(&mut event, &[from]) {
            event[to] = value;
        }
    }
    Ok(event)
}
