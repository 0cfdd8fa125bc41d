//! The syntax of names, paths and addresses.

use std::net::{IpAddr, Ipv4Addr};

use kubecodec::patch::syntax::{
    is_dns_label, is_dns_subdomain, is_label_key, is_label_value, is_letter_label, label_key_faults,
    label_value_faults, name_faults,
};
use kubecodec::schema::NameRule;

use crate::form::Format;

pub(crate) const DNS_LABEL: Format =
    Format::new("a DNS label in lower case", is_dns_label).worded(|name| name_faults(NameRule::Label, name));
pub(crate) const LETTER_LABEL: Format =
    Format::new("a DNS label in lower case that starts with a letter", is_letter_label)
        .worded(|name| name_faults(NameRule::LetterLabel, name));
pub(crate) const DNS_SUBDOMAIN: Format = Format::new("a DNS subdomain in lower case", is_dns_subdomain)
    .worded(|name| name_faults(NameRule::Subdomain, name));
/// Go's `IsQualifiedName`.
pub(crate) const QUALIFIED_NAME: Format = Format::new(
    "up to 63 letters, digits, '-', '_' and '.', after an optional DNS subdomain and '/'",
    is_label_key,
)
.worded(label_key_faults);
pub(crate) const LABEL_VALUE: Format = Format::new(
    "up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end",
    is_label_value,
)
.worded(label_value_faults);
pub(crate) const ANNOTATION_KEY: Format =
    Format::new(QUALIFIED_NAME.expected, |key| is_label_key(&key.to_lowercase()));
pub(crate) const PATH_SEGMENT: Format =
    Format::new("a name other than '.' and '..', without '/' and '%'", |name| {
        !matches!(name, "." | "..") && !name.contains(['/', '%'])
    });
/// The key of a ConfigMap or a Secret.
pub(crate) const CONFIG_KEY: Format = Format::new(
    "up to 253 letters, digits, '-', '_' and '.', and neither be '.' nor start with '..'",
    |key| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        (1..=253).contains(&key.len()) && key.bytes().all(is_allowed) && key != "." && !key.starts_with("..")
    },
);
pub(crate) const PORT_NAME: Format = Format::new(
    "up to 15 lower-case letters, digits and single inner hyphens, with at least one letter",
    |name| {
        let has_letter = name.bytes().any(|byte| byte.is_ascii_lowercase());
        name.len() <= 15 && is_dns_label(name) && has_letter && !name.contains("--")
    },
);
pub(crate) const CSI_DRIVER: Format =
    Format::new("a DNS subdomain", |name| is_dns_subdomain(&name.to_lowercase()));
pub(crate) const DOMAIN_PREFIXED_PATH: Format =
    Format::new("a DNS subdomain in lower case, '/' and a path, such as example.com/mine", |text| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte);
        let (domain, path) = text.split_once('/').unwrap_or_default();
        is_dns_subdomain(domain) && !path.is_empty() && path.bytes().all(is_allowed)
    });
pub(crate) const ABSOLUTE_PATH: Format = Format::new("an absolute path", |path| path.starts_with('/'));
pub(crate) const NO_BACKSTEPS: Format = Format::new("a path without '..'", |path| !has_backstep(path));
pub(crate) const DESCENDING_PATH: Format =
    Format::new("a relative path without '..'", |path| !path.starts_with('/') && !has_backstep(path));
/// As in the fields that are older than strict parsing, where a number may have leading zeros.
pub(crate) const IP: Format = Format::new("an IP address", |text| parse_ip(text).is_some());
pub(crate) const CIDR: Format =
    Format::new("a range such as 10.0.0.0/8 or 2001:db8::/64", |text| parse_cidr(text).is_some());

pub(crate) const STANDARD_IP: Format = Format::new("an IP address in its standard form", |text| {
    parse_ip(text).is_some_and(|address| address.to_string() == text)
});

pub(crate) const PROTOCOLS: &[&str] = &["SCTP", "TCP", "UDP"];

fn has_backstep(path: &str) -> bool {
    path.split('/').any(|step| step == "..")
}

/// Go's `ParseIPSloppy`. An IPv4 address in the form of IPv6 counts as IPv4.
pub(crate) fn parse_ip(text: &str) -> Option<IpAddr> {
    if !text.contains(':') {
        return parse_ipv4(text).map(IpAddr::V4);
    }
    let mut groups = Vec::new();
    for group in text.splitn(10, ':') {
        groups.push(match parse_ipv4(group) {
            Some(address) => address.to_string(),
            None if group.len() > 4 => format!("{:0>4}", group.trim_start_matches('0')),
            None => group.to_owned(),
        });
    }
    groups.join(":").parse().ok().map(|address: IpAddr| address.to_canonical())
}

fn parse_ipv4(text: &str) -> Option<Ipv4Addr> {
    let octets: Option<Vec<u8>> = text.splitn(5, '.').map(parse_byte).collect();
    <[u8; 4]>::try_from(octets?).ok().map(Ipv4Addr::from)
}

fn parse_byte(digits: &str) -> Option<u8> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

/// Go's `ParseCIDRSloppy`: the address as it is written, and the length of the prefix.
pub(crate) fn parse_cidr(text: &str) -> Option<(IpAddr, u8)> {
    let (address, length) = text.split_once('/')?;
    let (max, length) = (if address.contains(':') { 128 } else { 32 }, parse_byte(length)?);
    let address = parse_ip(address).filter(|_| length <= max)?;
    Some((address, if max == 128 && address.is_ipv4() { length.saturating_sub(96) } else { length }))
}
