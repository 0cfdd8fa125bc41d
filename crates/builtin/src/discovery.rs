//! The group `discovery.k8s.io`.

use std::collections::HashSet;

use kubecodec::patch::Context;
use serde_json::Value;

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] =
    &[kind("discovery.k8s.io/v1", "EndpointSlice", SLICE).strategy(drop_topology)];

const SLICE: &[Rule] = &[
    field("addressType").required().immutable().one_of(&["FQDN", "IPv4", "IPv6"]),
    field("addressType").when("addressType", &["FQDN"]).warn("FQDN endpoints are deprecated"),
    field("endpoints").max_items(1000).each(ENDPOINT),
    field("ports").max_items(20_000).each(PORT).check(|ports| all_differ(ports, "name")),
];

const ENDPOINT: &[Rule] = &[
    field("addresses").required().max_items(100).check(addresses_suit_type),
    pointer("hostname").is(DNS_LABEL),
    pointer("nodeName").is(DNS_SUBDOMAIN),
    pointer("hints").fields(HINTS),
];

const HINTS: &[Rule] = &[
    field("forZones").max_items(8).unique_by(&["name"]).each(&[field("name").is(LABEL_VALUE)]),
    field("forNodes").max_items(8).unique_by(&["name"]).each(&[field("name").always().is(DNS_SUBDOMAIN)]),
];

const PORT: &[Rule] = &[
    pointer("name").default(""),
    pointer("name").unless("name", &[""]).is(DNS_LABEL),
    pointer("protocol").default("TCP").one_of(PROTOCOLS),
    pointer("appProtocol").is(QUALIFIED_NAME),
];

/// An address of the other family is a fault of the whole list.
const IPV6: Format = Format::new("an IPv6 address in its standard form", |text| {
    (STANDARD_IP.test)(text) || (!text.contains(':') && (IP.test)(text))
});

/// This version cannot write `deprecatedTopology`, so any change to the endpoints drops it. A node that
/// the stored slice names there moves to `nodeName`.
fn drop_topology(slice: &mut Edit<'_>, write: &Context<'_>) {
    const NODE: &str = "kubernetes.io/hostname";
    let old = write.old().unwrap_or_default();
    if same(&slice["endpoints"], &old["endpoints"]) {
        return;
    }
    // The change counts even if nothing is left of it.
    if let Some(generation) = old["metadata"]["generation"].as_i64() {
        slice.set("metadata.generation", generation.saturating_add(1));
    }
    let stored = old["endpoints"].as_array().into_iter().flatten();
    let nodes: HashSet<&Value> = stored.map(|endpoint| &endpoint["deprecatedTopology"][NODE]).collect();
    for mut endpoint in slice.each("endpoints") {
        let node = &endpoint.take("deprecatedTopology")[NODE];
        if endpoint["nodeName"].is_null()
            && nodes.contains(node)
            && node.as_str().is_some_and(DNS_SUBDOMAIN.test)
        {
            endpoint.set("nodeName", node.clone());
        }
    }
}

fn addresses_suit_type(addresses: At<'_>) {
    let wanted = addresses.root().get("addressType").text();
    let syntax = if wanted == "IPv6" { IPV6 } else { IP };
    for address in addresses.items() {
        if wanted == "FQDN" && address.is_zero() {
            address.required("");
        } else if wanted == "FQDN" {
            address.must_be(FULL_DOMAIN);
        } else if IP_FAMILIES.contains(&wanted) && address.must_be(syntax) {
            warn_of_odd_spelling(address);
            if ip_family(address.text()) == Some(wanted) {
                address.must_be(ENDPOINT_IP);
            } else {
                addresses.with(address.value).invalid(format_args!("must be an {wanted} address"));
            }
        }
    }
}
