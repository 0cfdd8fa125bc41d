//! Objects go with their owners.

mod restarts;

use kubecodec_apiserver::storage::{ListOptions, Memory, Storage};
use kubecodec_cluster::Cluster;
use serde_json::{Value, json};

use super::{exists, get, object, seeded, send, succeed, wait};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const GADGETS: &str = "/apis/example.com/v1/namespaces/default/gadgets";
const ROLES: &str = "/apis/rbac.authorization.k8s.io/v1/clusterroles";

async fn start() -> (Cluster, Memory) {
    let storage = Memory::new();
    (Cluster::builder().storage(storage.clone()).start().await.unwrap(), storage)
}

/// Gives a blocking reference to the new object.
async fn create(cluster: &Cluster, collection: &str, name: &str, owners: &[&Value]) -> Value {
    let body = json!({"metadata": {"name": name, "ownerReferences": owners}});
    reference_to(&succeed(cluster, "POST", collection, body).await)
}

async fn map(cluster: &Cluster, name: &str, owners: &[&Value]) -> Value {
    create(cluster, "configmaps", name, owners).await
}

fn reference_to(owner: &Value) -> Value {
    json!({
        "apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"],
        "uid": owner["metadata"]["uid"], "blockOwnerDeletion": true,
    })
}

fn with(reference: &Value, field: &str, value: impl Into<Value>) -> Value {
    let mut changed = reference.clone();
    changed[field] = value.into();
    changed
}

/// A reference to a ConfigMap whose uid is its name.
fn named(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": name, "blockOwnerDeletion": true})
}

/// As a dump has it, with its name for a uid.
fn dumped(name: &str, owners: &[&str]) -> Value {
    let owners = Vec::from_iter(owners.iter().map(|owner| named(owner)));
    object("v1", "ConfigMap", name, json!({"metadata": {"uid": name, "ownerReferences": owners}}))
}

async fn set(cluster: &Cluster, name: &str, field: &str, value: Value) {
    succeed(cluster, "PATCH", &format!("configmaps/{name}"), json!({"metadata": {field: value}})).await;
}

async fn hold(cluster: &Cluster, name: &str) {
    set(cluster, name, "finalizers", json!(["example.com/hold"])).await;
}

async fn delete(cluster: &Cluster, name: &str, policy: &str) {
    succeed(cluster, "DELETE", &format!("configmaps/{name}"), json!({"propagationPolicy": policy})).await;
}

/// The ConfigMaps once the collector rests, as `NAME<OWNER`, with a `!` after the name of one that is being deleted.
async fn maps(cluster: &Cluster) -> String {
    wait(1).await;
    let describe = |map: &Value| {
        let metadata = &map["metadata"];
        let mut text = metadata["name"].as_str().unwrap().to_owned();
        if !metadata["deletionTimestamp"].is_null() {
            text += "!";
        }
        for owner in metadata["ownerReferences"].as_array().into_iter().flatten() {
            text = format!("{text}<{}", owner["name"].as_str().unwrap());
        }
        text
    };
    Vec::from_iter(get(cluster, "configmaps").await["items"].as_array().unwrap().iter().map(describe))
        .join(" ")
}

async fn records(storage: &Memory) -> usize {
    storage.list("/registry/.journal/", ListOptions::new()).await.unwrap().entries().len()
}

