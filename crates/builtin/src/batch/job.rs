//! What a Job has beyond the template of one: defaults, a selector, and fields that cannot change.

use kubecodec::patch::Context;
use serde_json::{Map, Value};

use super::spec::SPEC;
use super::status;
use crate::form::*;
use crate::shared::*;

const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";
const NAME_LABEL: &str = "batch.kubernetes.io/job-name";

pub(super) const JOB: &[Rule] = &[
    fill(default_to_template_labels),
    field("metadata").check(warn_of_dotted_name),
    field("spec").fields(ONLY_IN_A_JOB),
    field("spec").fields(SPEC),
    field("status").check(status::is_consistent).always(),
    check(selector_is_generated).unless("spec.manualSelector", &["true"]),
    check(name_fits_in_host_names).when("spec.completionMode", &["Indexed"]),
    check(template_is_unchanged).on_update(),
];

const ONLY_IN_A_JOB: &[Rule] = &[
    pointer("completions").when("parallelism", &[""]).default_number(1),
    pointer("completions").unless("completionMode", &["Indexed"]).immutable(),
    pointer("parallelism").default_number(1),
    pointer("backoffLimit").when("backoffLimitPerIndex", &[""]).default_number(6),
    pointer("backoffLimit").default_number(i32::MAX as i64),
    pointer("backoffLimitPerIndex").immutable(),
    pointer("completionMode").default("NonIndexed").immutable(),
    pointer("suspend").default_flag(false),
    pointer("podFailurePolicy").immutable(),
    pointer("successPolicy").immutable(),
    pointer("podReplacementPolicy").when("podFailurePolicy", &[""]).default("TerminatingOrFailed"),
    pointer("podReplacementPolicy").default("Failed"),
    pointer("managedBy").immutable(),
    pointer("manualSelector").default_flag(false),
    pointer("selector").required().immutable().fields(LABEL_SELECTOR),
    check(selector_selects_template),
    check(completions_change_with_parallelism).when("completionMode", &["Indexed"]),
];

/// What the client has set stays, for validation to refuse if it is wrong.
pub(super) fn generate_selector(job: &mut Edit<'_>, write: &Context<'_>) {
    if write.old().is_some() || job["spec"]["manualSelector"] == true {
        return;
    }
    let generated = generated_labels(job);
    for (key, value) in &generated {
        if job["spec"]["template"]["metadata"]["labels"][key].is_null() {
            job.insert("spec.template.metadata.labels", key, value.clone());
        }
    }
    let key = if generated.contains_key(UID_LABEL) { UID_LABEL } else { NAME_LABEL };
    if job["spec"]["selector"]["matchLabels"][key].is_null() {
        job.insert("spec.selector.matchLabels", key, generated[key].clone());
    }
}

/// A write with no identity has no uid, and an empty one would select the pods of every such Job.
fn generated_labels(job: &Value) -> Map<String, Value> {
    let name = job["metadata"]["name"].as_str().unwrap_or_default();
    let mut labels = vec![("job-name", name), (NAME_LABEL, name)];
    if let Some(uid) = job["metadata"]["uid"].as_str() {
        labels.extend([("controller-uid", uid), (UID_LABEL, uid)]);
    }
    labels.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect()
}

/// This waits for the selector. In Go both sets of labels are then one map, so the Job gets the generated ones too.
fn default_to_template_labels(job: &mut Edit<'_>) {
    let labels = &job["spec"]["template"]["metadata"]["labels"];
    if !is_zero(labels) && !job["spec"]["selector"].is_null() {
        job.fill("metadata.labels", labels.clone());
    }
}

fn selector_is_generated(job: At<'_>) {
    let selector = job.get("spec.selector");
    if !selector.exists() {
        return;
    }
    let generated = generated_labels(job.value);
    for (key, wanted) in &generated {
        let label = job.get("spec.template.metadata.labels").key(key);
        if !label.exists() {
            label.required(format_args!("must be {wanted}"));
        } else if label.value != wanted {
            label.invalid(format_args!("must be {wanted}"));
        }
    }
    if selects(selector.value, &generated.into()) == Some(false) {
        selector.invalid("`selector` not auto-generated, and manualSelector is not true");
    }
}

fn selector_selects_template(spec: At<'_>) {
    let labels = spec.get("template.metadata.labels");
    if selects(&spec.value["selector"], labels.value) == Some(false) {
        labels.invalid("`selector` does not match template `labels`");
    }
}

fn name_fits_in_host_names(job: At<'_>) {
    let (name, completions) = (job.get("metadata.name"), job.get("spec.completions").number());
    if completions > 0
        && !name.is_zero()
        && !(DNS_LABEL.test)(&format!("{}-{}", name.text(), completions - 1))
    {
        name.invalid("must be a DNS label with a hyphen and the last index after it");
    }
}

fn completions_change_with_parallelism(spec: At<'_>) {
    let completions = spec.get("completions");
    if completions.is_changed() && completions.exists() && *completions.value != spec.value["parallelism"] {
        completions.invalid("can only change to the same number as parallelism");
    }
}

/// A suspended Job that has never started can still be told where to run.
fn template_is_unchanged(job: At<'_>) {
    let (template, old) = (job.get("spec.template"), job.before());
    let is_waiting = old.get("spec.suspend").is_true() && !old.get("status.startTime").exists();
    if !is_waiting || !same(&without_placement(template.value), &without_placement(template.old)) {
        template.immutable();
    }
}

fn without_placement(template: &Value) -> Value {
    let mut rest = template.clone();
    Edit::run(&mut rest, |rest| {
        rest.take("metadata.labels");
        rest.take("metadata.annotations");
        rest.take("spec.nodeSelector");
        rest.take("spec.tolerations");
        rest.take("spec.schedulingGates");
        rest.take("spec.affinity.nodeAffinity");
        if is_zero(&rest["spec"]["affinity"]) {
            rest.take("spec.affinity");
        }
    });
    rest
}
