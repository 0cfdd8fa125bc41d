//! Services, and what routes to them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::encode::table::Cell;
use crate::encode::table::builtin::declare::CellSource::{Labels, Optional, Selector, Text, With};
use crate::encode::table::builtin::declare::{AGE, Declared, NAME, column, name};
use crate::encode::table::builtin::part::Part;
use crate::encode::table::builtin::row::Row;
use crate::encode::table::builtin::text::{NONE, UNKNOWN, and_more, first_three, in_group, join, or};

pub(super) const SERVICE: &[Declared] = &[
    NAME,
    column("Type", "How it is exposed.", Text("spec.type")),
    column("Cluster-IP", "Its first address in the cluster.", With(cluster_ip)),
    column("External-IP", "Its addresses from outside.", With(external_ips)),
    column("Port(s)", "Its ports, each with its node port and protocol.", With(service_ports)),
    AGE,
    column("Selector", "The labels of the pods behind it.", Labels("spec.selector")).wide(),
];

fn cluster_ip(row: &Row<'_>) -> Cell {
    let [one, all] = row.spec.pick(["clusterIP", "clusterIPs"]);
    all.first().text_or(one.text_or(NONE)).into()
}

fn external_ips(row: &Row<'_>) -> Cell {
    let [service_type, own, name] = row.spec.pick(["type", "externalIPs", "externalName"]);
    match &*service_type.text() {
        "ClusterIP" | "NodePort" => or(join(own.texts(), ","), NONE).into(),
        "LoadBalancer" => or(join(balancers(row).into_iter().chain(own.texts()), ","), "<pending>").into(),
        "ExternalName" => name.text().into(),
        _ => UNKNOWN.into(),
    }
}

fn balancers<'a>(row: &Row<'a>) -> BTreeSet<Cow<'a, str>> {
    let points = row.get("status.loadBalancer.ingress").elements();
    let addresses = points.map(|point| point.get("ip").text_or(point.get("hostname").text()));
    addresses.filter(|address| !address.is_empty()).collect()
}

fn service_ports(row: &Row<'_>) -> Cell {
    let ports = row.get("spec.ports").elements().map(|port| {
        let [number, on_nodes, protocol] = port.pick(["port", "nodePort", "protocol"]);
        match (number.integer(), on_nodes.integer(), protocol.text_or("TCP")) {
            (number, on_nodes @ 1.., protocol) => format!("{number}:{on_nodes}/{protocol}"),
            (number, _, protocol) => format!("{number}/{protocol}"),
        }
    });
    or(join(ports, ","), NONE).into()
}

pub(super) const ENDPOINTS: &[Declared] =
    &[NAME, column("Endpoints", "The first ready addresses, with their ports.", With(endpoints)), AGE];

/// Each address counts once for each port, so those past the third are counted without being visited.
fn endpoints(row: &Row<'_>) -> Cell {
    let subsets = row.get("subsets");
    if subsets.count() == 0 {
        return NONE.into();
    }
    let mut shown = Vec::new();
    let mut count = 0_usize;
    for [addresses, ports] in subsets.elements().map(|subset| subset.pick(["addresses", "ports"])) {
        let ips = Vec::from_iter(addresses.elements().map(|address| address.get("ip").text()));
        let mut ports = Vec::from_iter(ports.elements().map(|port| Some(port.get("port").integer())));
        ports.resize(ports.len().max(1), None);
        count = count.saturating_add(ips.len().saturating_mul(ports.len()));
        let pairs = ports.iter().flat_map(|port| ips.iter().map(move |ip| (ip, port)));
        shown.extend(pairs.take(3 - shown.len()).map(|(ip, port)| match port {
            Some(port) if ip.contains(':') => format!("[{ip}]:{port}"),
            Some(port) => format!("{ip}:{port}"),
            None => ip.to_string(),
        }));
    }
    and_more(shown.join(","), count - shown.len()).into()
}

pub(super) const ENDPOINT_SLICE: &[Declared] = &[
    NAME,
    column("AddressType", "The family of its addresses.", Text("addressType")),
    column("Ports", "Its first ports.", With(slice_ports)),
    column("Endpoints", "Its first addresses.", With(slice_addresses)),
    AGE,
];

fn slice_ports(row: &Row<'_>) -> Cell {
    let ports = row.get("ports").elements().map(|port| match port.get("port").as_integer() {
        Some(number) => number.to_string().into(),
        None => port.get("name").as_text().unwrap_or("*".into()),
    });
    first_three(ports).into()
}

fn slice_addresses(row: &Row<'_>) -> Cell {
    first_three(row.get("endpoints").elements().flat_map(|endpoint| endpoint.get("addresses").texts())).into()
}

pub(super) const INGRESS: &[Declared] = &[
    NAME,
    column("Class", "Its IngressClass.", Optional("spec.ingressClassName", NONE)),
    column("Hosts", "The first hosts of its rules.", With(hosts)),
    column("Address", "Where its load balancer listens.", With(|row| join(balancers(row), ",").into())),
    column("Ports", "80, and 443 if it has TLS.", With(ingress_ports)),
    AGE,
];

/// Upstream counts the rules without a host among the rest.
fn hosts(row: &Row<'_>) -> Cell {
    let rules = row.get("spec.rules");
    let mut hosts = rules.elements().map(|rule| rule.get("host").text());
    let shown = join(hosts.by_ref().filter(|host| !host.is_empty()).take(3), ",");
    let left_out = if hosts.next().is_some() { rules.elements().count() - 3 } else { 0 };
    and_more(or(shown, "*"), left_out).into()
}

fn ingress_ports(row: &Row<'_>) -> Cell {
    if row.get("spec.tls").count() == 0 { "80" } else { "80, 443" }.into()
}

pub(super) const INGRESS_CLASS: &[Declared] = &[
    NAME.until(35),
    name(With(|row| row.name_or_default(&["ingressclass.kubernetes.io/is-default-class"]).into())).since(36),
    column("Controller", "Who serves its Ingresses.", Text("spec.controller")),
    column("Parameters", "The object with that controller's settings.", With(class_parameters)),
    AGE,
];

fn class_parameters(row: &Row<'_>) -> Cell {
    let parameters = row.get("spec.parameters");
    let [kind, group, name] = parameters.pick(["kind", "apiGroup", "name"]).map(Part::text);
    if parameters.is_struct() { format!("{}/{name}", in_group(&kind, &group)).into() } else { NONE.into() }
}

pub(super) const NETWORK_POLICY: &[Declared] =
    &[NAME, column("Pod-Selector", "The pods that it applies to.", Selector("spec.podSelector")), AGE];

pub(super) const SERVICE_CIDR: &[Declared] = &[
    NAME,
    column("CIDRs", "Its ranges of addresses.", With(|row| join(row.get("spec.cidrs").texts(), ",").into())),
    AGE,
];

pub(super) const IP_ADDRESS: &[Declared] =
    &[NAME, column("ParentRef", "The object that has the address.", With(parent)), AGE.without_heading()];

fn parent(row: &Row<'_>) -> Cell {
    let parent = row.get("spec.parentRef");
    let [resource, group, namespace, name] =
        parent.pick(["resource", "group", "namespace", "name"]).map(Part::text);
    match in_group(&resource, &group).to_lowercase() {
        _ if !parent.is_struct() => NONE.into(),
        resource if namespace.is_empty() => format!("{resource}/{name}").into(),
        resource => format!("{resource}/{namespace}/{name}").into(),
    }
}
