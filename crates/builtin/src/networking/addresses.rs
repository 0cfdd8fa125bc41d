//! IPAddresses and ServiceCIDRs.

use crate::form::*;
use crate::shared::*;

pub(super) const IP_ADDRESS: &[Rule] = &[
    field("metadata").on_create().fields(&[field("name").is(STANDARD_IP)]),
    field("spec").fields(&[pointer("parentRef").required().immutable().fields(PARENT)]),
];

const PARENT: &[Rule] = &[
    field("group").is(DNS_SUBDOMAIN),
    field("resource").required().is(PATH_SEGMENT),
    field("namespace").is(PATH_SEGMENT),
    field("name").required().is(PATH_SEGMENT),
];

pub(super) const SERVICE_CIDR: &[Rule] = &[field("spec").fields(&[
    field("cidrs").required().each(&[this().is(STANDARD_CIDR)]).check(one_of_each_family),
    field("cidrs").always().on_update().check(ranges_stay),
])];

const STANDARD_CIDR: Format = Format::new("a range in its standard form", |text| {
    (CIDR.test)(text) && standard_spelling(text).is_some_and(|standard| standard == text)
});

/// A second family can be added.
fn ranges_stay(ranges: At<'_>) {
    if ranges.len() < ranges.before().len() {
        ranges.immutable();
    } else {
        ranges.items().take(ranges.before().len()).for_each(At::immutable);
    }
}
