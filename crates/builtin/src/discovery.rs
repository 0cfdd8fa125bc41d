//! The group `discovery.k8s.io`.

use kubecodec::patch::Context;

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

/// This version cannot write `deprecatedTopology`, so any change to the endpoints drops it.
fn drop_topology(slice: &mut Edit<'_>, write: &Context<'_>) {
    if write.old().is_none_or(|old| old["endpoints"] != slice["endpoints"]) {
        for mut endpoint in slice.each("endpoints") {
            endpoint.take("deprecatedTopology");
        }
    }
}

fn addresses_suit_type(addresses: At<'_>) {
    let wanted = addresses.root().get("addressType").text();
    for address in addresses.items() {
        if wanted == "FQDN" && address.is_zero() {
            address.required("");
        } else if wanted == "FQDN" {
            address.must_be(FULL_DOMAIN);
        } else if IP_FAMILIES.contains(&wanted) && address.must_be(IP) {
            warn_of_odd_spelling(address);
            if ip_family(address.text()) == Some(wanted) {
                address.must_be(ENDPOINT_IP);
            } else {
                addresses.with(address.value).invalid(format_args!("must be an {wanted} address"));
            }
        }
    }
}
