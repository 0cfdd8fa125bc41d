//! The reviews, as the cluster's authenticator and authorizer answer them.

use http::Response;
use kubecodec::{Body, Cause, Object, Status};
use kubecodec_apiserver::{Attributes, Call, User};
use serde_json::{Value, json};

use super::rbac::Rule;
use super::tokens::Rejection;
use super::{AuthorizationMode, Users};
use crate::json::{entries, set, strings, text};
use crate::lookup::tree;

const AUTHENTICATED: &str = "system:authenticated";

/// Answers the create of any review.
pub(crate) async fn answer(call: &Call, users: &Users) -> Result<Response<Body>, Status> {
    let (sent, warnings) = call.body().await?.object()?;
    let mut review = tree(&sent)?;
    review["status"] = match call.resource().kind() {
        "SelfSubjectReview" => json!({"userInfo": call.user()}),
        "TokenReview" => token_status(&review["spec"], users).await?,
        "SelfSubjectRulesReview" => rules_status(call.user(), &review["spec"], users).await?,
        _ => {
            if let Some(namespace) = call.request().namespace() {
                confine(&mut review, namespace)?;
            }
            let decision = users.authorize(&question(call, &review)?).await?;
            match decision.reason() {
                "" => json!({"allowed": decision.is_allowed()}),
                reason => json!({"allowed": decision.is_allowed(), "reason": reason}),
            }
        }
    };
    Ok(warnings.attach(call.reply().created(&Object::from_serde(&review).map_err(Status::internal)?)))
}

async fn token_status(spec: &Value, users: &Users) -> Result<Value, Status> {
    let token = text(&spec["token"]);
    if token.is_empty() {
        return Err(Status::bad_request("token is required for TokenReview in authentication"));
    }
    match users.user_of_token(token, &strings(&spec["audiences"])).await {
        Ok((user, audiences)) => {
            let missing_group = (!user.is_in(AUTHENTICATED)).then_some(AUTHENTICATED);
            Ok(
                json!({"authenticated": true, "user": user.with_groups(missing_group), "audiences": audiences}),
            )
        }
        Err(Rejection::Failed(status)) => Err(status),
        Err(rejection) => Ok(json!({"user": {}, "error": rejection.to_string()})),
    }
}

async fn rules_status(user: &User, spec: &Value, users: &Users) -> Result<Value, Status> {
    let namespace = text(&spec["namespace"]);
    if namespace.is_empty() {
        return Err(Status::bad_request("no namespace on request"));
    }
    let (mut rules, mut missing) = (Vec::new(), None);
    if users.has_mode(AuthorizationMode::AlwaysAllow) {
        rules.extend(Rule::everything());
    }
    if users.has_mode(AuthorizationMode::Rbac) {
        let held = users.rbac.read().await?.rules_of(user, namespace);
        missing = held.missing.message();
        rules.extend(held.rules);
    }
    let (of_paths, of_resources): (Vec<_>, Vec<_>) = rules.iter().partition(|rule| !rule.paths.is_empty());
    let mut status =
        json!({"resourceRules": of_resources, "nonResourceRules": of_paths, "incomplete": false});
    set(&mut status, "evaluationError", missing.into());
    Ok(status)
}

/// A LocalSubjectAccessReview is in the namespace of its path.
fn confine(review: &mut Value, namespace: &str) -> Result<(), Status> {
    let stated = text(&review["metadata"]["namespace"]);
    if !stated.is_empty() && stated != namespace {
        return Err(Status::bad_request("metadata.namespace: the review has another than the request"));
    }
    review["metadata"]["namespace"] = namespace.into();
    Ok(())
}

fn question(call: &Call, review: &Value) -> Result<Attributes, Status> {
    let (kind, spec) = (call.resource().kind(), &review["spec"]);
    let is_about_caller = kind == "SelfSubjectAccessReview";
    let causes = faults(review, is_about_caller, call.request().namespace());
    if !causes.is_empty() {
        return Err(call.resource().invalid("", causes));
    }
    let user = if is_about_caller { call.user().clone() } else { stated_user(spec) };
    let (resource, path) = (&spec["resourceAttributes"], &spec["nonResourceAttributes"]);
    if resource.is_null() {
        return Ok(Attributes::for_path(user, text(&path["verb"]), text(&path["path"])));
    }
    let part = |name| text(&resource[name]);
    Ok(Attributes::for_resource(user, part("verb"), part("group"), part("resource"))
        .with_subresource(part("subresource"))
        .with_namespace(part("namespace"))
        .with_name(part("name")))
}

/// RBAC looks at nothing else of a user.
fn stated_user(spec: &Value) -> User {
    User::new(text(&spec["user"])).with_groups(strings(&spec["groups"]))
}

fn faults(review: &Value, is_about_caller: bool, namespace: Option<&str>) -> Vec<Cause> {
    let spec = &review["spec"];
    let (resource, path) = (&spec["resourceAttributes"], &spec["nonResourceAttributes"]);
    let mut causes = Vec::new();
    let mut refuse = |field, value, why| causes.push(Cause::invalid_value(field, value, why));
    if !resource.is_null() && !path.is_null() {
        refuse("spec.nonResourceAttributes", path, "it cannot be stated together with resourceAttributes");
    }
    if resource.is_null() && path.is_null() {
        refuse("spec.resourceAttributes", resource, "either this or nonResourceAttributes is needed");
    }
    let no_name = json!("");
    if !is_about_caller && stated_user(spec) == User::default() {
        refuse("spec.user", &no_name, "a user or a group is needed");
    }
    let is_allowed = |field: &str| field == "managedFields" || (field == "namespace" && namespace.is_some());
    if entries(&review["metadata"]).any(|(field, value)| !value.is_null() && !is_allowed(field)) {
        refuse("metadata", &review["metadata"], "a review has no metadata");
    }
    if let Some(namespace) = namespace {
        if !resource.is_null() && resource["namespace"] != namespace {
            let why = "it must be the namespace of the review";
            refuse("spec.resourceAttributes.namespace", &resource["namespace"], why);
        }
        if !path.is_null() {
            refuse("spec.nonResourceAttributes", path, "a path is in no namespace");
        }
    }
    causes
}
