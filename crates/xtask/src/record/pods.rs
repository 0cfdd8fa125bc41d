//! Running pods as a production cluster has them. The recorder plays the controller, the network
//! plug-in and the kubelet, so that the server writes the managedFields of all three.

use anyhow::Result;
use serde_json::{Value, json};

use super::awkward::Awkward;
use super::server::Server;

const APPS: [&str; 12] = [
    "storefront",
    "checkout",
    "search",
    "catalog",
    "payments",
    "mailer",
    "inventory",
    "thumbnails",
    "sessions",
    "reviews",
    "shipping",
    "audit-log",
];
const SIDECARS: [&str; 2] = ["proxy", "log-shipper"];
const SETTINGS: [(&str, &str); 5] = [
    ("LOG_LEVEL", "info"),
    ("DATABASE_URL", "postgres://db.example.com:5432/shop?sslmode=require&pool=20"),
    ("TRACING", "true"),
    ("WORKERS", "8"),
    ("RUNTIME_OPTIONS", "--max-heap=75% --gc-threads=2 --exit-on-out-of-memory"),
];
const STARTED: &str = "2025-11-03T08:15:42Z";

/// Creates the first `count` pods in a namespace.
pub fn create(server: &Server, namespace: &str, count: usize) -> Result<()> {
    let mut random = Awkward::new(2);
    let pods = format!("/api/v1/namespaces/{namespace}/pods");
    for (index, app) in APPS.into_iter().take(count).enumerate() {
        let sidecars = &SIDECARS[..[0, 1, 0, 0, 2, 0][index % 6]];
        let (name, pod) = pod(app, sidecars, &mut random);
        let address = format!("10.244.{}.{}", random.below(16), 2 + random.below(250));
        let network =
            json!({"metadata": {"annotations": {"network.example.com/address": format!("{address}/32")}}});
        let status = status(&pod, &address, &mut random);
        server.write("POST", &format!("{pods}?fieldManager=kube-controller-manager"), pod)?;
        server.write("PATCH", &format!("{pods}/{name}/status?fieldManager=network-agent"), network)?;
        server.write("PATCH", &format!("{pods}/{name}/status?fieldManager=kubelet"), status)?;
    }
    Ok(())
}

fn pod(app: &str, sidecars: &[&str], random: &mut Awkward) -> (String, Value) {
    let hash = random.hex(10);
    let name = format!("{app}-{hash}-{}", random.hex(5));
    let owner = [8, 4, 4, 4, 12].map(|digits| random.hex(digits)).join("-");
    let mut containers = vec![main_container(app, random)];
    containers.extend(sidecars.iter().map(|name| sidecar(name)));
    let pod = json!({
        "metadata": {
            "name": name,
            "generateName": format!("{app}-{hash}-"),
            "labels": {"app.kubernetes.io/name": app, "app.kubernetes.io/part-of": "shop", "pod-template-hash": hash},
            "annotations": {"checksum/config": random.hex(64), "prometheus.io/scrape": "true"},
            "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{app}-{hash}"),
                "uid": owner, "controller": true, "blockOwnerDeletion": true}],
        },
        "spec": {
            "nodeName": format!("worker-{}", random.below(40)),
            "serviceAccountName": app,
            "securityContext": {"runAsNonRoot": true, "fsGroup": 2000},
            "containers": containers,
            "volumes": [{"name": "config", "configMap": {"name": app}}, {"name": "tmp", "emptyDir": {}},
                {"name": "api-access", "projected": {"sources": [
                    {"serviceAccountToken": {"path": "token", "expirationSeconds": 3607}},
                    {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
                ]}}],
        },
    });
    (name, pod)
}

fn main_container(app: &str, random: &mut Awkward) -> Value {
    let settings = &SETTINGS[..1 + random.below(SETTINGS.len())];
    let mut env: Vec<_> =
        settings.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    env.push(json!({"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}));
    env.push(json!({"name": "API_KEY", "valueFrom": {"secretKeyRef": {"name": app, "key": "api-key"}}}));
    let memory = 128 << random.below(4);
    json!({
        "name": app,
        "image": format!("registry.example.com/shop/{app}:1.{}.{}", random.below(30), random.below(8)),
        "args": ["--config=/etc/app/config.yaml", "--listen=:8080"],
        "ports": [{"name": "http", "containerPort": 8080}, {"name": "metrics", "containerPort": 9090}],
        "env": env,
        "resources": {
            "requests": {"cpu": format!("{}m", 50 * (1 + random.below(10))), "memory": format!("{memory}Mi")},
            "limits": {"memory": format!("{}Mi", 2 * memory)},
        },
        "livenessProbe": {"httpGet": {"path": "/livez", "port": "http"}, "initialDelaySeconds": 10},
        "readinessProbe": {"httpGet": {"path": "/readyz", "port": 8080}, "periodSeconds": 5},
        "volumeMounts": [{"name": "config", "mountPath": "/etc/app", "readOnly": true},
            {"name": "tmp", "mountPath": "/tmp"},
            {"name": "api-access", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "readOnly": true}],
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    })
}

fn sidecar(name: &str) -> Value {
    json!({
        "name": name,
        "image": format!("registry.example.com/platform/{name}:3.2.1"),
        "resources": {"requests": {"cpu": "10m", "memory": "32Mi"}},
        "volumeMounts": [{"name": "tmp", "mountPath": "/var/run/shared"}],
    })
}

fn status(pod: &Value, address: &str, random: &mut Awkward) -> Value {
    let conditions = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"]
        .map(|kind| json!({"type": kind, "status": "True", "lastTransitionTime": STARTED}));
    let host = format!("10.0.0.{}", 10 + random.below(40));
    let container_status = |container: &Value| {
        let repository = container["image"].as_str().and_then(|image| image.split(':').next());
        json!({
            "name": container["name"],
            "image": container["image"],
            "imageID": format!("{}@sha256:{}", repository.unwrap_or_default(), random.hex(64)),
            "containerID": format!("containerd://{}", random.hex(64)),
            "ready": true,
            "started": true,
            "restartCount": random.below(8) / 6,
            "state": {"running": {"startedAt": STARTED}},
            "resources": container["resources"],
            "volumeMounts": container["volumeMounts"],
        })
    };
    let containers: Value =
        pod["spec"]["containers"].as_array().into_iter().flatten().map(container_status).collect();
    json!({"status": {
        "phase": "Running", "startTime": STARTED, "conditions": conditions, "containerStatuses": containers,
        "hostIP": host, "hostIPs": [{"ip": host}], "podIP": address, "podIPs": [{"ip": address}],
    }})
}
