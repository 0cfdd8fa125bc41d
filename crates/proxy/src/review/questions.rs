//! The two questions that anyone may ask a cluster about themselves.

use http::{HeaderValue, StatusCode};
use kubecodec_apiserver::Attributes;
use serde_json::{Value, json};
use tower::BoxError;

use crate::upstream::{Reply, Upstream};

/// Why there is no answer.
pub enum Failure {
    /// The cluster does not know the user, or does not let them ask.
    Refused(StatusCode),
    Unanswered(BoxError),
}

/// Asks as the caller of this `authorization`, or else as the upstream's own identity.
pub struct Subject<'a> {
    pub upstream: &'a Upstream,
    pub authorization: Option<&'a HeaderValue>,
}

impl Subject<'_> {
    pub async fn may(&self, attributes: &Attributes) -> Result<bool, Failure> {
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "spec": attributes.review_spec(),
        });
        let status = self.ask("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", &review).await?;
        Ok(status["allowed"] == true && status["denied"] != true)
    }

    pub async fn name(&self) -> Result<String, Failure> {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let status = self.ask("/apis/authentication.k8s.io/v1/selfsubjectreviews", &review).await?;
        match status["userInfo"]["username"].as_str() {
            Some(name) => Ok(name.to_owned()),
            None => Err(Failure::Unanswered("a SelfSubjectReview names no user".into())),
        }
    }

    async fn ask(&self, path: &str, review: &Value) -> Result<Value, Failure> {
        let reply = self.upstream.post_json(path, review, self.authorization).await;
        let Reply { code, body } = reply.map_err(Failure::Unanswered)?;
        match code {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Err(Failure::Refused(code)),
            _ if code.is_success() && body["status"].is_object() => Ok(body["status"].clone()),
            _ => Err(Failure::Unanswered(format!("{path} gives {code}, and no review").into())),
        }
    }
}
