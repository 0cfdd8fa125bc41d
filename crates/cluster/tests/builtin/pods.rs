use serde_json::{Value, json};

use crate::{exists, get, object, pod, seeded, send, succeed, wait};

const BUDGET: &str = "/apis/policy/v1/namespaces/default/poddisruptionbudgets/shop";

fn bound(name: &str) -> Value {
    pod(name, json!({"nodeName": "one", "terminationGracePeriodSeconds": 60}))
}

#[tokio::test(start_paused = true)]
async fn a_bound_pod_waits_for_its_kubelet_and_its_grace_period_only_gets_shorter() {
    let mut elsewhere = bound("elsewhere");
    elsewhere["metadata"]["namespace"] = "brief".into();
    let seeds = [pod("unbound", json!({})), bound("done"), bound("forced"), bound("waiting"), elsewhere];
    let cluster = seeded(&seeds).start().await.unwrap();
    succeed(&cluster, "PATCH", "pods/done/status", json!({"status": {"phase": "Succeeded"}})).await;
    for (name, requested, granted) in [
        ("unbound", Some(9), 0),
        ("done", None, 0),
        ("forced", Some(i64::MAX), u32::MAX),
        ("forced", Some(0), 0),
        ("waiting", None, 60),
        ("waiting", Some(90), 60),
        ("waiting", Some(20), 20),
        ("waiting", None, 20),
    ] {
        let path = format!("pods/{name}");
        let answer = succeed(&cluster, "DELETE", &path, json!({"gracePeriodSeconds": requested})).await;
        assert_eq!(answer["metadata"]["deletionGracePeriodSeconds"], granted, "{name}");
        assert_eq!(exists(&cluster, &path).await, granted > 0, "{name}");
    }
    succeed(&cluster, "DELETE", "pods/waiting", json!({"propagationPolicy": "Foreground"})).await;
    succeed(&cluster, "DELETE", "/api/v1/namespaces/brief", json!({})).await;
    wait(90).await;
    succeed(&cluster, "PATCH", "pods/waiting", json!({"metadata": {"labels": {"still": "here"}}})).await;
    assert!(exists(&cluster, "pods/waiting").await && !exists(&cluster, "/api/v1/namespaces/brief").await);
}

#[tokio::test]
async fn a_pod_is_bound_once() {
    let gated = pod("gated", json!({"schedulingGates": [{"name": "later"}]}));
    let cluster = seeded(&[pod("web", json!({})), pod("db", json!({})), gated]).start().await.unwrap();
    let before = get(&cluster, "pods/web").await;
    let named = |name| json!({"name": name, "annotations": {"by": "hand"}});
    for (path, metadata, code) in [
        ("pods/web/binding", named("db"), 400),
        ("pods/web/binding", json!({"name": "web", "uid": "another"}), 409),
        ("pods/web/binding?dryRun=All", named("web"), 201),
        ("pods/web/binding", named("web"), 201),
        ("pods/web/binding", named("web"), 409),
        ("pods/gated/binding", named("gated"), 409),
        ("bindings", named("db"), 201),
        ("bindings", named("missing"), 404),
    ] {
        let binding = json!({"metadata": metadata, "target": {"name": "one"}});
        assert_eq!(send(&cluster, "POST", path, binding).await.0, code, "{path} {metadata}");
    }
    let after = get(&cluster, "pods/web").await;
    assert_eq!([&after["spec"]["nodeName"], &after["metadata"]["annotations"]["by"]], ["one", "hand"]);
    assert_eq!(after["status"]["conditions"][0]["type"], "PodScheduled");
    for field in ["generation", "managedFields"] {
        assert_eq!(after["metadata"][field], before["metadata"][field]);
    }
    let listed = get(&cluster, "/api/v1").await.to_string();
    for name in ["binding", "eviction", "ephemeralcontainers", "resize"] {
        assert!(listed.contains(&format!("\"pods/{name}\"")), "{name}");
    }
}

