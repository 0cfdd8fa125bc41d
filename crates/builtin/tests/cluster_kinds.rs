//! The kinds of the core group and of networking, storage, nodes and certificates, through a writer.

use std::time::SystemTime;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubecodec::patch::{Write, Writer};
use kubecodec::{Object, Resource};
use serde_json::{Value, json};

/// For `PLURAL[.GROUP]`.
fn writer(resource: &str) -> Writer {
    let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
    kubecodec_builtin::writer(&Resource::builtin(group, "v1", plural).unwrap().build())
}

/// Creates an object from the first step, and merges each later one into it. A step that has only a `status` goes
/// to that subresource. Gives the last object, or the fields at which the last step is at fault.
fn write(resource: &str, steps: &[Value]) -> Result<Value, Vec<String>> {
    let writer = writer(resource);
    let mut live: Option<Object> = None;
    let mut object = json!({"metadata": {"name": "a", "namespace": "shop"}});
    for (index, step) in steps.iter().enumerate() {
        merge(&mut object, step);
        let body = Object::from_serde(&object).unwrap();
        let write = match step.as_object().unwrap() {
            _ if index == 0 => Write::create(body),
            step if step.keys().eq(["status"]) => Write::update(body).with_subresource("status"),
            _ => Write::update(body),
        };
        match writer.write(live.as_ref(), &write, SystemTime::now()) {
            Ok(written) => live = Some(written.object().clone()),
            Err(refusal) => {
                assert_eq!(index, steps.len() - 1, "{refusal}");
                assert!(!refusal.causes().is_empty(), "{refusal}");
                return Err(refusal.causes().iter().map(|cause| cause.field().to_owned()).collect());
            }
        }
        object = live.as_ref().unwrap().to_serde().unwrap();
    }
    Ok(object)
}

fn merge(object: &mut Value, patch: &Value) {
    match patch {
        Value::Object(members) => members.iter().for_each(|(name, value)| merge(&mut object[name], value)),
        _ => *object = patch.clone(),
    }
}

fn spec(fields: Value) -> Value {
    json!({"spec": fields})
}

fn status(fields: Value) -> Value {
    json!({"status": fields})
}

fn balancer() -> Value {
    spec(json!({
        "type": "LoadBalancer", "clusterIP": "10.0.0.7", "externalTrafficPolicy": "Local",
        "healthCheckNodePort": 31000, "ports": [{"port": 443, "nodePort": 30443}],
    }))
}

fn claim(size: &str) -> Value {
    spec(json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}))
}

fn volume() -> Value {
    let csi = json!({"driver": "d", "volumeHandle": "h"});
    spec(json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "5Gi"}, "csi": csi}))
}

fn event() -> Value {
    json!({
        "eventTime": "2025-01-02T03:04:05.000000Z", "type": "Normal", "reason": "Scheduled", "action": "Binding",
        "reportingController": "scheduler", "reportingInstance": "scheduler-1", "regarding": {"namespace": "shop"},
    })
}

