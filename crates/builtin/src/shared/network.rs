//! Addresses and host names, as Services and the kinds around them have them.

use std::net::IpAddr;

use super::{DNS_LABEL, DNS_SUBDOMAIN, parse_cidr, parse_ip};
use crate::form::*;

pub(crate) const IP_FAMILIES: &[&str] = &["IPv4", "IPv6"];

/// Go's `ValidateEndpointIP`.
pub(crate) const ENDPOINT_IP: Format =
    Format::new("an IP address that is not unspecified, loopback or link-local", |text| {
        parse_ip(text).is_some_and(|address| !is_special(address))
    });
pub(crate) const HOST_NAME: Format =
    Format::new("a DNS subdomain in lower case, and no IP address", |name| {
        (DNS_SUBDOMAIN.test)(name) && parse_ip(name).is_none()
    });
/// Go's `IsFullyQualifiedDomainName`.
pub(crate) const FULL_DOMAIN: Format =
    Format::new("a domain in lower case with at least two labels", |name| {
        let name = name.strip_suffix('.').unwrap_or(name);
        name.len() <= 253 && name.contains('.') && name.split('.').all(DNS_LABEL.test)
    });

fn is_special(address: IpAddr) -> bool {
    let is_link_local = match address {
        IpAddr::V4(address) => matches!(address.octets(), [169, 254, ..] | [224, 0, 0, _]),
        IpAddr::V6(address) => address.is_unicast_link_local() || address.segments()[0] & 0xff0f == 0xff02,
    };
    is_link_local || address.is_unspecified() || address.is_loopback()
}

/// The family of an address or a range.
pub(crate) fn ip_family(text: &str) -> Option<&'static str> {
    let address = parse_ip(text).or_else(|| Some(parse_cidr(text)?.0))?;
    Some(if address.is_ipv4() { "IPv4" } else { "IPv6" })
}

/// For a list of addresses or ranges.
pub(crate) fn one_of_each_family(list: At<'_>) {
    one_of_each_family_by(list, "");
}

/// For a list of structs, each with an address in the field `name`.
pub(crate) fn one_of_each_family_by(list: At<'_>, name: &str) {
    let family = |index| ip_family(list.index(index).get(name).text());
    if list.len() > 2 || (family(0).is_some() && family(0) == family(1)) {
        list.invalid("must have at most one of each IP family");
    }
}

/// The first address of a range.
pub(crate) fn first_address(address: IpAddr, prefix: u8) -> IpAddr {
    match address {
        IpAddr::V4(address) => {
            let host = u32::MAX.checked_shr(prefix.into()).unwrap_or(0);
            IpAddr::V4((address.to_bits() & !host).into())
        }
        IpAddr::V6(address) => {
            let host = u128::MAX.checked_shr(prefix.into()).unwrap_or(0);
            IpAddr::V6((address.to_bits() & !host).into())
        }
    }
}

/// The one spelling of an address or a range that every program reads alike.
pub(crate) fn standard_spelling(text: &str) -> Option<String> {
    match parse_cidr(text) {
        Some((address, prefix)) => Some(format!("{}/{prefix}", first_address(address, prefix))),
        None => parse_ip(text).map(|address| address.to_string()),
    }
}

pub(crate) fn warn_of_odd_spelling(address: At<'_>) {
    if let Some(standard) = standard_spelling(address.text()).filter(|standard| standard != address.text()) {
        address.warn(format_args!("{:?} is better written as {standard:?}", address.text()));
    }
}
