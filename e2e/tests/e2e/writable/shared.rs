//! kube-apiserver and `serve` on one etcd.

use http::Method;
use kubecodec_e2e::{Cluster, Kubectl, Raw, project_path};
use serde_json::{Value, json};

use super::{deployment, get, start, succeed};

/// An object of each shape of key and value: its collection, and all but its name.
fn objects() -> Vec<(String, Value)> {
    let inside = |root, plural| format!("{root}/namespaces/default/{plural}");
    let ingress = json!({"defaultBackend": {"service": {"name": "a", "port": {"number": 80}}}});
    let subject = json!({"kind": "Pod", "namespace": "default", "name": "a"});
    vec![
        (inside("/api/v1", "configmaps"), json!({"data": {"text": "é<\n"}, "binaryData": {"raw": "AP8="}})),
        (inside("/api/v1", "secrets"), json!({"type": "Opaque", "data": {"raw": "AP8="}})),
        (inside("/api/v1", "endpoints"), json!({})),
        (
            inside("/api/v1", "services"),
            json!({"spec": {"type": "ExternalName", "externalName": "localhost"}}),
        ),
        (inside("/api/v1", "events"), json!({"involvedObject": subject, "reason": "Tried"})),
        (inside("/apis/apps/v1", "deployments"), deployment(1, "web:1")),
        (inside("/apis/networking.k8s.io/v1", "ingresses"), json!({"spec": ingress})),
        ("/api/v1/nodes".into(), json!({})),
        ("/apis/rbac.authorization.k8s.io/v1/clusterroles".into(), json!({})),
        (
            inside("/apis/mill.example.com/v1", "sprockets"),
            json!({"apiVersion": "mill.example.com/v1", "kind": "Sprocket", "spec": {"teeth": 8}}),
        ),
    ]
}

/// Whatever the reader shows beyond `written` is its own defaults.
fn contains(read: &Value, written: &Value) -> bool {
    match written {
        Value::Object(members) => members.iter().all(|(name, member)| contains(&read[name], member)),
        Value::Array(elements) => {
            elements.iter().enumerate().all(|(index, element)| contains(&read[index], element))
        }
        _ => read == written,
    }
}

#[tokio::test]
async fn each_reads_updates_and_watches_what_the_other_wrote() {
    let (cluster, definition) =
        (Cluster::start(&[]).await, project_path("e2e/fixtures/chart/crds/sprockets.yaml"));
    let definition = definition.to_str().unwrap();
    cluster.kubectl().run(&["apply", "-f", definition]).await;
    cluster.kubectl().run(&["wait", "--for=condition=Established", "-f", definition]).await;
    let server = start(&["--etcd", &cluster.etcd_url(), "--etcd-shared", definition]).await;
    let theirs = (cluster.raw(), cluster.kubectl().clone());
    let ours = (Raw::from_url(server.url()), Kubectl::from_url(server.url()));

    for (name, (author, watcher), (other, _)) in [("by-them", &theirs, &ours), ("by-us", &ours, &theirs)] {
        for (collection, mut object) in objects() {
            object["metadata"] = json!({"name": name});
            let (path, created) =
                (format!("{collection}/{name}"), succeed(author, Method::POST, &collection, &object).await);
            let version = created["metadata"]["resourceVersion"].as_str().unwrap();
            let query = format!("watch=1&fieldSelector=metadata.name%3D{name}&resourceVersion={version}");
            let mut watch = watcher.start(&["get", "--raw", &format!("{collection}?{query}")]);

            let mut read = get(other, &path).await;
            assert!(contains(&read, &created), "{read}\n{created}");
            assert!(name == "by-us" || read == created, "{read}\n{created}");
            read["metadata"]["labels"] = json!({"seen": "yes"});
            let updated = succeed(other, Method::PUT, &path, &read).await;
            let event: Value = serde_json::from_str(&watch.line().await).unwrap();
            assert_eq!(event, json!({"type": "MODIFIED", "object": updated}));
            succeed(other, Method::DELETE, &path, &Value::Null).await;
            assert!(watch.line().await.starts_with(r#"{"type":"DELETED""#), "{path}");
        }
    }
    // These are all that a new cluster has written by itself.
    for resource in
        ["clusterroles", "flowschemas", "apiservices", "priorityclasses", "servicecidrs", "leases"]
    {
        let list = ["get", resource, "--all-namespaces", "--output=name"];
        let (ours, theirs) = (ours.1.try_run(&list).await, theirs.1.run(&list).await);
        assert_eq!(ours, Ok(theirs), "{resource}");
    }
}
