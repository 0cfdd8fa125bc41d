//! The cluster IPs and IP families of a Service, in a cluster that has IPv4 alone.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::Range;

use kubecodec::{Cause, Status};
use kubecodec_apiserver::Proposal;
use serde_json::{Value, json};

use super::pool::{Held, Pool, candidates};
use crate::json::{is_deleted, items, name, set, text};
use crate::lookup::{Lookup, SERVICE_CIDRS};
use crate::system;

const FIELDS: [&str; 4] = ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"];
const HEADLESS: &str = "None";
const SINGLE_STACK: &str = "SingleStack";
const DUAL_STACK: &str = "RequireDualStack";

fn has_addresses(spec: &Value) -> bool {
    !spec.is_null() && spec["type"] != "ExternalName"
}

pub(super) fn held_by(spec: &Value) -> impl Iterator<Item = Ipv4Addr> {
    let stated = items(&spec["clusterIPs"]).iter().chain([&spec["clusterIP"]]);
    stated.filter(|_| has_addresses(spec)).filter_map(|address| text(address).parse().ok())
}

pub(super) fn lacks_one(spec: &Value) -> bool {
    has_addresses(spec)
        && spec["clusterIP"].is_null()
        && spec["clusterIPs"].is_null()
        && spec["ipFamilies"][0] != "IPv6"
}

/// Fills in the families, and finds the faults with which nothing can be allocated. `old` is null for a create.
pub(super) fn complete(spec: &mut Value, old: &Value) -> Result<(), Cause> {
    if !has_addresses(spec) {
        return Ok(());
    }
    for field in ["ipFamilies", "ipFamilyPolicy"] {
        if has_addresses(old) && spec[field].is_null() {
            set(spec, field, old[field].clone());
        }
    }
    let is_unchanged = has_addresses(old) && FIELDS.iter().all(|&field| spec[field] == old[field]);
    let mut completed = spec.clone();
    match check_addresses(spec, old).and_then(|()| fill_families(&mut completed, old)) {
        Ok(()) => *spec = completed,
        // It may come from a cluster with IPv6, or from a release that checked nothing.
        Err(_) if is_unchanged => {}
        Err(cause) => return Err(cause),
    }
    Ok(())
}

fn check_addresses(spec: &Value, old: &Value) -> Result<(), Cause> {
    let addresses = &spec["clusterIPs"];
    for (index, address) in items(addresses).iter().enumerate() {
        if address != HEADLESS && text(address).parse::<IpAddr>().is_err() {
            return Err(Cause::invalid_value(
                format!("spec.clusterIPs[{index}]"),
                address,
                "must be an IP address",
            ));
        }
    }
    if has_addresses(old) && !old["clusterIP"].is_null() && old["clusterIP"] != spec["clusterIP"] {
        return Err(Cause::invalid_value("spec.clusterIPs[0]", addresses, "may not change once set"));
    }
    Ok(())
}

