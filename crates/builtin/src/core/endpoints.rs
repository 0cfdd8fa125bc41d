//! Endpoints.

use super::service::several_ports_have_names;
use crate::form::*;
use crate::shared::*;

pub(super) const ENDPOINTS: &[Rule] = &[field("subsets").each(SUBSET)];

const SUBSET: &[Rule] = &[
    field("addresses").when("notReadyAddresses", &[""]).required().at(""),
    field("addresses").each(ADDRESS),
    field("notReadyAddresses").each(ADDRESS),
    field("ports").each(PORT).check(several_ports_have_names),
];

const ADDRESS: &[Rule] = &[
    field("ip").always().is(ENDPOINT_IP).check(warn_of_odd_spelling),
    field("hostname").is(DNS_LABEL),
    pointer("nodeName").is(DNS_SUBDOMAIN),
];

const PORT: &[Rule] = &[
    field("name").is(DNS_LABEL),
    field("port").always().range(1, 65535),
    field("protocol").default("TCP").one_of(PROTOCOLS),
    pointer("appProtocol").is(QUALIFIED_NAME),
];
