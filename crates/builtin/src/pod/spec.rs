//! A `PodSpec`.

use std::collections::HashSet;

use super::container::{CONTAINER, EPHEMERAL_CONTAINER, INIT_CONTAINER, TRIMMED};
use super::parts::{LASTING_LISTS, all_containers, texts};
use super::placement::{AFFINITY, SPREAD_CONSTRAINT, spreads_differ};
use super::{probe, resources, security, volume};
use crate::form::*;
use crate::shared::*;

pub(super) const SPEC: &[Rule] = &[
    drop_with("image", volume::drop_image_volumes),
    field("volumes").unique_by(&["name"]).each(volume::VOLUME),
    field("containers").required().each(CONTAINER),
    field("initContainers").each(INIT_CONTAINER),
    field("ephemeralContainers").each(EPHEMERAL_CONTAINER),
    field("restartPolicy").default("Always").one_of(&["Always", "OnFailure", "Never"]),
    pointer("terminationGracePeriodSeconds").default_number(30),
    pointer("activeDeadlineSeconds").range(1, i32::MAX as i64),
    field("dnsPolicy").default("ClusterFirst").one_of(DNS_POLICIES),
    pointer("dnsConfig").fields(DNS_CONFIG),
    pointer("dnsConfig").when("dnsPolicy", &["None"]).required().fields(&[field("nameservers").required()]),
    field("hostname").is(DNS_LABEL),
    field("subdomain").is(DNS_LABEL),
    pointer("hostnameOverride").disabled(),
    field("hostAliases").each(HOST_ALIAS),
    fill(alias_service_account),
    field("serviceAccountName").is(DNS_SUBDOMAIN),
    pointer("securityContext").default_empty(),
    include(security::POD_SECURITY),
    field("nodeName").is(DNS_SUBDOMAIN),
    field("nodeSelector").fields(LABELS),
    pointer("affinity").fields(AFFINITY),
    field("tolerations").fields(TOLERATIONS),
    field("topologySpreadConstraints").each(SPREAD_CONSTRAINT).check(spreads_differ),
    field("schedulerName").default("default-scheduler"),
    field("schedulingGates").unique().each(&[field("name").always().at("").is(QUALIFIED_NAME)]),
    field("readinessGates").each(&[field("conditionType").always().is(QUALIFIED_NAME)]),
    field("priorityClassName").is(DNS_SUBDOMAIN),
    include(PREEMPTION_POLICY),
    pointer("runtimeClassName").is(DNS_SUBDOMAIN),
    field("overhead").fill(round_up).check(resources::overhead),
    pointer("resources").fields(resources::POD_RESOURCES),
    field("resourceClaims").unique_by(&["name"]).each(RESOURCE_CLAIM),
    check(container_names_differ),
    check(host_ports_differ),
    check(host_ports_are_container_ports).when("hostNetwork", &["true"]),
    check(resizes_restart_nothing).when("restartPolicy", &["Never"]),
    check(probe::sleeps_fit_in_grace_period),
    check(resources::claims_exist),
    check(resources::containers_fit_in_pod).unless("resources", &[""]),
    check(volume::mounts_have_volumes),
];

/// What a template is spared.
pub(super) const ONLY_IN_A_POD: &[Rule] = &[
    pointer("enableServiceLinks").default_flag(true),
    pointer("terminationGracePeriodSeconds").fill(replace_negative_period),
    fill(resources::default_requests),
    fill(default_host_ports).when("hostNetwork", &["true"]),
    field("containers").each(&[field("image").is(TRIMMED)]),
    field("initContainers").each(&[field("image").is(TRIMMED)]),
    field("ephemeralContainers").on_create().forbidden("they can only be added to a pod that exists"),
    field("nodeName").on_create().unless("schedulingGates", &[""]).forbidden("the pod has schedulingGates"),
    field("volumes").when("serviceAccountName", &[""]).each(volume::WITHOUT_TOKENS),
    field("volumes").check(volume::ephemeral_claims_have_names),
];

const DNS_POLICIES: &[&str] = &["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"];

const DNS_CONFIG: &[Rule] = &[
    field("nameservers").max_items(3).reason(Reason::Invalid).each(&[this().is(IP)]),
    field("searches").max_items(32).reason(Reason::Invalid).each(&[this().is(SEARCH_DOMAIN)]),
    field("searches").check(searches_fit_on_a_line),
    field("options").each(&[field("name").required().at("")]),
];