/// Follows `initIPFamilies` of kube-apiserver's storage for Services.
fn fill_families(spec: &mut Value, old: &Value) -> Result<(), Cause> {
    // The cluster does nothing for such a Service, so it may have any family.
    let is_free_standing = spec["clusterIP"] == HEADLESS && spec["selector"].is_null();
    if spec["ipFamilyPolicy"].is_null() {
        spec["ipFamilyPolicy"] = if is_free_standing { DUAL_STACK } else { SINGLE_STACK }.into();
    }
    let policy = spec["ipFamilyPolicy"].clone();
    let wrong_policy = |why| Err(Cause::invalid_value("spec.ipFamilyPolicy", &policy, why));
    for list in ["clusterIPs", "ipFamilies"] {
        let (count, old_count) = (items(&spec[list]).len(), items(&old[list]).len());
        if policy == SINGLE_STACK && count > 1 {
            if spec[list] != old[list] {
                return wrong_policy("must be PreferDualStack or RequireDualStack for two IP families");
            }
            spec[list] = json!([old[list][0]]);
        } else if policy != SINGLE_STACK && count == 1 && old_count > 1 {
            return wrong_policy("must be SingleStack to give up the second IP family");
        }
    }

    let mut families = items(&spec["ipFamilies"]).to_vec();
    for (index, address) in items(&spec["clusterIPs"]).iter().enumerate() {
        let has_family = families.get(index).is_some_and(|family| family == "IPv6");
        if text(address).contains(':') && !has_family {
            let why = "IPv6 is not configured on this cluster";
            return Err(Cause::invalid_value(format!("spec.clusterIPs[{index}]"), &spec["clusterIPs"], why));
        }
    }
    if families.is_empty() {
        families.push("IPv4".into());
    }
    if is_free_standing {
        if families.len() == 1 && policy != SINGLE_STACK {
            families.push(if families[0] == "IPv4" { "IPv6" } else { "IPv4" }.into());
        }
    } else if policy == DUAL_STACK {
        return wrong_policy("this cluster is not configured for dual-stack services");
    } else if let Some(index) = families.iter().position(|family| family != "IPv4") {
        let why = "not configured on this cluster";
        return Err(Cause::invalid_value(format!("spec.ipFamilies[{index}]"), &families[index], why));
    } else if items(&spec["clusterIPs"]).len() > 1 {
        return Err(Cause::invalid_value(
            "spec.clusterIPs",
            &spec["clusterIPs"],
            "may have one address of a family",
        ));
    }
    spec["ipFamilies"] = families.into();
    Ok(())
}

/// The addresses of each IPv4 ServiceCIDR, the first one's first.
pub(super) async fn ranges(lookup: &Lookup) -> Result<Vec<Range<u32>>, Status> {
    let mut objects = lookup.list(SERVICE_CIDRS, None).await?;
    objects.retain(|object| !is_deleted(object));
    objects.sort_by_key(|object| name(object) != system::NAME);
    let stated = objects.iter().flat_map(|object| items(&object["spec"]["cidrs"]));
    let mut ranges = Vec::from_iter(stated.filter_map(|cidr| usable(text(cidr))));
    if ranges.is_empty() {
        ranges.extend(usable(system::SERVICE_RANGE));
    }
    Ok(ranges)
}

/// All but the addresses of the network and of its broadcast.
fn usable(cidr: &str) -> Option<Range<u32>> {
    let (address, length) = cidr.split_once('/')?;
    let hosts = u32::MAX.checked_shr(length.parse().ok()?).filter(|&hosts| hosts > 1)?;
    let network = address.parse::<Ipv4Addr>().ok()?.to_bits() & !hosts;
    Some(network + 1..network + hosts)
}

/// Checks the addresses that are new to the Service, or chooses one.
pub(super) fn assign(
    spec: &mut Value,
    write: &Proposal,
    ranges: &[Range<u32>],
    pool: &Pool,
) -> Result<(), Status> {
    for address in held_by(spec).filter(|&address| !pool.kept.contains(&Held::Address(address))) {
        let why = if !ranges.iter().any(|range| range.contains(&address.to_bits())) {
            "it is in the range of no ServiceCIDR"
        } else if !pool.is_free(Held::Address(address)) {
            "provided IP is already allocated"
        } else {
            continue;
        };
        let why = format_args!("failed to allocate IP {address}: {why}");
        return Err(write.invalid([Cause::invalid_value("spec.clusterIPs", &spec["clusterIPs"], why)]));
    }
    if !lacks_one(spec) {
        return Ok(());
    }
    let is_system = write.namespace() == Some("default") && name(write.object()) == system::NAME;
    let first = ranges.first().filter(|_| is_system).map(|range| range.start);
    let others =
        ranges.iter().flat_map(|range| candidates(range.clone(), (range.len() as u32 / 16).clamp(16, 256)));
    let mut addresses = first.into_iter().chain(others).map(Ipv4Addr::from_bits);
    let free = addresses.find(|&address| pool.is_free(Held::Address(address)));
    let full = || Status::internal("failed to allocate a cluster IP: the range of every ServiceCIDR is full");
    spec["clusterIP"] = free.ok_or_else(full)?.to_string().into();
    spec["clusterIPs"] = json!([spec["clusterIP"]]);
    Ok(())
}
