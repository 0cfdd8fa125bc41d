//! The group `node.k8s.io`.

use crate::form::*;
use crate::pod::overhead;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[kind("node.k8s.io/v1", "RuntimeClass", RUNTIME_CLASS)];

const RUNTIME_CLASS: &[Rule] = &[
    field("handler").always().immutable().is(DNS_LABEL),
    pointer("overhead").fields(&[field("podFixed").at("").check(overhead)]),
    pointer("scheduling").fields(SCHEDULING),
];

const SCHEDULING: &[Rule] = &[
    field("nodeSelector").fields(LABELS),
    field("tolerations").at("tolerations.tolerations").fields(TOLERATIONS),
    field("tolerations").unique_by(&["key", "operator", "value", "effect"]),
];
