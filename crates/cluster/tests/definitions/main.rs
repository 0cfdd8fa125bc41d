//! The life of a CustomResourceDefinition, and what is deleted with it or with a namespace.

mod cases;
#[path = "../intercepted/mod.rs"]
mod intercepted;

use std::time::Duration;

use cases::{DEFINITIONS, condition, definition};
use http::{Request, Response};
use http_body_util::BodyExt;
use intercepted::{Call, Intercepted};
use kubecodec::Body;
use kubecodec_apiserver::storage::{DeleteOptions, GetOptions, Memory, PutOptions, Storage};
use kubecodec_cluster::Cluster;
use serde_json::{Value, json};

const GROUP: &str = "example.com";
const CRD: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com";
const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";

struct Server {
    cluster: Cluster,
    storage: Memory,
}

impl Server {
    async fn start() -> Self {
        let storage = Memory::new();
        Self { cluster: Cluster::builder().storage(storage.clone()).start().await.unwrap(), storage }
    }

    async fn open(&self, method: &str, path: &str, body: &Value) -> Response<Body> {
        let media_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = Request::builder().method(method).uri(path).header("content-type", media_type);
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.cluster.respond(request.body(body).unwrap()).await
    }

    async fn send(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let (head, body) = self.open(method, path, body).await.into_parts();
        (head.status.as_u16(), serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap())
    }

    async fn succeed(&self, method: &str, path: &str, body: Value) -> Value {
        let (code, answer) = self.send(method, path, &body).await;
        assert!(code < 300, "{method} {path}: {answer}");
        answer
    }

    async fn get(&self, path: &str) -> Value {
        self.succeed("GET", path, Value::Null).await
    }

    async fn is_there(&self, path: &str) -> bool {
        self.send("GET", path, &Value::Null).await.0 != 404
    }

    async fn define(&self, group: &str, changes: Value) {
        self.succeed("POST", DEFINITIONS, definition(group, &changes)).await;
    }

    async fn delete(&self, path: &str) {
        self.succeed("DELETE", path, Value::Null).await;
        settle().await;
    }

    /// Past all validation, as an earlier release may have.
    async fn plant(&self, mut definition: Value) {
        let name = definition["metadata"]["name"].as_str().unwrap().to_owned();
        definition["metadata"]["uid"] = name.clone().into();
        let key = format!("/registry/apiextensions.k8s.io/customresourcedefinitions/{name}");
        self.storage.put(&key, definition.to_string().into(), PutOptions::if_absent()).await.unwrap();
        settle().await;
    }
}

/// Paused time moves on only when no task has anything left to do.
async fn settle() {
    tokio::time::sleep(Duration::from_secs(5)).await;
}

fn widget(name: &str, finalizers: &[&str]) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name, "finalizers": finalizers}})
}

fn version(name: &str, is_stored: bool) -> Value {
    json!({"name": name, "served": true, "storage": is_stored, "schema": {"openAPIV3Schema": {"type": "object"}}})
}

#[tokio::test(start_paused = true)]
async fn definitions_and_updates_get_the_causes_of_kube_apiserver() {
    let server = Server::start().await;
    cases::check_all(async |method, path, body| server.send(method, path, body).await, settle).await;
}

#[tokio::test(start_paused = true)]
async fn a_create_owns_the_defaults_of_a_definition() {
    let server = Server::start().await;
    let created = server.succeed("POST", DEFINITIONS, definition(GROUP, &json!({}))).await;
    let owned = &created["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"];
    assert_eq!(owned["f:conversion"], json!({".": {}, "f:strategy": {}}));
    assert_eq!(owned["f:names"]["f:listKind"], json!({}));
}

#[tokio::test(start_paused = true)]
async fn a_version_can_go_once_it_is_no_longer_listed_as_stored() {
    let server = Server::start().await;
    server.define(GROUP, json!({})).await;
    let both = json!({"spec": {"versions": [version("v1", false), version("v2", true)]}});
    assert_eq!(server.succeed("PATCH", CRD, both).await["status"]["storedVersions"], json!(["v1", "v2"]));
    let only_v2 = json!({"spec": {"versions": [version("v2", true)]}});
    assert_eq!(server.send("PATCH", CRD, &only_v2).await.0, 422);
    server.succeed("PATCH", &format!("{CRD}/status"), json!({"status": {"storedVersions": ["v2"]}})).await;
    server.succeed("PATCH", CRD, only_v2).await;
}

