//! Pods and Deployments, and with them what holds for the rules of every kind.

use std::time::{Duration, SystemTime};

use kubecodec::negotiation::PatchType;
use kubecodec::patch::{Write, Writer, Written};
use kubecodec::{Format, Object, Representation, Resource, Status};
use proptest::collection::vec;
use proptest::prelude::{ProptestConfig, prop_assert_eq, proptest};
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn resource(kind: &Value) -> Resource {
    let (group, plural) = if kind == "Pod" { ("", "pods") } else { ("apps", "deployments") };
    Resource::builtin(group, "v1", plural).unwrap().build()
}

fn writer(object: &Value) -> Writer {
    kubecodec_builtin::writer(&resource(&object["kind"]))
}

fn object(value: &Value) -> Object {
    Object::from_serde(value).unwrap()
}

/// As a merge patch, but the elements of a list are merged by their index.
fn merged(mut base: Value, change: &Value) -> Value {
    match (&mut base, change) {
        (Value::Object(members), Value::Object(changes)) => {
            for (name, change) in changes {
                let member = merged(members.remove(name).unwrap_or_default(), change);
                members.extend((!member.is_null()).then(|| (name.clone(), member)));
            }
            base
        }
        (Value::Array(_), Value::Array(changes)) => {
            changes.iter().enumerate().map(|(index, change)| merged(base[index].clone(), change)).collect()
        }
        _ => change.clone(),
    }
}

fn pod(spec: Value) -> Value {
    let metadata = json!({"name": "till", "namespace": "shop", "labels": {"app": "till"}});
    let spec = merged(json!({"containers": [{"name": "main", "image": "till:2"}]}), &spec);
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}

fn container(fields: Value) -> Value {
    json!({"containers": [fields]})
}

fn volume(plugin: &str, source: Value) -> Value {
    json!({"volumes": [{"name": "v", plugin: source}]})
}

fn deployment(spec: Value) -> Value {
    let pod = pod(json!({}));
    let template = json!({"metadata": {"labels": {"app": "till"}}, "spec": pod["spec"]});
    let spec = merged(json!({"selector": {"matchLabels": {"app": "till"}}, "template": template}), &spec);
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": pod["metadata"], "spec": spec})
}

fn create(sent: &Value) -> Result<Written, Status> {
    writer(sent).write(None, &Write::create(object(sent)), SystemTime::now())
}

fn update(live: &Value, subresource: &str, change: Value) -> Result<Written, Status> {
    let write = Write::update(object(&merged(live.clone(), &change))).with_subresource(subresource);
    writer(live).write(Some(&object(live)), &write, SystemTime::now())
}

fn stored(written: Result<Written, Status>) -> Value {
    written.unwrap().object().to_serde().unwrap()
}

/// Such as `Required spec.containers`.
fn faults(written: Result<Written, Status>) -> String {
    let Err(status) = written else { return String::new() };
    assert_eq!(status.code(), 422, "{status}");
    let causes = status.causes().iter();
    Vec::from_iter(causes.map(|cause| format!("{} {}", &cause.reason()["FieldValue".len()..], cause.field())))
        .join(", ")
}

