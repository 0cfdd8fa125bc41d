//! The real controller manager and scheduler on `serve --writable`. The test stands in for the kubelet.

use std::collections::BTreeMap;
use std::process::Stdio;

use http::Method;
use kubecodec_e2e::{Kubectl, Process, Raw, component, eventually};
use serde_json::{Value, json};

use super::{get, send, start, succeed};

const PODS: &str = "/api/v1/namespaces/default/pods";
const CONTROLLERS: &str = "--controllers=deployment,replicaset,statefulset,daemonset,job,replicationcontroller,\
                           persistentvolume-binder,disruption";

/// Each with no more than its kind requires. Their pods have the workload's name as the label `app`.
fn manifests() -> Value {
    let workload = |api_version: &str, kind: &str, name: &str, mut spec: Value| {
        spec["template"]["metadata"] = json!({"labels": {"app": name}});
        spec["template"]["spec"]["containers"] = json!([{"name": "main", "image": "main:1"}]);
        if api_version == "apps/v1" {
            spec["selector"] = json!({"matchLabels": {"app": name}});
        }
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
    };
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}});
    let claims = json!([{"metadata": {"name": "data"}, "spec": claim}]);
    json!({"apiVersion": "v1", "kind": "List", "items": [
        workload("apps/v1", "Deployment", "shop", json!({"replicas": 3})),
        workload("apps/v1", "ReplicaSet", "cache", json!({})),
        workload("apps/v1", "StatefulSet", "database", json!({"volumeClaimTemplates": claims})),
        workload("apps/v1", "DaemonSet", "agent", json!({})),
        workload("batch/v1", "Job", "import", json!({"template": {"spec": {"restartPolicy": "Never"}}})),
        workload("v1", "ReplicationController", "legacy", json!({})),
        {
            "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"},
            "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Mi"}, "hostPath": {"path": "/none"}},
        },
        {
            "apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "cache"},
            "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "cache"}}},
        },
    ]})
}

async fn add_node(raw: &Raw) {
    let status = json!({
        "allocatable": {"cpu": "8", "memory": "8Gi", "pods": "50"},
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
    });
    succeed(
        raw,
        Method::POST,
        "/api/v1/nodes",
        &json!({"metadata": {"name": "localhost"}, "status": status}),
    )
    .await;
    succeed(raw, Method::PATCH, "/api/v1/nodes/localhost", &json!({"spec": {"taints": null}})).await;
}

/// Makes bound pods ready and removes deleted ones. Gives the images of the bound ones, by their workload.
async fn run_pods(raw: &Raw) -> Value {
    let mut images = BTreeMap::<String, Vec<Value>>::new();
    for pod in get(raw, PODS).await["items"].as_array().unwrap() {
        let path = format!("{PODS}/{}", pod["metadata"]["name"].as_str().unwrap());
        if pod["spec"]["nodeName"] != "localhost" {
            continue;
        }
        if !pod["metadata"]["deletionTimestamp"].is_null() {
            send(raw, Method::DELETE, &path, &json!({"gracePeriodSeconds": 0})).await;
        } else if pod["status"]["phase"] != "Running" {
            let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
            send(raw, Method::PATCH, &format!("{path}/status"), &json!({"status": status})).await;
        }
        let app = pod["metadata"]["labels"]["app"].as_str().unwrap().to_owned();
        images.entry(app).or_default().push(pod["spec"]["containers"][0]["image"].clone());
    }
    json!(images)
}

#[tokio::test]
async fn workloads_get_bound_pods_and_a_deployment_rolls_out() {
    let server = start(&[]).await;
    let (raw, kubectl) = (Raw::from_url(server.url()), Kubectl::from_url(server.url()));
    let run = |program: &str, flags: &[&str]| {
        Process::start(component(program, server.url()).args(flags).stderr(Stdio::null()))
    };
    add_node(&raw).await;
    kubectl.apply(&manifests().to_string()).await;
    let _manager = run("kube-controller-manager", &["--kubeconfig=/dev/null", CONTROLLERS]);
    let _scheduler = run("kube-scheduler", &[]);

    for image in ["main:1", "main:2"] {
        kubectl.run(&["set", "image", "deployment/shop", &format!("main={image}")]).await;
        let one = ["main:1"];
        let expected = json!({
            "shop": [image, image, image], "cache": one, "database": one, "agent": one, "import": one, "legacy": one,
        });
        eventually("the pods", async || {
            let found = run_pods(&raw).await;
            if found == expected { Ok(()) } else { Err(found) }
        })
        .await;
        kubectl.run(&["rollout", "status", "deployment/shop"]).await;
    }

    kubectl.run(&["debug", "pod/database-0", "--image=shell:1", "--profile=general"]).await;
    assert_eq!(
        get(&raw, &format!("{PODS}/database-0")).await["spec"]["ephemeralContainers"][0]["image"],
        "shell:1"
    );
    let refusal = kubectl.fail(&["drain", "localhost", "--pod-selector=app=cache", "--timeout=1s"]).await;
    assert!(refusal.contains("disruption budget"), "{refusal}");
}
