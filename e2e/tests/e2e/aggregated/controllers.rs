use kubecodec_e2e::eventually;
use serde_json::{Value, json};

use super::fixture::{Workshop, gadget};

fn owned_by(mut object: Value, owner: &Value) -> Value {
    object["metadata"]["ownerReferences"] = json!([{
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "blockOwnerDeletion": true,
        "name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"],
    }]);
    object
}

async fn await_gadgets(workshop: &Workshop, expected: &str) {
    eventually("a controller to delete Gadgets", async || {
        let names = workshop.field("gadgets", ".items[*].metadata.name").await;
        if names == expected { Ok(()) } else { Err(names) }
    })
    .await;
}

#[tokio::test]
async fn the_garbage_collector_follows_owners() {
    let workshop = Workshop::start().await;
    let owner = workshop
        .create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "owner"}}))
        .await;
    for name in ["first", "second"] {
        let parent = workshop.create(&gadget(name, 1)).await;
        workshop.create(&owned_by(gadget(&format!("{name}-child"), 1), &parent)).await;
    }
    // The collector has seen all the others by the time it deletes this one.
    workshop.create(&owned_by(gadget("owned", 1), &owner)).await;
    workshop.kubectl().run(&["delete", "configmap/owner"]).await;
    await_gadgets(&workshop, "first first-child second second-child").await;

    workshop.kubectl().run(&["delete", "gadget/first", "--cascade=foreground"]).await;
    workshop.kubectl().run(&["delete", "gadget/second", "--cascade=orphan"]).await;
    await_gadgets(&workshop, "second-child").await;
    assert_eq!(workshop.field("gadget/second-child", ".metadata.ownerReferences").await, "");
}

#[tokio::test]
async fn a_namespace_finishes_deleting_once_finalizers_are_gone() {
    let workshop = Workshop::start().await;
    let (kubectl, namespace) = (workshop.kubectl(), format!("namespace/{}", workshop.namespace.name()));
    let mut held = gadget("held", 1);
    held["metadata"]["finalizers"] = json!(["example.com/hold"]);
    workshop.create(&held).await;
    workshop.create(&gadget("loose", 1)).await;

    kubectl.run(&["delete", &namespace, "--wait=false"]).await;
    await_gadgets(&workshop, "held").await;
    assert_ne!(workshop.field("gadget/held", ".metadata.deletionTimestamp").await, "");
    let late = kubectl.try_run_with_stdin(&["create", "--filename=-"], &gadget("late", 1).to_string()).await;
    assert!(late.unwrap_err().contains("is being terminated"));

    kubectl
        .run(&["patch", "gadget/held", "--type=merge", r#"--patch={"metadata":{"finalizers":null}}"#])
        .await;
    kubectl.run(&["wait", "--for=delete", &namespace, "--timeout=100s"]).await;
    assert_eq!(workshop.field("gadgets", ".items[*].metadata.name").await, "");
}
