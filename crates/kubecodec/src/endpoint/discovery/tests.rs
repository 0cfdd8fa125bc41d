use bytes::Bytes;
use futures_util::FutureExt;
use http::Request;
use http_body_util::BodyExt;
use serde_json::{Value, json};

use kubecodec_negotiation::Format;

use super::*;
use crate::endpoint::resource::Subresource;
use crate::endpoint::url::Verb;

const AGGREGATED: &str = "g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

fn discovery() -> Discovery {
    let widgets = |version| Resource::builder("example.com", version, "Widget").verbs([Verb::Get]);
    let scale = Subresource::new("scale").with_kind("autoscaling", "v1", "Scale").with_verbs([Verb::Get]);
    Discovery::new([
        widgets("v1beta1").build(),
        widgets("v1").short_names(["wg"]).categories(["all"]).subresource(scale).build(),
        Resource::builder("", "v1", "Node").namespaced(false).verbs([Verb::List]).build(),
    ])
}

fn ask(discovery: &Discovery, request: http::request::Builder) -> Response<Bytes> {
    let response = discovery.respond(&request.body(()).unwrap()).unwrap();
    response.map(|body| body.collect().now_or_never().unwrap().unwrap().to_bytes())
}

fn get(path: &str, accept: &str) -> Response<Bytes> {
    ask(&discovery(), Request::get(path).header("accept", accept))
}

#[test]
fn classic_documents_are_in_go_order() {
    let v1 = r#"{"groupVersion":"example.com/v1","version":"v1"}"#;
    let beta = r#"{"groupVersion":"example.com/v1beta1","version":"v1beta1"}"#;
    let group = format!(r#""name":"example.com","versions":[{v1},{beta}],"preferredVersion":{v1}"#);
    let documents = [
        ("/api", r#"{"kind":"APIVersions","versions":["v1"],"serverAddressByClientCIDRs":[]}"#),
        ("/apis/", &format!(r#"{{"kind":"APIGroupList","apiVersion":"v1","groups":[{{{group}}}]}}"#)),
        ("/apis/example.com", &format!(r#"{{"kind":"APIGroup","apiVersion":"v1",{group}}}"#)),
        (
            "/api/v1",
            concat!(
                r#"{"kind":"APIResourceList","groupVersion":"v1","resources":[{"name":"nodes","#,
                r#""singularName":"node","namespaced":false,"kind":"Node","verbs":["list"]}]}"#
            ),
        ),
        (
            "/apis/example.com/v1?timeout=32s",
            concat!(
                r#"{"kind":"APIResourceList","apiVersion":"v1","groupVersion":"example.com/v1","resources":["#,
                r#"{"name":"widgets","singularName":"widget","namespaced":true,"kind":"Widget","#,
                r#""verbs":["get"],"shortNames":["wg"],"categories":["all"]},"#,
                r#"{"name":"widgets/scale","singularName":"","namespaced":true,"group":"autoscaling","#,
                r#""version":"v1","kind":"Scale","verbs":["get"]}]}"#
            ),
        ),
    ];
    for (path, expected) in documents {
        assert_eq!(get(path, "*/*").body(), &format!("{expected}\n"), "{path}");
    }
}

#[test]
fn every_format_holds_the_same_value() {
    let value = |body: &Bytes, format| -> Value {
        Codec::new().read_object(body.clone(), format).unwrap().to_serde().unwrap()
    };
    let classic = ["/api/v1", "/apis", "/apis/example.com", "/apis/example.com/v1"].map(|path| (path, ""));
    for (path, parameters) in classic.into_iter().chain([("/api", AGGREGATED), ("/apis", AGGREGATED)]) {
        let body = |format: Format| get(path, &format!("{};{parameters}", format.media_type())).into_body();
        for format in [Format::Yaml, Format::Protobuf, Format::Cbor] {
            assert_eq!(value(&body(format), format), value(&body(Format::Json), Format::Json), "{path}");
        }
    }
    assert!(
        get("/api", Format::Protobuf.media_type())
            .body()
            .starts_with(b"k8s\0\x0a\x0f\x0a\0\x12\x0bAPIVersions")
    );
}

#[test]
fn aggregated_discovery_echoes_its_parameters() {
    for version in ["v2", "v2beta1"] {
        let accept =
            format!("application/json;as=APIGroupDiscoveryList;v={version};g=apidiscovery.k8s.io,*/*");
        let response = get("/api", &accept);
        let echo = format!("application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList");
        assert_eq!(response.headers()["content-type"], echo);
        assert_eq!(response.headers()["cache-control"], "public");
        let nodes = json!({
            "resource": "nodes", "responseKind": {"group": "", "version": "v1", "kind": "Node"},
            "scope": "Cluster", "singularResource": "node", "verbs": ["list"],
        });
        let expected = json!({
            "kind": "APIGroupDiscoveryList", "apiVersion": format!("apidiscovery.k8s.io/{version}"), "metadata": {},
            "items": [{"metadata": {}, "versions": [{"version": "v1", "resources": [nodes], "freshness": "Current"}]}],
        });
        assert_eq!(serde_json::from_slice::<Value>(response.body()).unwrap(), expected);
    }
}

#[test]
fn the_classic_form_answers_when_it_comes_first_or_is_the_only_one() {
    let content_type = |path, accept: String| get(path, &accept).headers()["content-type"].clone();
    assert_eq!(
        content_type("/apis", format!("application/yaml,application/json;{AGGREGATED}")),
        "application/yaml"
    );
    assert_eq!(
        content_type("/api/v1", format!("application/json;{AGGREGATED},application/yaml")),
        "application/yaml"
    );
    assert_eq!(get("/api/v1", &format!("application/json;{AGGREGATED}")).status(), 406);
}

#[test]
fn an_etag_holds_until_the_resources_change() {
    let request = || Request::get("/apis").header("accept", format!("application/json;{AGGREGATED}"));
    let etag = ask(&discovery(), request()).headers()["etag"].clone();
    let again = ask(&discovery(), request().header("if-none-match", &etag));
    assert_eq!((again.status().as_u16(), again.body().len(), &again.headers()["etag"]), (304, 0, &etag));
    assert_eq!(ask(&Discovery::new([]), request().header("if-none-match", &etag)).status(), 200);
}

#[test]
fn other_paths_are_left_alone_and_other_methods_refused() {
    for path in ["/", "/api/v2", "/apis/other", "/apis/example.com/v2", "/api/v1/nodes"] {
        assert!(discovery().respond(&Request::get(path).body(()).unwrap()).is_none(), "{path}");
    }
    assert_eq!(ask(&discovery(), Request::post("/apis")).status(), 405);
}

#[test]
fn versions_are_ordered_by_maturity() {
    let expected =
        ["v10", "v2", "v1", "v11beta2", "v10beta3", "v3beta1", "v12alpha1", "v11alpha2", "foo1", "foo10"];
    let resources: Vec<_> = expected.iter().rev().map(|&v| Resource::builder("g", v, "K").build()).collect();
    assert_eq!(catalog::groups(&resources)[0].versions.iter().map(|v| v.name).collect::<Vec<_>>(), expected);
}

#[test]
fn plurals_follow_from_kinds() {
    let plurals = [
        ("Pod", "pods"),
        ("Endpoints", "endpoints"),
        ("Ingress", "ingresses"),
        ("NetworkPolicy", "networkpolicies"),
        ("Gateway", "gateways"),
        ("Sandbox", "sandboxes"),
        ("Mesh", "meshes"),
    ];
    for (kind, plural) in plurals {
        assert_eq!(Resource::builder("", "v1", kind).build().plural(), plural);
    }
}
