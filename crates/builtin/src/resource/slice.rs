//! ResourceSlices.

use super::{DRIVER, MAX_ITEMS, POOL_NAME, is_qualified_name};
use crate::form::*;
use crate::shared::*;

pub(super) const SLICE: &[Rule] = &[field("spec").fields(SPEC)];

const NODE_CHOICES: &[&str] = &["nodeName", "nodeSelector", "allNodes", "perDeviceNodeSelection"];

const SPEC: &[Rule] = &[
    DRIVER.immutable(),
    field("pool").fields(POOL),
    pointer("nodeName").immutable().is(DNS_SUBDOMAIN),
    pointer("nodeSelector").fields(NODE_SELECTOR).check(has_one_term),
    pointer("allNodes")
        .when("allNodes", &["false"])
        .forbidden("must be unset or true")
        .reason(Reason::Invalid),
    check(chooses_nodes_in_one_way),
    field("devices").max_items(128).unique_by(&["name"]).each(DEVICE),
    pointer("perDeviceNodeSelection").disabled(),
    field("sharedCounters").disabled(),
];

const POOL: &[Rule] = &[
    field("name").required().immutable().max_length(253).is(POOL_NAME),
    field("generation").min(0),
    field("resourceSliceCount").always().min(1),
];

const DEVICE: &[Rule] = &[
    field("name").always().is(DNS_LABEL),
    field("attributes").each(ATTRIBUTE),
    field("capacity").each(&[pointer("requestPolicy").disabled()]),
    check(properties_are_few_and_named),
    field("consumesCounters").disabled(),
    pointer("nodeName").disabled(),
    pointer("nodeSelector").disabled(),
    pointer("allNodes").disabled(),
    field("taints").disabled(),
    pointer("bindsToNode").disabled(),
    field("bindingConditions").disabled(),
    field("bindingFailureConditions").disabled(),
    pointer("allowMultipleAllocations").disabled(),
];

const ATTRIBUTE: &[Rule] =
    &[pointer("string").max_length(64), pointer("version").max_length(64).is(VERSION), check(has_one_value)];

const VERSION: Format = Format::new("a semantic version, such as 1.2.3-rc.1", |text| {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let is_digits = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain =
        |word: &str| is_word(word) && !(is_digits(word) && word.len() > 1 && word.starts_with('0'));
    let (version, build) = text.split_once('+').unwrap_or((text, "0"));
    let (numbers, prerelease) = version.split_once('-').unwrap_or((version, "0"));
    numbers.split('.').count() == 3
        && numbers.split('.').all(|number| is_plain(number) && is_digits(number))
        && prerelease.split('.').all(is_plain)
        && build.split('.').all(is_word)
});

fn has_one_term(selector: At<'_>) {
    if selector.get("nodeSelectorTerms").len() > 1 {
        selector.get("nodeSelectorTerms").invalid("must have exactly one term");
    }
}

fn chooses_nodes_in_one_way(spec: At<'_>) {
    let is_chosen = |choice: &At<'_>| !choice.is_zero() || choice.value.is_object();
    match NODE_CHOICES.iter().map(|name| spec.get(name)).filter(is_chosen).count() {
        0 => spec.required(format_args!("must have one of {}", NODE_CHOICES.join(", "))),
        1 => {}
        _ => spec.invalid(format_args!("must have only one of {}", NODE_CHOICES.join(", "))),
    }
}

fn properties_are_few_and_named(device: At<'_>) {
    let (attributes, capacity) = (device.get("attributes"), device.get("capacity"));
    for (name, property) in attributes.entries().chain(capacity.entries()) {
        is_qualified_name(property.with(&name.into()));
    }
    if attributes.len() + capacity.len() > MAX_ITEMS {
        device.invalid(format_args!("must have at most {MAX_ITEMS} attributes and capacities together"));
    }
}

/// Each field of an attribute is a value of another type.
fn has_one_value(attribute: At<'_>) {
    match attribute.len() {
        0 => attribute.required("must have a value"),
        1 => {}
        _ => attribute.invalid("must have only one value"),
    }
}
