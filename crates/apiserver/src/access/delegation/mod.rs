//! Asks a cluster. If it gives no answer, the request is refused.

mod cache;
mod front_proxy;

use std::sync::Arc;

pub use cache::AnswerCache;
use front_proxy::FrontProxy;
use http::HeaderMap;
use http::request::Parts;
use kubecodec::Status;
use serde::Deserialize;
use serde_json::{Value, json};

use super::credentials::bearer_token;
use super::{Attributes, Decision, User, log_refusal};
use crate::listen::Peer;
use crate::remote::{Cluster, Mirror, Namespaces, Selection, State, unanswered};
use crate::text;

const SETTINGS_NAMESPACE: &str = "kube-system";
const SETTINGS: &str = "extension-apiserver-authentication";
const TOKEN_REVIEWS: &str = "/apis/authentication.k8s.io/v1/tokenreviews";
const ACCESS_REVIEWS: &str = "/apis/authorization.k8s.io/v1/subjectaccessreviews";

pub(super) struct Delegation {
    pub cluster: Cluster,
    pub namespaces: Arc<Namespaces>,
    settings: Mirror<Settings>,
    tokens: AnswerCache<Identity>,
    decisions: AnswerCache<Decision>,
}

/// The aggregator if the cluster has one, or why the ConfigMap cannot be used.
type Settings = Result<Option<Arc<FrontProxy>>, String>;
/// A user, or why there is none.
type Identity = Result<User, String>;

impl Delegation {
    pub(super) fn new(cluster: Cluster) -> Self {
        let selection = Selection {
            namespace: Some(SETTINGS_NAMESPACE.into()),
            // The role that clusters have for this covers only the one name.
            field_selector: Some(format!("metadata.name={SETTINGS}")),
            ..Selection::all("", "v1", "configmaps")
        };
        let read = |config_map: Value| match FrontProxy::read(&config_map["data"]) {
            Ok(front_proxy) => Ok(front_proxy.map(Arc::new)),
            Err(error) => Err(error.to_string()),
        };
        Self {
            settings: Mirror::new(&cluster, selection, read),
            namespaces: Arc::new(Namespaces::new(&cluster)),
            tokens: AnswerCache::default(),
            decisions: AnswerCache::default(),
            cluster,
        }
    }

    pub(super) async fn readiness(&self) -> Result<(), Status> {
        self.front_proxy().await?;
        // A watch is also behind for a moment each time that it is renewed.
        if self.settings.peek().0 == State::Behind {
            self.cluster.get("/version").await.map_err(|failure| unanswered("/version", failure))?;
        }
        Ok(())
    }

    async fn front_proxy(&self) -> Result<Option<Arc<FrontProxy>>, Status> {
        let snapshot =
            self.settings.snapshot().await.map_err(|status| unanswered(SETTINGS, status.message()))?;
        match snapshot.get(Some(SETTINGS_NAMESPACE), SETTINGS) {
            Some(settings) => Settings::clone(settings).map_err(|cause| unanswered(SETTINGS, cause)),
            None => Ok(None),
        }
    }

    pub(super) fn remove_headers(&self, headers: &mut HeaderMap) {
        let (_, snapshot) = self.settings.peek();
        if let Some(Ok(Some(front_proxy))) = snapshot.get(Some(SETTINGS_NAMESPACE), SETTINGS).map(Arc::as_ref)
        {
            front_proxy.remove_headers(headers);
        }
    }

    pub(super) async fn authenticate(&self, head: &Parts) -> Result<User, Status> {
        let chain = head.extensions.get().map(Peer::certificates).unwrap_or_default();
        let by_certificate = match self.front_proxy().await? {
            Some(front_proxy) => front_proxy.user(chain, &head.headers),
            None => Err("the cluster names no front-proxy CA".into()),
        };
        let of_certificate = match by_certificate {
            Ok(user) => return Ok(user),
            Err(cause) => cause,
        };
        let by_token = match bearer_token(&head.headers) {
            Some(token) => self.tokens.get(token.as_bytes(), self.review_token(&token)).await?,
            None => Err("no bearer token".into()),
        };
        by_token.map_err(|of_token| {
            log_refusal(head, &format!("{of_certificate}; {of_token}"));
            Status::unauthorized("this server takes the aggregator's certificate, or a valid bearer token")
        })
    }

    async fn review_token(&self, token: &str) -> Result<Identity, Status> {
        let status = self.review(TOKEN_REVIEWS, json!({"token": token})).await?;
        let found = &status["user"];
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

    pub(super) async fn decide(&self, attributes: &Attributes) -> Result<Decision, Status> {
        let spec = access_review(attributes);
        let question = spec.to_string();
        let decide = async {
            let status = self.review(ACCESS_REVIEWS, spec).await?;
            let reason = status["reason"].as_str().unwrap_or_default();
            let decision = match (status["allowed"] == true, status["denied"] == true) {
                (_, true) => Decision::deny(),
                (true, false) => Decision::allow(),
                (false, false) => Decision::no_opinion(),
            };
            if !decision.is_allowed() {
                tracing::warn!(cause = attributes.refusal(reason).message(), "the cluster denies a right");
            }
            Ok(decision.with_reason(reason))
        };
        self.decisions.get(question.as_bytes(), decide).await
    }

    async fn review(&self, path: &str, spec: Value) -> Result<Value, Status> {
        let review = self.cluster.post(path, &json!({"spec": spec})).await;
        let review = review.map_err(|failure| unanswered(path, failure))?;
        review.get("status").cloned().ok_or_else(|| unanswered(path, "it gives no status"))
    }
}

/// The `spec` of a SubjectAccessReview.
fn access_review(asked: &Attributes) -> Value {
    let User { name, uid, groups, extra } = asked.user();
    let mut spec = asked.review_spec();
    spec["user"] = json!(name);
    spec["uid"] = json!(uid);
    spec["groups"] = json!(groups);
    spec["extra"] = json!(extra);
    spec
}
