//! The kinds that run pods.

use crate::encode::table::Cell;
use crate::encode::table::age::Age;
use crate::encode::table::builtin::declare::CellSource::{
    AgeOr, Count, Each, Integer, Labels, Optional, Selector, Text, With,
};
use crate::encode::table::builtin::declare::{AGE, Declared, NAME, column};
use crate::encode::table::builtin::part::Part;
use crate::encode::table::builtin::row::Row;
use crate::encode::table::builtin::text::{NONE, UNSET, in_group, label_selector};

const fn containers(path: &'static str) -> Declared {
    column("Containers", "The names of the template's containers.", Each(path, "name"))
}

const fn images(path: &'static str) -> Declared {
    column("Images", "The images of the template's containers.", Each(path, "image"))
}

const CONTAINERS: Declared = containers("spec.template.spec.containers").wide();
const IMAGES: Declared = images("spec.template.spec.containers").wide();
const SELECTS: &str = "The labels of the pods that it manages.";
const SELECTOR: Declared = column("Selector", SELECTS, Selector("spec.selector")).wide();
const DESIRED: Declared =
    column("Desired", "How many pods it should have.", Integer("spec.replicas")).integer();
const CURRENT: Declared = column("Current", "How many pods it has.", Integer("status.replicas")).integer();
const READY: Declared =
    column("Ready", "How many pods are ready.", Integer("status.readyReplicas")).integer();
const READY_OF_DESIRED: Declared = column(
    "Ready",
    "How many pods are ready, of those that it should have.",
    With(|row| {
        format!("{}/{}", row.get("status.readyReplicas").integer(), row.get("spec.replicas").integer()).into()
    }),
);

pub(super) const POD_TEMPLATE: &[Declared] = &[
    NAME,
    containers("template.spec.containers"),
    images("template.spec.containers"),
    column("Pod Labels", "The labels that its pods get.", Labels("template.metadata.labels")),
];

pub(super) const REPLICATION_CONTROLLER: &[Declared] = &[
    NAME,
    DESIRED,
    CURRENT,
    READY,
    AGE,
    CONTAINERS,
    IMAGES,
    column("Selector", SELECTS, Labels("spec.selector")).wide(),
];

pub(super) const REPLICA_SET: &[Declared] =
    &[NAME, DESIRED, CURRENT, READY, AGE, CONTAINERS, IMAGES, SELECTOR];

pub(super) const STATEFUL_SET: &[Declared] = &[NAME, READY_OF_DESIRED, AGE, CONTAINERS, IMAGES];

pub(super) const DEPLOYMENT: &[Declared] = &[
    NAME,
    READY_OF_DESIRED,
    column("Up-to-date", "How many pods have the latest template.", Integer("status.updatedReplicas")),
    column(
        "Available",
        "How many pods have been ready for long enough.",
        Integer("status.availableReplicas"),
    ),
    AGE,
    CONTAINERS,
    IMAGES,
    column("Selector", SELECTS, With(deployment_selector)).wide(),
];

/// It has other placeholders than every other selector.
fn deployment_selector(row: &Row<'_>) -> Cell {
    label_selector(row.get("spec.selector")).unwrap_or_else(|| "<invalid>".into()).into()
}

pub(super) const DAEMON_SET: &[Declared] = &[
    NAME,
    column("Desired", "How many nodes should run the pod.", Integer("status.desiredNumberScheduled"))
        .integer(),
    column("Current", "How many of them do.", Integer("status.currentNumberScheduled")).integer(),
    column("Ready", "On how many it is ready.", Integer("status.numberReady")).integer(),
    column("Up-to-date", "How many have the latest pod.", Integer("status.updatedNumberScheduled")).integer(),
    column("Available", "On how many it is available.", Integer("status.numberAvailable")).integer(),
    column("Node Selector", "The labels that a node needs.", Labels("spec.template.spec.nodeSelector")),
    AGE,
    CONTAINERS,
    IMAGES,
    SELECTOR,
];

pub(super) const CONTROLLER_REVISION: &[Declared] = &[
    NAME,
    column("Controller", "The object whose history it is part of.", With(controller)),
    column("Revision", "Its number in that history.", Integer("revision")),
    AGE,
];

fn controller(row: &Row<'_>) -> Cell {
    let mut owners = row.get("metadata.ownerReferences").elements();
    let Some(owner) = owners.find(|owner| owner.get("controller").is_true()) else { return NONE.into() };
    let [api_version, kind, name] = owner.pick(["apiVersion", "kind", "name"]).map(Part::text);
    match in_group(&kind, api_version.split_once('/').map_or("", |(group, _)| group)) {
        kind if kind.is_empty() => name.into(),
        kind => format!("{}/{name}", kind.to_lowercase()).into(),
    }
}

