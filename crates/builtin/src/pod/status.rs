//! A `PodStatus`.

use std::collections::HashSet;

use serde_json::json;

use super::parts::{is_sidecar, texts};
use crate::form::*;
use crate::shared::*;

pub(super) const STATUS: &[Rule] = &[
    field("observedGeneration").min(0),
    field("conditions").each(CONDITION),
    field("nominatedNodeName").is(DNS_SUBDOMAIN),
    field("qosClass").check(keeps_its_class),
    fill(alias_pod_ip),
    field("podIPs").fields(ADDRESSES),
    field("hostIPs").fields(ADDRESSES),
    field("containerStatuses").each(CONTAINER_STATUS),
    field("initContainerStatuses").each(CONTAINER_STATUS),
    field("ephemeralContainerStatuses").each(CONTAINER_STATUS),
    field("resourceClaimStatuses").unique_by(&["name"]).each(CLAIM_STATUS).check(claims_exist),
    pointer("extendedResourceClaimStatus").disabled(),
    check(host_ip_is_first).unless("hostIPs", &[""]),
    check(ended_containers_stay_so).on_update(),
];

const CONDITION: &[Rule] =
    &[field("type").always().at("Type").is(QUALIFIED_NAME), field("observedGeneration").min(0)];

const ADDRESSES: &[Rule] =
    &[this().each(&[field("ip").always().at("").is(IP)]), check(|list| one_of_each_family_by(list, "ip"))];

const CONTAINER_STATUS: &[Rule] = &[
    field("allocatedResources").fill(round_up),
    pointer("resources").fields(&[field("limits").fill(round_up), field("requests").fill(round_up)]),
    field("allocatedResourcesStatus").disabled(),
    pointer("user").fields(&[pointer("linux").fields(LINUX_USER).check(is_not_on_windows)]),
];

const LINUX_USER: &[Rule] = &[
    field("uid").range(0, u32::MAX as i64),
    field("gid").range(0, i32::MAX as i64),
    field("supplementalGroups").each(&[this().range(0, i32::MAX as i64)]),
];

const CLAIM_STATUS: &[Rule] = &[pointer("resourceClaimName").at("name").is(DNS_SUBDOMAIN)];

/// Where the two disagree, the older field wins.
fn alias_pod_ip(status: &mut Edit<'_>) {
    status.fill("podIP", status["podIPs"][0]["ip"].clone());
    if !is_zero(&status["podIP"]) && status["podIP"] != status["podIPs"][0]["ip"] {
        status.set("podIPs", json!([{"ip": status["podIP"]}]));
    }
}

fn keeps_its_class(class: At<'_>) {
    if !class.before().is_zero() {
        class.immutable();
    }
}

fn is_not_on_windows(user: At<'_>) {
    if user.root().get("spec.os.name").text() == "windows" {
        user.forbidden("a Windows pod cannot have it");
    }
}

fn host_ip_is_first(status: At<'_>) {
    let first = status.get("hostIPs").index(0).get("ip");
    if first.text() != status.get("hostIP").text() {
        first.invalid("must be equal to hostIP");
    }
}

fn claims_exist(statuses: At<'_>) {
    let names = texts(statuses.root().get("spec.resourceClaims").items(), "name");
    for name in statuses.items().map(|status| status.get("name")).filter(|name| !names.contains(name.text()))
    {
        name.invalid("must be in spec.resourceClaims");
    }
}

fn ended_containers_stay_so(status: At<'_>) {
    let spec = status.root().get("spec");
    let policy = spec.get("restartPolicy").text();
    let sidecars = texts(spec.get("initContainers").items().filter(|init| is_sidecar(init.value)), "name");
    let lists = [
        ("containerStatuses", policy),
        ("initContainerStatuses", policy),
        ("ephemeralContainerStatuses", "Never"),
    ];
    for (list, policy) in
        lists.into_iter().filter(|&(list, policy)| policy != "Always" && status.get(list).is_changed())
    {
        let statuses = status.get(list);
        let not_ended: HashSet<_> =
            texts(statuses.items().filter(|new| !new.get("state.terminated").exists()), "name");
        for old in statuses.before().items() {
            let (name, end) = (old.get("name").text(), old.get("state.terminated"));
            let may_restart =
                sidecars.contains(name) || (policy == "OnFailure" && end.get("exitCode").number() != 0);
            if end.exists() && !may_restart && not_ended.contains(name) {
                old.get("state").forbidden("a container that has ended for good cannot run again");
            }
        }
    }
}
