//! StatefulSets.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::workload::{counts_agree, never_decreases, selector_selects_template};
use crate::form::*;
use crate::pod::LASTING_TEMPLATE;
use crate::shared::*;

pub(super) const STATEFUL_SET: &[Rule] = &[field("spec").fields(SPEC), field("status").fields(STATUS)];

const SPEC: &[Rule] = &[
    pointer("replicas").default_number(1).min(0),
    pointer("selector").required().fields(LABEL_SELECTOR),
    field("template").defaults_only().fields(LASTING_TEMPLATE),
    field("volumeClaimTemplates").on_create().each(CLAIM),
    field("serviceName").on_create().is(DNS_LABEL),
    field("podManagementPolicy").default("OrderedReady").one_of(POD_MANAGEMENT).reason(Reason::Invalid),
    field("updateStrategy").fields(STRATEGY),
    pointer("revisionHistoryLimit").default_number(10).check(warn_of_endless_history),
    field("minReadySeconds").min(0),
    pointer("persistentVolumeClaimRetentionPolicy").default_empty().fields(RETENTION),
    pointer("ordinals").fields(&[field("start").min(0)]),
    check(selector_selects_template),
    check(template_makes_valid_pods),
    check(identity_is_unchanged).on_update(),
];

const POD_MANAGEMENT: &[&str] = &["OrderedReady", "Parallel"];

const CLAIM: &[Rule] = &[
    fill(name_the_kind),
    field("spec").fields(CLAIM_SPEC).check(warn_of_fractional_storage),
    field("status").fields(&[
        field("phase").default("Pending"),
        field("capacity").fill(round_up),
        field("allocatedResources").fill(round_up),
    ]),
];

const STRATEGY: &[Rule] = &[
    // Whoever names the type gets no partition.
    pointer("rollingUpdate").when("type", &[""]).default_empty(),
    field("type")
        .default("RollingUpdate")
        .one_of(&["OnDelete", "RollingUpdate"])
        .at("")
        .reason(Reason::Invalid),
    pointer("rollingUpdate").when("type", &["RollingUpdate"]).fields(ROLLING_UPDATE),
    pointer("rollingUpdate")
        .when("type", &["OnDelete"])
        .forbidden("the type is OnDelete")
        .reason(Reason::Invalid),
];

const ROLLING_UPDATE: &[Rule] = &[
    pointer("partition").default_number(0).min(0),
    pointer("maxUnavailable").disabled().check(count_or_share),
];

const RETENTION: &[Rule] = &[
    field("whenDeleted").default("Retain").one_of(&["Retain", "Delete"]),
    field("whenScaled").default("Retain").one_of(&["Retain", "Delete"]),
];

const STATUS: &[Rule] = &[
    field("observedGeneration").min(0),
    field("replicas").min(0),
    field("readyReplicas").min(0),
    field("currentReplicas").min(0),
    field("updatedReplicas").min(0),
    field("availableReplicas").min(0),
    pointer("collisionCount").min(0),
    pointer("collisionCount").always().check(never_decreases),
    check(|status| counts_agree(status, &["currentReplicas", "updatedReplicas"])),
];

fn name_the_kind(claim: &mut Edit<'_>) {
    claim.set("apiVersion", "v1");
    claim.set("kind", "PersistentVolumeClaim");
}

fn warn_of_endless_history(limit: At<'_>) {
    if limit.number() < 0 {
        limit.warn("a negative limit keeps every revision");
    }
}

fn template_makes_valid_pods(spec: At<'_>) {
    let (new, old) = (as_the_controller_uses_it(spec), as_the_controller_uses_it(spec.before()));
    let mut template = spec.get("template").with(&new);
    template.old = &old;
    template.apply(LASTING_TEMPLATE);
}

/// The controller chooses the host name, and adds a volume for each claim in place of any with that name.
fn as_the_controller_uses_it(spec: At<'_>) -> Value {
    let claims = spec.get("volumeClaimTemplates").items().map(|claim| claim.get("metadata.name").text());
    let claims = BTreeSet::from_iter(claims);
    let added = claims.iter().map(|name| json!({"name": name, "persistentVolumeClaim": {"claimName": name}}));
    let kept =
        spec.get("template.spec.volumes").items().filter(|own| !claims.contains(own.get("name").text()));
    let volumes = Vec::from_iter(added.chain(kept.map(|volume| volume.value.clone())));
    let mut template = spec.value["template"].clone();
    Edit::run(&mut template, |template| {
        template.take("spec.hostname");
        template.take("spec.subdomain");
        template.set("spec.volumes", volumes);
    });
    template
}

fn identity_is_unchanged(spec: At<'_>) {
    for name in ["selector", "serviceName", "volumeClaimTemplates", "podManagementPolicy"] {
        let gets_missing_selector = name == "selector" && spec.old[name].is_null();
        if spec.get(name).is_changed() && !gets_missing_selector {
            // Deployment tools match on the first words, and then replace the StatefulSet.
            spec.forbidden(format_args!(
                "updates to statefulset spec for fields other than its replicas, template and policies \
                 of updates and retention are forbidden, and this one changes {name}"
            ));
        }
    }
}
