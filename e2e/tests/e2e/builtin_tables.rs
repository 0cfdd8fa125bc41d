//! `serve` over a dump of every built-in kind gives kube-apiserver's columns, cells and selections.

mod dump;
mod selectors;
mod states;

use dump::{Dumped, serve};
use kubecodec::{Object, Resource, Shape};
use kubecodec_e2e::{Cluster, Kubectl, Raw};
use serde_json::Value;

use crate::compare::{collect, request};

const JSON: &str = "application/json";
const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";

/// One test, as the parts share a control plane of their own: it serves every API, and has no controllers that
/// would change the states.
#[tokio::test]
async fn serve_prints_and_selects_as_the_cluster_does() {
    let flags = ["--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true"];
    let cluster = Cluster::start(&flags).await;
    let theirs = cluster.raw();
    let mut differences = states::create(&theirs).await;
    let dump = dump::take(&theirs).await;
    let empty = dump.iter().filter(|list| list.items().is_empty());
    differences.extend(empty.map(|list| format!("{} has no objects", list.path)));

    let (from_json, from_protobuf) = (serve(&dump, false).await, serve(&dump, true).await);
    let ours = [("JSON", Raw::from_url(from_json.url())), ("protobuf", Raw::from_url(from_protobuf.url()))];
    for list in &dump {
        differences.extend(table_differences(list, &theirs, &ours).await);
        differences.extend(selectors::differences(list, &theirs, &ours).await);
    }
    differences.extend(scale_difference(&theirs).await);
    differences.extend(kubectl_differences(cluster.kubectl(), &Kubectl::from_url(from_protobuf.url())).await);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

async fn table_differences(list: &Dumped, theirs: &Raw, ours: &[(&str, Raw)]) -> Vec<String> {
    let expected = lines(theirs.get(&list.as_dumped(), TABLE).await.body());
    let mut differences = Vec::new();
    for (form, ours) in ours {
        let found = lines(ours.get(&list.path, TABLE).await.body());
        differences.extend(differing(&format!("{} from {form}", list.path), &found, &expected));
    }
    differences
}

/// `serve` has no subresources, so the library answers.
async fn scale_difference(theirs: &Raw) -> Vec<String> {
    let path = "/apis/apps/v1/namespaces/default/deployments/web/scale";
    let scale = Object::from_json(theirs.get(path, JSON).await.into_body()).unwrap();
    let scales = Resource::builder("autoscaling", "v1", "Scale").build();
    let ours = collect(scales.negotiate(&request(path, TABLE), Shape::Object).unwrap().object(&scale)).await;
    differing(path, &lines(ours.body()), &lines(theirs.get(path, TABLE).await.body()))
}

async fn kubectl_differences(theirs: &Kubectl, ours: &Kubectl) -> Vec<String> {
    let mut differences = Vec::new();
    for (command, part) in [
        ("get all --output=wide", "CrashLoopBackOff"),
        ("describe pod running", "too hot"),
        ("describe node ready", "Booted"),
        ("describe deployment web", "Scaled"),
        ("events --for=pod/running", "Pulled"),
    ] {
        let arguments = Vec::from_iter(command.split(' '));
        let (found, expected) = tokio::join!(ours.run(&arguments), theirs.run(&arguments));
        assert!(expected.contains(part), "kubectl {command} lacks {part}:\n{expected}");
        // The width of a column follows that of its ages.
        let words = |line: &str| Vec::from_iter(line.split_whitespace().map(ageless)).join(" ");
        let [found, expected] = [found, expected].map(|text| Vec::from_iter(text.lines().map(words)));
        differences.extend(differing(&format!("kubectl {command}"), &found, &expected));
    }
    differences
}

/// A Table's columns without their descriptions, and then the cells and conditions of each row.
fn lines(table: &[u8]) -> Vec<String> {
    let mut table: Value = serde_json::from_slice(table).unwrap();
    assert_eq!(table["kind"], "Table", "{table}");
    let mut lines = Vec::new();
    for column in table["columnDefinitions"].as_array_mut().unwrap() {
        column["description"].take();
        lines.push(column.to_string());
    }
    for row in table["rows"].as_array().into_iter().flatten() {
        let cells = row["cells"].as_array().unwrap().iter();
        let cells = cells.map(|cell| cell.as_str().map_or_else(|| cell.clone(), |text| ageless(text).into()));
        lines.push(format!("{} {}", Value::from_iter(cells), row["conditions"]));
    }
    lines
}

/// Hides the ages of what this test has made. The times that the fixtures state are years ago, and are compared.
fn ageless(text: &str) -> &str {
    let is_age = text.starts_with(|first: char| first.is_ascii_digit())
        && text.ends_with(['s', 'm'])
        && text.len() <= 5
        && text.chars().all(|letter| letter.is_ascii_digit() || "sm".contains(letter));
    if is_age { "AGE" } else { text }
}

fn differing(what: &str, ours: &[String], theirs: &[String]) -> Vec<String> {
    let pairs = (0..ours.len().max(theirs.len())).map(|index| (ours.get(index), theirs.get(index)));
    let unequal = pairs.filter(|(ours, theirs)| ours != theirs).take(5);
    unequal.map(|(ours, theirs)| format!("{what}\n  ours:   {ours:?}\n  theirs: {theirs:?}")).collect()
}