#[tokio::test]
async fn an_eviction_takes_from_the_budget_unless_the_pod_does_not_count() {
    let spec = json!({"minAvailable": 1, "selector": {"matchLabels": {"app": "shop"}}});
    let budget = object("policy/v1", "PodDisruptionBudget", "shop", json!({"spec": spec}));
    let seeds = [budget, bound("first"), bound("second"), bound("unready"), bound("pending")];
    let cluster = seeded(&seeds).start().await.unwrap();
    for (name, is_ready) in [("first", "True"), ("second", "True"), ("unready", "False")] {
        let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": is_ready}]});
        succeed(&cluster, "PATCH", &format!("pods/{name}/status"), json!({"status": status})).await;
    }
    let evict = async |name: &str, options: &Value| {
        let eviction = object("policy/v1", "Eviction", name, json!({"deleteOptions": options}));
        send(&cluster, "POST", &format!("pods/{name}/eviction"), eviction).await.0
    };
    assert_eq!(evict("first", &Value::Null).await, 429, "no controller has seen the budget");
    let status =
        json!({"observedGeneration": 1, "disruptionsAllowed": 1, "currentHealthy": 2, "desiredHealthy": 1});
    succeed(&cluster, "PATCH", &format!("{BUDGET}/status"), json!({"status": status})).await;
    for (name, options, code, grace) in [
        ("first", json!({"dryRun": ["All"]}), 201, None),
        ("first", json!({"preconditions": {"uid": "another"}}), 409, None),
        ("first", json!({"gracePeriodSeconds": 45}), 201, Some(45)),
        ("second", json!({}), 429, None),
        ("unready", json!({}), 201, Some(60)),
        ("pending", json!({}), 201, Some(60)),
    ] {
        assert_eq!(evict(name, &options).await, code, "{name} {options}");
        let pod = get(&cluster, &format!("pods/{name}")).await;
        assert_eq!(pod["metadata"]["deletionGracePeriodSeconds"].as_i64(), grace, "{name} {options}");
        assert_eq!(pod["status"].to_string().contains("DisruptionTarget"), grace.is_some(), "{name}");
    }
    let status = get(&cluster, BUDGET).await["status"].take();
    assert_eq!(Vec::from_iter(status["disruptedPods"].as_object().unwrap().keys()), ["first"]);
    assert_eq!(status["disruptionsAllowed"], 0);
}

#[tokio::test]
async fn a_pod_gets_ephemeral_containers_and_new_resources_through_subresources() {
    let sized = |cpu| json!([{"name": "app", "image": "app:1", "resources": {"requests": {"cpu": cpu}}}]);
    let cluster = seeded(&[pod("web", json!({"containers": sized("1")}))]).start().await.unwrap();
    let debug = json!({"spec": {"ephemeralContainers": [{"name": "debug", "image": "shell:1"}]}});
    succeed(&cluster, "PATCH", "pods/web/ephemeralcontainers", debug).await;
    succeed(&cluster, "PATCH", "pods/web/resize", json!({"spec": {"containers": sized("2")}})).await;
    let spec = get(&cluster, "pods/web/resize").await["spec"].take();
    assert_eq!(spec["ephemeralContainers"][0]["name"], "debug");
    assert_eq!(spec["containers"][0]["resources"]["requests"]["cpu"], "2");
}

#[tokio::test]
async fn the_body_of_a_subresource_is_read_as_its_kind_even_if_it_states_none() {
    let seeds = [pod("web", json!({})), object("v1", "ServiceAccount", "web", json!({}))];
    let cluster = seeded(&seeds).start().await.unwrap();
    for (path, mut body, code) in [
        ("pods/web/eviction?dryRun=All", json!({"deleteOptions": "now"}), 400),
        ("pods/web/eviction?dryRun=All", json!({"apiVersion": "apps/v1", "kind": "Eviction"}), 400),
        ("pods/web/eviction?dryRun=All", json!({"apiVersion": "policy/v1beta1", "kind": "Eviction"}), 201),
        ("pods/web/eviction?dryRun=All", json!({}), 201),
        ("pods/web/eviction?fieldValidation=Strict", json!({"deleteOption": {"dryRun": ["All"]}}), 400),
        ("pods/web/binding", json!({"target": {"name": "one", "kind": 1}}), 400),
        ("serviceaccounts/web/token", json!({"spec": {"expirationSeconds": "600"}}), 400),
        ("serviceaccounts/web/token", json!({"spec": {"boundObjectRef": "web"}}), 400),
        ("serviceaccounts/web/token", json!({"spec": {"expirationSeconds": 600}}), 201),
    ] {
        body["metadata"] = json!({"name": "web"});
        let (answered, answer) = send(&cluster, "POST", path, body.clone()).await;
        assert_eq!(answered, code, "{path} {body}: {answer}");
    }
    assert!(get(&cluster, "pods/web").await["spec"]["nodeName"].is_null());
}

#[tokio::test]
async fn a_fault_in_the_options_of_an_eviction_has_the_field_of_kube_apiserver() {
    const UNSAFE: &str = "ignoreStoreReadErrorWithClusterBreakingPotential";
    let cluster = seeded(&[pod("web", json!({}))]).start().await.unwrap();
    for (options, kind, field) in [
        (json!({UNSAFE: true}), "Eviction", &*format!("deleteOptions.{UNSAFE}")),
        (json!({"propagationPolicy": "Soon"}), "DeleteOptions", "propagationPolicy"),
    ] {
        let eviction = object("policy/v1", "Eviction", "web", json!({"deleteOptions": options}));
        let (code, answer) = send(&cluster, "POST", "pods/web/eviction", eviction).await;
        assert_eq!(code, 422, "{answer}");
        assert_eq!([&answer["details"]["kind"], &answer["details"]["causes"][0]["field"]], [kind, field]);
    }
}
