//! The node ports of a Service, and the one for its health check.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use kubecodec::{Cause, Status};
use kubecodec_apiserver::Proposal;
use serde_json::Value;

use super::pool::{Held, Pool, candidates};
use crate::json::{items, items_mut, number, text};

const RANGE: Range<u32> = 30000..32768;
const RESERVED: u32 = 86;
const HEALTH_CHECK: &str = "healthCheckNodePort";
const TAKEN: &str = "provided port is already allocated";

fn may_have_ports(spec: &Value) -> bool {
    matches!(text(&spec["type"]), "NodePort" | "LoadBalancer")
}

fn needs_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort"
        || (spec["type"] == "LoadBalancer" && spec["allocateLoadBalancerNodePorts"] != false)
}

fn needs_health_check(spec: &Value) -> bool {
    spec["type"] == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local"
}

pub(super) fn held_by(spec: &Value) -> impl Iterator<Item = i64> {
    let health_check = spec[HEALTH_CHECK].as_i64().filter(|_| needs_health_check(spec));
    let node_ports = items(&spec["ports"]).iter().filter_map(|port| port["nodePort"].as_i64());
    node_ports.filter(|_| may_have_ports(spec)).chain(health_check)
}

pub(super) fn lacks_any(spec: &Value) -> bool {
    (needs_ports(spec) && items(&spec["ports"]).iter().any(|port| port["nodePort"].is_null()))
        || (needs_health_check(spec) && spec[HEALTH_CHECK].is_null())
}

/// Checks the ports that are new to the Service, and chooses those that it lacks.
pub(super) fn assign(spec: &mut Value, write: &Proposal, pool: &Pool) -> Result<(), Status> {
    if !may_have_ports(spec) {
        return Ok(());
    }
    check_stated(spec, write, pool)?;
    let stated: HashSet<_> = held_by(spec).collect();
    let mut free = candidates(RANGE, RESERVED)
        .map(i64::from)
        .filter(|port| !stated.contains(port) && pool.is_free(Held::Port(*port)));
    // A dry run of kube-apiserver counts on from the highest node port, and validation then sees the result.
    let highest = items(&spec["ports"]).iter().filter_map(|port| port["nodePort"].as_i64()).max();
    let mut beyond_range = highest.filter(|&port| write.is_dry_run() && port >= RANGE.end.into());
    let mut choose = || match &mut beyond_range {
        Some(last) => {
            *last = (*last as i32).wrapping_add(1).into();
            Ok(*last)
        }
        None => free.next().ok_or_else(|| Status::internal("failed to allocate a nodePort: range is full")),
    };

    // In a new Service, the protocols of one port share their node port.
    let mut shared = HashMap::new();
    for port in items(&spec["ports"]).iter().rev() {
        shared.extend(port["nodePort"].as_i64().map(|node_port| (number(&port["port"]), node_port)));
    }
    if needs_ports(spec) {
        for port in items_mut(spec, "ports").iter_mut().filter(|port| port["nodePort"].is_null()) {
            let node_port = match shared.get(&number(&port["port"])) {
                Some(&node_port) if write.old().is_none() => node_port,
                _ => choose()?,
            };
            shared.insert(number(&port["port"]), node_port);
            port["nodePort"] = node_port.into();
        }
    }
    if needs_health_check(spec) && spec[HEALTH_CHECK].is_null() {
        spec[HEALTH_CHECK] = choose()?.into();
    }
    Ok(())
}

fn check_stated(spec: &Value, write: &Proposal, pool: &Pool) -> Result<(), Status> {
    // A dry run of kube-apiserver does not hold ports to the range.
    let is_in_range =
        |port: i64| write.is_dry_run() || u32::try_from(port).is_ok_and(|port| RANGE.contains(&port));
    let fault = |port: i64, is_repeated: bool| {
        if pool.kept.contains(&Held::Port(port)) {
            None
        } else if !is_in_range(port) {
            Some(format!(
                "provided port is not in the valid range, which is {}-{}",
                RANGE.start,
                RANGE.end - 1
            ))
        } else {
            (is_repeated || !pool.is_free(Held::Port(port))).then(|| TAKEN.to_owned())
        }
    };
    let mut users = HashMap::new();
    for (index, port) in items(&spec["ports"]).iter().enumerate() {
        let Some(node_port) = port["nodePort"].as_i64() else { continue };
        let is_anothers = *users.entry(node_port).or_insert(&port["port"]) != &port["port"];
        if let Some(why) = fault(node_port, is_anothers && write.old().is_none()) {
            let field = format!("spec.ports[{index}].nodePort");
            return Err(write.invalid([Cause::invalid_value(field, &node_port.into(), why)]));
        }
    }
    if let Some(port) = spec[HEALTH_CHECK].as_i64().filter(|_| needs_health_check(spec))
        && let Some(why) = fault(port, users.contains_key(&port))
    {
        // kube-apiserver has no better code for this.
        return Err(Status::internal(format_args!("failed to allocate spec.{HEALTH_CHECK} {port}: {why}")));
    }
    Ok(())
}
