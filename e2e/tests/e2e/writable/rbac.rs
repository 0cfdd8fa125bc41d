//! The same roles and bindings give the same decisions in both servers, and tokens the same users.

use std::collections::BTreeSet;

use http::Method;
use kubecodec_e2e::rbac::{Generator, Manifest, Subject};
use kubecodec_e2e::{Cluster, Raw, eventually};
use serde_json::{Value, json};

use super::{get, send, start, succeed};
use crate::requests::items;

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
const ACCESS_REVIEWS: &str = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
const RULES_REVIEWS: &str = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews";

#[tokio::test]
async fn rbac_and_tokens_give_the_answers_of_kube_apiserver() {
    let (cluster, server) = (Cluster::start(&[]).await, start(&[]).await);
    let servers = [cluster.raw(), Raw::from_url(server.url())];
    compare_default_roles(&servers).await;
    for raw in &servers {
        for name in Generator::NAMESPACES {
            succeed(raw, Method::POST, "/api/v1/namespaces", &json!({"metadata": {"name": name}})).await;
        }
    }
    compare_tokens(&servers).await;
    for seed in 1..=3 {
        let mut generator = Generator::new(seed);
        let mut policy = generator.policy(24);
        policy.extend(right_to_create());
        for raw in &servers {
            for Manifest { path, object } in &policy {
                succeed(raw, Method::POST, path, object).await;
            }
        }
        await_policy(&servers[0], seed).await;
        compare_decisions(&servers, &mut generator).await;
        compare_escalations(&servers, &mut generator).await;
        for raw in &servers {
            for Manifest { path, object } in &policy {
                let path = format!("{path}/{}", object["metadata"]["name"].as_str().unwrap());
                succeed(raw, Method::DELETE, &path, &Value::Null).await;
            }
        }
    }
}

/// Each right by itself, so that how they are grouped into rules does not count.
fn rights(rules: &Value) -> BTreeSet<String> {
    let mut rights = BTreeSet::new();
    for rule in items(rules) {
        for verb in items(&rule["verbs"]) {
            rights.extend(items(&rule["nonResourceURLs"]).map(|path| format!("{verb} {path}")));
            for group in items(&rule["apiGroups"]) {
                let names = &rule["resourceNames"];
                rights.extend(
                    items(&rule["resources"]).map(|resource| format!("{verb} {group} {resource} {names}")),
                );
            }
        }
    }
    rights
}

async fn compare_default_roles([theirs, ours]: &[Raw; 2]) {
    for collection in ["clusterroles", "clusterrolebindings", "namespaces/kube-system/roles"] {
        let all = get(ours, &format!("{RBAC}/{collection}")).await;
        assert_ne!(items(&all["items"]).count(), 0);
        for own in items(&all["items"]) {
            let name = own["metadata"]["name"].as_str().unwrap();
            let real = get(theirs, &format!("{RBAC}/{collection}/{name}")).await;
            for field in ["/metadata/labels", "/aggregationRule", "/roleRef", "/subjects"] {
                assert_eq!(own.pointer(field), real.pointer(field), "{name}");
            }
            // The parts of an aggregated role are compared, since no controller manager may have joined them.
            if own["aggregationRule"].is_null() {
                assert_eq!(rights(&own["rules"]), rights(&real["rules"]), "{name}");
            }
        }
    }
}

/// So that only the check of escalation can refuse a new role or binding.
fn right_to_create() -> [Manifest; 2] {
    let resources = ["roles", "clusterroles", "rolebindings", "clusterrolebindings"];
    let rules =
        json!([{"verbs": ["create"], "apiGroups": ["rbac.authorization.k8s.io"], "resources": resources}]);
    let binding = json!({
        "metadata": {"name": "creator"}, "roleRef": {"kind": "ClusterRole", "name": "creator"},
        "subjects": [{"kind": "Group", "name": "system:authenticated"}],
    });
    [
        Manifest {
            path: format!("{RBAC}/clusterroles"),
            object: json!({"metadata": {"name": "creator"}, "rules": rules}),
        },
        Manifest { path: format!("{RBAC}/clusterrolebindings"), object: binding },
    ]
}

/// kube-apiserver learns of each of the four kinds a little later, in the order of their writes.
pub async fn await_policy(raw: &Raw, seed: u64) {
    for (scope, kind) in [("cluster", "ClusterRole"), ("namespaces/red/", "Role")] {
        let name = format!("last-{kind}-{seed}");
        let rules = json!([{"verbs": ["get"], "apiGroups": [""], "resources": ["pods"]}]);
        let object = json!({
            "metadata": {"name": name}, "rules": rules, "roleRef": {"kind": kind, "name": name},
            "subjects": [{"kind": "User", "name": name}],
        });
        for plural in ["roles", "rolebindings"] {
            succeed(raw, Method::POST, &format!("{RBAC}/{scope}{plural}"), &object).await;
        }
        let asked = json!({"verb": "get", "resource": "pods", "namespace": "red"});
        let review = json!({"spec": {"user": name, "resourceAttributes": asked}});
        eventually("kube-apiserver to know the last binding", async || {
            let answer = succeed(raw, Method::POST, ACCESS_REVIEWS, &review).await;
            if answer["status"]["allowed"] == true { Ok(()) } else { Err(answer) }
        })
        .await;
    }
}

