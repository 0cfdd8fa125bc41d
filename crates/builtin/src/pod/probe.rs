//! Probes and lifecycle hooks.

use super::parts::all_containers;
use crate::form::*;
use crate::shared::*;

/// For a container.
pub(super) const PROBES_AND_HOOKS: &[Rule] = &[
    pointer("livenessProbe").fields(DECISIVE_PROBE),
    pointer("startupProbe").fields(DECISIVE_PROBE),
    pointer("readinessProbe").fields(READINESS_PROBE),
    drop_with("stopSignal", drop_lifecycle_of_a_signal),
    pointer("lifecycle").fields(LIFECYCLE),
];

const DECISIVE_PROBE: &[Rule] = &[include(PROBE), field("successThreshold").range(1, 1)];

const READINESS_PROBE: &[Rule] = &[
    include(PROBE),
    pointer("terminationGracePeriodSeconds").forbidden("this probe stops nothing").reason(Reason::Invalid),
];

const PROBE: &[Rule] = &[
    exactly_one(&["exec", "httpGet", "tcpSocket", "grpc"]),
    include(ACTIONS),
    pointer("grpc").fields(&[field("port").always().range(1, 65535), pointer("service").default("")]),
    field("initialDelaySeconds").min(0),
    field("timeoutSeconds").default_number(1).min(0),
    field("periodSeconds").default_number(10).min(0),
    field("successThreshold").default_number(1).min(0),
    field("failureThreshold").default_number(3).min(0),
    pointer("terminationGracePeriodSeconds").min(1),
];

const LIFECYCLE: &[Rule] =
    &[pointer("postStart").fields(HOOK), pointer("preStop").fields(HOOK), pointer("stopSignal").disabled()];

const HOOK: &[Rule] = &[exactly_one(&["exec", "httpGet", "tcpSocket", "sleep"]), include(ACTIONS)];

const ACTIONS: &[Rule] = &[
    pointer("exec").fields(&[field("command").required()]),
    pointer("httpGet").fields(HTTP_GET),
    pointer("tcpSocket").fields(&[field("port").always().check(port_or_name)]),
];

const HTTP_GET: &[Rule] = &[
    field("path").default("/"),
    field("port").always().check(port_or_name),
    field("scheme").default("HTTP").one_of(&["HTTP", "HTTPS"]),
    field("httpHeaders").without_index().each(&[field("name").always().at("").is(HEADER_NAME)]),
];

const HEADER_NAME: Format = Format::new("letters, digits and '-'", |name| {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
});

fn drop_lifecycle_of_a_signal(container: &mut Edit<'_>) {
    if container["lifecycle"].as_object().is_some_and(|lifecycle| lifecycle.keys().eq(["stopSignal"])) {
        container.take("lifecycle");
    }
}

pub(super) fn sleeps_fit_in_grace_period(spec: At<'_>) {
    let period = spec.get("terminationGracePeriodSeconds").number();
    for container in all_containers(spec) {
        for sleep in [container.get("lifecycle.postStart.sleep"), container.get("lifecycle.preStop.sleep")] {
            let seconds = sleep.get("seconds");
            if sleep.exists() && !(0..=period).contains(&seconds.number()) {
                sleep.with(seconds.value).invalid("must be from 0 to terminationGracePeriodSeconds");
            }
        }
    }
}
