//! The group `apps`, whose kinds run replicas of a pod, and the ReplicationController that came before them.

mod daemon_set;
mod deployment;
mod replica_set;
mod stateful_set;
mod workload;

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("apps/v1", "ControllerRevision", CONTROLLER_REVISION),
    kind("apps/v1", "DaemonSet", daemon_set::DAEMON_SET).strategy(daemon_set::count_templates),
    kind("apps/v1", "Deployment", deployment::DEPLOYMENT),
    kind("apps/v1", "ReplicaSet", replica_set::REPLICA_SET),
    kind("apps/v1", "StatefulSet", stateful_set::STATEFUL_SET),
    kind("v1", "ReplicationController", replica_set::REPLICATION_CONTROLLER),
];

const CONTROLLER_REVISION: &[Rule] =
    &[field("revision").min(0), field("data").always().immutable().check(is_object)];

fn is_object(data: At<'_>) {
    if !data.value.is_object() {
        data.required("must be an object");
    }
}
