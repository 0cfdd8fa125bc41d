//! NetworkPolicies.

use crate::form::*;
use crate::shared::*;

pub(super) const POLICY: &[Rule] = &[field("spec").fields(SPEC)];

const SPEC: &[Rule] = &[
    field("podSelector").fill(drop_empty_parts).fields(LABEL_SELECTOR),
    field("ingress").each(&[field("ports").each(PORT), field("from").each(PEER)]),
    field("egress").each(&[field("ports").each(PORT), field("to").each(PEER)]),
    field("policyTypes").max_items(2).reason(Reason::Invalid).each(&[this().one_of(&["Ingress", "Egress"])]),
    fill(default_types),
];

const PORT: &[Rule] = &[
    pointer("protocol").default("TCP").one_of(PROTOCOLS),
    pointer("port").check(port_or_name),
    pointer("endPort").range(1, 65535),
    check(ports_make_a_range),
];

const PEER: &[Rule] = &[
    pointer("podSelector").fields(LABEL_SELECTOR),
    pointer("namespaceSelector").fields(LABEL_SELECTOR),
    pointer("ipBlock").fields(BLOCK),
    check(is_selectors_or_block),
];

const BLOCK: &[Rule] = &[
    field("cidr").required().is(CIDR).check(warn_of_odd_spelling),
    field("except").each(&[this().is(CIDR).check(warn_of_odd_spelling)]),
    check(exceptions_are_inside),
];

/// A selector is owned as a whole, and one with only empty parts is the unset one, which nobody owns.
fn drop_empty_parts(selector: &mut Edit<'_>) {
    for part in ["matchLabels", "matchExpressions"] {
        if is_zero(&selector[part]) {
            selector.take(part);
        }
    }
}

fn default_types(spec: &mut Edit<'_>) {
    let types: &[&str] = if is_zero(&spec["egress"]) { &["Ingress"] } else { &["Ingress", "Egress"] };
    spec.fill("policyTypes", types);
}

fn ports_make_a_range(ports: At<'_>) {
    let (first, last) = (ports.get("port"), ports.get("endPort"));
    if last.exists() && !first.value.is_number() {
        last.invalid("needs a port that is a number");
    } else if last.exists() && last.number() < first.number() {
        last.invalid("must be at least port");
    }
}

fn is_selectors_or_block(peer: At<'_>) {
    let has_selector = peer.get("podSelector").exists() || peer.get("namespaceSelector").exists();
    match (has_selector, peer.get("ipBlock").exists()) {
        (false, false) => peer.required("must have a selector or an ipBlock"),
        (true, true) => peer.forbidden("an ipBlock goes with no selector"),
        _ => {}
    }
}

fn exceptions_are_inside(block: At<'_>) {
    let Some((outer, prefix)) = parse_cidr(block.get("cidr").text()) else { return };
    for exception in block.get("except").items() {
        if let Some((inner, inner_prefix)) = parse_cidr(exception.text())
            && (inner_prefix <= prefix || first_address(inner, prefix) != first_address(outer, prefix))
        {
            exception.invalid("must be a smaller part of cidr");
        }
    }
}
