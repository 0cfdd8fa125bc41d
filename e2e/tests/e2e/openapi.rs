//! The discovery and OpenAPI of `kubecodec serve`, against those of the cluster.

use kubecodec_e2e::{Cluster, Kubectl, Raw, Server, eventually, kubecodec};
use serde_json::{Value, json};

use crate::compare::note_differences;

const LANTERN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/lantern.yaml");
const GROUP: &str = "openapi.example.com";

async fn serve() -> (Server, Kubectl) {
    let server = Server::start(kubecodec().args(["serve", "--listen", "127.0.0.1:0", LANTERN])).await;
    let kubectl = Kubectl::from_url(server.url());
    (server, kubectl)
}

async fn get(raw: &Raw, path: &str) -> Value {
    serde_json::from_slice(raw.get(path, "application/json").await.body()).unwrap_or_default()
}

/// Other tests add groups of their own.
fn is_built_in(api_version: &str) -> bool {
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    (!group.contains('.') || group.ends_with(".k8s.io")) && group != "metrics.k8s.io"
}

#[tokio::test]
async fn api_resources_are_those_of_the_cluster() {
    let ((_server, kubectl), cluster) = (serve().await, Cluster::connect().await);
    let rows = async |kubectl: &Kubectl| {
        // It fails, after it has printed the rest, while another test's aggregated server is down.
        let printed =
            kubecodec_e2e::output(&mut kubectl.command(&["api-resources", "--no-headers"]), b"").await;
        let text = String::from_utf8(printed.stdout).unwrap();
        let rows = text.lines().map(|line| Vec::from_iter(line.split_whitespace()));
        Vec::from_iter(rows.filter(|row| is_built_in(row[row.len() - 3])).map(|row| row.join(" ")))
    };
    let served = rows(&kubectl).await;
    assert!(served.len() > 60);
    assert_eq!(served, rows(cluster.kubectl()).await);
    assert_eq!(kubectl.run(&["get", "statefulsets,nodes,lant", "--output=name"]).await, "");
}

#[tokio::test]
async fn explain_lists_the_same_fields_and_a_custom_kind_s_descriptions() {
    let ((_server, kubectl), cluster) = (serve().await, Cluster::connect().await);
    for form in ["--output=plaintext", "--output=plaintext-openapiv2"] {
        let fields = async |kubectl: &Kubectl| {
            let text = kubectl.run(&["explain", "deployment.spec.template", "--recursive", form]).await;
            let lines = text.split_once("FIELDS:").unwrap().1.lines();
            Vec::from_iter(lines.filter(|line| line.contains('<')).map(str::to_owned))
        };
        let served = fields(&kubectl).await;
        assert!(served.len() > 900, "{}", served.len());
        assert_eq!(served, fields(cluster.kubectl()).await);
        assert!(kubectl.run(&["explain", "lantern", form]).await.contains("A light that can be carried."));
        assert!(kubectl.run(&["explain", "lantern.spec", form]).await.contains("The color of the glass."));
    }
}