#[test]
fn a_new_pod_gets_what_the_server_sets() {
    let sized = |resources| container(json!({"resources": resources}));
    let whole = json!({
        "resources": {"limits": {"memory": "4Gi"}},
        "containers": [{"resources": {"requests": {"memory": "1Gi"}}}],
        "initContainers": [
            {"name": "side", "image": "a", "restartPolicy": "Always", "resources": {"limits": {"memory": "512Mi"}}},
            {"name": "first", "image": "a", "resources": {"requests": {"memory": "2Gi"}}},
        ],
    });
    let spread = json!({"topologySpreadConstraints": [{
        "maxSkew": 1, "topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {}, "matchLabelKeys": ["app", "absent"],
    }]});
    let selected = json!([{"key": "app", "operator": "In", "values": ["till"]}]);
    let on_host = json!({"hostNetwork": true, "containers": [{"ports": [{"containerPort": 81}]}]});
    let policy = "/spec/containers/0/imagePullPolicy";
    for (spec, path, expected) in [
        (json!({}), "/status", json!({"phase": "Pending", "qosClass": "BestEffort"})),
        (json!({}), policy, json!("IfNotPresent")),
        (container(json!({"image": "z".repeat(248)})), policy, json!("IfNotPresent")),
        (container(json!({"image": "localhost:5000/till"})), policy, json!("Always")),
        (container(json!({"image": "Till:latest"})), policy, json!("IfNotPresent")),
        (json!({"terminationGracePeriodSeconds": 0}), "/spec/terminationGracePeriodSeconds", json!(0)),
        (json!({"terminationGracePeriodSeconds": -4}), "/spec/terminationGracePeriodSeconds", json!(1)),
        (json!({"serviceAccount": "clerk"}), "/spec/serviceAccountName", json!("clerk")),
        (json!({"volumes": [{"name": "v"}]}), "/spec/volumes/0/emptyDir", json!({})),
        (json!({"volumes": [{"name": "v", "image": {"reference": "a"}}]}), "/spec/volumes", json!(null)),
        (json!({"hostnameOverride": "other"}), "/spec/hostnameOverride", json!(null)),
        (
            json!({"schedulingGates": [{"name": "wait"}]}),
            "/status/conditions/0/reason",
            json!("SchedulingGated"),
        ),
        (
            sized(json!({"limits": {"cpu": "1200u"}})),
            "/spec/containers/0/resources/requests/cpu",
            json!("2m"),
        ),
        (sized(json!({"limits": {"cpu": "1"}})), "/status/qosClass", json!("Burstable")),
        (sized(json!({"limits": {"cpu": "1", "memory": "1M"}})), "/status/qosClass", json!("Guaranteed")),
        (whole, "/spec/resources/requests/memory", json!("2560Mi")),
        (spread, "/spec/topologySpreadConstraints/0/labelSelector/matchExpressions", selected),
        (on_host, "/spec/containers/0/ports/0/hostPort", json!(81)),
    ] {
        let pod = stored(create(&pod(spec.clone())));
        assert_eq!(pod.pointer(path).unwrap_or_default(), &expected, "{spec}");
    }
}

