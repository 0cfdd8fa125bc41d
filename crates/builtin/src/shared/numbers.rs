//! Quantities, ports, and numbers that may be percentages.

use kubecodec::patch::syntax::{is_label_key, quantity_in_nanos};

use super::PORT_NAME;
use crate::form::*;

/// One, as a quantity in billionths.
pub(crate) const UNIT: i128 = 1_000_000_000;
const MILLI: i128 = UNIT / 1000;
/// The size of a page follows it.
pub(crate) const HUGE_PAGES: &str = "hugepages-";

pub(crate) const NOT_NEGATIVE: Format =
    Format::new("at least 0", |text| quantity_in_nanos(text).unwrap_or(0) >= 0);
pub(crate) const POSITIVE: Format =
    Format::new("more than 0", |text| quantity_in_nanos(text).unwrap_or(0) > 0);

/// The default of every `ResourceList`, as in `field("hard").fill(round_up)`: nothing is finer than a
/// thousandth.
pub(crate) fn round_up(resources: &mut Edit<'_>) {
    for mut quantity in resources.each("") {
        let text = quantity.as_str().unwrap_or_default();
        let nanos = quantity_in_nanos(text).unwrap_or(0);
        if nanos % MILLI != 0 && nanos.abs() < i128::MAX {
            let suffix = if text.contains(['e', 'E']) { "e-3" } else { "m" };
            quantity.set("", format!("{}{suffix}", nanos / MILLI + nanos.signum()));
        }
    }
}

/// Go's `IsExtendedResourceName`, such as `example.com/gpu`.
pub(crate) fn is_extended_resource(name: &str) -> bool {
    !is_native_resource(name) && !name.starts_with("requests.") && is_label_key(&format!("requests.{name}"))
}

pub(crate) const CONTAINER_RESOURCE_NAME: Format =
    Format::new("a resource of containers, or have a domain before it", |name| {
        let is_known = if name.contains('/') {
            is_native_resource(name) || is_extended_resource(name)
        } else {
            matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with(HUGE_PAGES)
        };
        is_known && is_label_key(name)
    });

/// Whether a request for it may be less than the limit.
pub(crate) fn may_overcommit(name: &str) -> bool {
    is_native_resource(name) && !name.starts_with(HUGE_PAGES)
}

pub(crate) fn warn_of_fractional_bytes(bytes: At<'_>) {
    if bytes.quantity() % UNIT != 0 {
        bytes.warn(format_args!("{} is no whole number of bytes", bytes.value));
    }
}

pub(crate) fn is_native_resource(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

/// Go's `ValidateResourceQuantityValue`, for each entry of a `ResourceList`.
pub(crate) fn resource_amounts(resources: At<'_>) {
    resources.entries().for_each(|(name, amount)| resource_amount(name, amount));
}

pub(crate) fn resource_amount(name: &str, amount: At<'_>) {
    const COUNTED: [&str; 9] = [
        "configmaps",
        "persistentvolumeclaims",
        "pods",
        "replicationcontrollers",
        "resourcequotas",
        "secrets",
        "services",
        "services.loadbalancers",
        "services.nodeports",
    ];
    amount.must_be(NOT_NEGATIVE);
    if (COUNTED.contains(&name) || is_extended_resource(name)) && amount.quantity() % UNIT != 0 {
        amount.invalid("must be a whole number");
    }
}

/// A port's number or name. Use it with `always` where the field is no pointer.
pub(crate) fn port_or_name(port: At<'_>) {
    if port.value.is_string() {
        port.must_be(PORT_NAME);
    } else {
        port.apply(const { &[this().range(1, 65535)] });
    }
}

/// A number that is not negative, or a percentage.
pub(crate) fn count_or_percent(amount: At<'_>) {
    if amount.value.is_string() && percent(amount).is_none() {
        amount.invalid("must be a number, or a percentage such as \"25%\"");
    } else if amount.number() < 0 {
        amount.invalid("must be at least 0");
    }
}

/// As [`count_or_percent`], up to 100%.
pub(crate) fn count_or_share(amount: At<'_>) {
    count_or_percent(amount);
    if percent(amount).is_some_and(|percent| percent > 100) {
        amount.invalid("must be at most 100%");
    }
}

/// The number, with or without a percent sign. Anything else is 0.
pub(crate) fn count_or_percent_value(amount: At<'_>) -> i64 {
    percent(amount).unwrap_or(amount.number())
}

fn percent(amount: At<'_>) -> Option<i64> {
    let digits = amount.text().strip_suffix('%')?;
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(i64::MAX))
}