#[tokio::test]
async fn kubectl_validates_files_by_itself() {
    let (_server, kubectl) = serve().await;
    let object = |api_version: &str, kind: &str, spec: Value| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": spec});
    let pod = |container| object("v1", "Pod", json!({"containers": [container]}));
    let lantern = |spec| object(&format!("{GROUP}/v1"), "Lantern", spec);
    let good = [
        pod(
            json!({"name": "a", "resources": {"limits": {"cpu": 1}}, "livenessProbe": {"tcpSocket": {"port": 80}}}),
        ),
        lantern(
            json!({"color": "red", "note": null, "port": 80, "free": {"other": 1}, "anything": {"a": [1]}}),
        ),
    ];
    let bad = [
        (pod(json!({"name": "a", "imag": "b"})), r#"unknown field "imag""#),
        (pod(json!({"image": "b"})), r#"missing required field "name""#),
        (lantern(json!({"color": "red", "watts": "many"})), r#"expected "number""#),
    ];
    let list = |items: &[Value]| json!({"apiVersion": "v1", "kind": "List", "items": items});
    let create = async |file: &Value| {
        kubectl.try_run_with_stdin(&["create", "--dry-run=client", "--filename=-"], &file.to_string()).await
    };
    assert_eq!(create(&good[0]).await.unwrap(), "pod/a created (dry run)\n");
    assert_eq!(create(&list(&good)).await.unwrap().lines().count(), 2);
    for (object, complaint) in bad {
        for file in [list(&[good[0].clone(), object.clone()]), object] {
            let error = create(&file).await.unwrap_err();
            assert!(error.contains(complaint), "{error}");
        }
    }
}

#[tokio::test]
async fn definitions_are_those_of_the_cluster() {
    let ((server, _), cluster) = (serve().await, Cluster::connect().await);
    let (ours, theirs) = (Raw::from_url(server.url()), cluster.raw());
    cluster.kubectl().run(&["apply", "--filename", LANTERN]).await;
    for path in [&format!("/openapi/v3/apis/{GROUP}/v1"), "/openapi/v2"] {
        let has_it =
            async || get(&theirs, path).await.to_string().contains("Lantern").then_some(()).ok_or("no");
        eventually("the CRD in OpenAPI", has_it).await;
    }

    let index = get(&ours, "/openapi/v3").await;
    let v3 =
        index["paths"].as_object().unwrap().keys().map(|path| (format!("v3/{path}"), "/components/schemas"));
    let (mut differences, mut count) = (Vec::new(), 0);
    for (path, member) in v3.chain([("v2".into(), "/definitions")]) {
        let (ours, theirs) =
            (get(&ours, &format!("/openapi/{path}")).await, get(&theirs, &format!("/openapi/{path}")).await);
        for (name, definition) in ours.pointer(member).unwrap().as_object().unwrap() {
            let is_custom = name.ends_with(".Lantern");
            let [ours, theirs] =
                [definition, &theirs.pointer(member).unwrap()[name]].map(|found| facts(found, is_custom));
            note_differences(&theirs, &ours, &format!("{path} {name}"), &mut differences);
            count += 1;
        }
    }
    cluster.kubectl().run(&["delete", "--filename", LANTERN]).await;
    assert!(count > 1000, "{count}");
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// A schema without what `docs/kubectl.md` lists as different.
fn facts(schema: &Value, is_custom: bool) -> Value {
    let Value::Object(keywords) = schema else { return schema.clone() };
    let mut kept = json!({});
    for (name, value) in keywords {
        match (name.as_str(), value) {
            ("description", _) => {}
            ("enum" | "x-kubernetes-unions", _) if !is_custom => {}
            ("default", _) if *value == json!({}) => {}
            ("allOf", Value::Array(only)) if only[0].get("$ref").is_some() => {
                kept["$ref"] = only[0]["$ref"].clone()
            }
            ("properties", Value::Object(all)) => {
                kept[name] = all.iter().map(|(name, one)| (name.clone(), facts(one, is_custom))).collect();
            }
            ("items" | "additionalProperties", Value::Object(inner)) if !is_custom => {
                let without_default = inner.clone().into_iter().filter(|(name, _)| name != "default");
                kept[name] = facts(&without_default.collect(), is_custom);
            }
            _ => kept[name] = facts(value, is_custom),
        }
    }
    kept
}

/// Go's gzip reader holds back the end of a member until the next one starts, unless it was flushed.
#[tokio::test]
async fn a_compressed_watch_reaches_client_go_at_once() {
    let (server, kubectl) = serve().await;
    let path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?watch=true&allowWatchBookmarks=true";
    let response =
        Raw::from_url(server.url()).open(http::Method::GET, path, &[("accept-encoding", "gzip")], "").await;
    assert_eq!(response.headers()["content-encoding"], "gzip");
    let mut watch = kubectl.start(&["get", "--raw", path]);
    assert!(watch.line().await.starts_with(r#"{"type":"ADDED""#));
    assert!(watch.line().await.contains("k8s.io/initial-events-end"));
}
