//! LimitRanger: the defaults and bounds that a namespace has for the resources of pods and claims.

use std::collections::BTreeMap;

use kubecodec::Status;
use kubecodec::patch::syntax::quantity_in_nanos;
use kubecodec_apiserver::Proposal;
use kubecodec_builtin::total_container_resources;
use serde_json::Value;

use crate::json::{entries, is_deleted, items, items_mut, text};
use crate::lookup::{LIMIT_RANGES, Lookup};

const ANNOTATION: &str = "kubernetes.io/limit-ranger";
const ONE: i128 = 1_000_000_000;
/// A refusal names no more faults than this.
const MOST_FAULTS: usize = 16;

/// Billionths, by the name of the resource.
type Amounts = BTreeMap<String, i128>;

pub(super) async fn admit_pod(write: &mut Proposal, lookup: &Lookup) -> Result<(), Status> {
    let ranges = ranges(write, lookup).await?;
    for range in &ranges {
        fill_defaults(write.object_mut(), range);
    }
    let spec = &write.object()["spec"];
    let mut faults = Vec::new();
    for limit in ranges.iter().flat_map(|range| of_type(range, "Container")) {
        for container in items(&spec["containers"]).iter().chain(items(&spec["initContainers"])) {
            let [requests, limits] =
                ["requests", "limits"].map(|side| amounts(&container["resources"][side]));
            check(limit, &requests, Some(&limits), &mut faults);
        }
    }
    for limit in ranges.iter().flat_map(|range| of_type(range, "Pod")) {
        check(limit, &total(spec, "requests"), Some(&total(spec, "limits")), &mut faults);
    }
    refuse(write, &faults);
    Ok(())
}

pub(super) async fn admit_claim(write: &mut Proposal, lookup: &Lookup) -> Result<(), Status> {
    let requests = amounts(&write.object()["spec"]["resources"]["requests"]);
    let mut faults = Vec::new();
    for range in ranges(write, lookup).await? {
        for limit in of_type(&range, "PersistentVolumeClaim") {
            check(limit, &requests, None, &mut faults);
        }
    }
    refuse(write, &faults);
    Ok(())
}

/// None holds for an object that is being deleted, whose finalizers must be able to go.
async fn ranges(write: &Proposal, lookup: &Lookup) -> Result<Vec<Value>, Status> {
    if write.old().is_some_and(is_deleted) {
        return Ok(Vec::new());
    }
    lookup.list(LIMIT_RANGES, write.namespace()).await
}

fn of_type<'a>(range: &'a Value, wanted: &'a str) -> impl Iterator<Item = &'a Value> {
    items(&range["spec"]["limits"]).iter().filter(move |limit| limit["type"] == wanted)
}

fn fill_defaults(pod: &mut Value, range: &Value) {
    let mut notes = Vec::new();
    for (list, noun) in [("containers", "container"), ("initContainers", "init container")] {
        for container in items_mut(&mut pod["spec"], list) {
            for (source, side, word) in
                [("defaultRequest", "requests", "request"), ("default", "limits", "limit")]
            {
                let defaults = of_type(range, "Container").flat_map(|limit| entries(&limit[source]));
                let mut filled = Vec::new();
                for (resource, amount) in BTreeMap::from_iter(defaults) {
                    if container["resources"][side][resource].is_null() {
                        container["resources"][side][resource] = amount.clone();
                        filled.push(resource.as_str());
                    }
                }
                if !filled.is_empty() {
                    notes.push(format!(
                        "{} {word} for {noun} {}",
                        filled.join(", "),
                        text(&container["name"])
                    ));
                }
            }
        }
    }
    if !notes.is_empty() {
        pod["metadata"]["annotations"][ANNOTATION] =
            format!("LimitRanger plugin set: {}", notes.join("; ")).into();
    }
}

fn amounts(list: &Value) -> Amounts {
    entries(list).map(|(name, amount)| (name.clone(), quantity_in_nanos(text(amount)).unwrap_or(0))).collect()
}

/// What the pod states for itself counts in place of what its containers have together.
fn total(spec: &Value, side: &str) -> Amounts {
    let of_containers = total_container_resources(spec, side).into_iter();
    let mut total = Amounts::from_iter(of_containers.map(|(name, amount)| (name.to_owned(), amount)));
    total.extend(amounts(&spec["resources"][side]));
    total
}

/// A claim has no `limits`, so its maximum is for its request.
fn check(limit: &Value, requests: &Amounts, limits: Option<&Amounts>, faults: &mut Vec<String>) {
    let scope = text(&limit["type"]);
    let upper = limits.map_or(("request", requests), |limits| ("limit", limits));
    let bounds = [
        ("min", "minimum", std::cmp::Ordering::Less, ("request", requests), upper),
        ("max", "maximum", std::cmp::Ordering::Greater, upper, ("request", requests)),
    ];
    for (field, bound_name, beyond, needed, optional) in bounds {
        for (resource, bound) in amounts(&limit[field]) {
            let is_beyond = |(side, amounts): (&str, &Amounts)| {
                let amount = amounts.get(&resource).filter(|amount| (*amount).cmp(&bound) == beyond)?;
                Some(format!("{side} is {}", spell(*amount)))
            };
            let missing =
                (!needed.1.contains_key(&resource)).then(|| format!("no {} is specified", needed.0));
            if let Some(found) = missing.or_else(|| is_beyond(needed)).or_else(|| is_beyond(optional)) {
                let bound = text(&limit[field][&resource]);
                faults.push(format!("{bound_name} {resource} usage per {scope} is {bound}, but {found}"));
            }
        }
    }
    if let Some(limits) = limits {
        check_ratios(limit, requests, limits, faults);
    }
    faults.truncate(MOST_FAULTS);
}

fn check_ratios(limit: &Value, requests: &Amounts, limits: &Amounts, faults: &mut Vec<String>) {
    for (resource, most) in amounts(&limit["maxLimitRequestRatio"]) {
        let [request, upper] = [requests, limits].map(|amounts| amounts.get(&resource).copied().unwrap_or(0));
        let found = if request == 0 || upper == 0 {
            "the request or the limit is missing or zero".to_owned()
        } else if upper.saturating_mul(ONE) > request.saturating_mul(most) {
            format!("provided ratio is {:.6}", upper as f64 / request as f64)
        } else {
            continue;
        };
        let (scope, most) = (text(&limit["type"]), text(&limit["maxLimitRequestRatio"][&resource]));
        faults.push(format!("{resource} max limit to request ratio per {scope} is {most}, but {found}"));
    }
}

/// As a quantity, with the largest suffix that leaves a whole number.
fn spell(nanos: i128) -> String {
    let units = [("Gi", ONE << 30), ("Mi", ONE << 20), ("", ONE), ("m", ONE / 1000)];
    let (suffix, unit) =
        units.into_iter().find(|(_, unit)| nanos >= *unit && nanos % unit == 0).unwrap_or(("n", 1));
    format!("{}{suffix}", nanos / unit)
}

fn refuse(write: &mut Proposal, faults: &[String]) {
    match faults {
        [] => {}
        [only] => write.refuse_if_valid(write.forbidden(only)),
        _ => write.refuse_if_valid(write.forbidden(format_args!("[{}]", faults.join(", ")))),
    }
}