#[test]
fn a_fault_of_a_spec_is_the_same_in_a_pod_and_in_a_template() {
    let mount = |name| container(json!({"volumeMounts": [{"name": name, "mountPath": "/till"}]}));
    let resources = |resources| container(json!({"resources": resources}));
    let iscsi = |portal: &str, name| {
        volume("iscsi", json!({"targetPortal": portal, "iqn": name, "initiatorName": "eui.0123456789abcdef"}))
    };
    let port = json!({"containerPort": 80, "hostPort": 80});
    for (spec, reason, field) in [
        (
            container(json!({"ports": [{"containerPort": 0}]})),
            "Required",
            "containers[0].ports[0].containerPort",
        ),
        (container(json!({"env": [{"name": "A=B"}]})), "Invalid", "containers[0].env[0].name"),
        (container(json!({"envFrom": [{}]})), "Invalid", "containers[0].envFrom"),
        (container(json!({"livenessProbe": {}})), "Required", "containers[0].livenessProbe"),
        (mount("absent"), "NotFound", "containers[0].volumeMounts[0].name"),
        (resources(json!({"requests": {"gpu": "1"}})), "Invalid", "containers[0].resources.requests[gpu]"),
        (
            resources(json!({"requests": {"a.example/gpu": "1"}})),
            "Required",
            "containers[0].resources.limits",
        ),
        (resources(json!({"claims": [{"name": "gpu"}]})), "NotFound", "containers[0].resources.claims[0]"),
        (json!({"initContainers": [{"name": "main", "image": "a"}]}), "Duplicate", "initContainers[0].name"),
        (
            json!({"volumes": [{"name": "v", "emptyDir": {}, "hostPath": {"path": "/"}}]}),
            "Forbidden",
            "volumes[0].hostPath",
        ),
        (json!({"tolerations": [{"key": "a", "tolerationSeconds": 0}]}), "Invalid", "tolerations[0].effect"),
        (
            json!({"os": {"name": "windows"}, "securityContext": {"fsGroup": 0}}),
            "Forbidden",
            "securityContext.fsGroup",
        ),
        (json!({"hostAliases": [{"ip": "1.2.3"}]}), "Invalid", "hostAliases[0].ip"),
        (json!({"dnsPolicy": "Any"}), "NotSupported", "dnsPolicy"),
        (json!({"runtimeClassName": ""}), "Invalid", "runtimeClassName"),
        (iscsi("a", "iqn.2001-04.shop"), "Invalid", "volumes[0].iscsi.iqn"),
        (iscsi(&"a".repeat(63), "iqn.2001-04.shop:till"), "Invalid", "volumes[0].name"),
        (volume("flocker", json!({"datasetName": "a", "datasetUUID": "b"})), "Invalid", "volumes[0].flocker"),
        (volume("flocker", json!({"datasetName": "a/b"})), "Invalid", "volumes[0].flocker.datasetName"),
        (
            volume("quobyte", json!({"registry": "a:1,b", "volume": "v"})),
            "Invalid",
            "volumes[0].quobyte.registry",
        ),
        (volume("storageos", json!({"volumeName": "a.b"})), "Invalid", "volumes[0].storageos.volumeName"),
        (
            volume("azureDisk", json!({"diskName": "d", "diskURI": "https://a", "kind": "Managed"})),
            "NotSupported",
            "volumes[0].azureDisk.diskURI",
        ),
        (
            volume("flexVolume", json!({"driver": "d", "options": {"K8s.io/a": ""}})),
            "Invalid",
            "volumes[0].flexVolume.options[K8s.io/a]",
        ),
        (
            json!({"initContainers": [{"name": "a", "image": "a"}, {"name": "b", "image": "a", "ports": [port, port]}]}),
            "Duplicate",
            "initContainers[0].ports[1].hostPort",
        ),
    ] {
        assert_eq!(faults(create(&pod(spec.clone()))), format!("{reason} spec.{field}"));
        let template = deployment(json!({"template": {"spec": spec}}));
        assert_eq!(faults(create(&template)), format!("{reason} spec.template.spec.{field}"));
    }
}

#[test]
fn each_endpoint_of_a_pod_takes_only_its_own_changes() {
    let cpu = |amount| container(json!({"resources": {"requests": {"cpu": amount}}}));
    let debugger = |image| json!({"ephemeralContainers": [{"name": "look", "image": image}]});
    let first = json!({"activeDeadlineSeconds": 60, "restartPolicy": "Never", "tolerations": [{"key": "a"}]});
    let live = stored(create(&pod(merged(cpu("1"), &first))));
    let live = stored(update(
        &live,
        "ephemeralcontainers",
        json!({"spec": debugger("sh"), "metadata": {"labels": null}}),
    ));
    assert_eq!(
        [&live["metadata"]["labels"]["app"], &live["metadata"]["generation"]],
        [&json!("till"), &json!(2)]
    );
    for (subresource, spec, expected) in [
        ("", container(json!({"image": "till:3"})), ""),
        ("", json!({"activeDeadlineSeconds": 59, "tolerations": [{}, {"key": "b"}]}), ""),
        ("", json!({"activeDeadlineSeconds": 61}), "Invalid spec.activeDeadlineSeconds"),
        ("", json!({"tolerations": [{"key": "b"}]}), "Forbidden spec.tolerations"),
        ("", json!({"nodeName": "one"}), "Forbidden spec"),
        ("", cpu("2"), "Forbidden spec"),
        ("resize", cpu("2"), ""),
        ("resize", cpu("0"), "Invalid spec"),
        (
            "resize",
            container(json!({"resizePolicy": [{"resourceName": "cpu", "restartPolicy": "NotRequired"}]})),
            "Forbidden spec",
        ),
        (
            "resize",
            container(json!({"resources": {"requests": {"ephemeral-storage": "1"}}})),
            "Forbidden spec",
        ),
        ("ephemeralcontainers", debugger("bash"), "Forbidden spec.ephemeralContainers"),
    ] {
        assert_eq!(
            faults(update(&live, subresource, json!({"spec": spec}))),
            expected,
            "{subresource} {spec}"
        );
    }

    let state = |state| json!({"containerStatuses": [{"name": "main", "state": state}]});
    let live =
        stored(update(&live, "status", json!({"status": state(json!({"terminated": {"exitCode": 1}}))})));
    for (status, expected) in [
        (json!({"podIP": "192.0.2.1", "qosClass": null}), ""),
        (json!({"qosClass": "Guaranteed"}), "Invalid status.qosClass"),
        (json!({"podIPs": [{"ip": "192.0.2.1"}, {"ip": "192.0.2.2"}]}), "Invalid status.podIPs"),
        (state(json!({"terminated": null, "running": {}})), "Forbidden status.containerStatuses[0].state"),
    ] {
        assert_eq!(faults(update(&live, "status", json!({"status": status}))), expected, "{status}");
    }
}

