//! A pod's row (`printPod`). Its cells are made together, since lists of pods are the long ones.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crate::encode::table::Cell;
use crate::encode::table::builtin::declare::CellSource::{Above, Several};
use crate::encode::table::builtin::declare::{Declared, NAME, Printed, column};
use crate::encode::table::builtin::part::Part;
use crate::encode::table::builtin::row::Row;
use crate::encode::table::builtin::text::NONE;

pub(super) const POD: &[Declared] = &[
    NAME,
    column("Ready", "How many containers are ready, of all that keep running.", Several(print)),
    column("Status", "The phase, or what holds the pod up or ended it.", Above),
    column("Restarts", "How often containers restarted, and how long ago the last did.", Above),
    column("Age", "How long ago the pod was created.", Above),
    column("IP", "The pod's first address.", Above).wide(),
    column("Node", "The node that it is bound to.", Above).wide(),
    column("Nominated Node", "The node on which room is being made for it.", Above).wide(),
    column("Readiness Gates", "How many of its readiness gates are open.", Above).wide(),
];

/// What the containers add up to.
struct Summary<'a> {
    status: Cow<'a, str>,
    ready: usize,
    restarts: Restarts,
}

#[derive(Clone, Copy, Default)]
struct Restarts {
    count: i64,
    latest: Option<i64>,
}

/// The status of one container.
struct Container<'a> {
    name: Part<'a>,
    is_ready: bool,
    has_started: bool,
    is_running: bool,
    /// Empty if it does not wait, or does not say why.
    waits_for: Cow<'a, str>,
    ended: Option<Ended<'a>>,
    restarts: Restarts,
}

struct Ended<'a> {
    has_failed: bool,
    reason: Cow<'a, str>,
}

fn print(row: &Row<'_>, printed: &mut Printed) {
    let [containers, init_containers, node, gates] =
        row.spec.pick(["containers", "initContainers", "nodeName", "readinessGates"]);
    let [phase, reason, conditions, statuses, init_statuses, ip, ips, nominated] = row.status.pick([
        "phase",
        "reason",
        "conditions",
        "containerStatuses",
        "initContainerStatuses",
        "podIP",
        "podIPs",
        "nominatedNodeName",
    ]);
    let is_sidecar = |container: &Part<'_>| container.get("restartPolicy").text() == "Always";
    let sidecars = init_containers.elements().filter(is_sidecar).map(|it| it.get("name").text()).collect();

    let is_gated = conditions.elements().any(|condition| {
        condition.get("reason").text() == "SchedulingGated" && condition.get("type").text() == "PodScheduled"
    });
    let status = if is_gated { "SchedulingGated".into() } else { reason.text_or(phase.text()) };
    let mut summary = Summary { status, ready: 0, restarts: Restarts::default() };
    let (is_initializing, of_sidecars) =
        summary.add_init_containers(init_statuses, init_containers, &sidecars);
    if !is_initializing || conditions.holds("Initialized") {
        summary.restarts = of_sidecars;
        summary.add_containers(statuses, conditions, row);
    }

    printed.completed = match &*phase.text() {
        "Succeeded" => Some(("Succeeded", "The pod has completed successfully.")),
        "Failed" => Some(("Failed", "The pod failed.")),
        _ => None,
    };
    if row.is_deleted && reason.text() == "NodeLost" {
        summary.status = "Unknown".into();
    } else if row.is_deleted && printed.completed.is_none() {
        summary.status = "Terminating".into();
    }
    let restarts = match summary.restarts {
        Restarts { count, latest: Some(latest) } if count != 0 => {
            Cell::age_between(format!("{count} ("), latest, " ago)")
        }
        Restarts { count, .. } => count.to_string().into(),
    };
    printed.cells.extend([
        format!("{}/{}", summary.ready, containers.elements().count() + sidecars.len()).into(),
        summary.status.into(),
        restarts,
        row.age(row.created),
        ip.text_or(ips.first().get("ip").text_or(NONE)).into(),
        node.text_or(NONE).into(),
        nominated.text_or(NONE).into(),
        open_gates(gates, conditions).into(),
    ]);
}

