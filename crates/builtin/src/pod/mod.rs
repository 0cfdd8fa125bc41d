//! Pods, and the template of one that other kinds have.

mod container;
mod spec;

use kubecodec::patch::Context;

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("v1", "Pod", POD).strategy(prepare),
    kind("v1", "PodTemplate", &[field("template").fields(TEMPLATE)]),
];

/// A `PodTemplateSpec`.
pub(crate) const TEMPLATE: &[Rule] =
    &[field("metadata").at("").fields(TEMPLATE_METADATA), field("spec").fields(spec::SPEC)];

/// The template of a kind that keeps its pods running.
pub(crate) const LASTING_TEMPLATE: &[Rule] = &[include(TEMPLATE), field("spec").fields(LASTING_SPEC)];

const LASTING_SPEC: &[Rule] = &[
    field("restartPolicy").one_of(&["Always"]),
    pointer("activeDeadlineSeconds").forbidden("the pods of this kind have no deadline"),
];

const POD: &[Rule] = &[field("spec").fields(spec::SPEC)];

fn prepare(pod: &mut Edit<'_>, write: &Context<'_>) {
    if write.old().is_none() {
        pod.set("status.phase", "Pending");
    }
}
