//! The shapes that Kubernetes allows a name.

/// Whether this can be the key of a label or an annotation, or a finalizer.
pub fn is_label_key(key: &str) -> bool {
    match key.split_once('/') {
        Some((prefix, name)) => is_dns_subdomain(prefix) && is_name(name),
        None => is_name(key),
    }
}

/// Whether this can be the value of a label.
pub fn is_label_value(value: &str) -> bool {
    value.is_empty() || is_name(value)
}

/// Whether this is a DNS label as in RFC 1123, in lower case.
#[cfg(feature = "patch")]
pub fn is_dns_label(label: &str) -> bool {
    label.len() <= 63 && has_label_shape(label)
}

/// Whether this is a DNS label that starts with a letter, as in RFC 1035.
#[cfg(feature = "patch")]
pub fn is_letter_label(label: &str) -> bool {
    is_dns_label(label) && label.starts_with(|first: char| first.is_ascii_lowercase())
}

/// Whether this is a DNS subdomain as in RFC 1123, in lower case.
pub fn is_dns_subdomain(domain: &str) -> bool {
    domain.len() <= 253 && has_subdomain_shape(domain)
}

fn is_name(name: &str) -> bool {
    name.len() <= 63 && has_name_shape(name)
}

/// This and the next two leave the length aside.
pub(crate) fn has_label_shape(label: &str) -> bool {
    is_joined(label, is_lower_or_digit, b"-")
}

pub(crate) fn has_subdomain_shape(domain: &str) -> bool {
    domain.split('.').all(has_label_shape)
}

pub(crate) fn has_name_shape(name: &str) -> bool {
    is_joined(name, u8::is_ascii_alphanumeric, b"-_.")
}

fn is_lower_or_digit(byte: &u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

/// Whether `text` starts and ends with a plain byte, and holds only plain bytes and `joiners`.
fn is_joined(text: &str, is_plain: fn(&u8) -> bool, joiners: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(is_plain)
        && bytes.last().is_some_and(is_plain)
        && bytes.iter().all(|byte| is_plain(byte) || joiners.contains(byte))
}

/// As `CompareKubeAwareVersionStrings`: stable beats beta, beta beats alpha, and any other name comes last.
pub(crate) fn maturity(version: &str) -> Option<(u8, u64, u64)> {
    let numbers = version.strip_prefix('v')?;
    let (stage, (major, minor)) = match (numbers.split_once("alpha"), numbers.split_once("beta")) {
        (Some(parts), _) => (0, parts),
        (_, Some(parts)) => (1, parts),
        _ => (2, (numbers, "0")),
    };
    Some((stage, major.parse().ok()?, minor.parse().ok()?))
}
