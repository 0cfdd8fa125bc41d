//! Objects of many kinds, which the tests that only read them share.

use kubecodec_e2e::{Cluster, eventually, project_path};
use serde_json::{Value, json};

pub const NAMESPACE: &str = "fixtures";
pub const GROUP: &str = "goldens.example.com";

/// The shared control plane, with the objects.
pub async fn populated() -> Cluster {
    let cluster = Cluster::connect().await;
    populate(&cluster).await;
    cluster
}

/// Creates the objects, unless an earlier test has.
pub async fn populate(cluster: &Cluster) {
    let kubectl = cluster.kubectl().with_arguments(&["--namespace", NAMESPACE]);
    if kubectl.try_run(&["get", "configmap", "populated"]).await.is_ok() {
        return;
    }
    let apply = async |file: &str| {
        let path = project_path(file).display().to_string();
        kubectl
            .run(&["apply", "--server-side", "--force-conflicts", "--validate=false", "--filename", &path])
            .await
    };
    kubectl
        .apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}).to_string())
        .await;
    apply("conformance/objects/definitions.yaml").await;
    kubectl.apply(&gauge_definition().to_string()).await;
    let get = [
        "get",
        &["gauges", "bags", "tables", "guestlists"].map(|plural| format!("{plural}.{GROUP}")).join(","),
    ];
    eventually("the custom kinds", async || kubectl.try_run(&get).await).await;

    apply("e2e/fixtures/kinds.yaml").await;
    for file in ["built-in.yaml", "custom.yaml", "gauges.yaml"] {
        let path = project_path("conformance/objects").join(file).display().to_string();
        kubectl.run(&["create", "--validate=false", "--filename", &path]).await;
    }
    kubectl.run(&["create", "configmap", "populated"]).await;
}

/// The printer columns of `Gauge`: every type, over many paths.
pub fn gauge_columns() -> Value {
    let table = std::fs::read_to_string(project_path("conformance/objects/columns.tsv")).unwrap();
    let columns = table.lines().skip(1).enumerate().map(|(index, line)| {
        let (column_type, path) = line.split_once('\t').unwrap();
        json!({"name": format!("C{index}"), "type": column_type, "jsonPath": path})
    });
    let wide = json!({"name": "Wide", "type": "integer", "format": "int32", "priority": 2, "jsonPath": ".metadata.generation"});
    columns.chain([wide]).collect()
}

fn gauge_definition() -> Value {
    let spec = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-map-type": "atomic"});
    let schema =
        json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"spec": spec}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("gauges.{GROUP}")},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": "Gauge", "plural": "gauges"},
            "versions": [{
                "name": "v1", "served": true, "storage": true,
                "schema": {"openAPIV3Schema": schema},
                "additionalPrinterColumns": gauge_columns(),
            }],
        },
    })
}
