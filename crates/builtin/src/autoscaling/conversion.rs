//! HorizontalPodAutoscalers, whose v1 knows only of CPU.

use std::collections::HashSet;

use kubecodec::{Codec, Format, Object, Representation, Status};
use serde_json::{Map, Value, json};

use crate::form::{At, Edit};

const KIND: &str = "HorizontalPodAutoscaler";
/// Carries through v1 what only v2 can say, so that a write in v1 loses none of it.
const V2_ANNOTATION: &str = "kubecodec/autoscaling-v2";
/// In the annotation, by the name of a list: the position of the metric that the field of v1 stands for. Without one,
/// the field stands for a further metric at the end.
const CPU_POSITIONS: &str = "cpuPositions";
const ANNOTATIONS: &str = "metadata.annotations";
const V2_FIELDS: [[&str; 2]; 4] =
    [["spec", "metrics"], ["spec", "behavior"], ["status", "currentMetrics"], ["status", "conditions"]];
/// The part, its list of metrics in v2, the member of a metric that has the value, and the field in v1.
const CPU_FIELDS: [[&str; 4]; 2] = [
    ["spec", "metrics", "target", "targetCPUUtilizationPercentage"],
    ["status", "currentMetrics", "current", "currentCPUUtilizationPercentage"],
];

pub(super) fn convert(mut autoscaler: Value, api_version: &str) -> Result<Value, Status> {
    Edit::run(&mut autoscaler, if api_version == "autoscaling/v1" { to_v1 } else { to_v2 });
    Ok(autoscaler)
}

/// A copy of an autoscaler of v1.
pub(super) fn in_v2(autoscaler: &Value) -> Value {
    let mut converted = autoscaler.clone();
    Edit::run(&mut converted, to_v2);
    converted
}

/// Refuses a new annotation that a conversion would drop. The conversion itself never fails, so that whatever
/// is stored can be read.
pub(super) fn annotation_is_convertible(autoscaler: At<'_>) {
    let annotation = autoscaler.get(ANNOTATIONS).key(V2_ANNOTATION);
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

/// An autoscaler of v2 with only what the annotation has, or why that is none.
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
    rest[CPU_POSITIONS] = fields.remove(CPU_POSITIONS).unwrap_or_default();
    Ok(rest)
}

fn repeats_a_condition(autoscaler: &Value) -> bool {
    let mut seen = HashSet::new();
    let mut conditions = autoscaler["status"]["conditions"].as_array().into_iter().flatten();
    conditions.any(|condition| !seen.insert(condition["type"].as_str().unwrap_or_default()))
}

fn to_v1(autoscaler: &mut Edit<'_>) {
    // In v2 it means nothing, and it must not come back as fields.
    autoscaler.remove(ANNOTATIONS, V2_ANNOTATION);
    let mut rest = Value::Null;
    for [part, list, member, field] in CPU_FIELDS {
        let Some(mut part) = autoscaler.at(part) else { continue };
        let Value::Array(mut metrics) = part.take(list) else { continue };
        let percent = |metric: &Value| metric["resource"][member]["averageUtilization"].clone();
        let is_cpu = |metric: &Value| metric["resource"]["name"] == "cpu" && percent(metric).is_i64();
        if let Some(position) = metrics.iter().position(is_cpu) {
            part.set(field, percent(&metrics[position]));
            if metrics[position..] == [cpu(member, part[field].clone())] {
                metrics.pop();
            } else {
                rest[CPU_POSITIONS][list] = position.into();
            }
        }
        part.set(list, Some(metrics).filter(|others| !others.is_empty()));
    }
    for [part, field] in V2_FIELDS {
        let value = autoscaler.remove(part, field);
        if !value.is_null() {
            rest[field] = value;
        }
    }
    if !rest.is_null() {
        autoscaler.insert(ANNOTATIONS, V2_ANNOTATION, rest.to_string());
    }
}

fn to_v2(autoscaler: &mut Edit<'_>) {
    let annotation = autoscaler.remove(ANNOTATIONS, V2_ANNOTATION);
    let rest = annotation.as_str().and_then(|text| carried(text).ok()).unwrap_or_default();
    for [part, field] in V2_FIELDS.into_iter().filter(|[part, field]| !rest[part][field].is_null()) {
        autoscaler.insert(part, field, rest[part][field].clone());
    }
    for [part, list, member, field] in CPU_FIELDS {
        let Some(mut part) = autoscaler.at(part) else { continue };
        let percent = part.take(field);
        let mut metrics = part[list].as_array().cloned().unwrap_or_default();
        let position = rest[CPU_POSITIONS][list].as_u64().and_then(|position| position.try_into().ok());
        match position.filter(|&position: &usize| position < metrics.len()) {
            Some(position) if percent.is_null() => _ = metrics.remove(position),
            Some(position) => {
                let path = format!("resource.{member}.averageUtilization");
                Edit::run(&mut metrics[position], |metric| metric.set(&path, percent));
            }
            None if percent.is_null() => continue,
            None => metrics.push(cpu(member, percent)),
        }
        part.set(list, metrics);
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
