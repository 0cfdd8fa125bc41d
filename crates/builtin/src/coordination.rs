//! The group `coordination.k8s.io`.

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[kind("coordination.k8s.io/v1", "Lease", &[field("spec").fields(SPEC)])];

const SPEC: &[Rule] = &[
    pointer("leaseDurationSeconds").min(1),
    pointer("leaseTransitions").min(0),
    pointer("strategy").disabled(),
    pointer("preferredHolder").disabled(),
];