pub(super) const JOB: &[Declared] = &[
    NAME,
    column("Status", "Whether it runs, or how it ended.", With(job_status)),
    column("Completions", "How many pods have succeeded, of those that must.", With(completions)),
    column("Duration", "How long it ran, or has run so far.", With(job_duration)),
    AGE,
    CONTAINERS,
    IMAGES,
    SELECTOR,
];

fn job_status(row: &Row<'_>) -> Cell {
    let conditions = row.get("status.conditions");
    let first = |names: &[&'static str]| names.iter().copied().find(|name| conditions.holds(name));
    first(&["Complete", "Failed"])
        .or(row.is_deleted.then_some("Terminating"))
        .or_else(|| first(&["Suspended", "FailureTarget", "SuccessCriteriaMet"]))
        .unwrap_or("Running")
        .into()
}

fn completions(row: &Row<'_>) -> Cell {
    let succeeded = row.get("status.succeeded").integer();
    match row.spec.pick(["completions", "parallelism"]).map(Part::as_integer) {
        [Some(wanted), _] => format!("{succeeded}/{wanted}").into(),
        [None, Some(parallelism @ 2..)] => format!("{succeeded}/1 of {parallelism}").into(),
        [None, _] => format!("{succeeded}/1").into(),
    }
}

fn job_duration(row: &Row<'_>) -> Cell {
    match row.status.pick(["startTime", "completionTime"]).map(Part::as_time) {
        [None, _] => "".into(),
        [Some(start), None] => Cell::age_of_seconds(start),
        [Some(start), Some(end)] => Age::of_span(end.saturating_sub(start)).to_string().into(),
    }
}

pub(super) const CRON_JOB: &[Declared] = &[
    NAME,
    column("Schedule", "When it starts a job, in cron's notation.", Text("spec.schedule")),
    column("Timezone", "The time zone of the schedule.", Optional("spec.timeZone", NONE)),
    column("Suspend", "Whether it has stopped starting jobs.", With(suspend)).boolean(),
    column("Active", "How many of its jobs run.", Count("status.active")).integer(),
    column("Last Schedule", "How long ago it last started one.", AgeOr("status.lastScheduleTime", NONE)),
    AGE,
    containers("spec.jobTemplate.spec.template.spec.containers").wide(),
    images("spec.jobTemplate.spec.template.spec.containers").wide(),
    column("Selector", SELECTS, Selector("spec.jobTemplate.spec.selector")).wide(),
];

fn suspend(row: &Row<'_>) -> Cell {
    row.get("spec.suspend").as_bool().map_or(UNSET, |is_on| if is_on { "True" } else { "False" }).into()
}

pub(super) const DISRUPTION_BUDGET: &[Declared] = &[
    NAME,
    column("Min Available", "How many pods must stay.", With(|row| budget(row.get("spec.minAvailable")))),
    column("Max Unavailable", "How many may be gone.", With(|row| budget(row.get("spec.maxUnavailable")))),
    column("Allowed Disruptions", "How many may go now.", Integer("status.disruptionsAllowed")).integer(),
    AGE,
];

fn budget(amount: Part<'_>) -> Cell {
    amount.as_int_or_string().unwrap_or("N/A".into()).into()
}

pub(super) const POD_GROUP: &[Declared] = &[
    NAME,
    column("Policy", "Whether its pods are placed together or one by one.", With(group_policy)),
    column("Workload", "The Workload that it was made from.", With(group_workload)),
    column("Status", "Whether it was placed, or why it is being disrupted.", With(group_status)),
    AGE,
];

fn group_policy(row: &Row<'_>) -> Cell {
    if row.get("spec.schedulingPolicy.gang").is_struct() { "Gang" } else { "Basic" }.into()
}

// After v1alpha2, the reference and the condition have other names.
fn group_workload(row: &Row<'_>) -> Cell {
    let earlier = row.get("spec.podGroupTemplateRef.workload.workloadName");
    row.get("spec.workloadRef.workloadName").text_or(earlier.text_or(NONE)).into()
}

fn group_status(row: &Row<'_>) -> Cell {
    let conditions = row.get("status.conditions");
    let find = |name| Some(conditions.of_type(name)).filter(|found| found.is_struct());
    match (find("DisruptionTarget"), find("PodGroupInitiallyScheduled").or_else(|| find("PodGroupScheduled")))
    {
        (Some(disruption), _) => disruption.get("reason").text().into(),
        (None, Some(scheduled)) if scheduled.get("status").text() == "True" => "Scheduled".into(),
        (None, Some(_)) => "Unschedulable".into(),
        (None, None) => "Pending".into(),
    }
}
