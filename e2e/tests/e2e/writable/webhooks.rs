//! Both servers get the same configurations and one webhook. Their answers and their reviews are compared.

#[path = "../../../../crates/apiserver/tests/delegation/webhook.rs"]
mod webhook;

use http::Method;
use kubecodec_e2e::{Cluster, Raw, eventually};
use serde_json::{Value, json};
use webhook::Webhook;

use super::{deployment, send, start, succeed};
use crate::compare::note_differences;

const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1";
const MAPS: &str = "/api/v1/namespaces/shop/configmaps";
const PODS: &str = "/api/v1/namespaces/shop/pods";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/shop/deployments";
const KNOBS: &str = "/apis/example.com/v2/namespaces/shop/knobs";
/// What each server chooses for itself. Only whether it is there counts.
const CHOSEN: &str = "uid resourceVersion creationTimestamp deletionTimestamp time lastTransitionTime \
    clusterIP clusterIPs";

#[tokio::test]
async fn webhooks_get_the_reviews_and_give_the_answers_of_kube_apiserver() {
    let disabled = "--disable-admission-plugins=ServiceAccount";
    let (cluster, server) = (Cluster::start(&[disabled]).await, start(&[disabled]).await);
    let servers = [cluster.raw(), Raw::from_url(server.url())];
    let mut trial = Trial { servers, webhook: Webhook::start().await, differences: Vec::new() };
    for raw in &trial.servers {
        configure(raw, &trial.webhook).await;
    }
    verbs(&mut trial).await;
    answers(&mut trial).await;
    subresources(&mut trial).await;
    custom_resources(&mut trial).await;
    assert!(trial.differences.is_empty(), "{}", trial.differences.join("\n"));
}

async fn configure(raw: &Raw, webhook: &Webhook) {
    let create = async |path: &str, object: Value| succeed(raw, Method::POST, path, &object).await;
    raw.await_code("/api/v1/namespaces/default", 200).await;
    create("/api/v1/namespaces", labelled("shop", "guarded")).await;
    let service =
        json!({"metadata": {"name": "hook"}, "spec": {"type": "ExternalName", "externalName": "localhost"}});
    create("/api/v1/namespaces/default/services", service).await;
    create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", knobs()).await;
    raw.await_code(KNOBS, 200).await;

    let entry = |name, resources: &[&str], mut fields: Value| {
        fields["namespaceSelector"] = json!({"matchLabels": {"guarded": "yes"}});
        webhook.entry(name, resources, fields)
    };
    let all = ["configmaps", "deployments/*", "namespaces/*", "pods/*", "services", "knobs/*"];
    let service = json!({"namespace": "default", "name": "hook", "port": webhook.port, "path": "/check"});
    let only_v1 =
        json!([{"operations": ["*"], "apiGroups": ["*"], "apiVersions": ["v1"], "resources": ["knobs"]}]);
    let mutating = [
        entry("first", &all, json!({"reinvocationPolicy": "IfNeeded"})),
        entry("second", &all, json!({"admissionReviewVersions": ["v1beta1"], "failurePolicy": "Ignore"})),
        entry("equivalent", &[], json!({"rules": only_v1})),
        entry("exact", &[], json!({"rules": only_v1, "matchPolicy": "Exact"})),
    ];
    let condition = json!([{"name": "wanted", "expression": "object.data.check == 'yes'"}]);
    let validating = [
        entry("check", &all, json!({"clientConfig": {"service": service, "caBundle": webhook.ca_bundle}})),
        entry(
            "picky",
            &all,
            json!({"objectSelector": {"matchLabels": {"picky": "yes"}}, "matchConditions": condition}),
        ),
    ];
    for (kind, webhooks) in [("mutating", &mutating[..]), ("validating", &validating[..])] {
        let configuration = json!({"metadata": {"name": "rules"}, "webhooks": webhooks});
        create(&format!("{CONFIGURATIONS}/{kind}webhookconfigurations"), configuration).await;
    }
    let calls_all = async || {
        let answer = send(raw, Method::POST, &format!("{MAPS}?dryRun=All"), &named("probe")).await;
        if webhook.take_reviews().len() == 3 { Ok(()) } else { Err(answer) }
    };
    eventually("the configurations", calls_all).await;
}

