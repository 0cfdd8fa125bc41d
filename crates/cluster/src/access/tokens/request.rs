//! TokenRequest: the subresource `token` of a service account.

use std::sync::Arc;

use http::Response;
use jiff::Timestamp;
use kubecodec::{Body, Cause, Object, Status, Subresource, Verb, WriteOptions};
use kubecodec_apiserver::{Call, Kind};
use serde_json::{Value, json};

use super::{PRIVATE, Tokens, jwt, user_name};
use crate::access::Users;
use crate::body;
use crate::json::{items, name, text};
use crate::lookup::{NODES, PODS, SECRETS, tree};

const GROUP: &str = "authentication.k8s.io";
const KIND: &str = "TokenRequest";
const DEFAULT_SECONDS: i64 = 3600;
const LEAST_SECONDS: i64 = 600;
const MOST_SECONDS: i64 = 1 << 32;

pub(in crate::access) fn add_subresource(kind: Kind, users: Arc<Users>) -> Kind {
    let token = Subresource::new("token").with_verbs([Verb::Create]).with_kind(GROUP, "v1", KIND);
    kind.subresource(token, move |call| {
        let users = users.clone();
        async move { issue(&call, &users.tokens).await }
    })
}

async fn issue(call: &Call, tokens: &Tokens) -> Result<Response<Body>, Status> {
    let is_dry_run = WriteOptions::from_request(call.head())?.is_dry_run();
    let account = call.object().map(tree).transpose()?.unwrap_or_default();
    let namespace = call.request().namespace().unwrap_or_default();
    let (sent, warnings) = body::read_as(call, [GROUP, "v1", KIND]).await?;
    check_identity(&sent["metadata"], &account)?;
    let mut spec = if sent["spec"].is_object() { sent["spec"].clone() } else { json!({}) };
    let seconds = lifetime(&spec, name(&account))?;
    spec["expirationSeconds"] = seconds.into();
    if items(&spec["audiences"]).is_empty() {
        spec["audiences"] = tokens.audiences().into();
    }

    let mut private = json!({"namespace": namespace, "serviceaccount": reference(&account)});
    // As Go writes it, a missing reference is null, and one that is there has no empty fields.
    if let Some(fields) = spec["boundObjectRef"].as_object_mut() {
        fields.retain(|_, value| !text(value).is_empty());
        bind(&mut private, &spec["boundObjectRef"], tokens).await?;
    }
    let now = Timestamp::now().as_second();
    let claims = json!({
        "iss": tokens.issuers[0], "sub": user_name(namespace, name(&account)), "aud": spec["audiences"],
        "iat": now, "nbf": now, "exp": now + seconds, "jti": uuid::Uuid::new_v4().to_string(), PRIVATE: private,
    });
    let token = if is_dry_run { String::new() } else { jwt::sign(&claims, tokens.signing_key().await?)? };
    let time = |second| Timestamp::from_second(second).map(|time| time.to_string()).map_err(Status::internal);
    let answer = json!({
        "kind": KIND, "apiVersion": format!("{GROUP}/v1"),
        "metadata": {"name": name(&account), "namespace": namespace, "creationTimestamp": time(now)?},
        "spec": spec, "status": {"token": token, "expirationTimestamp": time(now + seconds)?},
    });
    Ok(warnings.attach(call.reply().created(&Object::from_serde(&answer).map_err(Status::internal)?)))
}

/// What the request states of the account must be true.
fn check_identity(stated: &Value, account: &Value) -> Result<(), Status> {
    for field in ["name", "namespace", "uid"] {
        let (stated, actual) = (text(&stated[field]), text(&account["metadata"][field]));
        if !stated.is_empty() && stated != actual {
            let why = format!("metadata.{field} is {stated:?}, but the service account has {actual:?}");
            return Err(match field {
                "uid" => Status::conflict(GROUP, KIND, name(account), why),
                _ => Status::bad_request(why),
            });
        }
    }
    Ok(())
}

fn lifetime(spec: &Value, account: &str) -> Result<i64, Status> {
    let stated = &spec["expirationSeconds"];
    let why = match stated.as_i64().unwrap_or(DEFAULT_SECONDS) {
        ..LEAST_SECONDS => "may not specify a duration less than 10 minutes",
        seconds @ LEAST_SECONDS..=MOST_SECONDS => return Ok(seconds),
        _ => "may not specify a duration larger than 2^32 seconds",
    };
    Err(Status::invalid(GROUP, KIND, account, [Cause::invalid_value("spec.expirationSeconds", stated, why)]))
}

/// Adds the object that the token is to die with to the claims.
async fn bind(private: &mut Value, wanted: &Value, tokens: &Tokens) -> Result<(), Status> {
    let (kind, wanted_name) = (text(&wanted["kind"]), text(&wanted["name"]));
    let (path @ [.., plural], claim) = match (text(&wanted["apiVersion"]), kind) {
        ("" | "v1", "Pod") => (PODS, "pod"),
        ("" | "v1", "Secret") => (SECRETS, "secret"),
        ("" | "v1", "Node") => (NODES, "node"),
        (version, _) => {
            let why = format!(
                "spec.boundObjectRef: a token is bound to a Pod, Secret or Node, not a {version} {kind}"
            );
            return Err(Status::bad_request(why));
        }
    };
    let found = tokens.lookup.get(path, private["namespace"].as_str(), wanted_name).await?;
    let found = found.ok_or_else(|| Status::not_found("", plural, wanted_name))?;
    if kind == "Pod" {
        if found["spec"]["serviceAccountName"] != private["serviceaccount"]["name"] {
            return Err(Status::bad_request("spec.boundObjectRef: the pod has another service account"));
        }
        if let Some(node) = found["spec"]["nodeName"].as_str() {
            let stored = tokens.lookup.get(NODES, None, node).await?;
            private["node"] = stored.as_ref().map_or_else(|| json!({"name": node}), reference);
        }
    }
    if !text(&wanted["uid"]).is_empty() && wanted["uid"] != found["metadata"]["uid"] {
        let why = format_args!("its uid is {}, not {}", found["metadata"]["uid"], wanted["uid"]);
        return Err(Status::conflict("", kind, wanted_name, why));
    }
    private[claim] = reference(&found);
    Ok(())
}

fn reference(object: &Value) -> Value {
    json!({"name": name(object), "uid": object["metadata"]["uid"]})
}
