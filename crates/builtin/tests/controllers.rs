//! Workloads other than Deployments, and the kinds that configure the control plane.

use std::time::SystemTime;

use kubecodec::patch::Write;
use kubecodec::schema::BuiltinResource;
use kubecodec::{Object, Resource};
use serde_json::{Value, json};

const UID: &str = "0b7f4c1e-5d0a-4f6b-9a3c-2e8d7c6b5a49";

/// A valid object of the kind.
fn base(kind: &str) -> Value {
    let pods = |policy| {
        let spec = json!({"restartPolicy": policy, "containers": [{"name": "main", "image": "mill:3"}]});
        json!({"metadata": {"labels": {"app": "mill"}}, "spec": spec})
    };
    let job = json!({"spec": {"template": pods("Never")}});
    let mut object = match kind {
        "ReplicaSet" | "DaemonSet" | "StatefulSet" => {
            json!({"spec": {"selector": {"matchLabels": {"app": "mill"}}, "template": pods("Always")}})
        }
        "ReplicationController" => json!({"spec": {"template": pods("Always")}}),
        "ControllerRevision" => json!({"data": {"a": 1}}),
        "Job" => job,
        "CronJob" => json!({"spec": {"schedule": "@daily", "jobTemplate": job}}),
        "HorizontalPodAutoscaler" => {
            let target = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "mill"});
            json!({"spec": {"maxReplicas": 4, "scaleTargetRef": target}})
        }
        "RoleBinding" => json!({"roleRef": {"kind": "Role", "name": "miller"}}),
        "ValidatingWebhookConfiguration" => json!({"webhooks": [{
            "name": "mill.example.org",
            "clientConfig": {"url": "https://localhost/"},
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }]}),
        "FlowSchema" => json!({"spec": {"priorityLevelConfiguration": {"name": "low"}, "rules": [{
            "subjects": [{"kind": "ServiceAccount", "serviceAccount": {"namespace": "farm", "name": "*"}}],
            "nonResourceRules": [{"verbs": ["get"], "nonResourceURLs": ["/", "/healthz/*"]}],
        }]}}),
        "PriorityLevelConfiguration" => {
            json!({"spec": {"type": "Limited", "limited": {"limitResponse": {"type": "Queue", "queuing": {}}}}})
        }
        "ResourceClaim" => {
            json!({"spec": {"devices": {"requests": [{"name": "a", "exactly": {"deviceClassName": "gpu"}}]}}})
        }
        "ResourceSlice" => json!({"spec": {
            "driver": "gpu.example.org",
            "nodeName": "one",
            "pool": {"name": "farm/one", "resourceSliceCount": 1},
            "devices": [{"name": "first", "attributes": {"example.org/firmware": {"version": "1.2.3-rc.1+a"}}}],
        }}),
        _ => json!({}),
    };
    object["kind"] = kind.into();
    object["metadata"] = json!({"name": "mill", "namespace": "farm"});
    object
}

/// Writes `object` in v1 with `changes`, which are `PATH=JSON` with `; ` between them. One with a uid is updated.
fn write(object: &Value, subresource: &str, changes: &str) -> Result<Value, String> {
    let mut sent = object.clone();
    for (path, value) in changes.split("; ").filter_map(|change| change.split_once('=')) {
        let mut place = &mut sent;
        for step in path.split('.') {
            place = if let Ok(index) = step.parse::<usize>() { &mut place[index] } else { &mut place[step] };
        }
        *place = serde_json::from_str(value).expect(value);
    }
    let is_wanted = |found: &&BuiltinResource| object["kind"] == found.kind() && found.version() == "v1";
    let found = BuiltinResource::all().iter().find(is_wanted).unwrap();
    let writer =
        kubecodec_builtin::writer(&Resource::builtin(found.group(), "v1", found.plural()).unwrap().build());
    let live = object["metadata"].get("uid").map(|_| Object::from_serde(object).unwrap());
    let sent = Object::from_serde(&sent).unwrap();
    let request = if live.is_some() { Write::update(sent) } else { Write::create(sent) };
    let decoded = writer.decode(&request.with_subresource(subresource)).unwrap();
    let proposed = writer.propose(live.as_ref(), &decoded, SystemTime::now()).unwrap();
    match proposed.with_identity(UID.into(), String::new()).validate() {
        Ok(valid) => Ok(valid.encode().unwrap().object().to_serde().unwrap()),
        Err(status) => Err(Vec::from_iter(status.causes().iter().map(|cause| cause.field())).join(" ")),
    }
}

