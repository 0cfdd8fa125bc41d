//! Asks a cluster. If it gives no answer, the request is refused.

mod attributes;
mod authorities;
mod cache;
mod front_proxy;
mod signatures;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use attributes::Attributes;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use cache::AnswerCache;
use front_proxy::FrontProxy;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::request::Parts;
use http::{Method, Request, StatusCode};
use http_body_util::BodyExt;
use kubecodec::Status;
use kubecodec::object::Reason;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};
pub(super) use signatures::HasTheKey;
use tower::BoxError;

use super::credentials::IMPERSONATION;
use super::user::{ANONYMOUS, UNAUTHENTICATED, User};
use crate::listen::Peer;
use crate::listen::websocket::{BEARER_PROTOCOL, protocols};

const SETTINGS: &str = "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";
const TOKEN_REVIEWS: &str = "/apis/authentication.k8s.io/v1/tokenreviews";
const ACCESS_REVIEWS: &str = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
const AUTHENTICATED: &str = "system:authenticated";
const TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Delegation {
    cluster: kube::Client,
    settings: AnswerCache<Option<Arc<FrontProxy>>>,
    tokens: AnswerCache<Identity>,
    decisions: AnswerCache<Decision>,
}

/// A user, or why there is none.
type Identity = Result<User, String>;

#[derive(Clone)]
enum Decision {
    Allowed,
    Refused { reason: String },
}

impl Delegation {
    pub(super) fn new(cluster: kube::Client) -> Self {
        Self {
            cluster,
            settings: AnswerCache::new(),
            tokens: AnswerCache::new(),
            decisions: AnswerCache::new(),
        }
    }

    pub(super) async fn front_proxy(&self) -> Result<Option<Arc<FrontProxy>>, Status> {
        let read = async {
            let settings = self.ask(Method::GET, SETTINGS, None).await?.unwrap_or_default();
            let front_proxy =
                FrontProxy::read(&settings["data"]).map_err(|error| unanswered(SETTINGS, error))?;
            Ok(front_proxy.map(Arc::new))
        };
        self.settings.get(&[], read).await
    }

    pub(super) async fn authenticate(&self, head: &mut Parts) -> Result<User, Status> {
        let front_proxy = self.front_proxy().await?;
        let chain = head.extensions.get().map(Peer::certificates).unwrap_or_default();
        let mut identity = match &front_proxy {
            Some(front_proxy) => front_proxy.user(chain, &head.headers),
            None => Err("the cluster names no front-proxy CA".into()),
        };
        if let Err(of_certificate) = identity {
            let by_token = match bearer_token(head) {
                Some(token) => self.tokens.get(token.as_bytes(), self.review_token(&token)).await?,
                None => Err("no bearer token".into()),
            };
            identity = by_token.map_err(|of_token| format!("{of_certificate}; {of_token}"));
        }
        // The caller is nobody, so the cause goes to the log alone.
        let mut user = identity.map_err(|cause| {
            log_refusal(head, &cause);
            Status::unauthorized("this server takes the aggregator's certificate, or a valid bearer token")
        })?;
        // To ignore the header would give the caller more rights than they asked for.
        if head.headers.keys().any(|name| name.as_str().starts_with(IMPERSONATION)) {
            let why = "this server does not impersonate; go through the aggregator";
            log_refusal(head, why);
            return Err(Status::new(StatusCode::FORBIDDEN, Reason::Forbidden, why));
        }
        if let Some(front_proxy) = front_proxy {
            front_proxy.remove_headers(&mut head.headers);
        }
        let is_placed = |group: &String| group == AUTHENTICATED || group == UNAUTHENTICATED;
        if user.name != ANONYMOUS && !user.groups.iter().any(is_placed) {
            user.groups.push(AUTHENTICATED.into());
        }
        Ok(user)
    }

