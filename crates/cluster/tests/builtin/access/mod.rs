//! Users, their credentials and their rights.

mod accounts;
mod certificates;
mod rbac;
mod tokens;

use http::Request;
use http_body_util::BodyExt;
use kubecodec_apiserver::User;
use kubecodec_cluster::{Access, AuthorizationMode, Cluster};
use serde_json::{Value, json};

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
const WHO_AM_I: &str = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
const MAPS: &str = "/api/v1/namespaces/default/configmaps";

/// Sends one header with each request.
struct Caller<'a>(&'a Cluster, &'static str, String);

impl<'a> Caller<'a> {
    fn impersonating(cluster: &'a Cluster, user: &str) -> Self {
        Self(cluster, "impersonate-user", user.into())
    }

    fn with_token(cluster: &'a Cluster, token: &str) -> Self {
        Self(cluster, "authorization", format!("Bearer {token}"))
    }

    async fn send(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let request = Request::builder().method(method).uri(path).header(self.1, &self.2);
        answer(self.0, request, body).await
    }

    async fn code(&self, path: &str) -> u16 {
        self.send("GET", path, Value::Null).await.0
    }

    async fn identity(&self) -> Value {
        self.send("POST", WHO_AM_I, json!({})).await.1["status"]["userInfo"].take()
    }
}

async fn answer(cluster: &Cluster, request: http::request::Builder, body: Value) -> (u16, Value) {
    let request = request.header("content-type", "application/json").body(body.to_string()).unwrap();
    let (head, body) = cluster.respond(request).await.into_parts();
    (head.status.as_u16(), serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap())
}

async fn start(access: Access) -> Cluster {
    Cluster::builder().access(access).start().await.unwrap()
}

#[tokio::test]
async fn by_default_a_stranger_may_do_anything_and_whoever_is_impersonated_may_not() {
    let cluster = Cluster::builder().start().await.unwrap();
    // The last is a JWT whose issuer is https://kubernetes.default.svc.
    for token in ["anything", "a.b.c", "e30.eyJpc3MiOiJodHRwczovL2t1YmVybmV0ZXMuZGVmYXVsdC5zdmMifQ.AA"] {
        assert_eq!(Caller::with_token(&cluster, token).code(MAPS).await, 200);
    }
    let dev = Caller::impersonating(&cluster, "dev");
    assert_eq!([dev.code(MAPS).await, dev.code("/apis").await], [403, 200]);
    assert_eq!(dev.identity().await, json!({"username": "dev", "groups": ["system:authenticated"]}));
    let anonymous = Caller::impersonating(&cluster, "system:anonymous");
    assert_eq!([anonymous.code("/apis").await, anonymous.code("/version").await], [403, 200]);
}

#[tokio::test]
async fn a_strict_cluster_knows_only_its_own_credentials() {
    let strict = Access::strict().token("t", User::new("dev"));
    let allow = [AuthorizationMode::AlwaysAllow];
    // For no credentials, an unknown token and the known one.
    for (access, codes) in [
        (strict.clone(), [403, 401, 403]),
        (strict.clone().anonymous(false), [401, 401, 403]),
        (strict.clone().authorization_modes(allow), [401, 401, 200]),
        (strict.authorization_modes([AuthorizationMode::AlwaysDeny]), [403, 401, 403]),
    ] {
        let cluster = start(access).await;
        for (token, code) in ["", "other", "t"].into_iter().zip(codes) {
            assert_eq!(Caller::with_token(&cluster, token).code(MAPS).await, code, "{token:?} of {codes:?}");
        }
    }
}

#[tokio::test]
async fn a_cluster_that_only_reads_lets_everyone_read() {
    let cluster = Cluster::builder().writable(false).start().await.unwrap();
    assert_eq!(Caller::impersonating(&cluster, "dev").code(MAPS).await, 200);
}
