//! The built-in resources that are questions and not objects.

use http::Response;
use kubecodec::{Body, Object, Status};
use kubecodec_apiserver::Call;
use serde_json::{Value, json};

use crate::settings::READS;

/// Answers the create of an access review or a SelfSubjectReview, for a server that lets everyone read and nobody
/// write. `kubectl auth can-i` and k9s send those.
///
/// # Errors
/// 405 for any other kind, and 400 for a body that cannot be read.
pub async fn answer_review(call: &Call) -> Result<Response<Body>, Status> {
    let kind = call.resource().kind();
    if !kind.contains("Subject") {
        return Err(call.resource().method_not_allowed(call.request().verb()));
    }
    let sent = call.body().await?.object()?.0;
    let mut review: Value = sent.to_serde().map_err(|error| Status::bad_request(error.to_string()))?;
    let verbs = READS.map(|verb| verb.as_str());
    let is_allowed = |attributes: &str| verbs.iter().any(|&verb| review["spec"][attributes]["verb"] == verb);
    review["status"] = match kind {
        "SelfSubjectReview" => {
            json!({"userInfo": {"username": call.user().name(), "groups": call.user().groups()}})
        }
        "SelfSubjectRulesReview" => json!({
            "resourceRules": [{"verbs": verbs, "apiGroups": ["*"], "resources": ["*"]}],
            "nonResourceRules": [{"verbs": ["get"], "nonResourceURLs": ["*"]}],
            "incomplete": false,
        }),
        _ => json!({"allowed": is_allowed("resourceAttributes") || is_allowed("nonResourceAttributes")}),
    };
    Ok(call.reply().created(&Object::from_serde(&review).map_err(Status::internal)?))
}