impl<'a> Summary<'a> {
    /// Goes as far as the first that holds the pod up. Gives whether one does, and the restarts of sidecars.
    fn add_init_containers(
        &mut self,
        statuses: Part<'a>,
        declared: Part<'a>,
        sidecars: &BTreeSet<Cow<'a, str>>,
    ) -> (bool, Restarts) {
        let mut of_sidecars = Restarts::default();
        for (index, container) in statuses.elements().map(Container::read).enumerate() {
            let is_sidecar = sidecars.contains(&container.name.text());
            self.restarts.add(container.restarts);
            if is_sidecar {
                of_sidecars.add(container.restarts);
            }
            let obstacle = match container.ended {
                Some(Ended { has_failed: false, .. }) => continue,
                _ if is_sidecar && container.has_started => {
                    self.ready += usize::from(container.is_ready);
                    continue;
                }
                Some(ended) => ended.reason,
                None if !matches!(&*container.waits_for, "" | "PodInitializing") => container.waits_for,
                None => format!("{index}/{}", declared.count()).into(),
            };
            self.status = format!("Init:{obstacle}").into();
            return (true, of_sidecars);
        }
        (false, of_sidecars)
    }

    /// The first container that has something to say gives the status.
    fn add_containers(&mut self, statuses: Part<'a>, conditions: Part<'a>, row: &Row<'_>) {
        let (mut first_reason, mut first_failure, mut any_runs) = (None, None, false);
        for container in statuses.elements().map(Container::read) {
            self.restarts.add(container.restarts);
            if !container.waits_for.is_empty() {
                first_reason.get_or_insert(container.waits_for);
            } else if let Some(Ended { has_failed, reason }) = container.ended {
                if has_failed {
                    first_failure.get_or_insert_with(|| reason.clone());
                }
                first_reason.get_or_insert(reason);
            } else if container.is_ready && container.is_running {
                any_runs = true;
                self.ready += 1;
            }
        }
        if let Some(reason) = first_reason {
            self.status = reason;
        }
        if self.status == "Completed" {
            match first_failure.filter(|_| row.release >= 35) {
                _ if any_runs && conditions.holds("Ready") => self.status = "Running".into(),
                Some(failure) => self.status = failure,
                None if any_runs => self.status = "NotReady".into(),
                None => {}
            }
        }
    }
}

impl Restarts {
    fn add(&mut self, other: Self) {
        *self = Self { count: self.count.saturating_add(other.count), latest: self.latest.max(other.latest) };
    }
}

impl<'a> Container<'a> {
    fn read(status: Part<'a>) -> Self {
        let [name, state, last_state, ready, started, count] =
            status.pick(["name", "state", "lastState", "ready", "started", "restartCount"]);
        let [waiting, running, terminated] = state.pick(["waiting", "running", "terminated"]);
        let latest = last_state.get("terminated.finishedAt").as_time();
        Self {
            name,
            is_ready: ready.is_true(),
            has_started: started.is_true(),
            is_running: running.is_struct(),
            waits_for: waiting.get("reason").text(),
            ended: terminated.is_struct().then(|| Ended::read(terminated)),
            restarts: Restarts { count: count.integer(), latest },
        }
    }
}

impl<'a> Ended<'a> {
    fn read(terminated: Part<'a>) -> Self {
        let [reason, signal, code] = terminated.pick(["reason", "signal", "exitCode"]);
        let reason = match (reason.text(), signal.integer()) {
            (reason, _) if !reason.is_empty() => reason,
            (_, 0) => format!("ExitCode:{}", code.integer()).into(),
            (_, signal) => format!("Signal:{signal}").into(),
        };
        Self { has_failed: code.integer() != 0, reason }
    }
}

fn open_gates(gates: Part<'_>, conditions: Part<'_>) -> String {
    let count = gates.count();
    if count == 0 {
        return NONE.into();
    }
    let mut holds = BTreeMap::new();
    for [name, status] in conditions.elements().map(|condition| condition.pick(["type", "status"])) {
        holds.entry(name.text()).or_insert(status.text() == "True");
    }
    let open = gates.elements().filter(|gate| holds.get(&gate.get("conditionType").text()) == Some(&true));
    format!("{}/{count}", open.count())
}
