//! HorizontalPodAutoscalers, whose v1 knows only of CPU.

use kubecodec::Status;
use serde_json::{Map, Value, json};

use crate::fields::take;

/// Carries through v1 what only v2 can say, so that a write in v1 loses none of it.
const V2_ANNOTATION: &str = "kubecodec/autoscaling-v2";
const V2_FIELDS: [[&str; 2]; 4] =
    [["spec", "metrics"], ["spec", "behavior"], ["status", "currentMetrics"], ["status", "conditions"]];
/// The part, its list of metrics in v2, the member of a metric that has the value, and the field in v1.
const CPU_FIELDS: [[&str; 4]; 2] = [
    ["spec", "metrics", "target", "targetCPUUtilizationPercentage"],
    ["status", "currentMetrics", "current", "currentCPUUtilizationPercentage"],
];

pub(crate) fn convert(mut autoscaler: Value, api_version: &str) -> Result<Value, Status> {
    if api_version == "autoscaling/v1" {
        to_v1(&mut autoscaler)
    } else {
        to_v2(&mut autoscaler)?
    }
    Ok(autoscaler)
}

fn to_v1(autoscaler: &mut Value) {
    for [part, list, member, field] in CPU_FIELDS {
        let metrics = autoscaler[part][list].take();
        let Value::Array(mut metrics) = metrics else { continue };
        let percent = |metric: &Value| metric["resource"][member]["averageUtilization"].as_i64();
        let is_cpu =
            |metric: &Value| percent(metric).is_some_and(|percent| *metric == cpu(member, percent.into()));
        if let Some(last) = metrics.pop_if(|last| is_cpu(last)) {
            autoscaler[part][field] = percent(&last).into();
        }
        autoscaler[part][list] = Some(metrics).filter(|rest| !rest.is_empty()).into();
    }
    let mut rest = Map::new();
    for [part, field] in V2_FIELDS {
        if let Some(value) = take(autoscaler, &[part, field]).filter(|value| !value.is_null()) {
            rest.insert(field.to_owned(), value);
        }
    }
    if !rest.is_empty() {
        autoscaler["metadata"]["annotations"][V2_ANNOTATION] = Value::from(rest).to_string().into();
    }
}

fn to_v2(autoscaler: &mut Value) -> Result<(), Status> {
    let carried = take(autoscaler, &["metadata", "annotations", V2_ANNOTATION]);
    let mut rest: Map<_, _> = serde_json::from_str(carried.as_ref().and_then(Value::as_str).unwrap_or("{}"))
        .map_err(|error| Status::bad_request(format!("metadata.annotations[{V2_ANNOTATION}]: {error}")))?;
    for [part, field] in V2_FIELDS {
        if let Some(value) = rest.remove(field) {
            autoscaler[part][field] = value;
        }
    }
    for [part, list, member, field] in CPU_FIELDS {
        let Some(percent) = take(autoscaler, &[part, field]).filter(|percent| !percent.is_null()) else {
            continue;
        };
        let others = autoscaler[part][list].as_array().into_iter().flatten().cloned();
        autoscaler[part][list] = others.chain([cpu(member, percent)]).collect();
    }
    Ok(())
}

fn cpu(member: &str, percent: Value) -> Value {
    let mut metric =
        json!({"type": "Resource", "resource": {"name": "cpu", member: {"averageUtilization": percent}}});
    if member == "target" {
        metric["resource"][member]["type"] = "Utilization".into();
    }
    metric
}
