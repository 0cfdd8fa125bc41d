//! Who may fill the cache and who may read from it, in front of a cluster with RBAC.

mod callers;
mod start;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use futures_util::TryFutureExt;
use http::{HeaderValue, Request};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use kubecodec_apiserver::User;
use kubecodec_apiserver::listen::Listener;
use kubecodec_cluster::{Access, Cluster};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::{Proxy, kubeconfig_with};

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
const ACCESS_REVIEWS: &str = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

/// A cluster on loopback in which `NAME-token` is that of `admin`, `filler`, `ann` or `bob`. Only the first has
/// rights at the start.
struct Strict {
    cluster: Cluster,
    url: String,
    /// The Authorization and the target of each request from the proxy.
    requests: Arc<Mutex<Vec<(String, String)>>>,
    /// Makes access reviews get a 404.
    loses_reviews: Arc<AtomicBool>,
}

impl Strict {
    async fn start() -> Self {
        let mut access =
            Access::strict().token("admin-token", User::new("admin").with_groups(["system:masters"]));
        for name in ["filler", "ann", "bob"] {
            access = access.token(format!("{name}-token"), User::new(name));
        }
        let cluster = Cluster::builder().access(access).start().await.unwrap();
        let listener = Listener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.address());
        let strict = Self { cluster, url, requests: Arc::default(), loses_reviews: Arc::default() };
        let (cluster, requests) = (strict.cluster.clone(), strict.requests.clone());
        let loses_reviews = strict.loses_reviews.clone();
        // As by kube-apiserver, each cluster has its own.
        let uid = HeaderValue::from(listener.address().port());
        tokio::spawn(listener.serve(tower::service_fn(move |mut request: Request<Incoming>| {
            let authorization =
                request.headers().get("authorization").map_or("", |value| value.to_str().unwrap());
            requests.lock().unwrap().push((authorization.to_owned(), request.uri().to_string()));
            if request.uri().path() == ACCESS_REVIEWS && loses_reviews.load(Relaxed) {
                *request.uri_mut() = "/apis/absent.example.com".parse().unwrap();
                request.headers_mut().insert("authorization", "Bearer admin-token".parse().unwrap());
            }
            let uid = uid.clone();
            tower::ServiceExt::oneshot(cluster.clone(), request).map_ok(|mut response| {
                response.headers_mut().insert("x-kubernetes-pf-prioritylevel-uid", uid);
                response
            })
        })));
        strict
    }

    async fn write(&self, method: &str, path: &str, body: Value) {
        let request =
            Request::builder().method(method).uri(path).header("authorization", "Bearer admin-token");
        let request = request.header("content-type", "application/json").body(body.to_string()).unwrap();
        let (head, body) = self.cluster.respond(request).await.into_parts();
        assert!(head.status.is_success(), "{:?}", body.collect().await.unwrap().to_bytes());
    }

    /// In one namespace, or with `""` in all. The role and its binding are named after the user.
    async fn grant(&self, user: &str, namespace: &str, rule: Value) {
        let metadata = json!({"name": user});
        self.write("POST", &format!("{RBAC}/clusterroles"), json!({"metadata": metadata, "rules": [rule]}))
            .await;
        let path = match namespace {
            "" => format!("{RBAC}/clusterrolebindings"),
            _ => format!("{RBAC}/namespaces/{namespace}/rolebindings"),
        };
        let binding = json!({
            "metadata": metadata,
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": user},
            "subjects": [{"kind": "User", "name": user}],
        });
        self.write("POST", &path, binding).await;
    }

    fn kubeconfig(&self, user: &str) -> NamedTempFile {
        kubeconfig_with(&self.url, json!({"token": format!("{user}-token")}))
    }

    /// One to which callers bring their tokens, once `filler` has filled its cache.
    async fn proxy(&self, resources: &str) -> Proxy {
        let filler = self.kubeconfig("filler");
        let flags = ["--cache", resources, "--cache-kubeconfig", filler.path().to_str().unwrap()];
        Proxy::forwarding(&self.url, &flags).await.ready().await
    }

    /// How many requests have had `token` in their Authorization and `target` in their target.
    fn count(&self, token: &str, target: &str) -> usize {
        let requests = self.requests.lock().unwrap();
        requests.iter().filter(|request| request.0.contains(token) && request.1.contains(target)).count()
    }
}

fn rule(verbs: &[&str], resources: &[&str]) -> Value {
    json!({"apiGroups": ["*"], "verbs": verbs, "resources": resources})
}