#[tokio::test(start_paused = true)]
async fn a_stored_definition_that_would_be_refused_is_served_changed_and_deleted() {
    for (group, changes) in [
        (GROUP, json!({"version": {"schema": null}})),
        (GROUP, json!({"spec": {"preserveUnknownFields": true}})),
        (GROUP, json!({"root": {"$schema": "a"}})),
        (GROUP, json!({"status": {"storedVersions": ["v0", "v1"]}})),
        ("toys.k8s.io", json!({})),
    ] {
        let server = Server::start().await;
        server.plant(definition(group, &changes)).await;
        let path = format!("{DEFINITIONS}/widgets.{group}");
        server.succeed("POST", &WIDGETS.replace(GROUP, group), json!({"metadata": {"name": "a"}})).await;
        server.succeed("PATCH", &path, json!({"metadata": {"labels": {"a": "b"}}})).await;
        server.succeed("PATCH", &path, json!({"spec": {"names": {"shortNames": ["w"]}}})).await;
        server.delete(&path).await;
        assert!(!server.is_there(&path).await, "{changes}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_that_is_in_use_is_accepted_once_it_is_free() {
    let rival = format!("{DEFINITIONS}/gadgets.example.com");
    for (names, reason) in [
        (json!({"kind": "Widget", "singular": "gadget", "listKind": "GadgetList"}), "KindConflict"),
        (json!({"kind": "Gadget", "shortNames": ["g", "w"]}), "ShortNamesConflict"),
        (json!({"kind": "Gadget", "singular": "widgets"}), "SingularConflict"),
    ] {
        let server = Server::start().await;
        server.define(GROUP, json!({"spec": {"names": {"shortNames": ["w"]}}})).await;
        let mut changes = json!({"spec": {"names": names}});
        changes["spec"]["names"]["plural"] = "gadgets".into();
        server.define(GROUP, changes.clone()).await;
        server.define("example.org", changes).await;
        let waiting = server.get(&rival).await;
        assert_eq!(condition(&waiting, "NamesAccepted"), format!("False {reason}"));
        assert_eq!(condition(&waiting, "Established"), "False NotAccepted");
        assert!(!server.is_there("/apis/example.com/v1/gadgets").await);
        assert!(server.is_there("/apis/example.org/v1/gadgets").await);

        server.delete(CRD).await;
        assert_eq!(condition(&server.get(&rival).await, "Established"), "True InitialNamesAccepted");
        assert!(server.is_there("/apis/example.com/v1/gadgets").await);
    }
}

#[tokio::test(start_paused = true)]
async fn an_established_definition_keeps_its_names_if_the_new_ones_are_in_use() {
    let server = Server::start().await;
    server.define(GROUP, json!({"spec": {"names": {"shortNames": ["w"]}}})).await;
    server.define(GROUP, json!({"spec": {"names": {"plural": "gadgets", "kind": "Gadget"}}})).await;
    server.succeed("PATCH", CRD, json!({"spec": {"names": {"shortNames": ["gadget"]}}})).await;
    assert_eq!(condition(&server.get(CRD).await, "NamesAccepted"), "False ShortNamesConflict");
    assert_eq!(server.get("/apis/example.com/v1").await["resources"][1]["shortNames"], json!(["w"]));
}

#[tokio::test(start_paused = true)]
async fn a_terminating_definition_refuses_creates_and_its_watchers_see_the_deletes() {
    let server = Server::start().await;
    server.define(GROUP, json!({})).await;
    server.succeed("POST", WIDGETS, widget("free", &[])).await;
    server.succeed("POST", WIDGETS, widget("held", &["example.com/hold"])).await;
    let watch = server.open("GET", &format!("{WIDGETS}?watch"), &Value::Null).await;
    let events = tokio::spawn(watch.into_body().collect());

    server.succeed("DELETE", CRD, Value::Null).await;
    let (code, refusal) = server.send("POST", WIDGETS, &widget("late", &[])).await;
    let message = r#"widgets.example.com "late" is forbidden: create not allowed while custom resource definition is terminating"#;
    assert_eq!((code, &refusal["message"]), (403, &json!(message)));
    settle().await;
    assert_eq!(condition(&server.get(CRD).await, "Terminating"), "True InstanceDeletionInProgress");

    server.succeed("PATCH", &format!("{WIDGETS}/held"), json!({"metadata": {"finalizers": null}})).await;
    let events = events.await.unwrap().unwrap().to_bytes();
    assert_eq!(String::from_utf8_lossy(&events).matches("DELETED").count(), 2);
    assert!(!server.is_there(CRD).await);
}

#[tokio::test(start_paused = true)]
async fn objects_go_with_a_definition_that_cannot_serve_them() {
    let mut unserved = version("v1", true);
    unserved["served"] = false.into();
    let webhook = json!({"clientConfig": {"url": "https://127.0.0.1:1"}, "conversionReviewVersions": ["v1"]});
    for spec in [
        json!({"versions": [unserved]}),
        json!({"versions": [version("v1", false), version("v2", true)], "conversion": {"strategy": "Webhook", "webhook": webhook}}),
    ] {
        let server = Server::start().await;
        server.define(GROUP, json!({})).await;
        server.succeed("POST", WIDGETS, widget("a", &[])).await;
        server.succeed("PATCH", CRD, json!({"spec": spec})).await;
        server.delete(CRD).await;
        server.define(GROUP, json!({})).await;
        assert_eq!(server.get(WIDGETS).await["items"], json!([]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_webhook_that_is_not_called_keeps_no_namespace_and_changes_no_object() {
    let server = Server::start().await;
    let (namespace, widgets) = ("/api/v1/namespaces/shop", "/apis/example.com/v1/namespaces/shop/widgets");
    server.define(GROUP, json!({})).await;
    server.succeed("POST", "/api/v1/namespaces", json!({"metadata": {"name": "shop"}})).await;
    server.succeed("POST", widgets, widget("a", &[])).await;
    server.succeed("POST", WIDGETS, widget("held", &["example.com/hold"])).await;
    let client = json!({"service": {"namespace": "default", "name": "missing"}});
    let webhook = json!({"clientConfig": client, "conversionReviewVersions": ["v1"]});
    let versions = [version("v0", true), version("v1", false)];
    let spec = json!({"versions": versions, "conversion": {"strategy": "Webhook", "webhook": webhook}});
    server.succeed("PATCH", CRD, json!({"spec": spec})).await;

    let (code, failure) = server.send("GET", "/apis/example.com/v0/widgets", &Value::Null).await;
    let message = failure["message"].as_str().unwrap();
    assert!(
        code == 500 && message.contains("conversion webhook for example.com/v1, Kind=Widget failed"),
        "{failure}"
    );
    server.delete(namespace).await;
    assert!(!server.is_there(namespace).await);

    server.delete(CRD).await;
    let held = format!("{WIDGETS}/held");
    assert!(server.get(&held).await["metadata"]["deletionTimestamp"].is_string());
    server.succeed("PATCH", &held, json!({"metadata": {"finalizers": null}})).await;
    settle().await;
    assert!(!server.is_there(CRD).await);
}

#[tokio::test(start_paused = true)]
async fn a_definition_neither_serves_nor_deletes_a_built_in_resource() {
    let server = Server::start().await;
    let leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
    server.succeed("POST", leases, json!({"metadata": {"name": "a"}})).await;
    let metadata = json!({"annotations": {"api-approved.kubernetes.io": "unapproved"}});
    server
        .define("coordination.k8s.io", json!({"metadata": metadata, "spec": {"names": {"plural": "leases"}}}))
        .await;
    server.delete(&format!("{DEFINITIONS}/leases.coordination.k8s.io")).await;
    assert_eq!(server.get(&format!("{leases}/a")).await["kind"], "Lease");
}

#[tokio::test(start_paused = true)]
async fn each_deletion_goes_on_by_itself_and_says_what_stops_it() {
    let server = Server::start().await;
    server.plant(definition("unusable.example.com", &json!({"field": {"type": "array"}}))).await;
    for group in [GROUP, "example.org"] {
        server.define(group, json!({})).await;
    }
    for name in ["a", "b"] {
        server.succeed("POST", "/api/v1/namespaces", json!({"metadata": {"name": name}})).await;
    }
    let held = json!({"metadata": {"name": "held", "finalizers": ["example.com/hold"]}});
    server.succeed("POST", "/api/v1/namespaces/a/secrets", held).await;
    let garbage = "/registry/example.com/widgets/a/garbage";
    server.storage.put(garbage, "?".into(), PutOptions::if_absent()).await.unwrap();

    for stuck in [CRD, "/api/v1/namespaces/a"] {
        server.delete(stuck).await;
    }
    for path in
        ["/api/v1/namespaces/b", &CRD.replace(".com", ".org"), &CRD.replace("widgets", "widgets.unusable")]
    {
        server.delete(path).await;
        assert!(!server.is_there(path).await, "{path}");
    }
    assert_eq!(condition(&server.get(CRD).await, "Terminating"), "True InstanceDeletionFailed");
    let namespace = server.get("/api/v1/namespaces/a").await;
    assert_eq!(condition(&namespace, "NamespaceDeletionContentFailure"), "True ContentDeletionFailed");
    assert_eq!(condition(&namespace, "NamespaceFinalizersRemaining"), "True SomeFinalizersRemain");

    let revision = server.storage.get(garbage, GetOptions::new()).await.unwrap().unwrap().revision();
    server.storage.delete(garbage, DeleteOptions::if_revision(revision)).await.unwrap();
    settle().await;
    assert!(!server.is_there(CRD).await);
    let namespace = server.get("/api/v1/namespaces/a").await;
    assert_eq!(condition(&namespace, "NamespaceDeletionContentFailure"), "False ContentDeleted");
}

#[tokio::test]
async fn a_deprecated_version_warns() {
    let server = Server::start().await;
    let mut versions = ["v1alpha1", "v1beta1", "v1", "v2"].map(|name| version(name, name == "v1"));
    for index in [0, 1, 3] {
        versions[index]["deprecated"] = true.into();
    }
    versions[0]["deprecationWarning"] = "too old".into();
    server.define(GROUP, json!({"spec": {"versions": versions}})).await;
    for (path, warning) in [
        ("/apis/example.com/v1alpha1/namespaces/default/widgets/missing", Some("too old")),
        (
            "/apis/example.com/v1beta1/widgets",
            Some("example.com/v1beta1 Widget is deprecated; use example.com/v1 Widget"),
        ),
        ("/apis/example.com/v1/widgets", None),
        ("/apis/example.com/v2/widgets", Some("example.com/v2 Widget is deprecated")),
        ("/api/v1/componentstatuses", Some("v1 ComponentStatus is deprecated in v1.19+")),
        (
            "/api/v1/endpoints",
            Some("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"),
        ),
    ] {
        let response = server.open("GET", path, &Value::Null).await;
        let header = response.headers().get("warning").map(|header| header.to_str().unwrap().to_owned());
        assert_eq!(header, warning.map(|text| format!("299 - \"{text}\"")), "{path}");
    }
}

#[tokio::test]
async fn discovery_has_built_in_groups_by_priority_and_then_the_others_by_name() {
    let server = Server::start().await;
    for group in ["b.example.com", "c.example.com", "a.example.com"] {
        server.define(group, json!({})).await;
    }
    let groups = server.get("/apis").await;
    let names = Vec::from_iter(
        groups["groups"].as_array().unwrap().iter().map(|group| group["name"].as_str().unwrap()),
    );
    assert!(names.starts_with(&["apiregistration.k8s.io", "apps", "events.k8s.io"]), "{names:?}");
    assert!(names.ends_with(&["a.example.com", "b.example.com", "c.example.com"]), "{names:?}");
}

/// Whatever looked at all definitions after a write would fail on this one.
#[tokio::test]
async fn a_new_definition_is_served_without_a_look_at_the_others() {
    let server = Server::start().await;
    let key = "/registry/apiextensions.k8s.io/customresourcedefinitions/garbage";
    server.storage.put(key, "?".into(), PutOptions::if_absent()).await.unwrap();
    server.define(GROUP, json!({})).await;
    assert!(server.is_there(WIDGETS).await);
}

#[tokio::test(start_paused = true)]
async fn a_value_that_cannot_be_read_keeps_no_other_definition_or_namespace_waiting_at_the_start() {
    let first = Server::start().await;
    let storage = first.storage.clone();
    first.define(GROUP, json!({})).await;
    drop(first);
    let deleted = json!({"name": "old", "uid": "1", "deletionTimestamp": "2026-01-01T00:00:00Z"});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": deleted, "spec": {"finalizers": ["kubernetes"]}});
    for (key, value) in [
        ("/registry/apiextensions.k8s.io/customresourcedefinitions/gears.example.com", "?".to_owned()),
        ("/registry/namespaces/broken", "?".to_owned()),
        ("/registry/namespaces/old", namespace.to_string()),
    ] {
        storage.put(key, value.into(), PutOptions::if_absent()).await.unwrap();
    }
    let server =
        Server { cluster: Cluster::builder().storage(storage.clone()).start().await.unwrap(), storage };
    server.succeed("POST", WIDGETS, widget("a", &[])).await;
    settle().await;
    assert!(!server.is_there("/api/v1/namespaces/old").await);
}

#[tokio::test(start_paused = true)]
async fn an_object_that_is_on_its_way_to_the_storage_goes_with_its_definition() {
    let storage = Memory::new();
    let slow = Intercepted(storage.clone(), async |call, key: String| {
        if call == Call::Put && key.starts_with("/registry/example.com/widgets/") {
            tokio::time::sleep(Duration::from_secs(3)).await;
        }
    });
    let cluster = Cluster::builder().storage(slow).start().await.unwrap();
    let server = Server { cluster, storage };
    server.define(GROUP, json!({})).await;
    let delete_soon = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        server.delete(CRD).await;
    };
    tokio::join!(server.succeed("POST", WIDGETS, widget("late", &[])), delete_soon);
    assert!(!server.is_there(CRD).await);
    server.define(GROUP, json!({})).await;
    assert_eq!(server.get(WIDGETS).await["items"], json!([]));
}