async fn define_gadgets(cluster: &Cluster) {
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let spec = json!({
        "group": "example.com", "scope": "Namespaced", "names": {"plural": "gadgets", "kind": "Gadget"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    let definition = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "gadgets.example.com",
        json!({"spec": spec}),
    );
    succeed(cluster, "POST", DEFINITIONS, definition).await;
}

async fn gadget(cluster: &Cluster, name: &str, owners: &[&Value]) -> Value {
    let body = object("example.com/v1", "Gadget", name, json!({"metadata": {"ownerReferences": owners}}));
    reference_to(&succeed(cluster, "POST", GADGETS, body).await)
}

#[tokio::test(start_paused = true)]
async fn each_policy_works_on_a_chain_by_option_and_by_finalizer() {
    for (policy, finalizer, held, released) in [
        ("Background", None, "c!<b", ""),
        ("Foreground", Some("foregroundDeletion"), "a! b!<a c!<b", ""),
        ("Orphan", Some("orphan"), "b c<b", "b c<b"),
    ] {
        for is_by_option in [true, false] {
            let (cluster, storage) = start().await;
            let a = map(&cluster, "a", &[]).await;
            let b = map(&cluster, "b", &[&a]).await;
            map(&cluster, "c", &[&b]).await;
            hold(&cluster, "c").await;
            succeed(&cluster, "DELETE", "configmaps/a", json!({"dryRun": ["All"]})).await;
            if is_by_option {
                delete(&cluster, "a", policy).await;
            } else {
                set(&cluster, "a", "finalizers", json!(finalizer.as_slice())).await;
                assert_eq!(maps(&cluster).await, "a b<a c<b");
                succeed(&cluster, "DELETE", "configmaps/a", json!({})).await;
            }
            assert_eq!(maps(&cluster).await, held, "{policy}");
            set(&cluster, "c", "finalizers", Value::Null).await;
            assert_eq!(maps(&cluster).await, released, "{policy}");
            assert_eq!(records(&storage).await, 0);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_replication_controller_orphans_unless_it_is_collected_itself() {
    let (cluster, _) = start().await;
    let top = map(&cluster, "top", &[]).await;
    let template =
        json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    for name in ["deleted", "collected"] {
        let body =
            json!({"metadata": {"name": name, "ownerReferences": [top]}, "spec": {"template": template}});
        let owner = reference_to(&succeed(&cluster, "POST", "replicationcontrollers", body).await);
        map(&cluster, &format!("of-{name}"), &[&owner]).await;
    }
    succeed(&cluster, "DELETE", "replicationcontrollers/deleted", json!({})).await;
    delete(&cluster, "top", "Background").await;
    assert_eq!(maps(&cluster).await, "of-deleted");
    assert_eq!(get(&cluster, "replicationcontrollers").await["items"], json!([]));
}

#[tokio::test(start_paused = true)]
async fn only_a_blocking_reference_holds_an_owner_and_only_while_it_blocks() {
    let (cluster, storage) = start().await;
    let a = map(&cluster, "a", &[]).await;
    let loose = with(&a, "blockOwnerDeletion", false);
    for (name, owner) in [("loose", &loose), ("x", &a), ("y", &a)] {
        map(&cluster, name, &[owner]).await;
        hold(&cluster, name).await;
    }
    for _ in 0..5 {
        delete(&cluster, "a", "Foreground").await;
    }
    map(&cluster, "late", &[&a]).await;
    wait(1000).await;
    assert_eq!(maps(&cluster).await, "a! loose!<a x!<a y!<a");
    assert_eq!(records(&storage).await, 2);
    set(&cluster, "x", "ownerReferences", Value::Null).await;
    assert_eq!(maps(&cluster).await, "a! loose!<a x! y!<a");
    set(&cluster, "y", "ownerReferences", json!([loose])).await;
    assert_eq!(maps(&cluster).await, "loose!<a x! y!<a");
    assert_eq!(records(&storage).await, 0);
}

#[tokio::test(start_paused = true)]
async fn a_cycle_goes_in_the_foreground_wherever_its_deletion_starts() {
    let ring = [dumped("a", &["c"]), dumped("b", &["a"]), dumped("c", &["b"]), dumped("own", &["own"])];
    for are_all_marked in [false, true] {
        let storage = Memory::new();
        if are_all_marked {
            let cluster = seeded(&ring).storage(storage.clone()).controllers(false).start().await.unwrap();
            succeed(&cluster, "DELETE", "configmaps", json!({"propagationPolicy": "Foreground"})).await;
        }
        let cluster = seeded(&ring).storage(storage.clone()).start().await.unwrap();
        delete(&cluster, "a", "Foreground").await;
        delete(&cluster, "own", "Foreground").await;
        if are_all_marked {
            succeed(&cluster, "DELETE", "configmaps", json!({"propagationPolicy": "Foreground"})).await;
        }
        assert_eq!(maps(&cluster).await, "");
        assert_eq!(records(&storage).await, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn an_object_stays_while_one_of_its_owners_does() {
    let (cluster, _) = start().await;
    let mut owners = vec![named("never")];
    for name in ["a", "b", "c", "d"] {
        owners.push(map(&cluster, name, &[]).await);
    }
    map(&cluster, "shared", &Vec::from_iter(&owners)).await;
    assert_eq!(maps(&cluster).await, "a b c d shared<a<b<c<d");
    delete(&cluster, "a", "Background").await;
    delete(&cluster, "b", "Foreground").await;
    assert_eq!(maps(&cluster).await, "c d shared<c<d");
    for name in ["c", "d"] {
        set(&cluster, name, "labels", json!({"last": "two"})).await;
    }
    succeed(&cluster, "DELETE", "configmaps?labelSelector=last", json!({})).await;
    assert_eq!(maps(&cluster).await, "");
}

#[tokio::test(start_paused = true)]
async fn a_new_reference_is_looked_up_by_name_namespace_and_uid() {
    let (cluster, storage) = start().await;
    let a = map(&cluster, "a", &[]).await;
    let far = create(&cluster, "/api/v1/namespaces/kube-system/configmaps", "far", &[]).await;
    let role = create(&cluster, ROLES, "role", &[]).await;
    map(&cluster, "other-uid", &[&with(&a, "uid", "1")]).await;
    map(&cluster, "other-name", &[&with(&a, "name", "b")]).await;
    map(&cluster, "other-namespace", &[&far]).await;
    map(&cluster, "other-version", &[&with(&a, "apiVersion", "v2")]).await;
    map(&cluster, "of-role", &[&role]).await;
    map(&cluster, "patched", &[]).await;
    set(&cluster, "patched", "ownerReferences", json!([named("never")])).await;
    create(&cluster, ROLES, "of-map", &[&a]).await;
    assert_eq!(send(&cluster, "POST", "configmaps", dumped("a", &["never"])).await.0, 409);
    assert_eq!(maps(&cluster).await, "a of-role<role other-version<a");

    delete(&cluster, "a", "Foreground").await;
    succeed(&cluster, "DELETE", &format!("{ROLES}/role"), json!({})).await;
    assert_eq!(maps(&cluster).await, "other-version<a");
    assert!(exists(&cluster, &format!("{ROLES}/of-map")).await);
    delete(&cluster, "other-version", "Background").await;
    assert_eq!((&*maps(&cluster).await, records(&storage).await), ("", 0));
}

#[tokio::test(start_paused = true)]
async fn an_owner_may_go_with_its_last_finalizer_or_be_a_namespace() {
    let (cluster, _) = start().await;
    let a = map(&cluster, "a", &[]).await;
    let namespace = create(&cluster, "/api/v1/namespaces", "shop", &[]).await;
    map(&cluster, "b", &[&a]).await;
    map(&cluster, "c", &[&namespace]).await;
    hold(&cluster, "a").await;
    delete(&cluster, "a", "Background").await;
    assert_eq!(maps(&cluster).await, "a! b<a c<shop");
    set(&cluster, "a", "finalizers", Value::Null).await;
    succeed(&cluster, "DELETE", "/api/v1/namespaces/shop", json!({})).await;
    assert_eq!(maps(&cluster).await, "");
}

#[tokio::test(start_paused = true)]
async fn custom_kinds_count_while_they_are_served() {
    let (cluster, storage) = start().await;
    let absent = json!({"apiVersion": "example.com/v1", "kind": "Gadget", "name": "absent", "uid": "1"});
    for _ in 0..2 {
        map(&cluster, "early", &[&absent]).await;
        wait(1000).await;
        assert_eq!(maps(&cluster).await, "early<absent");
        define_gadgets(&cluster).await;
        assert_eq!(maps(&cluster).await, "");

        let top = map(&cluster, "top", &[]).await;
        map(&cluster, "low", &[&gadget(&cluster, "middle", &[&top]).await]).await;
        map(&cluster, "last", &[&gadget(&cluster, "free", &[]).await]).await;
        delete(&cluster, "top", "Foreground").await;
        assert_eq!(maps(&cluster).await, "last<free");
        succeed(&cluster, "DELETE", &format!("{DEFINITIONS}/gadgets.example.com"), json!({})).await;
        assert_eq!((&*maps(&cluster).await, records(&storage).await), ("", 0));
    }
}

#[tokio::test(start_paused = true)]
async fn an_owner_that_goes_with_its_definition_still_orphans() {
    let (cluster, _) = start().await;
    define_gadgets(&cluster).await;
    map(&cluster, "kept", &[&gadget(&cluster, "a", &[]).await]).await;
    succeed(&cluster, "PATCH", &format!("{GADGETS}/a"), json!({"metadata": {"finalizers": ["orphan"]}}))
        .await;
    let definition = format!("{DEFINITIONS}/gadgets.example.com");
    succeed(&cluster, "DELETE", &definition, json!({})).await;
    wait(10).await;
    assert_eq!(maps(&cluster).await, "kept");
    assert!(!exists(&cluster, &definition).await);
}

#[tokio::test(start_paused = true)]
async fn a_dependent_that_cannot_be_deleted_holds_up_no_other() {
    let (cluster, storage) = start().await;
    let a = map(&cluster, "a", &[]).await;
    map(&cluster, "b", &[&a]).await;
    let owners = |owners: Value| json!({"metadata": {"ownerReferences": owners}});
    let role = create(&cluster, ROLES, "role", &[]).await;
    map(&cluster, "c", &[&role]).await;
    let loose = with(&role, "blockOwnerDeletion", false);
    succeed(&cluster, "PATCH", "/api/v1/namespaces/default", owners(json!([loose]))).await;
    succeed(&cluster, "DELETE", &format!("{ROLES}/role"), json!({"propagationPolicy": "Foreground"})).await;
    delete(&cluster, "a", "Background").await;
    assert_eq!(maps(&cluster).await, "");
    assert!(!exists(&cluster, &format!("{ROLES}/role")).await && records(&storage).await > 0);
    succeed(&cluster, "PATCH", "/api/v1/namespaces/default", owners(Value::Null)).await;
    wait(1).await;
    assert_eq!(records(&storage).await, 0);
}

#[tokio::test(start_paused = true)]
async fn without_controllers_or_on_a_shared_storage_nothing_is_collected_or_recorded() {
    let objects = ["a", "b", "c"].map(|name| [dumped(name, &[]), dumped(&format!("of-{name}"), &[name])]);
    for is_shared in [false, true] {
        let storage = Memory::new();
        drop(seeded(objects.as_flattened()).storage(storage.clone()).start().await.unwrap());
        let builder = Cluster::builder().storage(storage.clone()).shared(is_shared).controllers(is_shared);
        let cluster = builder.start().await.unwrap();
        for (name, policy) in [("a", "Background"), ("b", "Foreground"), ("c", "Orphan")] {
            delete(&cluster, name, policy).await;
        }
        map(&cluster, "new", &[&named("never")]).await;
        succeed(&cluster, "DELETE", "/api/v1/namespaces/kube-node-lease", json!({})).await;
        assert_eq!(maps(&cluster).await, "b! c! new<never of-a<a of-b<b of-c<c");
        assert_eq!(
            get(&cluster, "/api/v1/namespaces/kube-node-lease").await["status"]["phase"],
            "Terminating"
        );
        assert_eq!(records(&storage).await, 0);
    }
}