fn pem(label: &str, body: &str) -> String {
    BASE64_STANDARD.encode(format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----\n"))
}

fn request() -> Value {
    spec(
        json!({"request": pem("CERTIFICATE REQUEST", "AA=="), "signerName": "example.com/a", "usages": ["any"]}),
    )
}

const REQUESTS: &str = "certificatesigningrequests.certificates.k8s.io";

#[test]
fn the_server_sets_keeps_and_drops_fields() {
    let bound = || status(json!({"phase": "Bound", "capacity": {"storage": "2Gi"}}));
    let reached = || status(json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.4"}]}}));
    let forgetful = || spec(json!({"clusterIP": null, "clusterIPs": null, "ports": [{"port": 8443}]}));
    let inner = || spec(json!({"type": "ClusterIP"}));
    let alias = spec(json!({"type": "ExternalName", "externalName": "db.example."}));
    let limits = spec(json!({"limits": [{"type": "Container", "max": {"cpu": "3"}}]}));
    let endpoint = json!({"addresses": ["192.0.2.4"], "deprecatedTopology": {"rack": "one"}});
    let slice = json!({"addressType": "IPv4", "endpoints": [endpoint]});
    let tolerant = json!({"name": "a", "exactly": {"deviceClassName": "c", "tolerations": [{}]}});
    let series = json!({"series": {"count": 2, "lastObservedTime": "2025-01-02T03:05:05.000000Z"}});
    let cases = [
        ("services", vec![balancer()], "/spec/ports/0/targetPort", json!(443)),
        ("services", vec![balancer(), forgetful()], "/spec/clusterIPs", json!(["10.0.0.7"])),
        ("services", vec![balancer(), forgetful()], "/spec/ports/0/nodePort", json!(30443)),
        ("services", vec![balancer(), inner()], "/spec/ports/0/nodePort", json!(null)),
        ("services", vec![balancer(), alias], "/spec/clusterIP", json!(null)),
        ("services", vec![balancer(), reached()], "/status/loadBalancer/ingress/0/ipMode", json!("VIP")),
        ("services", vec![balancer(), reached(), inner()], "/status/loadBalancer", json!({})),
        (
            "persistentvolumeclaims",
            vec![claim("2Gi"), bound(), claim("3Gi")],
            "/status/phase",
            json!("Bound"),
        ),
        (
            "persistentvolumeclaims",
            vec![claim("2Gi"), spec(json!({"volumeName": "v"}))],
            "/spec/volumeName",
            json!("v"),
        ),
        (
            "persistentvolumes",
            vec![volume(), status(json!({"phase": "Available"}))],
            "/status/phase",
            json!("Available"),
        ),
        (
            "resourceclaims.resource.k8s.io",
            vec![spec(json!({"devices": {"requests": [tolerant]}}))],
            "/spec/devices/requests/0/exactly/tolerations",
            json!([{"operator": "Equal"}]),
        ),
        ("limitranges", vec![limits], "/spec/limits/0/defaultRequest/cpu", json!("3")),
        (
            "namespaces",
            vec![json!({}), spec(json!({"finalizers": []}))],
            "/spec/finalizers",
            json!(["kubernetes"]),
        ),
        ("nodes", vec![spec(json!({"podCIDRs": ["10.1.0.0/24"]}))], "/spec/podCIDR", json!("10.1.0.0/24")),
        ("nodes", vec![status(json!({"capacity": {"pods": "9"}}))], "/status/allocatable/pods", json!("9")),
        (
            "serviceaccounts",
            vec![json!({"secrets": [{"name": "s", "uid": "u"}]})],
            "/secrets",
            json!([{"name": "s"}]),
        ),
        ("endpointslices.discovery.k8s.io", vec![slice.clone(), slice], "/metadata/generation", json!(2)),
        ("events.events.k8s.io", vec![event(), series], "/series/count", json!(2)),
        ("networkpolicies.networking.k8s.io", vec![json!({})], "/spec/policyTypes", json!(["Ingress"])),
        (
            "csidrivers.storage.k8s.io",
            vec![json!({}), spec(json!({"seLinuxMount": true}))],
            "/metadata/generation",
            json!(1),
        ),
        (REQUESTS, vec![request(), spec(json!({"usages": ["signing"]}))], "/spec/usages", json!(["any"])),
    ];
    for (resource, steps, path, expected) in cases {
        let object = write(resource, &steps).unwrap_or_else(|faults| panic!("{resource} {path}: {faults:?}"));
        assert_eq!(object.pointer(path).unwrap_or_default(), &expected, "{resource} {path}");
    }
}

#[test]
fn a_fault_is_reported_at_its_field() {
    let bound = status(json!({"phase": "Bound", "capacity": {"storage": "2Gi"}}));
    let fixed = json!({"immutable": true, "data": {"limits": "1"}});
    let loopback = json!({"subsets": [{"addresses": [{"ip": "127.0.0.1"}]}]});
    let ratio = json!({"type": "Pod", "min": {"cpu": "1"}, "max": {"cpu": "2"}, "maxLimitRequestRatio": {"cpu": "3"}});
    let block = json!({"ipBlock": {"cidr": "10.0.0.0/16", "except": ["10.0.1.0/24", "10.1.0.0/24"]}});
    let path =
        json!({"path": "/a/../b", "pathType": "Exact", "backend": {"resource": {"kind": "K", "name": "n"}}});
    let approved = status(json!({"conditions": [{"type": "Approved", "status": "True"}]}));
    let issued = |body| status(json!({"certificate": pem("CERTIFICATE", body)}));
    let driver =
        |keys: &[&str]| spec(json!({"drivers": [{"name": "d", "nodeID": "n", "topologyKeys": keys}]}));
    let on_nodes = |key| {
        let term = json!({"matchExpressions": [{"key": key, "operator": "Exists"}]});
        spec(json!({"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}))
    };
    let legacy = |plugin: &str, source| {
        let mut legacy = volume();
        merge(&mut legacy, &spec(json!({"csi": null, plugin: source})));
        vec![legacy]
    };
    let inline = json!({"inlineVolumeSpec": volume()["spec"]});
    let ranges = |ranges: &[&str]| spec(json!({"cidrs": ranges}));
    let cases = [
        ("services", vec![balancer(), spec(json!({"clusterIP": "10.0.0.8"}))], "spec.clusterIPs[0]"),
        (
            "services",
            vec![balancer(), spec(json!({"healthCheckNodePort": 31001}))],
            "spec.healthCheckNodePort",
        ),
        ("endpoints", vec![loopback], "subsets[0].addresses[0].ip"),
        (
            "configmaps",
            vec![json!({"metadata": {"finalizers": ["orphan", "mine"]}})],
            "metadata.finalizers[1]",
        ),
        ("configmaps", vec![json!({"data": {"k": "x".repeat(1 << 20)}, "binaryData": {"b": "AA=="}})], "[]"),
        ("configmaps", vec![fixed, json!({"data": {"limits": "1000m"}})], "data"),
        ("secrets", vec![json!({"type": "kubernetes.io/ssh-auth"})], "data[ssh-privatekey]"),
        ("persistentvolumeclaims", vec![claim("2Gi"), claim("3Gi")], "spec"),
        (
            "persistentvolumeclaims",
            vec![claim("2Gi"), bound, claim("1Gi")],
            "spec.resources.requests.storage",
        ),
        (
            "persistentvolumes",
            vec![volume(), spec(json!({"csi": {"volumeHandle": "i"}}))],
            "spec.persistentvolumesource",
        ),
        (
            "persistentvolumes",
            vec![
                volume(),
                on_nodes("beta.kubernetes.io/os"),
                on_nodes("kubernetes.io/os"),
                on_nodes("beta.kubernetes.io/os"),
            ],
            "nodeAffinity",
        ),
        (
            "persistentvolumes",
            legacy("gcePersistentDisk", json!({"partition": 1})),
            "spec.persistentDisk.pdName",
        ),
        (
            "persistentvolumes",
            legacy("cinder", json!({"volumeID": "v", "secretRef": {"name": "s"}})),
            "spec.cinder.secretRef.namespace",
        ),
        (
            "volumeattachments.storage.k8s.io",
            vec![spec(json!({"attacher": "d", "nodeName": "n", "source": inline}))],
            "spec.source.inlineVolumeSpec.capacity",
        ),
        (
            "endpointslices.discovery.k8s.io",
            vec![
                json!({"addressType": "IPv6", "endpoints": [{"addresses": ["2001:db8::1", "2001:DB8::2"]}]}),
            ],
            "endpoints[0].addresses[1]",
        ),
        ("limitranges", vec![spec(json!({"limits": [ratio]}))], "spec.limits[0].maxLimitRequestRatio[cpu]"),
        (
            "resourcequotas",
            vec![spec(json!({"hard": {"secrets": "1"}, "scopes": ["Terminating"]}))],
            "spec.scopes",
        ),
        ("namespaces", vec![json!({}), status(json!({"phase": "Terminating"}))], "status.Phase"),
        ("events", vec![json!({"involvedObject": {"namespace": "other"}})], "involvedObject.namespace"),
        ("events.events.k8s.io", vec![event(), json!({"note": "new"})], "message"),
        (
            "ingresses.networking.k8s.io",
            vec![spec(json!({"rules": [{"http": {"paths": [path]}}]}))],
            "spec.rules[0].http.paths[0].path",
        ),
        (
            "networkpolicies.networking.k8s.io",
            vec![spec(json!({"egress": [{"to": [block]}]}))],
            "spec.egress[0].to[0].ipBlock.except[1]",
        ),
        ("servicecidrs.networking.k8s.io", vec![ranges(&["10.0.0.1/24"])], "spec.cidrs[0]"),
        (
            "servicecidrs.networking.k8s.io",
            vec![ranges(&["10.0.0.0/24"]), ranges(&["10.0.0.0/24", "fd00::/112"]), ranges(&["10.0.0.0/24"])],
            "spec.cidrs",
        ),
        (
            "ipaddresses.networking.k8s.io",
            vec![spec(json!({"parentRef": {"resource": "services", "name": "s"}}))],
            "metadata.name",
        ),
        (
            "endpointslices.discovery.k8s.io",
            vec![json!({"addressType": "IPv6", "ports": [{}, {}]})],
            "ports[1].name",
        ),
        (
            "storageclasses.storage.k8s.io",
            vec![json!({"provisioner": "p"}), json!({"parameters": {"a": "b"}})],
            "parameters",
        ),
        (
            "storageclasses.storage.k8s.io",
            vec![json!({"provisioner": "p", "allowedTopologies": [{}]})],
            "allowedTopologies[0].matchLabelExpressions",
        ),
        ("csinodes.storage.k8s.io", vec![driver(&["zone", "zone"])], "spec.drivers[0]"),
        ("csinodes.storage.k8s.io", vec![driver(&["zone"]), driver(&["rack"])], "spec.drivers"),
        (
            "volumeattachments.storage.k8s.io",
            vec![spec(json!({"attacher": "d", "nodeName": "n", "source": {"persistentVolumeName": "V"}}))],
            "spec.source.persistentVolumeName",
        ),
        (
            "persistentvolumeclaims",
            vec![claim("2Gi"), status(json!({"allocatedResources": {"cpu": "1"}}))],
            "status.allocatedResources",
        ),
        (
            "nodes",
            vec![status(json!({"capacity": {"pods": "0.5"}, "allocatable": {"pods": "1"}}))],
            "status.capacity.pods",
        ),
        (
            "persistentvolumeclaims",
            vec![claim("2Gi"), status(json!({"allocatedResourceStatuses": {"storage": "Done"}}))],
            "status.allocatedResourceStatuses",
        ),
        ("deviceclasses.resource.k8s.io", vec![spec(json!({"config": [{}]}))], "spec.config[0].opaque"),
        ("runtimeclasses.node.k8s.io", vec![json!({})], "handler"),
        (
            "runtimeclasses.node.k8s.io",
            vec![json!({"handler": "h", "scheduling": {"tolerations": [{"key": "k"}, {"key": "k"}]}})],
            "scheduling.tolerations[1]",
        ),
        (REQUESTS, vec![request(), approved], "status.conditions"),
        (REQUESTS, vec![request(), issued("AA=="), issued("AQ==")], "status.certificate"),
    ];
    for (resource, steps, field) in cases {
        assert_eq!(write(resource, &steps).err(), Some(vec![field.to_owned()]), "{resource}");
    }
}

#[test]
fn what_is_deprecated_or_probably_a_mistake_gets_a_warning() {
    let annotated = |key: &str| json!({"metadata": {"annotations": {key: "a"}}});
    let (class, mountable) =
        ("volume.beta.kubernetes.io/storage-class", "kubernetes.io/enforce-mountable-secrets");
    let beta_label =
        json!({"matchLabelExpressions": [{"key": "beta.kubernetes.io/os", "values": ["linux"]}]});
    for (resource, mut object, change, field) in [
        (
            "persistentvolumes",
            volume(),
            spec(json!({"csi": null, "cephfs": {"monitors": ["m"]}})),
            "spec.cephfs",
        ),
        ("persistentvolumes", volume(), annotated(class), &format!("metadata.annotations[{class}]")),
        ("persistentvolumeclaims", claim("100m"), json!({}), "spec.resources.requests[storage]"),
        ("serviceaccounts", json!({}), annotated(mountable), &format!("metadata.annotations[{mountable}]")),
        (
            "services",
            balancer(),
            spec(json!({"loadBalancerSourceRanges": ["192.0.2.1/24"]})),
            "spec.loadBalancerSourceRanges[0]",
        ),
        (
            "storageclasses.storage.k8s.io",
            json!({"provisioner": "p"}),
            json!({"allowedTopologies": [beta_label]}),
            "allowedTopologies[0].matchLabelExpressions[0].key",
        ),
    ] {
        merge(&mut object, &change);
        merge(&mut object, &json!({"metadata": {"name": "a", "namespace": "shop"}}));
        let write = Write::create(Object::from_serde(&object).unwrap());
        let written = writer(resource).write(None, &write, SystemTime::now()).unwrap();
        assert_eq!(Vec::from_iter(written.warnings().filter_map(|text| text.split(": ").next())), [field]);
    }
}