    async fn review_token(&self, token: &str) -> Result<Identity, Status> {
        let status = self.review(TOKEN_REVIEWS, json!({"token": token})).await?;
        let found = &status["user"];
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let malformed = |error| unanswered(TOKEN_REVIEWS, error);
        let user = User {
            name: text(&found["username"]),
            uid: text(&found["uid"]),
            groups: Option::deserialize(&found["groups"]).map_err(malformed)?.unwrap_or_default(),
            extra: Option::deserialize(&found["extra"]).map_err(malformed)?.unwrap_or_default(),
        };
        let why = status["error"].as_str().unwrap_or("it gives no cause");
        let identity = match status["authenticated"] == true && !user.name.is_empty() {
            true => Ok(user),
            false => Err(format!("the cluster refuses the bearer token: {why}")),
        };
        Ok(identity)
    }

    pub(super) async fn authorize(
        &self,
        user: &User,
        head: &Parts,
        verb: Option<&str>,
    ) -> Result<(), Status> {
        let attributes = Attributes::new(user, head, verb);
        let spec = attributes.spec();
        let question = spec.to_string();
        let decide = async {
            let status = self.review(ACCESS_REVIEWS, spec).await?;
            if status["allowed"] == true && status["denied"] != true {
                return Ok(Decision::Allowed);
            }
            let reason = status["reason"].as_str().unwrap_or_default().to_owned();
            tracing::warn!(cause = attributes.refusal(&reason).message(), "the cluster denies a right");
            Ok(Decision::Refused { reason })
        };
        match self.decisions.get(question.as_bytes(), decide).await? {
            Decision::Allowed => Ok(()),
            Decision::Refused { reason } => Err(attributes.refusal(&reason)),
        }
    }

    /// Never remembered: an object that is created after its namespace was swept would stay for ever.
    pub(super) async fn is_terminating(&self, namespace: &str) -> Result<Option<bool>, Status> {
        let path = format!("/api/v1/namespaces/{}", utf8_percent_encode(namespace, NON_ALPHANUMERIC));
        let found = self.ask(Method::GET, &path, None).await?;
        Ok(found.map(|found| !found["metadata"]["deletionTimestamp"].is_null()))
    }

    async fn review(&self, path: &str, spec: Value) -> Result<Value, Status> {
        let review = self.ask(Method::POST, path, Some(json!({"spec": spec}))).await?;
        review
            .and_then(|review| review.get("status").cloned())
            .ok_or_else(|| unanswered(path, "it gives no status"))
    }

    /// `None` for a 404.
    async fn ask(&self, method: Method, path: &str, body: Option<Value>) -> Result<Option<Value>, Status> {
        let exchange = async {
            let request =
                Request::builder().method(method).uri(path).header(CONTENT_TYPE, "application/json");
            let body = body.map(|body| body.to_string().into_bytes()).unwrap_or_default();
            let response = self.cluster.send(request.body(body.into())?).await?;
            let code = response.status();
            let body = response.into_body().collect().await?.to_bytes();
            match code {
                StatusCode::NOT_FOUND => Ok(None),
                _ if code.is_success() => Ok(Some(serde_json::from_slice(&body)?)),
                _ => Err(Status::from_bytes(body)
                    .map_or_else(|_| code.to_string(), |status| status.to_string())
                    .into()),
            }
        };
        let answer = tokio::time::timeout(TIMEOUT, exchange).await.map_err(BoxError::from);
        answer.flatten().map_err(|error| unanswered(path, error))
    }
}

fn bearer_token(head: &Parts) -> Option<String> {
    let stated =
        head.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.trim().split_once(' '));
    let stated = stated.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let offered = || {
        let encoded = protocols(&head.headers).find_map(|protocol| protocol.strip_prefix(BEARER_PROTOCOL))?;
        String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(encoded).ok()?).ok()
    };
    stated.map(|(_, token)| token.trim().to_owned()).or_else(offered).filter(|token| !token.is_empty())
}

fn log_refusal(head: &Parts, cause: &str) {
    let peer = head.extensions.get().map(Peer::address).map(tracing::field::display);
    tracing::warn!(peer, cause, "a caller is refused");
}

/// The caller may be nobody, so the cause goes to the log alone.
fn unanswered(path: &str, cause: impl fmt::Display) -> Status {
    tracing::warn!(path, %cause, "cannot ask the cluster");
    crate::unavailable("the server cannot ask its cluster about this request; its log tells why")
}

impl fmt::Debug for Delegation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Delegation").finish_non_exhaustive()
    }
}
