//! Dynamic resource allocation.

use crate::encode::table::Cell;
use crate::encode::table::builtin::declare::CellSource::{Above, AgeOr, Several, Text, With};
use crate::encode::table::builtin::declare::{AGE, Declared, NAME, Printed, column};
use crate::encode::table::builtin::row::Row;
use crate::encode::table::builtin::text::{NONE, join};

pub(super) const CLAIM: &[Declared] =
    &[NAME, column("State", "Whether it has devices, and whether pods use them.", With(claim_state)), AGE];

fn claim_state(row: &Row<'_>) -> Cell {
    let [allocation, users] = row.status.pick(["allocation", "reservedFor"]);
    let states = [
        ("deleted", row.is_deleted),
        ("pending", !allocation.is_struct() && !row.is_deleted),
        ("allocated", allocation.is_struct()),
        ("reserved", allocation.is_struct() && users.count() > 0),
    ];
    join(states.iter().filter(|state| state.1).map(|state| state.0), ",").into()
}

pub(super) const SLICE: &[Declared] = &[
    NAME,
    column("Node", "The node that has the devices.", Text("spec.nodeName")),
    column("Driver", "The driver that offers them.", Text("spec.driver")),
    column("Pool", "The pool that they are part of.", Text("spec.pool.name")),
    AGE,
];

pub(super) const TAINT_RULE: &[Declared] = &[
    NAME,
    column("Key", "The key of the taint.", Text("spec.taint.key")),
    column("Value", "Its value.", Text("spec.taint.value")),
    column("Effect", "What it does to claims that do not tolerate it.", Text("spec.taint.effect")),
    column("TimeAdded", "How long ago it was put on.", AgeOr("spec.taint.timeAdded", "")),
    AGE,
];

pub(super) const POOL_STATUS_REQUEST: &[Declared] = &[
    NAME,
    column("Driver", "The driver whose pools are counted.", Text("spec.driver")),
    column("Total", "How many devices they have.", Several(pool_status)),
    column("Available", "How many are free.", Above),
    column("Allocated", "How many are taken.", Above),
    column("Unavailable", "How many cannot be used.", Above),
    column("Errors", "How many pools are inconsistent.", Above),
    column("Pools", "How many pools there are.", Above).integer(),
    column("Status", "Whether the count is done.", Above),
    column("Completed", "How long ago it was done.", Above),
];

fn pool_status(row: &Row<'_>, printed: &mut Printed) {
    let [conditions, pools, count] = row.status.pick(["conditions", "pools", "poolCount"]);
    let end = conditions.elements().find(|condition| {
        condition.get("status").text() == "True"
            && matches!(&*condition.get("type").text(), "Complete" | "Failed")
    });
    let state = end.map_or("Pending".into(), |condition| condition.get("type").text());
    let sum = |name| pools.elements().map(|pool| pool.get(name).integer()).fold(0, i64::saturating_add);
    let devices = ["totalDevices", "availableDevices", "allocatedDevices", "unavailableDevices"].map(sum);
    let errors = pools.elements().filter(|pool| pool.get("validationError").as_text().is_some()).count();
    let is_counted = row.status.is_struct() && state != "Failed";
    let totals = devices.into_iter().chain([errors as i64]);
    printed.cells.extend(totals.map(|total| if is_counted { total.to_string().into() } else { "-".into() }));

    let (listed, count, end) = (pools.count(), count.integer(), end.filter(|_| state == "Complete"));
    printed.cells.extend([
        count.into(),
        if end.is_some() && count > listed {
            format!("Complete ({listed}/{count} pools)").into()
        } else {
            state.into()
        },
        end.map_or(NONE.into(), |end| row.age(end.get("lastTransitionTime"))),
    ]);
}
