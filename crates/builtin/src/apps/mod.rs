//! The group `apps`, whose kinds run replicas of a pod.

mod deployment;
mod workload;

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("apps/v1", "Deployment", deployment::DEPLOYMENT),
    kind("apps/v1", "ReplicaSet", REPLICATED),
    kind("apps/v1", "StatefulSet", REPLICATED),
];

const REPLICATED: &[Rule] = &[field("spec").fields(&[pointer("replicas").default_number(1)])];
