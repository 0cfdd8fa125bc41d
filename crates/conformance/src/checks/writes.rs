//! Request bodies, and the answers to writes, on objects that the checks create and delete.

use http::{Method, StatusCode};
use kubecodec::{Format, Shape};
use serde_json::{Value, json};

use super::draft::{Draft, JSON, MANAGER, NOTE, content};
use super::negotiation::UNKNOWN_TYPE;
use super::patches;
use crate::client::{Answer, Client, Request};
use crate::decode::{encode, has_schema};
use crate::expect::{has_managed_fields, name, same};
use crate::form::{Form, format_name};
use crate::outcome::{Checked, Finding, NotPassed};
use crate::probe::Probe;

pub async fn check(probe: &mut Probe<'_>, spellings: &[(&str, &'static str)]) {
    if !probe.check("writes/create/json", async |probe| stores(probe, Format::Json).await).await {
        return;
    }
    for format in [Format::Yaml, Format::Protobuf, Format::Cbor] {
        let name = format!("writes/create/{}", format_name(format));
        probe.check(name, async |probe| stores(probe, format).await).await;
    }
    probe.check("writes/unsupported-media-type", unsupported_media_type).await;
    probe.check("writes/not-acceptable", not_acceptable).await;
    patches::check(probe).await;
    for &(name, modifier) in spellings {
        probe.check(format!("writes/omit/{name}"), async |probe| omits(probe, modifier).await).await;
    }
}

/// Deletes whatever the checks may have created.
pub async fn clean_up(client: &Client) -> Vec<Finding> {
    let mut findings = Vec::new();
    for path in client.leftovers.take() {
        let deleted =
            client.send(Request::get(&path).with_method(Method::DELETE).with_confidential(true)).await;
        let outcome = deleted.and_then(|answer| match answer.status {
            status if status.is_success() || status == StatusCode::NOT_FOUND => Ok(()),
            status => Err(answer.request.fail(format!("the object may be left behind: got {status}"))),
        });
        if outcome.is_err() {
            findings.push(Finding::new(path, "writes/clean-up", outcome));
        }
    }
    findings
}

async fn stores(probe: &Probe<'_>, format: Format) -> Checked {
    // kube-apiserver drops the connection when a custom resource is sent as protobuf.
    if format == Format::Protobuf && !has_schema(&probe.resource.api_version(), &probe.resource.kind) {
        return Err(NotPassed::not_offered("kubecodec has no protobuf schema for this kind"));
    }
    let draft = Draft::new(probe)?;
    let body =
        encode(&draft.object, format).map_err(|_| NotPassed::not_offered("the object has no such form"))?;
    let answer = draft.send(draft.create().with_body(format.media_type(), body)).await?;
    // A copy may clash with its original, as that of a Service does.
    let declined: &[u16] = if format == Format::Json { &[403, 409, 422] } else { &[415] };
    if declined.contains(&answer.status.as_u16()) {
        if answer.status != StatusCode::CONFLICT {
            probe.client.leftovers.borrow_mut().retain(|path| !path.ends_with(name(&draft.object)));
        }
        return Err(NotPassed::not_offered(answer.status.to_string()));
    }
    answer.require_status(StatusCode::CREATED)?;
    let (_, stored) = draft.stored().await?;
    let written = |object: &Value| {
        let mut content = content(object);
        content["metadata"] = json!({"annotations": {NOTE: object["metadata"]["annotations"][NOTE]}});
        content
    };
    same(&answer.request, &written(&draft.object), &written(&answer.object()?))?;
    same(&answer.request, &written(&draft.object), &written(&stored))
}

async fn unsupported_media_type(probe: &mut Probe<'_>) -> Checked {
    let draft = Draft::new(probe)?;
    let create = draft.create().with_body(UNKNOWN_TYPE, draft.object.to_string());
    draft.require_refusal(create, StatusCode::UNSUPPORTED_MEDIA_TYPE, "UnsupportedMediaType").await
}

async fn not_acceptable(probe: &mut Probe<'_>) -> Checked {
    let draft = Draft::new(probe)?;
    draft
        .require_refusal(
            draft.create().with_accept(UNKNOWN_TYPE),
            StatusCode::NOT_ACCEPTABLE,
            "NotAcceptable",
        )
        .await
}

/// No answer to a write has the field, and writing such an answer back keeps what is stored.
async fn omits(probe: &Probe<'_>, modifier: &'static str) -> Checked {
    let draft = Draft::new(probe)?;
    let accept = Form::new(Shape::Object, Format::Json).with_modifier(modifier).accept();
    let send = async |request: Request| draft.send(request.with_accept(&accept)).await;

    let created = require_omitted(&send(draft.create()).await?)?;
    if !has_managed_fields(&draft.stored().await?.1) {
        return Err(NotPassed::not_offered("a new object gets no managedFields"));
    }
    if probe.resource.require_verb("update").is_ok() {
        let update = draft.request(Method::PUT).with_query(MANAGER).with_body(JSON, created.to_string());
        let answer = send(update).await?;
        // A controller may have been quicker.
        if answer.status != StatusCode::CONFLICT {
            require_omitted(&answer)?;
        }
    }
    if probe.resource.require_verb("patch").is_ok() {
        let patch = json!({"metadata": {"annotations": {NOTE: "patched"}}}).to_string();
        let request = draft.request(Method::PATCH).with_query(MANAGER);
        require_omitted(&send(request.with_body("application/merge-patch+json", patch)).await?)?;
    }
    let (get, stored) = draft.stored().await?;
    if !has_managed_fields(&stored) {
        return Err(get.fail("managedFields is gone after writes that omitted it"));
    }
    require_omitted(&send(draft.request(Method::DELETE)).await?).map(drop)
}

fn require_omitted(answer: &Answer) -> Checked<Value> {
    if !answer.status.is_success() {
        answer.require_status(StatusCode::OK)?;
    }
    let object = answer.object()?;
    if object["metadata"].get("managedFields").is_some() {
        return Err(answer
            .request
            .fail("the modifier is honoured for reads, but this answer has managedFields"));
    }
    Ok(object)
}
