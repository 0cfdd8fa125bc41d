//! HorizontalPodAutoscalers, whose v1 knows only of CPU.

use std::collections::HashSet;

use kubecodec::{Codec, Format, Object, Representation, Status};
use serde_json::{Map, Value, json};

use crate::fields::take;
use crate::form::At;

const KIND: &str = "HorizontalPodAutoscaler";
/// Carries through v1 what only v2 can say, so that a write in v1 loses none of it.
const V2_ANNOTATION: &str = "kubecodec/autoscaling-v2";
const V2_FIELDS: [[&str; 2]; 4] =
    [["spec", "metrics"], ["spec", "behavior"], ["status", "currentMetrics"], ["status", "conditions"]];
/// The part, its list of metrics in v2, the member of a metric that has the value, and the field in v1.
const CPU_FIELDS: [[&str; 4]; 2] = [
    ["spec", "metrics", "target", "targetCPUUtilizationPercentage"],
    ["status", "currentMetrics", "current", "currentCPUUtilizationPercentage"],
];

pub(super) fn convert(mut autoscaler: Value, api_version: &str) -> Result<Value, Status> {
    if api_version == "autoscaling/v1" {
        to_v1(&mut autoscaler)
    } else {
        to_v2(&mut autoscaler)
    }
    Ok(autoscaler)
}

/// A copy of an autoscaler of v1.
pub(super) fn in_v2(autoscaler: &Value) -> Value {
    let mut converted = autoscaler.clone();
    to_v2(&mut converted);
    converted
}

/// Refuses a new annotation that a conversion would drop. The conversion itself never fails, so that whatever
/// is stored can be read.
pub(super) fn annotation_is_convertible(autoscaler: At<'_>) {
    let annotation = autoscaler.get("metadata.annotations").key(V2_ANNOTATION);
    if !annotation.exists() {
        return;
    }
    match carried(annotation.text()) {
        Err(why) => annotation.invalid(why),
        Ok(rest) if repeats_a_condition(&rest) => {
            annotation.invalid("status.conditions: two have the same type")
        }
        Ok(_) => {}
    }
}

fn annotation(autoscaler: &Value) -> Option<&str> {
    autoscaler["metadata"]["annotations"][V2_ANNOTATION].as_str()
}

/// An autoscaler of v2 with only the fields of the annotation, or why that is none.
fn carried(text: &str) -> Result<Value, String> {
    let mut fields: Map<_, _> = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let mut rest = json!({"apiVersion": "autoscaling/v2", "kind": KIND});
    for [part, field] in V2_FIELDS {
        if let Some(value) = fields.remove(field) {
            rest[part][field] = value;
        }
    }
    // The way to protobuf checks the type of every value.
    let encoder = Codec::new().with_drop_unknown_fields(true).encoder(Representation::new(Format::Protobuf));
    Object::from_serde(&rest)
        .and_then(|object| encoder.object(&object))
        .map_err(|error| error.to_string())?;
    Ok(rest)
}

fn repeats_a_condition(autoscaler: &Value) -> bool {
    let mut seen = HashSet::new();
    let mut conditions = autoscaler["status"]["conditions"].as_array().into_iter().flatten();
    conditions.any(|condition| !seen.insert(condition["type"].as_str().unwrap_or_default()))
}

fn to_v1(autoscaler: &mut Value) {
    // In v2 it means nothing, and it must not come back as fields.
    take(autoscaler, &["metadata", "annotations", V2_ANNOTATION]);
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

fn to_v2(autoscaler: &mut Value) {
    let mut rest = annotation(autoscaler).and_then(|text| carried(text).ok()).unwrap_or_default();
    take(autoscaler, &["metadata", "annotations", V2_ANNOTATION]);
    for [part, field] in V2_FIELDS {
        if let Some(value) = take(&mut rest, &[part, field]) {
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
}

pub(super) fn cpu(member: &str, percent: Value) -> Value {
    let mut metric =
        json!({"type": "Resource", "resource": {"name": "cpu", member: {"averageUtilization": percent}}});
    if member == "target" {
        metric["resource"][member]["type"] = "Utilization".into();
    }
    metric
}
