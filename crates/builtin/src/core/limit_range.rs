//! LimitRanges.

use super::quota::QUOTA_RESOURCE;
use crate::form::*;
use crate::pod::are_container_resources;
use crate::shared::*;

pub(super) const LIMIT_RANGE: &[Rule] =
    &[field("spec").fields(&[field("limits").unique_by(&["type"]).each(LIMIT)])];

const LIMIT: &[Rule] = &[
    field("type").always().is(LIMIT_TYPE),
    field("max").fill(round_up),
    field("min").fill(round_up),
    field("default").fill(round_up),
    field("defaultRequest").fill(round_up),
    field("maxLimitRequestRatio").fill(round_up),
    field("default").when("type", &["Pod"]).forbidden("the type is Pod"),
    field("defaultRequest").when("type", &["Pod"]).forbidden("the type is Pod"),
    fill(default_from_bounds).when("type", &["Container"]),
    check(bounds_storage).when("type", &["PersistentVolumeClaim"]),
    check(names_suit_type),
    check(amounts_are_in_order),
    check(ratios_can_be_met),
    check(defaults_do_not_overcommit),
];

const LIMIT_TYPE: Format =
    Format::new("Container, PersistentVolumeClaim, Pod, or a name with a domain before it", |name| {
        matches!(name, "Container" | "PersistentVolumeClaim" | "Pod")
            || (name.contains('/') && (QUALIFIED_NAME.test)(name))
    });

fn default_from_bounds(limit: &mut Edit<'_>) {
    for (to, from) in [("default", "max"), ("defaultRequest", "default"), ("defaultRequest", "min")] {
        for (name, amount) in limit[from].as_object().cloned().unwrap_or_default() {
            if limit[to][&name].is_null() {
                limit.insert(to, &name, amount);
            }
        }
    }
}

fn bounds_storage(limit: At<'_>) {
    if !limit.get("min.storage").exists() && !limit.get("max.storage").exists() {
        limit.get("limits").required("min or max must have storage");
    }
}

fn names_suit_type(limit: At<'_>) {
    let is_for_containers = matches!(limit.get("type").text(), "Container" | "Pod");
    for part in
        ["max", "min", "default", "defaultRequest", "maxLimitRequestRatio"].map(|name| limit.get(name))
    {
        if is_for_containers {
            are_container_resources(part);
        } else {
            for (name, amount) in part.entries().filter(|(name, _)| *name != "storage") {
                amount.with(&name.into()).must_be(QUOTA_RESOURCE);
            }
        }
    }
}

fn amounts_are_in_order(limit: At<'_>) {
    // The lower amount, the higher one, and the one that has the fault.
    const ORDER: [[&str; 3]; 6] = [
        ["min", "max", "min"],
        ["min", "defaultRequest", "defaultRequest"],
        ["defaultRequest", "max", "defaultRequest"],
        ["defaultRequest", "default", "defaultRequest"],
        ["min", "default", "default"],
        ["default", "max", "default"],
    ];
    for [lower, higher, faulty] in ORDER {
        for (name, low) in limit.get(lower).entries() {
            let high = limit.get(higher).key(name);
            if high.exists() && low.quantity() > high.quantity() {
                limit.get(faulty).key(name).invalid(format_args!("{lower} must not be more than {higher}"));
            }
        }
    }
}

fn ratios_can_be_met(limit: At<'_>) {
    for (name, ratio) in limit.get("maxLimitRequestRatio").entries() {
        let (min, max) = (limit.get("min").key(name), limit.get("max").key(name));
        let widest = max.quantity() as f64 / min.quantity() as f64;
        if ratio.quantity() < UNIT {
            ratio.invalid("must be at least 1");
        } else if min.exists() && max.exists() && ratio.quantity() as f64 / UNIT as f64 > widest {
            ratio.invalid("must not be more than max divided by min");
        }
    }
}

fn defaults_do_not_overcommit(limit: At<'_>) {
    for (name, request) in limit.get("defaultRequest").entries() {
        let default = limit.get("default").key(name);
        if !may_overcommit(name) && default.exists() && default.quantity() != request.quantity() {
            request.invalid("must equal default, since this resource cannot be overcommitted");
        }
    }
}