#[test]
fn what_a_pod_is_decides_which_writes_it_takes() {
    let is_static = json!({"metadata": {"annotations": {"kubernetes.io/config.mirror": "1"}}});
    let mirror = merged(pod(json!({"nodeName": "one"})), &is_static);
    let windows = pod(json!({"os": {"name": "windows"}}));
    let gated = pod(json!({"schedulingGates": [{"name": "wait"}]}));
    let cpu = |amount| container(json!({"resources": {"requests": {"cpu": amount}}}));
    let debugger = json!({"ephemeralContainers": [{"name": "look", "image": "sh"}]});
    let labelled = |value| json!({"nodeSelector": {"capacity": value}});
    let linux_user = json!({"containerStatuses": [{"name": "main", "user": {"linux": {}}}]});
    for (sent, subresource, change, expected) in [
        (&mirror, "resize", json!({"spec": cpu("1")}), "Forbidden []"),
        (&mirror, "ephemeralcontainers", json!({"spec": debugger}), "Forbidden []"),
        (&windows, "resize", json!({"spec": cpu("1")}), "Forbidden []"),
        (
            &windows,
            "status",
            json!({"status": linux_user}),
            "Forbidden status.containerStatuses[0].user.linux",
        ),
        (
            &pod(json!({"resources": {"limits": {"cpu": "1"}}})),
            "resize",
            json!({"spec": cpu("1")}),
            "Forbidden []",
        ),
        (&pod(merged(cpu("1"), &json!({"resources": {}}))), "resize", json!({"spec": cpu("2")}), ""),
        (&gated, "", json!({"spec": {"affinity": {"nodeAffinity": {}}, "nodeSelector": {"a": "b"}}}), ""),
        (&pod(labelled("1")), "", json!({"spec": labelled("01")}), "Forbidden spec"),
        (&gated, "", json!({"spec": {"affinity": {}}}), "Forbidden spec"),
    ] {
        let live = stored(create(sent));
        assert_eq!(faults(update(&live, subresource, change.clone())), expected, "{subresource} {change}");
    }
    let claiming =
        merged(mirror, &json!({"spec": {"resourceClaims": [{"name": "a", "resourceClaimName": "a"}]}}));
    assert_eq!(faults(create(&claiming)), "Forbidden []");
}

