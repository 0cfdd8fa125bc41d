//! The requests and limits of containers and of the whole pod.

use std::collections::{BTreeMap, HashSet};

use kubecodec::patch::syntax::quantity_in_nanos;
use serde_json::{Value, json};

use super::parts::{LASTING_LISTS, all_containers, is_sidecar, texts};
use crate::form::*;
use crate::shared::*;

/// Those that decide the QoS class, and that a resize can change.
pub(super) const COMPUTE: [&str; 2] = ["cpu", "memory"];

pub(super) const CONTAINER_RESOURCES: &[Rule] = &[
    include(REQUIREMENTS),
    field("limits").check(are_container_resources),
    field("requests").check(are_container_resources),
    field("claims").each(&[field("name").required().at(""), field("request").is(DNS_LABEL)]),
    field("claims").check(claims_differ),
];

pub(super) const POD_RESOURCES: &[Rule] = &[
    include(REQUIREMENTS),
    field("limits").check(are_pod_resources),
    field("requests").check(are_pod_resources),
    field("claims").forbidden("only a container can have them"),
];

const REQUIREMENTS: &[Rule] = &[
    field("limits").fill(round_up).check(resource_amounts),
    field("requests").fill(round_up).check(resource_amounts),
    check(requests_suit_limits),
    check(huge_pages_are_usable),
];

/// Go checks it as the limits of a container.
pub(crate) fn overhead(overhead: At<'_>) {
    overhead.with(&json!({"limits": overhead.value})).apply(CONTAINER_RESOURCES);
}

fn is_pod_resource(name: &str) -> bool {
    COMPUTE.contains(&name) || name.starts_with(HUGE_PAGES)
}

pub(crate) fn are_container_resources(resources: At<'_>) {
    for (name, amount) in resources.entries() {
        amount.with(&name.into()).must_be(CONTAINER_RESOURCE_NAME);
    }
}

fn are_pod_resources(resources: At<'_>) {
    for (name, amount) in resources.entries() {
        let name_value = name.into();
        let at = amount.with(&name_value);
        if at.must_be(QUALIFIED_NAME) && !is_pod_resource(name) {
            at.not_supported(&["cpu", HUGE_PAGES, "memory"]);
        }
    }
}

fn requests_suit_limits(resources: At<'_>) {
    let (requests, limits) = (resources.get("requests"), resources.get("limits"));
    for (name, request) in requests.entries() {
        let limit = limits.key(name);
        if !limit.exists() {
            if !may_overcommit(name) {
                limits.required(format_args!("{name} cannot be overcommitted, so it needs a limit"));
            }
        } else if !may_overcommit(name) && request.quantity() != limit.quantity() {
            requests
                .with(request.value)
                .invalid(format_args!("must be equal to {name} limit of {}", limit.text()));
        } else if request.quantity() > limit.quantity() {
            let detail = format!("must be less than or equal to {name} limit of {}", limit.text());
            requests.with(request.value).invalid(detail);
        }
    }
}

fn huge_pages_are_usable(resources: At<'_>) {
    let entries = || resources.get("limits").entries().chain(resources.get("requests").entries());
    let mut has_pages = false;
    for (name, amount) in entries() {
        let Some(size) = name.strip_prefix(HUGE_PAGES) else { continue };
        has_pages = true;
        let size = quantity_in_nanos(size).filter(|&size| size > 0 && size % UNIT == 0);
        let bytes = amount.quantity().saturating_add(UNIT - 1) / UNIT;
        if size.is_none_or(|size| bytes % (size / UNIT) != 0) {
            amount.invalid("must be a multiple of the page size");
        }
    }
    if has_pages && !entries().any(|(name, _)| COMPUTE.contains(&name)) {
        resources.forbidden("huge pages need cpu or memory beside them");
    }
}

/// A claim without a request stands for all of its requests.
fn claims_differ(claims: At<'_>) {
    let (mut names, mut parts) = (HashSet::new(), HashSet::new());
    for claim in claims.items() {
        let (name, request) = (claim.get("name").text(), claim.get("request").text());
        let overlaps = if request.is_empty() { names.contains(name) } else { parts.contains(&(name, "")) };
        names.insert(name);
        if !parts.insert((name, request)) || overlaps {
            claim.duplicate();
        }
    }
}

pub(super) fn claims_exist(spec: At<'_>) {
    let names = texts(spec.get("resourceClaims").items(), "name");
    for claim in all_containers(spec).flat_map(|container| container.get("resources.claims").items()) {
        let name = claim.get("name");
        if !name.is_zero() && !names.contains(name.text()) {
            claim.with(name.value).not_found();
        }
    }
}

pub(super) fn containers_fit_in_pod(spec: At<'_>) {
    let pod = spec.get("resources");
    for part in ["requests", "limits"] {
        for (name, total) in totals(spec.value, part) {
            let amount = pod.get(part).key(name);
            let adds_up = part == "requests" || name.starts_with(HUGE_PAGES);
            if adds_up && amount.exists() && amount.quantity() < total.nanos {
                amount.invalid("must be at least what the containers have together");
            }
        }
    }
    for (index, container) in spec.get("containers").items().enumerate() {
        for (name, limit) in container.get("resources.limits").entries() {
            let pod_limit = pod.get("limits").key(name);
            if pod_limit.exists() && limit.quantity() > pod_limit.quantity() {
                let at = pod.get("containers").index(index).key(name).get("limits");
                at.with(limit.value).invalid("must be at most the pod's limit");
            }
        }
    }
}

