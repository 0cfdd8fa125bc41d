//! Seeded CEL rules and objects get the same codes and causes from `serve --writable` as from kube-apiserver.

#[path = "../../../crates/kubecodec/tests/rules/sample.rs"]
mod sample;

use std::collections::BTreeSet;

use http::Method;
use kubecodec_e2e::{Cluster, Raw, eventually};
use serde_json::{Value, json};

use crate::random::Random;
use crate::requests::succeed;
use crate::writable;

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
/// Where a rule may stand in the schema of `spec`, and the terms that it is made of there.
const PLACES: [(&str, &[&str]); 5] = [
    ("/properties/n", &["self > 1", "self >= oldSelf", "6 / self > 2"]),
    ("/properties/set", &["self == oldSelf", "size(oldSelf + self) < 3", "'a' in self"]),
    ("/properties/list/items", &["self < 3", "self % 2 == 1"]),
    ("/properties/map/additionalProperties", &["self == oldSelf", "self > 0"]),
    ("/properties/keyed/items", &["self.v == oldSelf.v", "self.v > self.id", "has(self.v)"]),
];

#[tokio::test]
async fn kube_apiserver_agrees() {
    let cluster = Cluster::connect().await;
    let server = writable::start(&[]).await;
    let servers = [cluster.raw(), Raw::from_url(server.url())];
    let compiling: Vec<_> = sample::verdicts().filter(|(verdict, _)| *verdict != "invalid").collect();
    for seed in 0..12 {
        let random = &mut Random(seed as u64);
        let rules = compiling.iter().skip(seed).step_by(12).map(|(_, rule)| json!({"rule": rule}));
        let mut schema = sample::schema(rules.collect());
        for (place, terms) in PLACES {
            // No term comes twice: in kube-apiserver, `+` alters the set on its left for the rest of the rule.
            let first = random.below(terms.len());
            let rule =
                [terms[first], random.pick(&[" && ", " || "]), terms[(first + 1) % terms.len()]].concat();
            let reason = random.pick(&["FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired"]);
            let node = schema["properties"]["spec"].pointer_mut(place).unwrap();
            node["x-kubernetes-validations"] = json!([{"rule": rule, "reason": reason}]);
        }
        let specs: Vec<_> = (0..20).map(|_| changed_spec(random)).collect();
        let group = format!("rules-{seed}.example.com");
        let expected = play(&servers[0], &group, &schema, &specs).await;
        let ours = play(&servers[1], &group, &schema, &specs).await;
        for (index, (ours, expected)) in ours.iter().zip(&expected).enumerate() {
            assert_eq!(ours, expected, "seed {seed}: {} under {schema}", specs[index / 2]);
        }
    }
}

fn changed_spec(random: &mut Random) -> Value {
    let mut spec = sample::spec();
    let changes = [
        ("n", json!(random.below(5))),
        ("s", json!(random.pick(&["", "longer than eight"]))),
        ("set", json!(random.some(&["a", "b", "c"]))),
        ("list", json!(random.some(&[1, 2, 3, 4]))),
        ("map", json!({random.pick(&["a", "z"]): random.below(3)})),
        (
            "keyed",
            json!(random.some(&[json!({"id": 2, "v": 2}), json!({"id": 1, "v": 5}), json!({"id": 3})])),
        ),
    ];
    for (name, value) in random.some(&changes) {
        spec[name] = value;
    }
    spec
}

/// The code, and the reason and field of each cause.
type Verdict = (u16, BTreeSet<String>);

/// Each spec is tried in a create, and in an update of an object that is older than the rules.
async fn play(raw: &Raw, group: &str, schema: &Value, specs: &[Value]) -> Vec<Verdict> {
    let bells = format!("/apis/{group}/v1/bells");
    let definition = format!("{DEFINITIONS}/bells.{group}");
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    assert_eq!(send(raw, Method::POST, DEFINITIONS, &sample::definition(group, &open)).await.0, 201);
    wait_for(raw, &bells, &sample::bell(group, &sample::spec()), 201).await;
    let versions = &sample::definition(group, schema)["spec"]["versions"];
    let tighten = json!([{"op": "replace", "path": "/spec/versions", "value": versions}]);
    assert_eq!(send(raw, Method::PATCH, &definition, &tighten).await, (200, BTreeSet::new()));
    wait_for(raw, &bells, &sample::bell(group, &json!({"n": "text"})), 422).await;

    let mut verdicts = Vec::new();
    for spec in specs {
        verdicts.push(send(raw, Method::POST, &bells, &sample::bell(group, spec)).await);
        let patch = json!([{"op": "replace", "path": "/spec", "value": spec}]);
        verdicts.push(send(raw, Method::PATCH, &format!("{bells}/brass?dryRun=All"), &patch).await);
    }
    succeed(raw, Method::DELETE, &definition, &Value::Null).await;
    verdicts
}

/// A change to a definition takes a moment to reach its handlers.
async fn wait_for(raw: &Raw, path: &str, object: &Value, code: u16) {
    eventually(&format!("{code} from {path}"), async || {
        let verdict = send(raw, Method::POST, path, object).await;
        if verdict.0 == code { Ok(()) } else { Err(verdict) }
    })
    .await;
}

async fn send(raw: &Raw, method: Method, path: &str, body: &Value) -> Verdict {
    let media_type = if body.is_array() { "application/json-patch+json" } else { "application/json" };
    let response = raw.send(method, path, &[("content-type", media_type)], body.to_string()).await;
    let answer: Value = serde_json::from_slice(response.body()).unwrap_or_default();
    let causes = answer["details"]["causes"].as_array().into_iter().flatten();
    (
        response.status().as_u16(),
        causes.map(|cause| format!("{} {}", cause["reason"], cause["field"])).collect(),
    )
}