#[test]
fn a_deployment_is_defaulted_and_checked() {
    let live = stored(create(&deployment(json!({"replicas": 0}))));
    let rolling = json!({"maxSurge": "25%", "maxUnavailable": "25%"});
    assert_eq!(
        [&live["spec"]["replicas"], &live["spec"]["strategy"]["rollingUpdate"]],
        [&json!(0), &rolling]
    );
    assert!(live["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"]["f:revisionHistoryLimit"].is_object());
    let stuck = json!({"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "0%"}}});
    let narrower = json!({"selector": {"matchExpressions": [{"key": "app", "operator": "Exists"}]}});
    for (subresource, change, expected) in [
        ("", json!({"spec": stuck}), "Invalid spec.strategy.rollingUpdate.maxUnavailable"),
        ("", json!({"spec": narrower}), "Invalid spec.selector"),
        ("", json!({"spec": {"template": {"metadata": null}}}), "Invalid spec.template.metadata.labels"),
        (
            "",
            json!({"metadata": {"annotations": {"deprecated.deployment.rollback.to": "-1"}}}),
            "Invalid spec.rollback.version",
        ),
        ("", json!({"metadata": {"finalizers": ["hold"]}}), "Invalid metadata.finalizers[0]"),
        ("status", json!({"status": {"replicas": 1, "readyReplicas": 2}}), "Invalid status.readyReplicas"),
    ] {
        assert_eq!(faults(update(&live, subresource, change)), expected);
    }
}

#[test]
fn an_update_answers_only_for_the_faults_that_it_adds() {
    let containers = |list| json!({"spec": {"template": {"spec": {"containers": list}}}});
    let old = deployment(json!({"selector": null, "template": {"spec": container(json!({"image": ""}))}}));
    let relabelled = stored(update(&old, "", json!({"metadata": {"labels": {"new": "yes"}}})));
    assert_eq!(
        [&relabelled["spec"]["replicas"], &relabelled["metadata"]["generation"]],
        [&json!(1), &json!(null)]
    );
    assert_eq!(
        faults(update(&old, "", containers(json!([{"name": "new", "image": "a"}, {"name": "main"}])))),
        ""
    );
    assert_eq!(faults(update(&old, "", deployment(json!({})))), "");
    let second = faults(update(&old, "", containers(json!([{}, {"name": "new"}]))));
    assert_eq!(second, "Required spec.template.spec.containers[1].image");
    let deleted = writer(&old).write(
        Some(&object(&old)),
        &Write::delete(Vec::new(), Duration::ZERO),
        SystemTime::now(),
    );
    assert!(stored(deleted)["metadata"]["deletionTimestamp"].is_string());
}

#[test]
fn a_disabled_field_stays_where_the_old_object_uses_it() {
    let old = deployment(json!({"template": {"spec": {"hostnameOverride": "one"}}}));
    let new = stored(update(&old, "", json!({"spec": {"template": {"spec": {"hostnameOverride": "two"}}}})));
    assert_eq!(new["spec"]["template"]["spec"]["hostnameOverride"], "two");
}

#[test]
fn a_read_gives_defaults_and_leaves_alone_what_has_them() {
    let bare = pod(json!({}));
    let pods = resource(&bare["kind"]);
    let as_message = |value: &Value| {
        let bytes = pods.encoder(Representation::new(Format::Protobuf)).object(&object(value)).unwrap();
        pods.codec().read_object(bytes, Format::Protobuf).unwrap()
    };
    assert!(writer(&bare).read_unchanged(&as_message(&bare)).is_none());
    let read: Value = writer(&bare).read(&as_message(&bare)).unwrap().to_serde().unwrap();
    assert_eq!(read["spec"]["dnsPolicy"], "ClusterFirst");
    let unchanged = writer(&bare).read_unchanged(&as_message(&read)).unwrap();
    assert_eq!(unchanged.stored_format(), Format::Protobuf);
}

#[test]
fn an_authors_hooks_add_to_the_rules_and_are_validated() {
    let sent = pod(json!({}));
    let with_sidecar = |name: &'static str| {
        let writer = writer(&sent).with_defaults(|pod| pod["spec"]["subdomain"] = "shop".into());
        let writer = writer.with_admission(move |pod, _| {
            pod["spec"]["initContainers"] = json!([{"name": name, "image": "a"}]);
            Ok(())
        });
        writer.write(None, &Write::create(object(&sent)), SystemTime::now())
    };
    let spec = &stored(with_sidecar("side"))["spec"];
    assert_eq!([&spec["subdomain"], &spec["initContainers"][0]["imagePullPolicy"]], ["shop", "Always"]);
    assert_eq!(faults(with_sidecar("Side")), "Invalid spec.initContainers[0].name");
}

#[test]
fn what_is_probably_a_mistake_gets_a_warning() {
    let files = ["a/b", "a.b", "ab", "a"].map(|path| json!({"key": "k", "path": path}));
    for (spec, field) in [
        (container(json!({"env": [{"name": "A"}, {"name": "A"}]})), "spec.containers[0].env[1]"),
        (
            json!({"nodeSelector": {"beta.kubernetes.io/os": "linux"}}),
            "spec.nodeSelector[beta.kubernetes.io/os]",
        ),
        (json!({"imagePullSecrets": [{}]}), "spec.imagePullSecrets[0].name"),
        (json!({"hostAliases": [{"ip": "192.0.02.1"}]}), "spec.hostAliases[0].ip"),
        (json!({"dnsConfig": {"nameservers": ["::ffff:192.0.2.1"]}}), "spec.dnsConfig.nameservers[0]"),
        (volume("projected", json!({"sources": [{}]})), "spec.volumes[0].projected.sources[0]"),
        (volume("secret", json!({"secretName": "s", "items": files})), "spec.volumes[0]"),
    ] {
        let written = create(&pod(spec)).unwrap();
        assert_eq!(Vec::from_iter(written.warnings().filter_map(|text| text.split(": ").next())), [field]);
    }
    let key = "container.apparmor.security.beta.kubernetes.io/app";
    let confined = merged(
        pod(container(json!({"name": "app"}))),
        &json!({"metadata": {"annotations": {key: "runtime/default"}}}),
    );
    assert!(create(&confined).unwrap().warnings().any(|text| text.contains(key)));
}

#[test]
fn the_causes_are_bounded() {
    let nameless = pod(json!({"containers": vec![json!({}); 1000]}));
    assert_eq!(create(&nameless).unwrap_err().causes().len(), 100);
}

/// A writer keeps the trees of its last objects, and splices changes into stored protobuf. Neither may show.
#[test]
fn a_write_gives_the_same_however_the_live_object_is_held() {
    let fields = json!({"env": [{"name": "A", "value": "1"}], "resources": {"limits": {"cpu": "1"}}});
    let sent = deployment(json!({"template": {"spec": container(fields)}}));
    let of_container = |fields| json!({"spec": {"template": {"spec": container(fields)}}});
    let changes = vec![
        json!({}),
        json!({"metadata": {"labels": {"app": null, "tier": "web"}}}),
        json!({"spec": {"replicas": 0}}),
        json!({"spec": {"replicas": -1}}),
        json!({"spec": {"paused": false, "strategy": {"type": "Recreate"}}}),
        json!({"status": {"replicas": 2}}),
        of_container(json!({"name": "main", "image": "till:3"})),
        of_container(json!({"name": "main", "env": [], "ports": [{"containerPort": 80}]})),
        of_container(json!({"name": "main", "resources": {"limits": {"cpu": "2000m"}}})),
    ];
    let step = (select(changes), 0..4, select(&["one", "other"][..]), select(&["", "", "status"][..]));
    let config = ProptestConfig {
        cases: 60,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(steps in vec(step, 8))| {
        let (lasting, now) = (writer(&sent), SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30));
        let mut written = lasting.write(None, &Write::create(object(&sent)), now).unwrap();
        for (version, (change, verb, manager, subresource)) in (1..).zip(steps) {
            let [as_protobuf, as_json] = [written.protobuf().unwrap(), written.object()]
                .map(|live| live.with_resource_version(&format!("{version}")).unwrap());
            let write = match verb {
                0 => Write::update(object(&merged(as_json.to_serde().unwrap(), &change))),
                1 => Write::patch(PatchType::Strategic, change.to_string()),
                _ => Write::patch(PatchType::ApplyYaml, merged(sent.clone(), &change).to_string()).with_force(verb == 2),
            };
            let write = write.with_manager(manager).with_subresource(subresource);
            let remembered = lasting.write(Some(&as_protobuf), &write, now);
            let bytes = |outcome: &Result<Written, Status>| {
                let encoder = resource(&sent["kind"]).encoder(Representation::new(Format::Protobuf));
                let written = outcome.as_ref().map_err(Status::to_string)?;
                let protobuf = encoder.object(written.protobuf().unwrap()).unwrap();
                Ok::<_, String>((written.object().to_json().unwrap(), protobuf, written.is_changed()))
            };
            for live in [&as_protobuf, &as_json] {
                prop_assert_eq!(bytes(&remembered), bytes(&writer(&sent).write(Some(live), &write, now)));
            }
            written = remembered.unwrap_or(written);
        }
    });
}
