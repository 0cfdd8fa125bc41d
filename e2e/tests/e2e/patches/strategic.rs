//! Strategic merge patches of a PodTemplate, which has every kind of list and may change freely.

use http::Method;
use kubecodec::Resource;
use kubecodec_e2e::Cluster;
use serde_json::{Value, json};

use super::{Answer, Differences, Servers};
use crate::random::Random;

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
/// The defaults of built-in kinds are not ours to fill in.
const DEFAULTED: [&str; 8] = [
    "dnsPolicy",
    "imagePullPolicy",
    "restartPolicy",
    "schedulerName",
    "securityContext",
    "terminationGracePeriodSeconds",
    "terminationMessagePath",
    "terminationMessagePolicy",
];

#[tokio::test]
async fn random_patches_with_directives_agree() {
    let mut random = Random(0x5eed_0014);
    let cases =
        (0..25).map(|_| (template(&mut random), (0..40).map(|_| patch(&mut random)).collect())).collect();
    let codes = compare(cases).await;
    let count = |code| codes.iter().filter(|&&found| found == code).count();
    assert!(count(200) > 600 && count(500) > 10, "{} of 200, {} of 500", count(200), count(500));
}

#[tokio::test]
async fn malformed_patches_get_the_same_code() {
    let live = json!({"metadata": {"finalizers": ["a"]}, "spec": {
        "containers": [{"name": "a", "image": "1", "args": ["x"]}], "nodeSelector": {"a": "1"},
    }});
    let specs = [
        json!({"$patch": "merge"}),
        json!({"$patch": 1}),
        json!({"$retainKeys": "containers"}),
        json!({"$retainKeys": ["containers"], "hostname": "a"}),
        json!({"$retainKeys": ["containers", 1], "hostname": null}),
        json!({"$setElementOrder": []}),
        json!({"$setElementOrder/containers": {}}),
        json!({"$setElementOrder/containers": ["a"]}),
        json!({"$setElementOrder/containers": [{}]}),
        json!({"$setElementOrder/containers": [], "containers": null}),
        json!({"$setElementOrder/nodeSelector": []}),
        json!({"$setElementOrder/hostname": []}),
        json!({"$setElementOrder/priority": []}),
        json!({"$setElementOrder/nonesuch": []}),
        json!({"$setElementOrder/volumes": [], "volumes": []}),
        json!({"$setElementOrder/volumes": [], "volumes": [[]]}),
        json!({"$deleteFromPrimitiveList": []}),
        json!({"$deleteFromPrimitiveList/nodeSelector": null}),
        json!({"$deleteFromPrimitiveList/containers": ["a"]}),
        json!({"$unknown": 1}),
        json!({"containers": [{"image": "2"}]}),
        json!({"containers": [{"$patch": "delete"}]}),
        json!({"containers": [{"name": "a", "$patch": "merge"}]}),
        json!({"containers": [{"name": "a", "$deleteFromPrimitiveList/args": ["x"]}]}),
        json!({"containers": [{"name": "a", "$deleteFromPrimitiveList/args": [1]}]}),
        json!({"containers": [{"name": "a", "image": 2}]}),
        json!({"containers": [{"name": "b", "image": "1", "env": [{"name": "x", "$patch": "delete"}]}]}),
        json!({"containers": ["a"]}),
        json!({"containers": [[]]}),
        json!({"containers": {}}),
        json!({"nodeSelector": []}),
    ];
    let patches =
        specs.map(|spec| json!({"spec": spec})).into_iter().chain([json!({"metadata": {"finalizers": [1]}})]);
    let codes = compare(vec![(live, patches.collect())]).await;
    assert!([200, 400, 422, 500].iter().all(|code| codes.contains(code)), "{codes:?}");
}

/// Each case is a template and patches of it. Gives the codes of those that were compared.
async fn compare(cases: Vec<(Value, Vec<Value>)>) -> Vec<u16> {
    let cluster = Cluster::connect().await;
    let namespace = cluster.namespace("strategic").await;
    let servers = Servers { real: cluster.raw(), ours: Resource::builder("", "v1", "PodTemplate").build() };
    let collection = format!("/api/v1/namespaces/{}/podtemplates", namespace.name());
    let (mut differences, mut codes) = (Differences::default(), Vec::new());
    for (index, (template, patches)) in cases.into_iter().enumerate() {
        let live = json!({"metadata": {"name": format!("t{index}")}, "template": template});
        let (live, path) = (servers.create(&collection, &live).await, format!("{collection}/t{index}"));
        for patch in patches {
            let (media_type, sent) = ("application/strategic-merge-patch+json", json!({"template": patch}));
            let mut answers = servers.ask(Method::PATCH, &path, Some(&live), media_type, &sent).await;
            let breaks_pod_rules =
                answers[0].causes.iter().any(|[_, field, _]| field.starts_with("template."));
            if breaks_pod_rules && answers[1].code == 200 {
                continue;
            }
            answers.iter_mut().for_each(|answer| drop_defaults(&mut answer.object));
            codes.push(answers[0].code);
            differences.note(&json!([template, patch]), answers.map(Answer::without_messages));
        }
    }
    differences.assert_none();
    codes
}