fn create(kind: &str, changes: &str) -> Value {
    write(&base(kind), "", changes).expect(changes)
}

/// The fields of the faults.
fn faults(object: &Value, subresource: &str, changes: &str) -> String {
    write(object, subresource, changes).err().unwrap_or_default()
}

#[test]
fn a_create_fills_defaults_and_drops_disabled_fields() {
    let local = r#"metadata.name="v2.farm"; spec={"group": "farm", "version": "v2", "groupPriorityMinimum": 1, "versionPriority": 1}"#;
    for (kind, changes, path, wanted) in [
        ("ReplicaSet", "", "/spec/replicas", json!(1)),
        ("ReplicaSet", "spec.replicas=0", "/spec/replicas", json!(0)),
        ("ReplicationController", "", "/spec/selector", json!({"app": "mill"})),
        ("StatefulSet", "", "/spec/updateStrategy/rollingUpdate", json!({"partition": 0})),
        (
            "StatefulSet",
            r#"spec.updateStrategy.type="RollingUpdate""#,
            "/spec/updateStrategy/rollingUpdate",
            json!(null),
        ),
        ("Job", "", "/spec/selector/matchLabels", json!({"batch.kubernetes.io/controller-uid": UID})),
        ("Job", "", "/metadata/labels/job-name", json!("mill")),
        ("Job", r#"metadata.labels={"app": "mill"}"#, "/metadata/labels", json!({"app": "mill"})),
        ("Job", "spec.parallelism=3", "/spec/completions", json!(null)),
        ("CronJob", "", "/spec/jobTemplate/spec/backoffLimit", json!(null)),
        ("HorizontalPodAutoscaler", "", "/spec/targetCPUUtilizationPercentage", json!(80)),
        ("Lease", r#"spec.preferredHolder="a""#, "/spec", json!({})),
        ("PriorityLevelConfiguration", "", "/spec/limited/limitResponse/queuing/handSize", json!(8)),
        ("ResourceClaim", "", "/spec/devices/requests/0/exactly/count", json!(1)),
        ("APIService", local, "/status/conditions/0/reason", json!("Local")),
    ] {
        assert_eq!(*create(kind, changes).pointer(path).unwrap_or_default(), wanted, "{kind} {changes}");
    }
}

#[test]
fn a_create_is_refused_at_the_field_that_is_wrong() {
    let mount = r#"spec.template.spec.containers.0.volumeMounts=[{"name": "grain", "mountPath": "/grain"}]"#;
    let claim = r#"{"metadata": {"name": "grain"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}"#;
    let success = r#"spec.completionMode="Indexed"; spec.completions=5; spec.successPolicy.rules"#;
    for (kind, changes, wanted) in [
        ("StatefulSet", mount, "spec.template.spec.containers[0].volumeMounts[0].name"),
        ("StatefulSet", &format!("{mount}; spec.volumeClaimTemplates=[{claim}]"), ""),
        (
            "DaemonSet",
            "spec.updateStrategy.rollingUpdate.maxSurge=2",
            "spec.updateStrategy.rollingUpdate.maxSurge",
        ),
        ("ControllerRevision", "data=null", "data"),
        ("Job", &format!(r#"{success}=[{{"succeededIndexes": "0,2-4", "succeededCount": 4}}]"#), ""),
        (
            "Job",
            &format!(r#"{success}=[{{"succeededIndexes": "2-5"}}]"#),
            "spec.successPolicy.rules[0].succeededIndexes",
        ),
        ("CronJob", r#"spec.timeZone="Asia/Kolkata""#, ""),
        ("CronJob", r#"spec.timeZone="Asia/Atlantis""#, "spec.timeZone"),
        ("HorizontalPodAutoscaler", "spec.minReplicas=5", "spec.maxReplicas"),
        (
            "HorizontalPodAutoscaler",
            r#"spec.scaleTargetRef.apiVersion="v1"; spec.scaleTargetRef.kind="ReplicationController""#,
            "",
        ),
        ("PodDisruptionBudget", "spec.minAvailable=1; spec.maxUnavailable=0", "spec"),
        ("PriorityClass", r#"metadata.name="system-mill""#, "metadata.name"),
        ("PriorityClass", r#"metadata.name="system-node-critical"; value=2000001000"#, ""),
        ("Role", r#"rules=[{"verbs": ["get"], "nonResourceURLs": ["/"]}]"#, "rules[0].nonResourceURLs"),
        ("ValidatingWebhookConfiguration", r#"webhooks.0.clientConfig.url="https://[::1]:8443/a%20b""#, ""),
        (
            "ValidatingWebhookConfiguration",
            r#"webhooks.0.clientConfig.url="https://me@localhost""#,
            "webhooks[0].clientConfig.url",
        ),
        ("ValidatingAdmissionPolicyBinding", "", "spec.policyName spec.validationActions"),
    ] {
        assert_eq!(faults(&base(kind), "", changes), wanted, "{kind} {changes}");
    }
}

/// Each line is `KIND CHANGES => FIELDS`.
fn assert_faults(object_of: impl Fn(&str) -> Value, subresource: &str, lines: &str) {
    for line in lines.trim().lines() {
        let (case, wanted) = line.trim().split_once(" =>").unwrap();
        let (kind, changes) = case.split_once(' ').unwrap();
        assert_eq!(faults(&object_of(kind), subresource, changes), wanted.trim(), "{case}");
    }
}

#[test]
fn flow_control_and_devices_are_checked_whole() {
    let lines = r#"
        FlowSchema spec.matchingPrecedence=1 => spec.matchingPrecedence
        FlowSchema spec.matchingPrecedence=1; metadata.name="exempt" =>
        FlowSchema spec.rules.0.subjects.0.user={"name": "a"} => spec.rules[0].subjects[0].user
        FlowSchema spec.rules.0.subjects.0.serviceAccount.name="A" => spec.rules[0].subjects[0].serviceAccount.name
        FlowSchema spec.rules.0.nonResourceRules.0.verbs=["head"] => spec.rules[0].nonResourceRules[0].verbs
        FlowSchema spec.rules.0.nonResourceRules.0.verbs=["*", "get"] => spec.rules[0].nonResourceRules[0].verbs
        FlowSchema spec.rules.0.nonResourceRules.0.nonResourceURLs.1="/a*" => spec.rules[0].nonResourceRules[0].nonResourceURLs[1]
        PriorityLevelConfiguration spec={"type": "Exempt"} => spec.type
        PriorityLevelConfiguration spec.limited.limitResponse.type="Reject" => spec.limited.limitResponse.queuing
        PriorityLevelConfiguration spec.limited.limitResponse.queuing={"queues": 1024, "handSize": 6} =>
        PriorityLevelConfiguration spec.limited.limitResponse.queuing={"queues": 1025, "handSize": 6} => spec.limited.limitResponse.queuing.handSize
        PriorityLevelConfiguration spec.limited.limitResponse.queuing.queues=7 => spec.limited.limitResponse.queuing.handSize
        DeviceClass spec.config=[{"opaque": {"driver": "d", "parameters": [1]}}] => spec.config[0].opaque.parameters
        DeviceClass spec.selectors=[{"cel": {}}] => spec.selectors[0].cel.expression
        ResourceClaim spec.devices.constraints=[{"distinctAttribute": "example.org/bus", "requests": ["a"]}] =>
        ResourceClaim spec.devices.constraints=[{"matchAttribute": "bus"}] => spec.devices.constraints[0].matchAttribute
        ResourceClaim spec.devices.constraints=[{"matchAttribute": "a/b", "requests": ["a/b"]}] => spec.devices.constraints[0].requests[0]
        ResourceClaim spec.devices.requests.0.firstAvailable=[{"name": "b", "deviceClassName": "c"}] => spec.devices.requests[0]
        ResourceClaim spec.devices.requests.0.exactly.allocationMode="All"; spec.devices.requests.0.exactly.count=2 => spec.devices.requests[0].exactly.count
        ResourceClaim spec.devices.requests.0.exactly.tolerations=[{"effect": "Some"}] => spec.devices.requests[0].exactly.tolerations[0].effect
        ResourceSlice spec.allNodes=true => spec
        ResourceSlice spec.nodeName=null; spec.nodeSelector={"nodeSelectorTerms": [{}, {}]} => spec.nodeSelector.nodeSelectorTerms
        ResourceSlice spec.pool.name="farm//one" => spec.pool.name
        ResourceSlice spec.devices.0.attributes.a={"version": "1.02.3"} => spec.devices[0].attributes[a].version
        ResourceSlice spec.devices.0.attributes.a={"int": 0, "bool": false} => spec.devices[0].attributes[a]
        ResourceSlice spec.devices.0.capacity={"a-b": {"value": "1"}} => spec.devices[0].capacity[a-b]
    "#;
    assert_faults(base, "", lines);
}

#[test]
fn the_status_of_a_claim_follows_its_allocation() {
    let result = r#"status.allocation.devices.results=[{"request": "a", "driver": "d", "pool": "p", "device": "one"}]"#;
    let allocated = |kind: &str| write(&create(kind, ""), "status", result).unwrap();
    let lines = r#"
        ResourceClaim status.reservedFor=[{"resource": "pods", "name": "a", "uid": "1"}] =>
        ResourceClaim status.reservedFor=[{"resource": "pods", "name": "a", "uid": "1"}]; status.allocation=null => status.reservedFor
        ResourceClaim status.allocation=null =>
        ResourceClaim status.allocation.devices.results.0.device="two" => status.allocation
        ResourceClaim status.allocation.devices.results.0.request="b" => status.allocation.devices.results[0].request status.allocation
        ResourceClaim status.devices=[{"driver": "d", "pool": "p", "device": "one"}] =>
        ResourceClaim status.devices=[{"driver": "d", "pool": "p", "device": "two"}] => status.devices[0]
        ResourceClaim status.devices=[{"driver": "d", "pool": "p", "device": "one"}, {"driver": "d", "pool": "p", "device": "one"}] => status.devices[1].deviceID
    "#;
    assert_faults(allocated, "status", lines);
}

#[test]
fn the_conditions_of_the_control_planes_kinds_are_checked() {
    let stored = |kind: &str| json!({"kind": kind, "metadata": {"name": "mill", "uid": UID}});
    let lines = r#"
        APIService status.conditions=[{"type": "Available"}] => status.conditions[0].status
        FlowSchema status.conditions=[{"type": "A"}, {"type": "A"}] => status.conditions[1].type
        PriorityLevelConfiguration status.conditions=[{}] => status.conditions[0].type
        ValidatingAdmissionPolicy status.typeChecking.expressionWarnings=[{"fieldRef": "spec"}] => status.typeChecking.expressionWarnings[0].warning
    "#;
    assert_faults(stored, "status", lines);
}

#[test]
fn a_schedule_has_the_syntax_of_cron() {
    let valid = ["5/10 0-23/2 ? jan-Mar,12 SAT", " 0\t0 31 2 0 ", "@every 1.5h10m", "@midnight"];
    let invalid = [
        "* * * *",
        "* * 0 * *",
        "* * * * 7",
        "9-3 * * * *",
        "*/0 * * * *",
        "@every 1d",
        "@every 99999999999h",
        "CRON_TZ=UTC @daily",
    ];
    for (schedules, wanted) in [(&valid[..], ""), (&invalid[..], "spec.schedule")] {
        for schedule in schedules {
            assert_eq!(
                faults(&base("CronJob"), "", &format!("spec.schedule={schedule:?}")),
                wanted,
                "{schedule}"
            );
        }
    }
}

#[test]
fn an_update_changes_only_what_may_change() {
    let placed = r#"spec.template.spec.nodeSelector={"zone": "north"}"#;
    let indexed = r#"spec.completionMode="Indexed""#;
    for (kind, created, changes, wanted) in [
        ("StatefulSet", "", "spec.replicas=3", ""),
        ("StatefulSet", "", r#"spec.serviceName="other""#, "spec"),
        ("ControllerRevision", "", "revision=2", ""),
        ("ControllerRevision", "", "data.a=2", "data"),
        ("Job", "", placed, "spec.template"),
        ("Job", "spec.suspend=true", placed, ""),
        ("Job", indexed, "spec.completions=3", "spec.completions"),
        ("Job", indexed, "spec.completions=3; spec.parallelism=3", ""),
        ("RoleBinding", "", r#"roleRef.name="baker""#, "roleRef"),
    ] {
        assert_eq!(faults(&create(kind, created), "", changes), wanted, "{kind} {changes}");
    }
}

#[test]
fn a_job_with_no_uid_selects_by_its_name() {
    let jobs = kubecodec_builtin::writer(&Resource::builtin("batch", "v1", "jobs").unwrap().build());
    let create = Write::create(Object::from_serde(&base("Job")).unwrap());
    let job: Value = jobs.write(None, &create, SystemTime::now()).unwrap().object().to_serde().unwrap();
    assert_eq!(job["spec"]["selector"]["matchLabels"], json!({"batch.kubernetes.io/job-name": "mill"}));
}

#[test]
fn a_daemon_set_counts_its_templates() {
    let created = create("DaemonSet", "");
    for (changes, wanted) in [("metadata.annotations=null", "1"), (r#"spec.template.spec.hostname="a""#, "2")]
    {
        let annotations = &write(&created, "", changes).unwrap()["metadata"]["annotations"];
        assert_eq!(annotations["deprecated.daemonset.template.generation"], wanted);
    }
}

#[test]
fn the_status_of_a_job_only_moves_forward() {
    let job = create("Job", r#"spec.completionMode="Indexed"; spec.completions=4"#);
    let started =
        r#"status={"startTime": "2026-03-01T10:00:00Z", "succeeded": 2, "completedIndexes": "0,3"}"#;
    let job = write(&job, "status", started).unwrap();
    let complete = r#"status.conditions=[{"type": "SuccessCriteriaMet", "status": "True"}, {"type": "Complete", "status": "True"}]"#;
    for (changes, wanted) in [
        (&*format!(r#"{complete}; status.completionTime="2026-03-01T10:05:00Z""#), ""),
        (&format!("{complete}; status.active=1"), "status.completionTime status.active"),
        (r#"status.conditions=[{"type": "Failed", "status": "True"}]"#, "status.conditions"),
        ("status.succeeded=1", "status.succeeded"),
        ("status.startTime=null", "status.startTime"),
        (r#"status.completedIndexes="3,0""#, "status.completedIndexes"),
    ] {
        assert_eq!(faults(&job, "status", changes), wanted, "{changes}");
    }
    let scaled_down = write(&job, "", "spec.completions=2; spec.parallelism=2").unwrap();
    assert_eq!(faults(&scaled_down, "status", "status.active=1"), "");
}
