//! Admission policies. An end-to-end test compares their corners with kube-apiserver.

use kubecodec_apiserver::storage::Memory;
use kubecodec_cluster::{Cluster, Error};
use serde_json::{Value, json};

use crate::{get, object, seeded, send, succeed};

const GROUP: &str = "admissionregistration.k8s.io";

/// A policy for ConfigMaps, and its binding. `family` is `Validating` or `Mutating`.
fn policy(family: &str, version: &str, mut spec: Value) -> [Value; 2] {
    let rule =
        json!({"operations": ["*"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]});
    spec["matchConstraints"] = json!({"resourceRules": [rule]});
    let mut binding = json!({"policyName": "paint"});
    match family {
        "Validating" => binding["validationActions"] = json!(["Deny"]),
        _ => spec["reinvocationPolicy"] = json!("Never"),
    }
    let (api_version, kind) = (format!("{GROUP}/{version}"), format!("{family}AdmissionPolicy"));
    [
        object(&api_version, &kind, "paint", json!({"spec": spec})),
        object(&api_version, &format!("{kind}Binding"), "all", json!({"spec": binding})),
    ]
}

fn validating(expression: &str) -> [Value; 2] {
    policy("Validating", "v1", json!({"validations": [{"expression": expression}]}))
}

fn painting(version: &str) -> [Value; 2] {
    let patch = json!({"expression": "Object{data: {'hue': 'teal'}}"});
    policy(
        "Mutating",
        version,
        json!({"mutations": [{"patchType": "ApplyConfiguration", "applyConfiguration": patch}]}),
    )
}

fn collection(object: &Value) -> String {
    let plural =
        format!("{}s", object["kind"].as_str().unwrap().to_lowercase()).replace("policys", "policies");
    format!("/apis/{}/{plural}", object["apiVersion"].as_str().unwrap())
}

async fn install(cluster: &Cluster, objects: [Value; 2]) {
    for object in objects {
        succeed(cluster, "POST", &collection(&object), object).await;
    }
}

async fn create(cluster: &Cluster, data: Value) -> (u16, Value) {
    send(cluster, "POST", "configmaps?dryRun=All", object("v1", "ConfigMap", "wall", json!({"data": data})))
        .await
}

#[tokio::test]
async fn a_policy_holds_from_its_binding_until_that_is_deleted() {
    let cluster = Cluster::builder().start().await.unwrap();
    let objects = validating("object.data.hue == 'teal'");
    install(&cluster, objects.clone()).await;
    assert_eq!(create(&cluster, json!({"hue": "teal"})).await.0, 201);
    let (code, status) = create(&cluster, json!({"hue": "red"})).await;
    let message = "configmaps \"wall\" is forbidden: ValidatingAdmissionPolicy 'paint' with binding 'all' denied \
                   request: failed expression: object.data.hue == 'teal'";
    assert_eq!((code, &status["message"]), (422, &json!(message)));

    succeed(&cluster, "DELETE", &format!("{}/all", collection(&objects[1])), Value::Null).await;
    assert_eq!(create(&cluster, json!({"hue": "red"})).await.0, 201);
}

#[tokio::test]
async fn what_does_not_compile_is_refused_and_if_it_is_stored_it_fails() {
    let [mut broken, binding] = validating("object.");
    let path = collection(&broken);
    let (code, status) =
        send(&Cluster::builder().start().await.unwrap(), "POST", &path, broken.clone()).await;
    assert_eq!(
        (code, &status["details"]["causes"][0]["field"]),
        (422, &json!("spec.validations[0].expression"))
    );

    broken["metadata"]["uid"] = json!("1");
    let cluster = seeded(&[broken, binding]).start().await.unwrap();
    let (_, status) = create(&cluster, json!({})).await;
    assert!(status["message"].as_str().unwrap().contains("denied request: compilation error"), "{status}");
    succeed(&cluster, "PATCH", &format!("{path}/paint"), json!({"spec": {"failurePolicy": "Ignore"}})).await;
    assert_eq!(create(&cluster, json!({})).await.0, 201);
}

#[tokio::test]
async fn a_costly_policy_gives_its_verdict_up_to_the_limit() {
    let cluster = Cluster::builder().start().await.unwrap();
    let expression = "lists.range(int(object.data.count)).all(n, object.data.text + '.' != '')";
    install(&cluster, validating(expression)).await;
    // Each round costs 50,000 units.
    let rounds = |count: &str| json!({"count": count, "text": "a".repeat(500_000)});
    assert_eq!(create(&cluster, rounds("19")).await.0, 201);
    let (_, status) = create(&cluster, rounds("21")).await;
    assert!(status["message"].as_str().unwrap().ends_with("actual cost limit exceeded"), "{status}");
}

#[tokio::test]
async fn mutating_policies_are_served_on_request_until_they_are_stable() {
    let path = collection(&painting("v1beta1")[0]);
    assert_eq!(send(&Cluster::builder().start().await.unwrap(), "GET", &path, Value::Null).await.0, 404);
    let refusal = Cluster::builder().enable_api("resource.k8s.io/v1beta1").start().await.unwrap_err();
    assert!(matches!(refusal, Error::UnsupportedApi(_)), "{refusal}");

    let storage = Memory::new();
    let builder =
        |release: &str| Cluster::builder().storage(storage.clone()).release(release.parse().unwrap());
    let beta = builder("1.34").enable_api(&format!("{GROUP}/v1beta1")).start().await.unwrap();
    install(&beta, painting("v1beta1")).await;
    assert_eq!(create(&beta, json!({"a": "b"})).await.1["data"], json!({"a": "b", "hue": "teal"}));
    drop(beta);

    let stable = builder("1.36").start().await.unwrap();
    assert_eq!(get(&stable, &collection(&painting("v1")[0])).await["items"][0]["metadata"]["name"], "paint");
    assert_eq!(create(&stable, json!({})).await.1["data"], json!({"hue": "teal"}));
}