pub(super) fn has_own_resources(spec: &Value) -> bool {
    !is_zero(&spec["resources"]["limits"]) || !is_zero(&spec["resources"]["requests"])
}

/// Only a pod gets these, and no template.
pub(super) fn default_requests(spec: &mut Edit<'_>) {
    for list in LASTING_LISTS {
        for mut container in spec.each(list) {
            request_limits(&mut container, |_| true);
        }
    }
    if !has_own_resources(spec) {
        return;
    }
    for (name, total) in owned_totals(spec, "limits") {
        let is_stated = ["limits", "requests"].iter().any(|part| !spec["resources"][part][&name].is_null());
        if name.starts_with(HUGE_PAGES) && !is_stated {
            spec.insert("resources.limits", &name, total);
        }
    }
    if is_zero(&spec["resources"]["limits"]) {
        return;
    }
    for (name, total) in owned_totals(spec, "requests") {
        if COMPUTE.contains(&name.as_str()) && spec["resources"]["requests"][&name].is_null() {
            spec.insert("resources.requests", &name, total);
        }
    }
    request_limits(spec, is_pod_resource);
}

fn request_limits(owner: &mut Edit<'_>, is_wanted: fn(&str) -> bool) {
    let resources = &owner["resources"];
    let limits = resources["limits"].as_object().into_iter().flatten();
    let missing = limits.filter(|(name, _)| is_wanted(name) && resources["requests"][name].is_null());
    for (name, limit) in Vec::from_iter(missing.map(|(name, limit)| (name.clone(), limit.clone()))) {
        owner.insert("resources.requests", &name, limit);
    }
}

#[derive(Clone, Copy, Default)]
struct Total {
    nanos: i128,
    /// A sum is spelled as the first of its terms that is not zero.
    is_binary: bool,
}

impl Total {
    fn plus(self, other: Self) -> Self {
        let is_binary = if self.nanos == 0 { other.is_binary } else { self.is_binary };
        Self { nanos: self.nanos.saturating_add(other.nanos), is_binary }
    }

    fn spelled(self) -> String {
        const KIBI: i128 = 1024 * UNIT;
        if self.is_binary && self.nanos % KIBI == 0 {
            format!("{}Ki", self.nanos / KIBI)
        } else {
            format!("{}n", self.nanos)
        }
    }
}

fn amounts<'a>(owner: &'a Value, part: &str) -> impl Iterator<Item = (&'a str, Total)> + use<'a> {
    owner["resources"][part].as_object().into_iter().flatten().map(|(name, amount)| {
        let text = amount.as_str().unwrap_or_default();
        (name.as_str(), Total { nanos: quantity_in_nanos(text).unwrap_or(0), is_binary: text.ends_with('i') })
    })
}

fn members<'a>(spec: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    spec[list].as_array().into_iter().flatten()
}

/// The most that the containers have at any one time. An init container runs beside the sidecars before it.
fn totals<'a>(spec: &'a Value, part: &str) -> BTreeMap<&'a str, Total> {
    let mut running = BTreeMap::<_, Total>::new();
    for (name, amount) in members(spec, "containers").flat_map(|container| amounts(container, part)) {
        let total = running.entry(name).or_default();
        *total = total.plus(amount);
    }
    let (mut sidecars, mut peaks) = (BTreeMap::<_, Total>::new(), Vec::new());
    for container in members(spec, "initContainers") {
        for (name, amount) in amounts(container, part) {
            let (total, beside) = (running.entry(name).or_default(), sidecars.entry(name).or_default());
            if is_sidecar(container) {
                *total = total.plus(amount);
                *beside = beside.plus(amount);
            } else {
                peaks.push((name, amount.plus(*beside)));
            }
        }
    }
    for (name, peak) in peaks {
        let total = running.entry(name).or_default();
        if peak.nanos > total.nanos {
            *total = peak;
        }
    }
    running
}

/// The most of each resource that the containers in a pod's `spec` have at any one time, in billionths. `part` is
/// `requests` or `limits`. The pod's own `resources` and its `overhead` do not count.
pub fn total_container_resources<'a>(spec: &'a Value, part: &str) -> BTreeMap<&'a str, i128> {
    totals(spec, part).into_iter().map(|(name, total)| (name, total.nanos)).collect()
}

fn owned_totals(spec: &Value, part: &str) -> Vec<(String, String)> {
    totals(spec, part).into_iter().map(|(name, total)| (name.to_owned(), total.spelled())).collect()
}

pub(super) fn qos_class(spec: &Value) -> &'static str {
    let containers = members(spec, "containers").chain(members(spec, "initContainers"));
    let owners = if spec["resources"].is_null() { Vec::from_iter(containers) } else { vec![spec] };
    let (mut has_any, mut is_guaranteed) = (false, true);
    for owner in owners {
        for name in COMPUTE {
            let [request, limit] = ["requests", "limits"].map(|part| {
                quantity_in_nanos(owner["resources"][part][name].as_str().unwrap_or_default()).unwrap_or(0)
            });
            has_any |= request > 0 || limit > 0;
            is_guaranteed &= limit > 0 && request == limit;
        }
    }
    match (has_any, is_guaranteed) {
        (false, _) => "BestEffort",
        (true, false) => "Burstable",
        (true, true) => "Guaranteed",
    }
}
