//! A `PodSpec`.

use super::container::CONTAINER;
use crate::form::*;

pub(super) const SPEC: &[Rule] = &[
    field("containers").required().unique_by(&["name"]).each(CONTAINER),
    field("initContainers").unique_by(&["name"]).each(CONTAINER),
    field("restartPolicy").default("Always").one_of(&["Always", "OnFailure", "Never"]),
    field("dnsPolicy").default("ClusterFirst"),
    field("schedulerName").default("default-scheduler"),
    pointer("securityContext").default_empty(),
    pointer("terminationGracePeriodSeconds").default_number(30),
    pointer("activeDeadlineSeconds").range(1, i32::MAX as i64),
];
