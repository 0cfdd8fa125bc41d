//! The group `resource.k8s.io`. The CEL of a selector is not compiled.

mod claim;
mod slice;

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("resource.k8s.io/v1", "DeviceClass", &[field("spec").fields(CLASS)]),
    kind("resource.k8s.io/v1", "ResourceClaim", claim::CLAIM),
    kind("resource.k8s.io/v1", "ResourceClaimTemplate", claim::CLAIM_TEMPLATE),
    kind("resource.k8s.io/v1", "ResourceSlice", slice::SLICE),
];

/// Most lists of this group may have so many elements.
const MAX_ITEMS: usize = 32;

const CLASS: &[Rule] = &[
    SELECTORS,
    field("config").max_items(MAX_ITEMS).each(&[OPAQUE]),
    pointer("extendedResourceName").disabled(),
];

const DRIVER: Rule = field("driver").required().max_length(63).is(CSI_DRIVER);

const OPAQUE: Rule =
    pointer("opaque").required().fields(&[DRIVER, field("parameters").always().check(is_small_object)]);

const SELECTORS: Rule = field("selectors").max_items(MAX_ITEMS).each(&[pointer("cel")
    .required()
    .fields(&[field("expression").always().max_length(10 << 10).is(EXPRESSION)])]);

const EXPRESSION: Format = Format::new("a CEL expression", |text| !text.trim().is_empty());

const POOL_NAME: Format = Format::new("DNS subdomains in lower case, with '/' between them", |name| {
    name.split('/').all(DNS_SUBDOMAIN.test)
});

fn is_small_object(data: At<'_>) {
    const MAX_BYTES: usize = 10 << 10;
    if !data.exists() {
        data.required("");
    } else if data.value.to_string().len() > MAX_BYTES {
        data.too_long(MAX_BYTES);
    } else if !data.value.is_object() {
        data.with(&"<value omitted>".into()).invalid("must be a JSON object");
    }
}

/// `[DOMAIN/]NAME`, which names an attribute or a capacity. Go takes anything with two slashes.
fn is_qualified_name(at: At<'_>) {
    const DOMAIN: &[Rule] = &[this().required().max_length(63).is(CSI_DRIVER)];
    const NAME: &[Rule] = &[this().required().max_length(32).is(IDENTIFIER)];
    match at.text().split_once('/') {
        None => at.apply(NAME),
        Some((_, name)) if name.contains('/') => {}
        Some((domain, name)) => {
            at.with(&domain.into()).apply(DOMAIN);
            at.with(&name.into()).apply(NAME);
        }
    }
}

const IDENTIFIER: Format = Format::new("letters, digits and '_', with no digit first", |name| {
    !name.starts_with(|first: char| first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
});
