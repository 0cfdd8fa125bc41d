//! The checks that need a whole server: ours, with a piece of text replaced in its requests or its answers.

use std::convert::Infallible;

use bytes::Bytes;
use http::Request;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use kubecodec::{Body, Object, Resource};
use kubecodec_apiserver::listen::Listener;
use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Kind};
use serde_json::json;

use crate::Run;

async fn run(from: &'static str, to: &'static str) -> Run {
    let kind = Kind::new(Resource::builtin("", "v1", "configmaps").unwrap());
    let server = ApiServer::builder(Memory::new()).kind(kind).without_authentication().build();
    for name in ["a", "b"] {
        let object =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "shop", "name": name}});
        server.import(&Object::from_serde(&object).unwrap()).await.unwrap();
    }
    let spoil = move |mut request: Request<Incoming>| {
        let (server, uri) = (server.clone(), request.uri().to_string());
        let is_document = uri.starts_with("/openapi/v3/");
        *request.uri_mut() = uri.replace(from, to).replace("Seconds=10", "Seconds=1").parse().unwrap();
        async move {
            let mut response = server.respond(request).await;
            if is_document {
                let text = std::mem::take(response.body_mut()).collect().await.unwrap().to_bytes();
                response.headers_mut().remove("content-length");
                *response.body_mut() =
                    Body::from(Bytes::from(str::from_utf8(&text).unwrap().replace(from, to)));
            }
            Ok::<_, Infallible>(response)
        }
    };
    let listener = Listener::bind("127.0.0.1:0").await.unwrap();
    let url = listener.url();
    tokio::spawn(listener.serve(tower::service_fn(spoil)));
    Run::new(&["--url", &url, "--allow-writes", "--output=json"]).await
}

#[tokio::test]
async fn a_whole_server_passes_and_offers_everything() {
    let run = run("", "").await;
    assert_eq!(run.code, 0, "{}", run.stdout);
    for name in
        ["watch/initial-events", "pages/bad-token", "writes/patch/strategic-merge", "writes/apply/remove"]
    {
        assert_eq!(run.check("configmaps", name)["result"], "pass");
    }
    assert_eq!(run.check("/openapi/v2", "openapi/v2")["result"], "pass");
}

#[tokio::test]
async fn each_fault_is_found() {
    let faults = [
        ("allowWatchBookmarks", "ignored", "watch/initial-events", "no bookmark"),
        ("continue=", "ignored=", "pages/continue", r#"expected "b" on page 2, got "a""#),
        ("continue=not", "ignored=not", "pages/bad-token", "expected 400"),
        ("-other", "-other&force=true", "writes/apply/conflict", "expected 409"),
        ("force=true", "force=true&dryRun=All", "writes/apply/conflict", r#"expected "taken""#),
        ("#/components/schemas/", "#/elsewhere/", "openapi/v3", "leads nowhere"),
        ("x-kubernetes-group", "x-other-group", "openapi/v3", "no schema has the kind"),
    ];
    let find = async |(from, to, name, detail)| {
        let check = run(from, to).await.check("configmaps", name);
        assert!(check["result"] == "fail" && check["detail"].as_str().unwrap().contains(detail), "{check}");
    };
    futures_util::future::join_all(faults.map(find)).await;
}
