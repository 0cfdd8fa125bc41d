//! JSON patches and merge patches of a custom object that keeps any JSON.

use http::Method;
use kubecodec_e2e::Cluster;
use serde_json::{Value, json};

use super::custom::define;
use super::{Answer, Differences};
use crate::random::Random;

const JSON_PATCH: &str = "application/json-patch+json";
const MERGE_PATCH: &str = "application/merge-patch+json";

#[tokio::test]
async fn random_and_malformed_patches_agree() {
    let cluster = Cluster::connect().await;
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let kind = define(&cluster, "json", &open).await;
    let spec = json!({"a": [1, {"a": 1}, [2]], "m": {"a": "x", "~/": 1.5, "m": {}}, "s": "x"});
    let live = kind.create("live", json!({"spec": spec})).await;

    let mut random = Random(0x5eed_6902);
    let test = json!({"op": "test", "path": "/spec/s", "value": "x"});
    let double = json!({"op": "copy", "from": "/spec/a", "path": "/spec/a/-"});
    let mut patches = vec![
        json!({}),
        json!([]),
        json!([1]),
        json!([null]),
        json!([{"op": 1}]),
        json!([{"op": "add"}]),
        json!([{"op": "Add", "path": "/spec/b", "value": 1}]),
        json!([{"op": "add", "path": "/spec/b"}]),
        json!([{"op": "add", "path": "", "value": {}}]),
        json!([{"op": "add", "path": "x/spec/b", "value": 1}]),
        json!([{"op": "replace", "path": "", "value": 1}]),
        json!([{"op": "copy", "path": "/spec/b"}]),
        json!([{"op": "copy", "from": "", "path": "/spec/b"}]),
        json!([{"op": "add", "path": "/metadata/labels", "value": 1}]),
        vec![test.clone(); 10_000].into(),
        vec![test; 10_001].into(),
        vec![double; 30].into(),
    ];
    patches
        .extend((0..600).map(|_| (0..=random.below(2)).map(|_| operation(&mut random)).collect::<Value>()));
    let mut merges = vec![json!([]), json!(1), Value::Null, json!({"metadata": {"labels": []}})];
    merges.extend((0..200).map(|_| json!({"spec": object(&mut random, 3)})));

    let (mut differences, mut successes) = (Differences::default(), 0);
    for (media_type, patches) in [(JSON_PATCH, patches), (MERGE_PATCH, merges)] {
        for patch in patches {
            let answers =
                kind.servers.ask(Method::PATCH, &kind.path("live"), Some(&live), media_type, &patch).await;
            successes += usize::from(answers[0].code == 200);
            differences.note(&patch, answers.map(Answer::without_messages));
        }
    }
    differences.assert_none();
    assert!(successes > 300, "{successes}");
}

fn operation(random: &mut Random) -> Value {
    let path = |random: &mut Random| match random.below(3) {
        0 => format!(
            "/spec/a/{}",
            random.pick(&["0", "1", "3", "4", "-", "-1", "-3", "-4", "01", "+1", "x", ""])
        ),
        1 => format!(
            "/spec/m/{}",
            random.pick(&["a", "~0~1", "~/", "~", "m/a", "a/a", "new", "new/a", "0", ""])
        ),
        _ => format!("/spec/{}", random.pick(&["a/1/a", "a/-1/0", "s", "m/m", "new"])),
    };
    let name = random.pick(&["add", "remove", "replace", "move", "copy", "test"]);
    // kube-apiserver panics on a path through a null that the patch has added.
    let nulls = if name == "test" { Value::Null } else { json!(2) };
    let value =
        random.pick(&[json!(1), json!("x"), json!(1.5), json!({}), json!([2]), json!({"a": 1}), nulls]);
    json!({"op": name, "path": path(random), "from": path(random), "value": value})
}

fn object(random: &mut Random, depth: usize) -> Value {
    random.some(&["a", "m", "s", "new"]).into_iter().map(|name| (name, value(random, depth - 1))).collect()
}

fn value(random: &mut Random, depth: usize) -> Value {
    match random.below(if depth == 0 { 2 } else { 5 }) {
        0 => Value::Null,
        1 => json!(7),
        2 => (0..random.below(3)).map(|_| value(random, depth)).collect(),
        _ => object(random, depth),
    }
}
