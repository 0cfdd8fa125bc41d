//! IP addresses and CIDR ranges. Neither may have a zone, or be IPv4 mapped into IPv6.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::cel::call::{Call, Declaration};
use crate::cel::meter::Fault;
use crate::cel::value::{Outcome, Value};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("ip(string) ip", |call| address(call, 0).map(Value::Ip)),
    ("isIP(string) bool", |call| Ok(Value::Bool(parse_address(call.scan(0)?).is_some()))),
    ("ip.isCanonical(string) bool", |call| Ok(Value::Bool(address(call, 0)?.to_string() == call.text(0)))),
    (".family(ip) int", |call| Ok(Value::Int(if address(call, 0)?.is_ipv4() { 4 } else { 6 }))),
    (".isUnspecified(ip) bool", |call| test(call, |address| address.is_unspecified())),
    (".isLoopback(ip) bool", |call| test(call, |address| address.is_loopback())),
    (".isLinkLocalUnicast(ip) bool", |call| test(call, is_link_local_unicast)),
    (".isLinkLocalMulticast(ip) bool", |call| {
        test(call, |address| match address {
            IpAddr::V4(address) => matches!(address.octets(), [224, 0, 0, _]),
            IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
        })
    }),
    (".isGlobalUnicast(ip) bool", |call| {
        test(call, |address| {
            let is_special = address.is_unspecified() || address.is_loopback() || address.is_multicast();
            !is_special && !is_link_local_unicast(address) && address != Ipv4Addr::BROADCAST
        })
    }),
    ("cidr(string) cidr", |call| range(call, 0).map(|(address, bits)| Value::Cidr(address, bits))),
    ("isCIDR(string) bool", |call| Ok(Value::Bool(parse_range(call.scan(0)?).is_some()))),
    (".ip(cidr) ip", |call| Ok(Value::Ip(range(call, 0)?.0))),
    (".prefixLength(cidr) int", |call| Ok(Value::Int(range(call, 0)?.1.into()))),
    (".masked(cidr) cidr", |call| {
        range(call, 0).map(|(address, bits)| Value::Cidr(masked(address, bits), bits))
    }),
    (".containsIP(cidr, ip|string) bool", |call| {
        let (network, bits) = range(call, 0)?;
        let address =
            address(call, 1).map_err(|fault| if fault.is_fatal() { fault } else { Fault::NoOverload })?;
        Ok(Value::Bool(masked(address, bits) == masked(network, bits)))
    }),
    (".containsCIDR(cidr, cidr|string) bool", |call| {
        let (network, bits) = range(call, 0)?;
        let (inner, inner_bits) = range(call, 1)?;
        Ok(Value::Bool(bits <= inner_bits && masked(inner, bits) == masked(network, bits)))
    }),
];

fn parse_address(text: &str) -> Option<IpAddr> {
    text.parse().ok().filter(|address: &IpAddr| address.to_canonical() == *address)
}

fn parse_range(text: &str) -> Option<(IpAddr, u8)> {
    let (address, length) = text.split_once('/')?;
    let address = parse_address(address)?;
    let bits: u8 = length.parse().ok()?;
    (bits.to_string() == length && bits <= if address.is_ipv4() { 32 } else { 128 })
        .then_some((address, bits))
}

fn address(call: Call<'_, '_>, index: usize) -> Result<IpAddr, Fault> {
    match call.arguments[index] {
        Value::Ip(address) => Ok(address),
        _ => parse_address(call.text(index)).ok_or(Fault::new("the string is not an IP address")),
    }
}

fn range(call: Call<'_, '_>, index: usize) -> Result<(IpAddr, u8), Fault> {
    match call.arguments[index] {
        Value::Cidr(address, bits) => Ok((address, bits)),
        _ => parse_range(call.text(index)).ok_or(Fault::new("the string is not a CIDR range")),
    }
}

fn test<'a>(call: Call<'_, 'a>, holds: fn(IpAddr) -> bool) -> Outcome<'a> {
    Ok(Value::Bool(holds(address(call, 0)?)))
}

fn is_link_local_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn masked(address: IpAddr, bits: u8) -> IpAddr {
    let mask = !u128::MAX.checked_shr(bits.into()).unwrap_or(0);
    match address {
        IpAddr::V4(address) => (address & Ipv4Addr::from_bits((mask >> 96) as u32)).into(),
        IpAddr::V6(address) => (address & Ipv6Addr::from_bits(mask)).into(),
    }
}