const SEARCH_DOMAIN: Format =
    Format::new("a DNS subdomain in lower case, which may have underscores and a final dot", |domain| {
        let name = domain.strip_suffix('.').unwrap_or(domain);
        let is_label =
            |label: &str| (DNS_SUBDOMAIN.test)(&label.strip_prefix('_').unwrap_or(label).replace('_', "-"));
        domain == "." || (name.len() <= 253 && name.split('.').all(is_label))
    });

const HOST_ALIAS: &[Rule] =
    &[field("ip").always().is(IP), field("hostnames").each(&[this().is(DNS_SUBDOMAIN)])];

const RESOURCE_CLAIM: &[Rule] = &[
    field("name").required().is(DNS_LABEL),
    pointer("resourceClaimName").is(DNS_SUBDOMAIN),
    pointer("resourceClaimTemplateName").is(DNS_SUBDOMAIN),
    exactly_one(&["resourceClaimName", "resourceClaimTemplateName"]).as_a_whole().reason(Reason::Invalid),
];

fn alias_service_account(spec: &mut Edit<'_>) {
    spec.fill("serviceAccountName", spec["serviceAccount"].clone());
    spec.set("serviceAccount", spec["serviceAccountName"].clone());
}

fn replace_negative_period(seconds: &mut Edit<'_>) {
    if seconds.as_i64().is_some_and(i64::is_negative) {
        seconds.set("", 1);
    }
}

fn default_host_ports(spec: &mut Edit<'_>) {
    for list in LASTING_LISTS {
        for mut container in spec.each(list) {
            for mut port in container.each("ports").filter(|port| !is_zero(&port["containerPort"])) {
                port.fill("hostPort", port["containerPort"].clone());
            }
        }
    }
}

fn container_names_differ(spec: At<'_>) {
    let mut seen = HashSet::new();
    for name in all_containers(spec).map(|container| container.get("name")) {
        if !name.is_zero() && !seen.insert(name.text()) {
            name.duplicate();
        }
    }
    let targets = texts(spec.get("containers").items().chain(spec.get("initContainers").items()), "name");
    for target in
        spec.get("ephemeralContainers").items().map(|container| container.get("targetContainerName"))
    {
        if !target.is_zero() && !targets.contains(target.text()) {
            target.not_found();
        }
    }
}

/// Init containers run one by one, so Go checks each by itself, as the first of a list.
fn host_ports_differ(spec: At<'_>) {
    report_shared_host_ports(spec.get("containers").items());
    let init = spec.get("initContainers");
    for container in init.items() {
        report_shared_host_ports([init.index(0).with(container.value)]);
    }
}

fn report_shared_host_ports<'a>(containers: impl IntoIterator<Item = At<'a>>) {
    let mut seen = HashSet::new();
    for port in containers.into_iter().flat_map(|container| container.get("ports").items()) {
        let number = port.get("hostPort");
        if !number.is_zero() && !seen.insert(["protocol", "hostIP", "hostPort"].map(|name| &port.value[name]))
        {
            number.duplicate();
        }
    }
}

fn host_ports_are_container_ports(spec: At<'_>) {
    for port in spec.get("containers").items().flat_map(|container| container.get("ports").items()) {
        let number = port.get("hostPort");
        if !number.is_zero() && number.number() != port.get("containerPort").number() {
            number.invalid("must be the containerPort if hostNetwork is true");
        }
    }
}

fn resizes_restart_nothing(spec: At<'_>) {
    for policies in all_containers(spec).map(|container| container.get("resizePolicy")) {
        if policies.items().any(|policy| policy.value["restartPolicy"] != "NotRequired") {
            policies.invalid("must be NotRequired if the pod's restartPolicy is Never");
        }
    }
}

fn searches_fit_on_a_line(searches: At<'_>) {
    const MAX_BYTES: usize = 2048;
    let with_spaces: usize = searches.items().map(|domain| domain.text().len() + 1).sum();
    if with_spaces > MAX_BYTES + 1 {
        searches.invalid(format_args!("must have at most {MAX_BYTES} bytes, with the spaces between them"));
    }
}
