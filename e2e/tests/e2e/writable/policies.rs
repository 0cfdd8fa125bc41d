//! The same admission policies give the same answers and warnings in both servers.

use http::Method;
use kubecodec::Format;
use kubecodec_e2e::{Cluster, Raw, eventually, project_path};
use serde_json::{Value, json};

use super::{send, start, succeed};
use crate::compare::value;
use crate::requests::items;

const BETA: &str = "admissionregistration.k8s.io/v1beta1";
const CONFIG_MAPS: &str = "/api/v1/namespaces/shop/configmaps";

#[tokio::test]
async fn policies_give_the_answers_of_kube_apiserver() {
    let runtime_config = format!("--runtime-config={BETA}=true");
    let cluster = Cluster::start(&[&runtime_config, "--feature-gates=MutatingAdmissionPolicy=true"]).await;
    let server = start(&[&runtime_config, "--kubernetes=1.34"]).await;
    let yaml = std::fs::read(project_path("e2e/fixtures/policies.yaml")).unwrap();
    let fixture = value(&yaml.into(), Format::Yaml);

    let theirs = answers(&cluster.raw(), &fixture).await;
    let ours = answers(&Raw::from_url(server.url()), &fixture).await;
    let differences =
        theirs.iter().zip(&ours).filter(|(theirs, ours)| theirs != ours || theirs.1["isExpected"] == false);
    let shown = differences.map(|((case, theirs), (_, ours))| format!("{case}:\n  {theirs}\n  {ours}"));
    let shown = Vec::from_iter(shown).join("\n");
    assert!(shown.is_empty(), "kube-apiserver's answers, and then ours:\n{shown}");
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

async fn answers(raw: &Raw, fixture: &Value) -> Vec<(String, Value)> {
    for object in items(&fixture["objects"]) {
        // Until a CRD is served, the answer for its objects is not JSON.
        let create = async || {
            let (headers, body) = ([("content-type", "application/json")], object["body"].to_string());
            let response = raw.send(Method::POST, text(&object["path"]), &headers, body).await;
            if response.status() == 201 { Ok(()) } else { Err(response) }
        };
        eventually("an object to be created", create).await;
    }
    for case in items(&fixture["cases"]) {
        for (index, policy) in items(&case["policies"]).enumerate() {
            install(raw, text(&case["name"]), index, policy).await;
        }
    }
    await_policies(raw).await;

    let mut answers = Vec::new();
    for case in items(&fixture["cases"]) {
        let name = text(&case["name"]);
        let plain = json!([{}]);
        for (index, write) in items(case.get("writes").unwrap_or(&plain)).enumerate() {
            let mut answer = settled_answer(raw, name, write).await;
            answer["isExpected"] = json!(answer["code"] == *write.get("code").unwrap_or(&case["code"]));
            if case["ownWords"] == true {
                answer["body"] = answer["body"]["reason"].take();
            }
            answers.push((format!("{name} {index}"), answer));
        }
    }
    for policy in items(&fixture["invalid"]) {
        let (path, object) = policy_object("invalid", "invalid", policy);
        let (code, status) = send(raw, Method::POST, &path, &object).await;
        let causes = items(&status["details"]["causes"])
            .map(|cause| format!("{} {}", cause["field"], cause["reason"]));
        let mut causes = Vec::from_iter(causes);
        causes.sort();
        answers.push((policy.to_string(), json!({"isExpected": code == 422, "causes": causes})));
    }
    answers
}

/// With its collection. It is for the objects that have the label of the case.
fn policy_object(case: &str, name: &str, written: &Value) -> (String, Value) {
    let mut spec = written.clone();
    let members = spec.as_object_mut().unwrap();
    members.remove("binding");
    let everything =
        json!([{"operations": ["*"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"]}]);
    let rules = members.remove("rules").unwrap_or(everything);
    spec["matchConstraints"] =
        json!({"resourceRules": rules, "objectSelector": {"matchLabels": {"case": case}}});
    let path = if spec["mutations"].is_null() {
        "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies".to_owned()
    } else {
        spec["reinvocationPolicy"] = written.get("reinvocationPolicy").cloned().unwrap_or(json!("Never"));
        format!("/apis/{BETA}/mutatingadmissionpolicies")
    };
    (path, json!({"metadata": {"name": name}, "spec": spec}))
}

async fn install(raw: &Raw, case: &str, index: usize, written: &Value) {
    let name = format!("{case}-{index}");
    let (path, policy) = policy_object(case, &name, written);
    succeed(raw, Method::POST, &path, &policy).await;
    let mut spec = written["binding"].clone();
    spec["policyName"] = json!(name);
    if written["mutations"].is_null() && spec["validationActions"].is_null() {
        spec["validationActions"] = json!(["Deny"]);
    }
    let binding = json!({"metadata": {"name": format!("{name}-binding")}, "spec": spec});
    succeed(raw, Method::POST, &path.replace("policies", "policybindings"), &binding).await;
}

/// A server that enforces the last policies knows the others too.
async fn await_policies(raw: &Raw) {
    let patch = json!({"expression": "[JSONPatch{op: 'add', path: '/immutable', value: true}]"});
    install(raw, "last", 0, &json!({"mutations": [{"patchType": "JSONPatch", "jsonPatch": patch}]})).await;
    install(raw, "last", 1, &json!({"validations": [{"expression": "!has(object.immutable)"}]})).await;
    let is_enforced = async || {
        let answer = answer(raw, "last", &json!({})).await;
        if answer["code"] == 422 { Ok(()) } else { Err(answer) }
    };
    eventually("the policies to be enforced", is_enforced).await;
}

/// kube-apiserver takes some seconds to learn of parameters, and of the schema of a custom kind.
async fn settled_answer(raw: &Raw, case: &str, write: &Value) -> Value {
    eventually("the server to know the kinds", async || {
        let answer = answer(raw, case, write).await;
        let is_early = answer["code"] == 503 || answer.to_string().contains("not yet synced");
        if is_early { Err(answer) } else { Ok(answer) }
    })
    .await
}

/// A write is a dry run, which by default creates a ConfigMap.
async fn answer(raw: &Raw, case: &str, write: &Value) -> Value {
    let method: Method = write["method"].as_str().unwrap_or("POST").parse().unwrap();
    let mut body = write["body"].clone();
    if method == Method::POST {
        body["metadata"]["name"] = json!("new");
        body["metadata"]["labels"]["case"] = json!(case);
    }
    let media_type =
        if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
    let path = format!("{}?dryRun=All", write["path"].as_str().unwrap_or(CONFIG_MAPS));
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let response = raw.send(method, &path, &[("content-type", media_type)], body).await;
    let warnings = response.headers().get_all("warning").iter().map(|warning| warning.to_str().unwrap());
    let mut body: Value = serde_json::from_slice(response.body()).unwrap();
    if let Some(metadata) = body["metadata"].as_object_mut() {
        metadata.retain(|name, _| ["name", "labels", "annotations", "finalizers"].contains(&name.as_str()));
    }
    json!({"code": response.status().as_u16(), "warnings": Vec::from_iter(warnings), "body": body})
}
