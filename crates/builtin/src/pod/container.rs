//! Containers of every type.

use std::collections::HashSet;

use super::env::{ENV_FROM, ENV_VAR};
use super::image::default_pull_policy;
use super::probe::PROBES_AND_HOOKS;
use super::resources::CONTAINER_RESOURCES;
use super::security::CONTAINER_SECURITY;
use super::volume::MOUNTS;
use crate::form::*;
use crate::shared::*;

pub(super) const CONTAINER: &[Rule] = &[include(COMMON), pointer("restartPolicy").disabled()];

pub(super) const INIT_CONTAINER: &[Rule] = &[
    include(COMMON),
    pointer("restartPolicy").unless("restartPolicy", &["Always"]).disabled(),
    include(NO_SIDECAR).unless("restartPolicy", &["Always"]),
];

pub(super) const EPHEMERAL_CONTAINER: &[Rule] = &[
    include(COMMON),
    field("image").is(TRIMMED),
    field("ports").forbidden(NOT_EPHEMERAL),
    field("resources").forbidden(NOT_EPHEMERAL),
    field("resizePolicy").forbidden(NOT_EPHEMERAL),
    pointer("restartPolicy").disabled(),
    pointer("lifecycle").forbidden(NOT_EPHEMERAL),
    pointer("livenessProbe").forbidden(NOT_EPHEMERAL),
    pointer("readinessProbe").forbidden(NOT_EPHEMERAL),
    pointer("startupProbe").forbidden(NOT_EPHEMERAL),
    field("volumeMounts").each(&[field("subPath").forbidden(NOT_EPHEMERAL)]),
    field("volumeMounts").each(&[field("subPathExpr").forbidden(NOT_EPHEMERAL)]),
];

const COMMON: &[Rule] = &[
    field("name").required().is(DNS_LABEL),
    field("image").required(),
    fill(default_pull_policy),
    field("imagePullPolicy").one_of(&["Always", "IfNotPresent", "Never"]),
    field("terminationMessagePath").default("/dev/termination-log"),
    field("terminationMessagePolicy").default("File").one_of(&["File", "FallbackToLogsOnError"]),
    field("ports").unique_by(&["name"]).each(PORT),
    field("env").each(ENV_VAR),
    include(ENV_FROM),
    include(MOUNTS),
    include(PROBES_AND_HOOKS),
    field("resources").fields(CONTAINER_RESOURCES),
    field("resizePolicy").without_index().each(RESIZE_POLICY).check(resize_policies_differ),
    field("restartPolicyRules").disabled(),
    pointer("securityContext").fields(CONTAINER_SECURITY),
];

const NO_SIDECAR: &[Rule] = &[
    pointer("lifecycle").forbidden(ONLY_SIDECARS),
    pointer("livenessProbe").forbidden(ONLY_SIDECARS),
    pointer("readinessProbe").forbidden(ONLY_SIDECARS),
    pointer("startupProbe").forbidden(ONLY_SIDECARS),
];

const PORT: &[Rule] = &[
    field("name").is(PORT_NAME),
    field("containerPort").required().range(1, 65535),
    field("hostPort").range(1, 65535),
    field("protocol").default("TCP").one_of(PROTOCOLS),
];

const RESIZE_POLICY: &[Rule] = &[
    field("resourceName").at("").required().one_of(&["cpu", "memory"]),
    field("restartPolicy").at("").required().one_of(&["NotRequired", "RestartContainer"]),
];

pub(super) const TRIMMED: Format =
    Format::new("without white space at either end", |text| text.trim() == text);

const NOT_EPHEMERAL: &str = "an ephemeral container cannot have it";
const ONLY_SIDECARS: &str = "an init container needs the restartPolicy Always for it";

fn resize_policies_differ(policies: At<'_>) {
    let mut seen = HashSet::new();
    for policy in policies.items() {
        let resource = policy.get("resourceName").value;
        if !seen.insert(resource) {
            policy.with(resource).duplicate();
        }
    }
}
