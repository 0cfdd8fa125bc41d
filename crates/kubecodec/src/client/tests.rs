use std::sync::mpsc;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use tower::{Layer, ServiceExt};

use kubecodec_negotiation::Filter;

use super::*;
use crate::object::Object;
use crate::stream::BoxError;
use crate::stream::testing::{collected, recorded, run, whole};

const POD: &str = "/api/v1/namespaces/a/pods/p";

/// The outcome, and the Accept header of the request if that was sent.
fn exchange(
    layer: &FilterLayer,
    request: Request<Full<Bytes>>,
    answer: Bytes,
) -> (Result<Response<Bytes>, BoxError>, Option<String>) {
    let (sender, seen) = mpsc::channel();
    let server = tower::service_fn(move |request: Request<Full<Bytes>>| {
        let accept = request.headers().get("accept").map_or("", |accept| accept.to_str().unwrap());
        sender.send(accept.to_owned()).unwrap();
        std::future::ready(Ok::<_, BoxError>(whole("application/json", answer.clone())))
    });
    (run(layer.layer(server).oneshot(request)).and_then(collected), seen.try_recv().ok())
}

fn get(path: &str) -> Request<Full<Bytes>> {
    Request::get(path).body(Full::default()).unwrap()
}

fn read(layer: &FilterLayer, path: &str, answer: Bytes) -> Result<Bytes, BoxError> {
    exchange(layer, get(path), answer).0.map(Response::into_body)
}

const READS: [(&str, &str); 5] = [
    (POD, "pod"),
    ("/api/v1/secrets", "secrets"),
    ("/api/v1/secrets", "secrets.table"),
    ("/api/v1/pods?watch=true", "pods.watch"),
    ("/api/v1/pods?watch=true", "pods.watch.table"),
];

#[test]
fn prefer_gives_the_same_bytes_whether_or_not_the_server_helps() {
    for (path, name) in READS {
        let trimmed = recorded(&format!("{name}.omit.json"));
        for answer in [recorded(&format!("{name}.json")), trimmed.clone()] {
            assert_eq!(read(&FilterLayer::prefer(), path, answer).unwrap(), trimmed, "{name}");
        }
    }
}

#[test]
fn require_fails_a_read_that_still_has_the_field() {
    for (path, name) in READS {
        let error = read(&FilterLayer::require(), path, recorded(&format!("{name}.json"))).unwrap_err();
        assert!(error.to_string().contains("came with metadata.managedFields"), "{name}: {error}");
        let trimmed = recorded(&format!("{name}.omit.json"));
        assert_eq!(read(&FilterLayer::require(), path, trimmed.clone()).unwrap(), trimmed);
    }
}

#[test]
fn require_sends_a_fallback_only_with_a_write() {
    let (_, accept) = exchange(&FilterLayer::require(), get(POD), recorded("pod.omit.json"));
    assert_eq!(accept.unwrap(), "application/json;drop=metadata.managedFields");
    let write = Request::put(POD).body(recorded("pod.json").into()).unwrap();
    let (response, accept) = exchange(&FilterLayer::require(), write, recorded("pod.json"));
    assert_eq!(accept.unwrap(), "application/json;drop=metadata.managedFields,application/json");
    assert_eq!(response.unwrap().body(), &recorded("pod.omit.json"));
}

#[test]
fn opting_out_and_other_paths_change_nothing() {
    let mut opted_out = get(POD);
    opted_out.extensions_mut().insert(Unfiltered);
    let others = ["/apis/apps/v1", "/openapi/v3", &format!("{POD}/log"), &format!("{POD}/proxy/a")].map(get);
    for request in others.into_iter().chain([opted_out]) {
        let (response, accept) = exchange(&FilterLayer::require(), request, recorded("pod.json"));
        assert_eq!((response.unwrap().into_body(), accept.unwrap()), (recorded("pod.json"), String::new()));
    }
    let pinned = Request::get(POD).header("accept", "application/json;managedFields=v1");
    let (response, _) =
        exchange(&FilterLayer::require(), pinned.body(Full::default()).unwrap(), recorded("pod.json"));
    assert_eq!(response.unwrap().body(), &recorded("pod.json"));
}

#[test]
fn a_filter_is_applied_once_and_its_result_is_not_written_back() {
    let pod: serde_json::Value = serde_json::from_slice(&recorded("pod.json")).unwrap();
    let manager = pod["metadata"]["managedFields"][0]["manager"].as_str().unwrap();
    for filter in [Filter::new().keep("spec".parse().unwrap()), Filter::new().with_manager(manager)] {
        let prefer = FilterLayer::prefer().with_filter(filter.clone());
        let require = FilterLayer::require().with_filter(filter);
        let once = read(&prefer, POD, recorded("pod.json")).unwrap();
        assert!(Object::from_json(once.clone()).unwrap().is_partial());
        assert_eq!(read(&prefer, POD, once.clone()).unwrap(), once);
        assert_eq!(read(&require, POD, once.clone()).unwrap(), once);
        assert!(read(&require, POD, recorded("pod.json")).is_err());

        let write = Request::put(format!("{POD}/status")).body(once.into()).unwrap();
        let (response, sent) = exchange(&prefer, write, Bytes::new());
        assert_eq!((response.unwrap().status().as_u16(), sent), (422, None));
    }
}

#[test]
fn a_manager_filter_asks_for_the_ownership_that_it_needs() {
    let layer = FilterLayer::prefer().with_filter(Filter::without_managed_fields().with_manager("me"));
    assert_eq!(
        exchange(&layer, get(POD), recorded("pod.json")).1.unwrap(),
        "application/json;managedFields=v1"
    );
}

#[test]
fn a_filter_for_one_resource_leaves_the_others_to_the_general_one() {
    let layer = FilterLayer::prefer()
        .with_filter_for("", "pods", Filter::new().keep("spec.nodeName".parse().unwrap()))
        .with_filter_for("apps", "deployments", Filter::new());
    for path in [POD, &format!("{POD}/status")] {
        let (response, accept) = exchange(&layer, get(path), recorded("pod.json"));
        assert!(accept.unwrap().contains("keep=spec.nodeName"));
        assert!(Object::from_json(response.unwrap().into_body()).unwrap().is_partial());
    }
    for (path, name, expected) in [
        ("/apis/coordination.k8s.io/v1/namespaces/a/leases/l", "lease.json", "lease.omit.json"),
        ("/apis/metrics.k8s.io/v1beta1/namespaces/a/pods/p", "pod.json", "pod.omit.json"),
        (&format!("{POD}/eviction"), "pod.json", "pod.omit.json"),
        ("/apis/apps/v1/namespaces/a/deployments/d", "deployment.json", "deployment.json"),
    ] {
        assert_eq!(read(&layer, path, recorded(name)).unwrap(), recorded(expected), "{path}");
    }
}
