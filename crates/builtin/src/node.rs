//! The group `node.k8s.io`.

use crate::form::*;
use crate::pod::overhead;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[kind("node.k8s.io/v1", "RuntimeClass", RUNTIME_CLASS)];

const RUNTIME_CLASS: &[Rule] = &[
    field("handler").always().immutable().is(DNS_LABEL),
    pointer("overhead").fields(&[field("podFixed").at("").check(overhead)]),
    pointer("scheduling")
        .fields(&[field("nodeSelector").fields(LABELS), field("tolerations").fields(TOLERATIONS)]),
];
