//! Autoscalers, and the Scale that they write.

use crate::encode::table::Cell;
use crate::encode::table::builtin::declare::CellSource::{Integer, With};
use crate::encode::table::builtin::declare::{AGE, Declared, NAME, column};
use crate::encode::table::builtin::part::Part;
use crate::encode::table::builtin::row::Row;
use crate::encode::table::builtin::text::{NONE, UNKNOWN, UNSET, and_more, join, or, slashed};
use crate::format::json::compact::Value;
use crate::limits::Limits;

pub(super) const SCALE: &[Declared] = &[
    NAME.format(""),
    column("Desired", "How many replicas there should be.", Integer("spec.replicas")).integer(),
    column("Available", "How many there are.", Integer("status.replicas")).integer(),
    AGE,
];

pub(super) const AUTOSCALER: &[Declared] = &[
    NAME,
    column("Reference", "The object that it scales.", With(reference)),
    column("Targets", "The present and the wanted value of its first metrics.", With(targets)),
    column("MinPods", "The fewest replicas that it sets.", With(fewest)),
    column("MaxPods", "The most replicas that it sets.", Integer("spec.maxReplicas")),
    column("Replicas", "How many replicas it last saw.", Integer("status.currentReplicas")),
    AGE,
];

fn reference(row: &Row<'_>) -> Cell {
    slashed(row.get("spec.scaleTargetRef"), ["kind", "name"]).into()
}

fn fewest(row: &Row<'_>) -> Cell {
    row.get("spec.minReplicas").as_integer().map_or(UNSET.into(), |count| count.to_string().into())
}

/// A target, or what was measured.
struct Amount {
    total: Option<String>,
    average: Option<String>,
    percent: Option<i64>,
}

impl Amount {
    /// v2 has a struct named `side`. v1 and v2beta1 have fields whose names start with it.
    fn read(source: Part<'_>, side: &str) -> Self {
        let [total, average, percent] =
            match source.get(side).pick(["value", "averageValue", "averageUtilization"]) {
                [Part::Absent, Part::Absent, Part::Absent] => {
                    let flat = |name| source.get(&format!("{side}{name}"));
                    let average = Some(source.get("averageValue")).filter(|it| it.as_quantity().is_some());
                    [
                        flat("Value"),
                        average.unwrap_or_else(|| flat("AverageValue")),
                        flat("AverageUtilization"),
                    ]
                }
                nested => nested,
            };
        Self { total: total.as_quantity(), average: average.as_quantity(), percent: percent.as_integer() }
    }
}

fn targets(row: &Row<'_>) -> Cell {
    // autoscaling/v1 has fields for the CPU, and keeps the other metrics as JSON in annotations.
    let annotated = ["metrics", "current-metrics"].map(|name| {
        let text = row.annotation(&format!("autoscaling.alpha.kubernetes.io/{name}")).text();
        let mut json = Vec::new();
        crate::format::json::compact(text.as_bytes(), &Limits::new(), &mut json).ok().map(|_| json)
    });
    let list = |path, index: usize| {
        let annotated = annotated[index].as_deref().map(|json| Part::Json(Value::new(json)));
        Vec::from_iter(annotated.unwrap_or_else(|| row.get(path)).elements())
    };
    let (wanted, mut measured) = (list("spec.metrics", 0), list("status.currentMetrics", 1));

    let cpu = row.get("spec.targetCPUUtilizationPercentage").as_integer().map(|target| {
        // Its place among the metrics shows only in the status.
        let place = measured.iter().position(|status| status.get("resource.name").text() == "cpu");
        place.map(|place| measured.remove(place));
        let current = row.get("status.currentCPUUtilizationPercentage").as_integer();
        (place, format!("cpu: {}/{target}%", percent(current, UNKNOWN)))
    });
    let statuses = measured.into_iter().chain(std::iter::repeat(Part::Absent));
    let mut shown =
        Vec::from_iter(wanted.into_iter().zip(statuses).map(|(spec, status)| metric(spec, status)));
    if let Some((place, cpu)) = cpu {
        shown.insert(place.unwrap_or(usize::MAX).min(shown.len()), cpu);
    }
    or(and_more(join(shown.iter().take(2), ", "), shown.len().saturating_sub(2)), NONE).into()
}

fn metric(spec: Part<'_>, status: Part<'_>) -> String {
    let field = match &*spec.get("type").text() {
        "External" => "external",
        "Object" => "object",
        "Pods" => "pods",
        "Resource" => "resource",
        "ContainerResource" => "containerResource",
        _ => return "<unknown type>".into(),
    };
    let (source, status) = (spec.get(field), status.get(field));
    let (target, current) = (Amount::read(source, "target"), Amount::read(status, "current"));
    // Go prints a quantity that it takes for granted as `<nil>`.
    let nil = |amount: Option<String>| amount.unwrap_or_else(|| "<nil>".into());
    let measured = |amount| if status.is_struct() { nil(amount) } else { UNKNOWN.into() };
    let name = source.get("name").text();
    match (field, target.average) {
        ("pods", average) => format!("{}/{}", measured(current.average), nil(average)),
        ("external" | "object", Some(average)) => {
            format!("{}/{average} (avg)", current.average.as_deref().unwrap_or(UNKNOWN))
        }
        ("external" | "object", None) => format!("{}/{}", measured(current.total), nil(target.total)),
        (_, Some(average)) => format!("{name}: {}/{average}", measured(current.average)),
        (_, None) => {
            format!("{name}: {}/{}", percent(current.percent, UNKNOWN), percent(target.percent, "<auto>"))
        }
    }
}

fn percent(value: Option<i64>, placeholder: &str) -> String {
    value.map_or(placeholder.into(), |value| format!("{value}%"))
}