async fn post_as(raw: &Raw, subject: &Subject, path: &str, body: &Value) -> (u16, Value) {
    let mut headers = vec![("content-type", "application/json"), ("impersonate-user", subject.user)];
    headers.extend(subject.groups.iter().map(|&group| ("impersonate-group", group)));
    let response = raw.send(Method::POST, path, &headers, body.to_string()).await;
    (response.status().as_u16(), serde_json::from_slice(response.body()).unwrap())
}

async fn compare_decisions([theirs, ours]: &[Raw; 2], generator: &mut Generator) {
    let mut allowed = 0;
    for _ in 0..500 {
        let review = json!({"spec": generator.question()});
        let decide = async |raw| {
            succeed(raw, Method::POST, ACCESS_REVIEWS, &review).await["status"]["allowed"] == true
        };
        let expected = decide(theirs).await;
        assert_eq!(decide(ours).await, expected, "{review}");
        allowed += usize::from(expected);
    }
    assert!((25..475).contains(&allowed), "{allowed} were allowed, which shows little");

    for _ in 0..10 {
        let (subject, review) = (generator.subject(), json!({"spec": {"namespace": "red"}}));
        let held = async |raw| {
            let status = &post_as(raw, &subject, RULES_REVIEWS, &review).await.1["status"];
            (
                rights(&status["resourceRules"]),
                rights(&status["nonResourceRules"]),
                status["evaluationError"].is_null(),
            )
        };
        assert_eq!(held(ours).await, held(theirs).await, "{subject:?}");
    }
}

async fn compare_escalations([theirs, ours]: &[Raw; 2], generator: &mut Generator) {
    let mut codes = BTreeSet::new();
    for _ in 0..200 {
        let (subject, Manifest { path, object }) = (generator.subject(), generator.grant());
        let verdict = async |raw| {
            let (code, answer) = post_as(raw, &subject, &format!("{path}?dryRun=All"), &object).await;
            (code, answer["message"].as_str().and_then(|message| message.lines().next()).map(str::to_owned))
        };
        let expected = verdict(theirs).await;
        assert_eq!(verdict(ours).await, expected, "{subject:?} at {path}: {object}");
        codes.insert(expected.0);
    }
    assert!(codes.contains(&201) && codes.contains(&403), "{codes:?} shows little");
}

async fn compare_tokens(servers: &[Raw; 2]) {
    const RED: &str = "/api/v1/namespaces/red";
    let mut outcomes = Vec::new();
    for raw in servers {
        let named = json!({"metadata": {"name": "robot"}});
        let spec = json!({"serviceAccountName": "robot", "nodeName": "gone", "containers": [{"name": "a", "image": "a"}]});
        let pod = json!({"metadata": {"name": "robot"}, "spec": spec});
        for (plural, object) in [("serviceaccounts", &named), ("secrets", &named), ("pods", &pod)] {
            succeed(raw, Method::POST, &format!("{RED}/{plural}"), object).await;
        }
        let mut answers = Vec::new();
        let bound = |kind, uid| json!({"boundObjectRef": {"apiVersion": "v1", "kind": kind, "name": "robot", "uid": uid}});
        let specs = [
            bound("Pod", ""),
            bound("Secret", ""),
            bound("Secret", "1"),
            bound("Node", ""),
            bound("Service", ""),
        ];
        for mut spec in specs.into_iter().chain([json!({}), json!({"expirationSeconds": 599})]) {
            spec["audiences"] = json!(["vault", "shop"]);
            let path = format!("{RED}/serviceaccounts/robot/token");
            let (code, issued) = send(raw, Method::POST, &path, &json!({"spec": spec})).await;
            let token = issued["status"]["token"].as_str().unwrap_or("none");
            let review = json!({"spec": {"token": token, "audiences": ["shop", "other"]}});
            let review =
                succeed(raw, Method::POST, "/apis/authentication.k8s.io/v1/tokenreviews", &review).await;
            let (status, user) = (&review["status"], &review["status"]["user"]);
            let extras = user["extra"].as_object().map(|extras| Vec::from_iter(extras.keys()));
            let facts = [
                &issued["spec"],
                &status["authenticated"],
                &status["audiences"],
                &user["username"],
                &user["groups"],
            ];
            answers.push(json!([code, facts, extras]));
        }
        outcomes.push(answers);
    }
    assert_eq!(outcomes[1], outcomes[0]);
}
