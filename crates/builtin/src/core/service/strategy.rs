//! What a Service keeps through an update, and what it loses with its type.

use std::collections::{HashMap, HashSet};

use kubecodec::patch::Context;
use serde_json::{Value, json};

use crate::form::*;

/// Whether a spec has a use for some field.
type Need = fn(&Value) -> bool;

/// An update that ends the need drops the field, unless it also changes it.
const DEPENDENT_FIELDS: [(&str, Need); 8] = [
    ("clusterIP", has_cluster_ip),
    ("clusterIPs", has_cluster_ip),
    ("ipFamilies", has_cluster_ip),
    ("ipFamilyPolicy", has_cluster_ip),
    ("healthCheckNodePort", has_health_check),
    ("allocateLoadBalancerNodePorts", is_balancer),
    ("loadBalancerClass", is_balancer),
    ("externalTrafficPolicy", is_external),
];

/// An update that leaves one of these out keeps it, for as long as the need lasts.
const ALLOCATED_FIELDS: [(&str, Need); 3] = [
    ("clusterIP", has_cluster_ip),
    ("clusterIPs", has_cluster_ip),
    ("healthCheckNodePort", has_health_check),
];

pub(in crate::core) fn prepare(service: &mut Edit<'_>, write: &Context<'_>) {
    if !write.subresource().is_empty() {
        return;
    }
    if !is_balancer(&service["spec"]) {
        service.take("status.loadBalancer.ingress");
    }
    let Some(mut spec) = service.at("spec") else { return };
    carry_over(&mut spec, write.old());
    // kube-apiserver validates this field of an ExternalName, and then never shows it.
    if !has_cluster_ip(&spec) && matches!(spec["internalTrafficPolicy"].as_str(), Some("Cluster" | "Local")) {
        spec.take("internalTrafficPolicy");
    }
}

/// Gives the `spec` of a Service the addresses and ports of the `old` Service that an update leaves out, and drops
/// those that its new type has no use for. The rules do this too, but only after an allocator has had its turn.
pub fn carry_over_service_spec(spec: &mut Value, old: Option<&Value>) {
    Edit::run(spec, |spec| carry_over(spec, old));
}

fn carry_over(spec: &mut Edit<'_>, old: Option<&Value>) {
    if let Some(old) = old {
        keep_allocated(spec, &old["spec"]);
        drop_unneeded(spec, &old["spec"]);
    }
    if !is_zero(&spec["clusterIP"]) {
        spec.fill("clusterIPs", json!([spec["clusterIP"]]));
    }
}

fn keep_allocated(spec: &mut Edit<'_>, old: &Value) {
    for (name, is_needed) in ALLOCATED_FIELDS {
        if is_needed(old) && is_needed(spec) {
            spec.fill(name, old[name].clone());
        }
    }
    // A client that knows only `clusterIP` means the list too.
    if spec["clusterIP"] != old["clusterIP"] && spec["clusterIPs"] == old["clusterIPs"] {
        spec.take("clusterIPs");
    }
    if allocates_node_ports(old) && allocates_node_ports(spec) {
        let taken = node_ports(spec);
        let free = ports(old).filter(|port| port["nodePort"].as_i64().is_some_and(|n| !taken.contains(&n)));
        let by_name: HashMap<_, _> = free.map(|port| (&port["name"], &port["nodePort"])).collect();
        for mut port in spec.each("ports") {
            if let Some(number) = by_name.get(&port["name"]).map(|&number| number.clone()) {
                port.fill("nodePort", number);
            }
        }
    }
}

fn drop_unneeded(spec: &mut Edit<'_>, old: &Value) {
    for (name, is_needed) in DEPENDENT_FIELDS {
        if is_needed(old) && !is_needed(spec) && spec[name] == old[name] {
            spec.take(name);
        }
    }
    if has_node_ports(old) && !has_node_ports(spec) && node_ports(spec).is_subset(&node_ports(old)) {
        for mut port in spec.each("ports") {
            port.take("nodePort");
        }
    }
}

fn ports(spec: &Value) -> impl Iterator<Item = &Value> {
    spec["ports"].as_array().into_iter().flatten()
}

fn node_ports(spec: &Value) -> HashSet<i64> {
    ports(spec).filter_map(|port| port["nodePort"].as_i64()).collect()
}

fn has_cluster_ip(spec: &Value) -> bool {
    spec["type"] != "ExternalName"
}

fn is_balancer(spec: &Value) -> bool {
    spec["type"] == "LoadBalancer"
}

fn has_node_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort" || is_balancer(spec)
}

fn allocates_node_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort" || (is_balancer(spec) && spec["allocateLoadBalancerNodePorts"] != false)
}

pub(super) fn has_health_check(spec: &Value) -> bool {
    is_balancer(spec) && spec["externalTrafficPolicy"] == "Local"
}

pub(super) fn is_external(spec: &Value) -> bool {
    has_node_ports(spec) || (spec["type"] == "ClusterIP" && !is_zero(&spec["externalIPs"]))
}
