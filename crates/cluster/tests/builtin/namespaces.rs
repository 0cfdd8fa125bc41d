//! Namespaces and CRDs whose deletion has not ended.

use kubecodec_apiserver::storage::Memory;
use serde_json::{Value, json};

use crate::{exists, get, object, seeded, send, succeed, wait};

const SHOP: &str = "/api/v1/namespaces/shop";

#[tokio::test]
async fn finalize_writes_all_but_the_status_and_nothing_else_changes_the_finalizers() {
    let shop = object("v1", "Namespace", "shop", json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    let cluster = seeded(&[shop]).controllers(false).start().await.unwrap();
    let finalize = async |body| send(&cluster, "PUT", &format!("{SHOP}/finalize"), body).await;
    succeed(&cluster, "DELETE", SHOP, Value::Null).await;
    for path in [SHOP, &format!("{SHOP}/status")] {
        succeed(&cluster, "PATCH", path, json!({"spec": {"finalizers": null}})).await;
    }
    for (body, code) in [
        (json!({"metadata": {"name": "other"}}), 400),
        (json!({"metadata": {"name": "shop", "uid": "of-an-earlier-one"}}), 409),
        (json!({"metadata": {"name": "shop", "resourceVersion": "1"}}), 409),
        (json!({"metadata": {"name": "shop"}, "spec": {"finalizers": "kubernetes"}}), 400),
    ] {
        assert_eq!(finalize(body.clone()).await.0, code, "{body}");
    }
    let mut shop = get(&cluster, SHOP).await;
    assert_eq!(shop["spec"]["finalizers"], json!(["kubernetes"]));

    shop["metadata"]["labels"]["tier"] = "web".into();
    shop["status"]["phase"] = "Active".into();
    let (_, shop) = finalize(shop).await;
    assert_eq!([&shop["metadata"]["labels"]["tier"], &shop["status"]["phase"]], ["web", "Terminating"]);
    assert_eq!(finalize(json!({"metadata": {"name": "shop"}})).await.0, 200);
    assert!(!exists(&cluster, SHOP).await);
}

#[tokio::test(start_paused = true)]
async fn a_cluster_starts_again_while_the_namespace_or_the_crd_of_a_seed_is_being_deleted() {
    const CRD: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.example.com";
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let spec = json!({
        "group": "example.com", "scope": "Namespaced", "names": {"kind": "Gadget", "plural": "gadgets"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    let gadget = |name, finalizers: &[&str]| {
        let fields = json!({"metadata": {"namespace": "shop", "finalizers": finalizers}});
        object("example.com/v1", "Gadget", name, fields)
    };
    let seeds = [
        object(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "gadgets.example.com",
            json!({"spec": spec}),
        ),
        gadget("held", &["example.com/hold"]),
        gadget("free", &[]),
    ];
    let gadgets = "/apis/example.com/v1/namespaces/shop/gadgets";
    for deleted in [CRD, SHOP] {
        let storage = Memory::new();
        let cluster = seeded(&seeds).storage(storage.clone()).start().await.unwrap();
        succeed(&cluster, "DELETE", deleted, Value::Null).await;
        wait(5).await;
        drop(cluster);

        let cluster = seeded(&seeds).storage(storage).start().await.expect(deleted);
        wait(5).await;
        assert!(!exists(&cluster, &format!("{gadgets}/free")).await, "{deleted}");
        succeed(&cluster, "PATCH", &format!("{gadgets}/held"), json!({"metadata": {"finalizers": null}}))
            .await;
        wait(5).await;
        assert!(!exists(&cluster, deleted).await, "{deleted}");
    }
}
