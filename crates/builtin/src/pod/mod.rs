//! Pods, and the template of one that other kinds have.

mod annotations;
mod container;
mod env;
mod image;
mod parts;
mod placement;
mod probe;
mod resources;
mod security;
mod spec;
mod status;
mod strategy;
mod update;
mod volume;
mod warnings;

pub use resources::total_container_resources;
pub(crate) use resources::{are_container_resources, overhead};

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("v1", "Pod", POD).strategy(strategy::prepare),
    kind("v1", "PodTemplate", &[field("template").fields(TEMPLATE)]),
];

/// A `PodTemplateSpec`.
pub(crate) const TEMPLATE: &[Rule] = &[
    field("metadata").at("").fields(TEMPLATE_METADATA),
    field("spec").fields(spec::SPEC).self_contained(),
    field("spec").fields(&[field("ephemeralContainers").forbidden("a template cannot have them")]),
    check(annotations::of_template),
    check(warnings::of_template),
];

/// The template of a kind that keeps its pods running.
pub(crate) const LASTING_TEMPLATE: &[Rule] = &[include(TEMPLATE), field("spec").fields(LASTING_SPEC)];

const LASTING_SPEC: &[Rule] = &[
    field("restartPolicy").one_of(&["Always"]),
    pointer("activeDeadlineSeconds").forbidden("the pods of this kind have no deadline"),
];

const POD: &[Rule] = &[
    field("metadata").check(warn_of_dotted_name),
    field("spec").fields(spec::SPEC).self_contained(),
    field("spec").fields(spec::ONLY_IN_A_POD),
    field("status").fields(status::STATUS),
    check(annotations::of_pod),
    check(update::changes_are_allowed).on_update(),
    check(warnings::of_pod).on_create(),
];