fn drop_defaults(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|name, _| !DEFAULTED.contains(&name.as_str()));
            members.values_mut().for_each(drop_defaults);
        }
        Value::Array(elements) => elements.iter_mut().for_each(drop_defaults),
        _ => {}
    }
}

fn template(random: &mut Random) -> Value {
    let container = |random: &mut Random, name: &str| {
        let env: Value = (0..random.below(7))
            .map(|n| json!({"name": random.pick(&NAMES), "value": n.to_string()}))
            .collect();
        json!({"name": name, "image": "old", "env": env, "args": random.some(&NAMES)})
    };
    let names = random.some(&NAMES).into_iter().chain(["z"]);
    let containers: Value = names.map(|name| container(random, name)).collect();
    let volumes: Value =
        random.some(&NAMES).iter().map(|name| json!({"name": name, "emptyDir": {}})).collect();
    let labels: Value = random.some(&NAMES).into_iter().map(|name| (name, "old")).collect();
    json!({
        "metadata": {"finalizers": random.some(&NAMES), "labels": labels},
        "spec": {"containers": containers, "volumes": volumes},
    })
}

fn patch(random: &mut Random) -> Value {
    let (mut metadata, mut spec) = (json!({}), json!({}));
    let labels = random.some(&NAMES);
    metadata["labels"] =
        labels.iter().map(|&name| (name, random.pick(&[json!("new"), Value::Null]))).collect();
    match random.below(8) {
        0 => metadata["labels"]["$patch"] = random.pick(&["replace", "delete"]).into(),
        1 => metadata["labels"]["$retainKeys"] = [labels, random.some(&NAMES)].concat().into(),
        _ => {}
    }
    let added = random.some(&NAMES);
    let is_ordered = random.one_in(2);
    if is_ordered {
        metadata["$setElementOrder/finalizers"] = order(random, &added).into();
    }
    if random.one_in(2) {
        metadata["$deleteFromPrimitiveList/finalizers"] = random.some(&NAMES).into();
    }
    // Without an order, upstream adds and deletes in either sequence.
    if is_ordered || metadata.get("$deleteFromPrimitiveList/finalizers").is_none() {
        metadata["finalizers"] = added.into();
    }
    keyed_list(random, &mut spec, "volumes", |random| match random.below(2) {
        0 => json!({"$retainKeys": ["name", "nfs"], "nfs": {"server": "127.0.0.1", "path": "/"}}),
        _ => json!({"emptyDir": {"medium": "Memory"}}),
    });
    keyed_list(random, &mut spec, "containers", |random| {
        let mut container = json!({"image": "new"});
        if random.one_in(4) {
            container["args"] = random.pick(&[json!(["x"]), json!([]), Value::Null]);
        }
        keyed_list(
            random,
            &mut container,
            "env",
            |random| json!({"value": random.pick(&[json!("new"), Value::Null])}),
        );
        container
    });
    json!({"metadata": metadata, "spec": spec})
}

fn keyed_list(random: &mut Random, parent: &mut Value, list: &str, element: impl Fn(&mut Random) -> Value) {
    if random.one_in(3) {
        return;
    }
    let mut names = random.some(&NAMES);
    if random.one_in(2) {
        parent[format!("$setElementOrder/{list}")] =
            order(random, &names).iter().map(|name| json!({"name": name})).collect();
    } else if random.one_in(4) {
        names.push(random.pick(&NAMES));
    }
    let mut elements = Vec::new();
    for name in names {
        elements.push(element(random));
        elements.last_mut().unwrap()["name"] = name.into();
    }
    for _ in 0..random.below(3) {
        elements.insert(
            random.below(elements.len() + 1),
            json!({"name": random.pick(&NAMES), "$patch": "delete"}),
        );
    }
    if random.one_in(12) {
        elements.insert(0, json!({"$patch": "replace"}));
    }
    if !random.one_in(8) {
        parent[list] = elements.into();
    }
}

/// Mostly `names` with others among them, as kubectl would send.
fn order(random: &mut Random, names: &[&'static str]) -> Vec<&'static str> {
    if random.one_in(12) {
        return random.some(&NAMES);
    }
    let mut order = names.to_vec();
    for other in random.some(&NAMES).into_iter().filter(|other| !names.contains(other)) {
        order.insert(random.below(order.len() + 1), other);
    }
    order
}