async fn verbs(trial: &mut Trial) {
    let label = json!({"second": add("/metadata/labels", json!({"added": "yes"}))});
    trial
        .compare("POST", &format!("{MAPS}?fieldValidation=Strict&fieldManager=me"), named("a"), &label)
        .await;
    trial
        .compare(
            "POST",
            &format!("{MAPS}?dryRun=All"),
            named("b"),
            &json!({"first": add("/data", json!({"a": "b"}))}),
        )
        .await;
    trial.compare("POST", MAPS, named("a"), &label).await;
    trial.compare("POST", MAPS, json!({"metadata": {"generateName": "made-"}}), &json!({})).await;
    trial
        .compare("POST", MAPS, named("Not_Valid"), &json!({"first": add("/metadata/name", json!("valid"))}))
        .await;
    trial.compare("POST", "/api/v1/namespaces/default/configmaps", named("a"), &label).await;
    trial
        .compare("PUT", &format!("{MAPS}/a"), json!({"metadata": {"name": "a"}, "data": {"k": "v"}}), &label)
        .await;
    trial.compare("PATCH", &format!("{MAPS}/a"), json!({"data": {"k": "w"}}), &label).await;
    trial.compare("PATCH", &format!("{MAPS}/a"), json!({}), &json!({})).await;
    trial.compare("PATCH", &format!("{MAPS}/missing"), json!({}), &json!({})).await;
    let applied =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"k": "v"}});
    trial.compare("APPLY", &format!("{MAPS}/c?fieldManager=me"), applied, &label).await;
    trial
        .compare(
            "PATCH",
            &format!("{MAPS}/c"),
            json!({}),
            &json!({"first": add("/metadata/managedFields", json!([]))}),
        )
        .await;
    trial.compare("DELETE", &format!("{MAPS}/a"), Value::Null, &label).await;
    trial
        .compare("DELETE", &format!("{MAPS}/a"), json!({"propagationPolicy": "Background"}), &json!({}))
        .await;
    trial
        .compare(
            "DELETE",
            &format!("{MAPS}?labelSelector=added"),
            Value::Null,
            &json!({"check": {"allowed": false}}),
        )
        .await;
    for data in [json!({"check": "yes"}), json!({"check": "no"}), json!({"other": ""})] {
        let picky = json!({"metadata": {"name": "picky", "labels": {"picky": "yes"}}, "data": data});
        trial.compare("POST", &format!("{MAPS}?dryRun=All"), picky, &json!({})).await;
    }
    trial.compare("POST", "/api/v1/namespaces", labelled("annex", "guarded"), &json!({})).await;
    trial.compare("POST", "/api/v1/namespaces", named("open"), &json!({})).await;
    trial
        .compare("DELETE", "/api/v1/namespaces/annex", Value::Null, &json!({"check": {"allowed": false}}))
        .await;
    let service = json!({"metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}});
    trial.compare("POST", "/api/v1/namespaces/shop/services", service, &json!({})).await;
}

async fn answers(trial: &mut Trial) {
    let cause =
        json!({"name": "a", "causes": [{"reason": "FieldValueInvalid", "field": "data", "message": "bad"}]});
    for script in [
        json!({"check": {"allowed": false, "status": {"code": 403, "reason": "Forbidden", "message": "no"}}}),
        json!({"check": {"allowed": false, "status": {"code": 200, "reason": "Because"}}}),
        json!({"check": {"allowed": false, "status": {"code": 422, "reason": "Invalid", "details": cause}}}),
        json!({"first": {"warnings": ["old", "old"]}, "second": {"allowed": false, "warnings": ["worse"]}}),
        json!({"first": {"warnings": ["one"]}, "check": {"warnings": ["two \"quoted\""]}}),
        json!({"first": {"uid": "another"}}),
        json!({"first": {"body": "{}"}}),
        json!({"second": {"body": "no JSON"}}),
        json!({"first": {"patch": []}}),
        json!({"check": add("/data", json!({}))}),
        json!({"second": {"patch": [{"op": "remove", "path": "/missing"}]}}),
        json!({"first": add("/data", json!(7))}),
        json!({"first": add("/unknown", json!(7))}),
        json!({"first": add("/metadata/namespace", json!("default"))}),
        json!({"first": add("/metadata/labels", json!({"not valid": ""}))}),
    ] {
        trial.compare("POST", &format!("{MAPS}?dryRun=All"), named("asked"), &script).await;
    }
}

async fn subresources(trial: &mut Trial) {
    let none = json!({});
    trial.compare("POST", DEPLOYMENTS, deployment(1, "web:1"), &none).await;
    let (scale, status) = (format!("{DEPLOYMENTS}/web/scale"), format!("{DEPLOYMENTS}/web/status"));
    trial
        .compare(
            "PATCH",
            &scale,
            json!({"spec": {"replicas": 9}}),
            &json!({"second": add("/spec/replicas", json!(3))}),
        )
        .await;
    trial
        .compare(
            "PATCH",
            &status,
            json!({"status": {"replicas": 1}}),
            &json!({"first": add("/status/replicas", json!(2))}),
        )
        .await;

    let sidecar = json!({"name": "sidecar", "image": "sidecar:1"});
    let pod =
        json!({"metadata": {"name": "web"}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}});
    trial.compare("POST", PODS, pod, &json!({"second": add("/spec/containers/-", sidecar)})).await;
    let binding = json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": "web"}, "target": {"name": "one"}});
    trial
        .compare(
            "POST",
            &format!("{PODS}/web/binding"),
            binding,
            &json!({"first": add("/target/name", json!("two"))}),
        )
        .await;
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "web"}});
    for script in [&json!({"check": {"allowed": false, "status": {"code": 429}}}), &none] {
        trial.compare("POST", &format!("{PODS}/web/eviction"), eviction.clone(), script).await;
    }
    trial.compare("DELETE", &format!("{PODS}/web"), Value::Null, &none).await;
    trial.compare("DELETE", &format!("{PODS}/web"), json!({"gracePeriodSeconds": 5}), &none).await;
}

