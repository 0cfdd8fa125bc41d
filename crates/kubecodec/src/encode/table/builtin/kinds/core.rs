//! Nodes, and the small kinds of the core group.

use std::collections::BTreeSet;

use crate::encode::table::Cell;
use crate::encode::table::builtin::declare::CellSource::{Above, Count, Several, Text, TextOr, With};
use crate::encode::table::builtin::declare::{AGE, Declared, NAME, Printed, column};
use crate::encode::table::builtin::part::Part;
use crate::encode::table::builtin::row::Row;
use crate::encode::table::builtin::text::{NONE, UNKNOWN, join, or};

pub(super) const NAMESPACE: &[Declared] =
    &[NAME, column("Status", "Whether it is in use or being emptied.", Text("status.phase")), AGE];

pub(super) const CONFIG_MAP: &[Declared] =
    &[NAME, column("Data", "How many keys it has.", With(|row| keys(row, ["data", "binaryData"]))), AGE];

pub(super) const SECRET: &[Declared] = &[
    NAME,
    column("Type", "What it is meant for.", Text("type")),
    column("Data", "How many keys it has.", With(|row| keys(row, ["data", "stringData"]))),
    AGE,
];

fn keys(row: &Row<'_>, maps: [&str; 2]) -> Cell {
    let [mut all, mut others] = row.root.pick(maps).map(Part::entries);
    all.append(&mut others);
    (all.len() as i64).into()
}

pub(super) const SERVICE_ACCOUNT: &[Declared] =
    &[NAME, column("Secrets", "How many Secrets it lists.", Count("secrets")).until(34), AGE];

pub(super) const RESOURCE_QUOTA: &[Declared] = &[
    NAME,
    column("Request", "What is used and allowed of requests and counts.", With(|row| usage(row, false))),
    column("Limit", "What is used and allowed of limits.", With(|row| usage(row, true))),
    AGE,
];

fn usage(row: &Row<'_>, of_limits: bool) -> Cell {
    let [hard, used] = row.status.pick(["hard", "used"]).map(Part::entries);
    let shown =
        hard.iter().filter(|(name, _)| name.starts_with("limits.") == of_limits).map(|(name, hard)| {
            format!("{name}: {}/{}", used.get(name).unwrap_or(&Part::Absent).quantity(), hard.quantity())
        });
    join(shown, ", ").into()
}

pub(super) const COMPONENT_STATUS: &[Declared] = &[
    NAME,
    column("Status", "Whether the component is healthy.", Several(health)),
    column("Message", "What its health check answered.", Above),
    column("Error", "Why its health check failed.", Above),
];

fn health(row: &Row<'_>, printed: &mut Printed) {
    let condition = row.get("conditions").of_type("Healthy");
    let [status, message, error] = condition.pick(["status", "message", "error"]).map(Part::text);
    let status = match &*status {
        _ if !condition.is_struct() => "Unknown",
        "True" => "Healthy",
        _ => "Unhealthy",
    };
    printed.cells.extend([status.into(), message.into(), error.into()]);
}

pub(super) const NODE: &[Declared] = &[
    NAME,
    column("Status", "Whether it is ready, and whether it is cordoned.", With(node_status)),
    column("Roles", "The roles that its labels name.", With(roles)),
    AGE,
    column("Version", "The version of its kubelet.", Text("status.nodeInfo.kubeletVersion")),
    column("Internal-IP", "Its address in the cluster.", With(|row| address(row, "InternalIP"))).wide(),
    column("External-IP", "Its address from outside.", With(|row| address(row, "ExternalIP"))).wide(),
    column("OS-Image", "Its operating system.", TextOr("status.nodeInfo.osImage", UNKNOWN)).wide(),
    column("Kernel-Version", "Its kernel.", With(kernel)).wide(),
    column("Container-Runtime", "Its runtime.", TextOr("status.nodeInfo.containerRuntimeVersion", UNKNOWN))
        .wide(),
];

fn node_status(row: &Row<'_>) -> Cell {
    let conditions = row.get("status.conditions").elements();
    let status = match conditions.filter(|condition| condition.get("type").text() == "Ready").last() {
        Some(ready) if ready.get("status").text() == "True" => "Ready",
        Some(_) => "NotReady",
        None => "Unknown",
    };
    [status, if row.get("spec.unschedulable").is_true() { ",SchedulingDisabled" } else { "" }].concat().into()
}

fn roles(row: &Row<'_>) -> Cell {
    let labels = row.get("metadata.labels").entries();
    let by_value = labels.get("kubernetes.io/role").map(|role| role.text());
    let by_key = labels.keys().filter_map(|key| key.strip_prefix("node-role.kubernetes.io/"));
    let roles = BTreeSet::from_iter(by_key.chain(by_value.as_deref()).filter(|role| !role.is_empty()));
    or(join(roles, ","), NONE).into()
}

fn address(row: &Row<'_>, of_type: &str) -> Cell {
    let found = row.get("status.addresses").of_type(of_type);
    if found.is_struct() { found.get("address").text().into() } else { NONE.into() }
}

fn kernel(row: &Row<'_>) -> Cell {
    let [version, architecture] = row.get("status.nodeInfo").pick(["kernelVersion", "architecture"]);
    match (version.text_or(UNKNOWN), architecture.text()) {
        (version, architecture) if row.release < 36 || architecture.is_empty() => version.into(),
        (version, architecture) => format!("{version} ({architecture})").into(),
    }
}
