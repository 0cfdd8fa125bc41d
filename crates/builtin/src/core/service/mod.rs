//! Services. Whoever allocates addresses and node ports does so first, and no rule here needs that it happened.

mod strategy;

pub use strategy::carry_over_service_spec;
pub(super) use strategy::prepare;
use strategy::{has_health_check, is_external};

use std::collections::HashSet;

use crate::form::*;
use crate::shared::*;

pub(super) const SERVICE: &[Rule] = &[
    field("spec").fields(SPEC),
    field("status").fields(&[field("loadBalancer").fields(&[field("ingress").each(INGRESS)])]),
    check(annotations_suit_spec),
    check(only_a_balancer_has_ingress),
];

const SPEC: &[Rule] = &[
    field("type").default("ClusterIP").one_of(&["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]),
    field("selector").fields(LABELS),
    field("ports").unique_by(&["name"]).each(PORT).check(several_ports_have_names),
    field("ports").unique_by(&["port", "protocol"]).check(node_ports_differ),
    field("ports").when("type", &["ClusterIP"]).each(&[field("nodePort").forbidden("the type is ClusterIP")]),
    field("sessionAffinity").default("None").one_of(&["ClientIP", "None"]),
    pointer("sessionAffinityConfig").when("sessionAffinity", &["ClientIP"]).default_empty().fields(AFFINITY),
    field("externalIPs").each(&[this().is(ENDPOINT_IP).check(warn_of_odd_spelling)]),
    field("externalTrafficPolicy").one_of(&["Cluster", "Local"]),
    pointer("internalTrafficPolicy").one_of(&["Cluster", "Local"]),
    pointer("trafficDistribution").one_of(&["PreferClose", "PreferSameNode", "PreferSameZone"]),
    field("healthCheckNodePort").range(1, 65535),
    field("loadBalancerIP").check(warn_of_odd_spelling),
    include(ALIAS).when("type", &["ExternalName"]),
    include(ADDRESSED).unless("type", &["ExternalName"]),
    include(HEADLESS).when("clusterIP", &["None"]),
    include(BALANCER).when("type", &["LoadBalancer"]),
    include(NO_BALANCER).unless("type", &["LoadBalancer"]),
    fill(default_by_type_and_affinity),
    check(external_fields_suit_type),
];

const PORT: &[Rule] = &[
    field("name").is(DNS_LABEL),
    field("port").always().range(1, 65535),
    field("protocol").default("TCP").one_of(PROTOCOLS),
    fill(|port| port.fill("targetPort", port["port"].clone())),
    field("targetPort").always().check(port_or_name),
    pointer("appProtocol").is(QUALIFIED_NAME),
];

const AFFINITY: &[Rule] = &[pointer("clientIP")
    .default_empty()
    .fields(&[pointer("timeoutSeconds").default_number(10800).range(1, 86400)])];

const ALIAS: &[Rule] = &[
    field("externalName").required().is(EXTERNAL_NAME),
    field("externalName").when("externalName", &["."]).forbidden("").reason(Reason::Required),
    field("clusterIPs").forbidden("the type is ExternalName"),
    field("ipFamilies").forbidden("the type is ExternalName"),
    pointer("ipFamilyPolicy").forbidden("the type is ExternalName"),
    field("externalIPs").warn("it is ignored, since the type is ExternalName"),
];

const ADDRESSED: &[Rule] = &[
    field("ports").unless("clusterIP", &["None"]).required(),
    field("ipFamilies").unique().each(&[this().one_of(IP_FAMILIES)]),
    pointer("ipFamilyPolicy").one_of(&["PreferDualStack", "RequireDualStack", "SingleStack"]),
    pointer("internalTrafficPolicy").default("Cluster"),
    field("externalName").warn("it is ignored, since the type is not ExternalName"),
    field("clusterIPs").check(one_of_each_family),
    check(cluster_ips_agree),
    check(cluster_ips_stay).on_update(),
];

const HEADLESS: &[Rule] = &[
    field("loadBalancerIP").warn("a headless Service ignores it"),
    field("externalIPs").warn("a headless Service ignores it"),
    field("sessionAffinity").when("sessionAffinity", &["ClientIP"]).warn("a headless Service ignores it"),
];

const BALANCER: &[Rule] = &[
    pointer("allocateLoadBalancerNodePorts").default_flag(true),
    pointer("loadBalancerClass").is(QUALIFIED_NAME),
    field("loadBalancerSourceRanges").at("LoadBalancerSourceRanges").each(&[this().is(SOURCE_RANGE)]),
    field("loadBalancerSourceRanges").each(&[check(warn_of_odd_spelling)]),
    check(balancer_stays).on_update(),
];

const NO_BALANCER: &[Rule] = &[
    pointer("allocateLoadBalancerNodePorts").forbidden(NEEDS_BALANCER),
    pointer("loadBalancerClass").forbidden(NEEDS_BALANCER),
    field("loadBalancerSourceRanges").at("LoadBalancerSourceRanges").forbidden(NEEDS_BALANCER),
];

const INGRESS: &[Rule] = &[
    field("ip").is(IP),
    field("hostname").is(HOST_NAME),
    pointer("ipMode").unless("ip", &[""]).default("VIP").one_of(&["Proxy", "VIP"]),
    pointer("ipMode").when("ip", &[""]).forbidden("there is no ip"),
];

const NEEDS_BALANCER: &str = "the type is not LoadBalancer";
const EXTERNAL_NAME: Format =
    Format::new(DNS_SUBDOMAIN.expected, |name| (DNS_SUBDOMAIN.test)(name.strip_suffix('.').unwrap_or(name)));
const SOURCE_RANGE: Format = Format::new(CIDR.expected, |range| (CIDR.test)(range.trim()));

fn default_by_type_and_affinity(spec: &mut Edit<'_>) {
    if spec["sessionAffinity"] == "None" {
        spec.take("sessionAffinityConfig");
    }
    if is_external(spec) {
        spec.fill("externalTrafficPolicy", "Cluster");
    }
}

/// For the ports of a Service or of Endpoints.
pub(super) fn several_ports_have_names(ports: At<'_>) {
    for name in ports.items().map(|port| port.get("name")).filter(|name| name.is_zero() && ports.len() > 1) {
        name.required("there are several ports");
    }
}

fn node_ports_differ(ports: At<'_>) {
    let mut seen = HashSet::new();
    for port in ports.items() {
        let number = port.get("nodePort");
        if !number.is_zero() && !seen.insert((number.number(), port.get("protocol").text())) {
            number.duplicate();
        }
    }
}

fn cluster_ips_agree(spec: At<'_>) {
    let addresses = spec.get("clusterIPs");
    if !addresses.is_zero() && addresses.index(0).text() != spec.get("clusterIP").text() {
        addresses.invalid("must start with clusterIP");
    }
    for (index, address) in addresses.items().enumerate() {
        let family = spec.get("ipFamilies").index(index).text();
        if index == 0 && address.text() == "None" {
            if addresses.len() > 1 {
                addresses.invalid("must have nothing after None");
            }
            if matches!(spec.get("type").text(), "LoadBalancer" | "NodePort") {
                address.invalid("must not be None for this type");
            }
        } else if address.must_be(IP)
            && IP_FAMILIES.contains(&family)
            && ip_family(address.text()) != Some(family)
        {
            address.invalid(format_args!("must be an {family} address, as ipFamilies says"));
        }
    }
}

/// A second family can be added and removed, but nothing can be replaced.
fn cluster_ips_stay(spec: At<'_>) {
    let was_and_is_headless = spec.old["clusterIP"] == "None" && spec.value["clusterIP"] == "None";
    if spec.old["type"] == "ExternalName" || was_and_is_headless {
        return;
    }
    for list in [spec.get("clusterIPs"), spec.get("ipFamilies")] {
        for element in list.items().filter(|element| element.before().exists() && element.is_changed()) {
            element.invalid("may not change once set");
        }
        let policy = spec.get("ipFamilyPolicy");
        if list.len() == 1 && list.before().len() > 1 && policy.text() != "SingleStack" {
            policy.invalid("must be SingleStack to give up the second family");
        }
    }
}

fn balancer_stays(spec: At<'_>) {
    let (class, port) = (spec.get("loadBalancerClass"), spec.get("healthCheckNodePort"));
    if spec.old["type"] == "LoadBalancer" && class.is_changed() {
        class.invalid("may not change once set");
    }
    if has_health_check(spec.old)
        && has_health_check(spec.value)
        && !port.before().is_zero()
        && port.is_changed()
    {
        port.forbidden("field is immutable");
    }
}

fn external_fields_suit_type(spec: At<'_>) {
    let (policy, port) = (spec.get("externalTrafficPolicy"), spec.get("healthCheckNodePort"));
    if !policy.is_zero() && !is_external(spec.value) {
        policy.invalid("may only be set for externally-accessible services");
    }
    if !port.is_zero() && !has_health_check(spec.value) {
        port.invalid("needs the type LoadBalancer and the externalTrafficPolicy Local");
    }
}

fn annotations_suit_spec(service: At<'_>) {
    let annotations = service.get("metadata.annotations");
    let mode = annotations.key("service.kubernetes.io/topology-mode");
    let hints = annotations.key("service.kubernetes.io/topology-aware-hints");
    if hints.exists() {
        hints.warn("it is deprecated, so use service.kubernetes.io/topology-mode");
        if mode.exists() && mode.value != hints.value {
            mode.invalid("must equal service.kubernetes.io/topology-aware-hints");
        }
    }

    let ranges = annotations.key("service.beta.kubernetes.io/load-balancer-source-ranges");
    if ranges.exists() && service.get("spec.loadBalancerSourceRanges").is_zero() {
        if service.get("spec.type").text() != "LoadBalancer" {
            ranges.forbidden(NEEDS_BALANCER);
        }
        if !ranges.text().trim().is_empty() && !ranges.text().split(',').all(SOURCE_RANGE.test) {
            ranges.invalid("must be ranges such as 10.0.0.0/8, with commas between them");
        }
    }
}

fn only_a_balancer_has_ingress(service: At<'_>) {
    let ingress = service.get("status.loadBalancer.ingress");
    if !ingress.is_zero() && service.get("spec.type").text() != "LoadBalancer" {
        ingress.forbidden(NEEDS_BALANCER);
    }
}
