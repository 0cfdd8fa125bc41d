//! The kinds that set up the control plane and the scheduler.

use crate::encode::table::builtin::declare::CellSource::{Flag, Integer, Optional, Text, With};
use crate::encode::table::builtin::declare::{AGE, Declared, NAME, column};
use crate::encode::table::builtin::part::Part;
use crate::encode::table::builtin::row::Row;
use crate::encode::table::builtin::text::{NONE, UNSET, first_three, in_group, join, slashed_or};
use crate::encode::table::{Cell, ColumnType};
use crate::format::go::time::{self, Instant, Precision};

pub(super) const API_SERVICE: &[Declared] = &[
    NAME,
    column("Service", "The Service that answers for it, or Local.", With(service)),
    column("Available", "Whether it answers, and why not.", With(availability)),
    AGE,
];

fn service(row: &Row<'_>) -> Cell {
    slashed_or(row.get("spec.service"), ["namespace", "name"], "Local").into()
}

fn availability(row: &Row<'_>) -> Cell {
    let condition = row.get("status.conditions").of_type("Available");
    match condition.pick(["status", "reason"]).map(Part::text) {
        _ if !condition.is_struct() => "Unknown".into(),
        [status, reason] if status == "True" || reason.is_empty() => status.into(),
        [status, reason] => format!("{status} ({reason})").into(),
    }
}

pub(super) const DEFINITION: &[Declared] = &[
    NAME.since(37),
    column("Scope", "Whether its objects live in namespaces.", Text("spec.scope")).since(37),
    column("Versions", "The versions that can be asked for.", With(served_versions)).since(37),
    column("Created At", "When it was created, in UTC.", With(created_at))
        .of_type(ColumnType::Date)
        .since(37),
    column("Group", "The group of its objects.", Text("spec.group")).wide().since(37),
    column("Kind", "The kind of its objects.", Text("spec.names.kind")).wide().since(37),
    column("ShortNames", "The abbreviations that kubectl takes.", With(short_names)).wide().since(37),
    column("Established", "Whether it is being served.", With(is_established)).boolean().wide().since(37),
];

fn served_versions(row: &Row<'_>) -> Cell {
    let versions = row.get("spec.versions").elements().map(|it| it.pick(["name", "served", "storage"]));
    let mut labels = Vec::from_iter(
        versions
            .filter(|[_, served, _]| served.is_true())
            .map(|[name, _, storage]| name.text() + if storage.is_true() { "(storage)" } else { "" }),
    );
    labels.sort_unstable();
    labels.join(",").into()
}

fn created_at(row: &Row<'_>) -> Cell {
    let created = row.created.as_time().map_or(Instant::ZERO, |seconds| Instant { seconds, nanos: 0 });
    let mut text = Vec::new();
    time::write(&mut text, created, Precision::Seconds);
    String::from_utf8_lossy(&text).into()
}

fn short_names(row: &Row<'_>) -> Cell {
    join(row.get("spec.names.shortNames").texts(), ",").into()
}

fn is_established(row: &Row<'_>) -> Cell {
    row.get("status.conditions").holds("Established").into()
}

pub(super) const LEASE: &[Declared] =
    &[NAME, column("Holder", "Who has it.", Text("spec.holderIdentity")), AGE];

pub(super) const LEASE_CANDIDATE: &[Declared] = &[
    NAME,
    column("LeaseName", "The Lease that it stands for.", Text("spec.leaseName")),
    column("BinaryVersion", "The version of the candidate's program.", Text("spec.binaryVersion")),
    column("EmulationVersion", "The version that it behaves as.", Text("spec.emulationVersion")),
    AGE,
];

pub(super) const PRIORITY_CLASS: &[Declared] = &[
    NAME,
    column("Value", "The priority of its pods.", Integer("value")).integer(),
    column("Global-Default", "Whether pods without a class get it.", Flag("globalDefault")).boolean(),
    AGE,
    column("PreemptionPolicy", "Whether its pods push others out.", Text("preemptionPolicy")),
];

pub(super) const RUNTIME_CLASS: &[Declared] =
    &[NAME, column("Handler", "The runtime's name for it.", Text("handler")), AGE];

pub(super) const FLOW_SCHEMA: &[Declared] = &[
    NAME,
    column("PriorityLevel", "The level of its requests.", Text("spec.priorityLevelConfiguration.name")),
    column("MatchingPrecedence", "Lower ones are tried first.", Integer("spec.matchingPrecedence")),
    column("DistinguisherMethod", "What tells its flows apart.", With(distinguisher)),
    AGE,
    column("MissingPL", "Whether its level does not exist.", With(is_dangling)),
];

fn distinguisher(row: &Row<'_>) -> Cell {
    let method = row.get("spec.distinguisherMethod");
    if method.is_struct() { method.get("type").text().into() } else { NONE.into() }
}

fn is_dangling(row: &Row<'_>) -> Cell {
    let condition = row.get("status.conditions").of_type("Dangling");
    if condition.is_struct() { condition.get("status").text().into() } else { "?".into() }
}

pub(super) const PRIORITY_LEVEL: &[Declared] = &[
    NAME,
    column("Type", "Limited or Exempt.", Text("spec.type")),
    column("NominalConcurrencyShares", "Its share of the server.", With(shares)),
    column("Queues", "How many queues it has.", With(|row| queuing(row, "queues"))),
    column("HandSize", "How many of them one flow can use.", With(|row| queuing(row, "handSize"))),
    column("QueueLengthLimit", "How many requests fit in one.", With(|row| queuing(row, "queueLengthLimit"))),
    AGE,
];

fn shares(row: &Row<'_>) -> Cell {
    setting(row.get("spec.limited"), "nominalConcurrencyShares")
}

fn queuing(row: &Row<'_>, name: &str) -> Cell {
    setting(row.get("spec.limited.limitResponse.queuing"), name)
}

fn setting(settings: Part<'_>, name: &str) -> Cell {
    if settings.is_struct() { settings.get(name).integer().into() } else { NONE.into() }
}

pub(super) const STORAGE_VERSION: &[Declared] = &[
    NAME,
    column(
        "CommonEncodingVersion",
        "What all servers write.",
        Optional("status.commonEncodingVersion", UNSET),
    ),
    column("StorageVersions", "What the first servers write.", With(storage_versions)),
    AGE,
];

fn storage_versions(row: &Row<'_>) -> Cell {
    let servers = row.get("status.storageVersions").elements();
    first_three(servers.map(|it| it.pick(["apiServerID", "encodingVersion"]).map(Part::text).join("=")))
        .into()
}

pub(super) const MIGRATION: &[Declared] = &[
    NAME.format(""),
    column("Resource", "The resource that is written anew.", With(migrated)),
    column("Status", "Whether it runs, or how it ended.", With(migration_status)).since(35),
];

/// Only v1alpha1 names a version.
fn migrated(row: &Row<'_>) -> Cell {
    match row.get("spec.resource").pick(["resource", "version", "group"]).map(Part::text) {
        [resource, version, group] if version.is_empty() => in_group(&resource, &group).into(),
        parts => parts.join(".").into(),
    }
}

fn migration_status(row: &Row<'_>) -> Cell {
    let conditions =
        row.get("status.conditions").elements().map(|it| it.pick(["type", "status"]).map(Part::text));
    let states = conditions
        .filter(|[name, status]| status == "True" && matches!(&**name, "Running" | "Failed" | "Succeeded"));
    states.last().map_or("Unknown".into(), |[name, _]| name.into())
}