async fn custom_resources(trial: &mut Trial) {
    let knob = json!({"apiVersion": "example.com/v2", "kind": "Knob", "metadata": {"name": "a"}, "spec": {"turns": 1}});
    let script = json!({"first": add("/spec/unknown", json!(1)), "equivalent": add("/spec/turns", json!(2))});
    trial.compare("POST", KNOBS, knob, &script).await;
    let (item, turned) = (format!("{KNOBS}/a"), json!({"spec": {"turns": 3}}));
    trial
        .compare("PATCH", &item, turned.clone(), &json!({"equivalent": add("/spec/turns", json!(99))}))
        .await;
    trial.compare("PATCH", &item, turned, &json!({"first": add("/spec", json!({}))})).await;
    trial.compare("DELETE", &item, Value::Null, &json!({})).await;
}

struct Trial {
    /// kube-apiserver, and then ours.
    servers: [Raw; 2],
    webhook: Webhook,
    differences: Vec<String>,
}

impl Trial {
    async fn compare(&mut self, verb: &str, path: &str, body: Value, script: &Value) {
        self.webhook.script(script.clone());
        let (method, media_type) = match verb {
            "APPLY" => (Method::PATCH, "application/apply-patch+yaml"),
            "PATCH" => (Method::PATCH, "application/merge-patch+json"),
            _ => (verb.parse().unwrap(), "application/json"),
        };
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let mut outcomes = Vec::new();
        for raw in &self.servers {
            let user = [
                ("impersonate-user", "dev"),
                ("impersonate-group", "system:masters"),
                ("impersonate-extra-scope", "all"),
            ];
            let headers = [&[("content-type", media_type), ("user-agent", "trial")][..], &user].concat();
            let response = raw.send(method.clone(), path, &headers, body.clone()).await;
            let warnings = response.headers().get_all("warning").iter().map(|text| text.to_str().unwrap());
            let mut answer: Value = serde_json::from_slice(response.body()).unwrap();
            // The words for the cause of a failure are each server's own.
            if response.status() == 500 {
                let message = answer["message"].as_str().unwrap();
                answer = message
                    .contains("failed calling")
                    .then(|| Vec::from_iter(message.split(": ").take(3)))
                    .into();
            }
            let mut reviews = self.webhook.take_reviews();
            // Validating webhooks are called at the same time.
            reviews.sort_by_key(|(name, _)| name == "picky");
            for (_, review) in &mut reviews {
                remove_known_differences(&mut review["request"]["object"]);
            }
            let mut outcome = json!({
                "code": response.status().as_u16(), "warnings": Vec::from_iter(warnings), "answer": answer,
                "called": Vec::from_iter(reviews.iter().map(|(name, _)| name.as_str())).join(" "),
                "reviews": Vec::from_iter(reviews.iter().map(|(_, review)| review)),
            });
            mask(&mut outcome);
            outcomes.push(outcome);
        }
        note_differences(
            &outcomes[0],
            &outcomes[1],
            &format!("{verb} {path} {script} "),
            &mut self.differences,
        );
    }
}

/// Those of `docs/differences.md`. Neither is ever stored.
fn remove_known_differences(object: &mut Value) {
    let (parent, field) = match object["kind"].as_str() {
        Some("Binding") => ("metadata", "managedFields"),
        Some("Knob") => ("spec", "unknown"),
        _ => return,
    };
    object[parent].as_object_mut().unwrap().remove(field);
}

fn mask(value: &mut Value) {
    match value {
        Value::Object(members) => {
            for (name, member) in members {
                if CHOSEN.split(' ').any(|chosen| chosen == name) {
                    *member = "chosen".into();
                }
                // Entries are in the order of their times, which have whole seconds.
                if let (Value::Array(entries), "managedFields") = (&mut *member, name.as_str()) {
                    entries.sort_by_key(|entry| json!([entry["manager"], entry["subresource"]]).to_string());
                }
                mask(member);
            }
        }
        Value::Array(elements) => elements.iter_mut().for_each(mask),
        Value::String(text) if text.len() > "made-".len() && text.starts_with("made-") => {
            *text = "generated".into()
        }
        // From here on, each server explains the syntax of a name in its own words.
        Value::String(text) if let Some(end) = text.find(" must consist of") => text.truncate(end),
        _ => {}
    }
}

fn add(path: &str, value: Value) -> Value {
    json!({"patch": [{"op": "add", "path": path, "value": value}]})
}

fn named(name: &str) -> Value {
    json!({"metadata": {"name": name}})
}

fn labelled(name: &str, label: &str) -> Value {
    json!({"metadata": {"name": name, "labels": {label: "yes"}}})
}

fn knobs() -> Value {
    let spec =
        json!({"type": "object", "properties": {"turns": {"type": "integer", "maximum": 10, "default": 5}}});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let versions = ["v1", "v2"]
        .map(|name| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema}));
    json!({
        "metadata": {"name": "knobs.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": {"plural": "knobs", "kind": "Knob"}, "versions": versions},
    })
}
