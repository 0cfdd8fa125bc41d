//! Each type of patch, and the ownership that server-side apply keeps.

use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::draft::{Draft, MANAGER, NOTE};
use super::errors::require_failure;
use super::negotiation::UNKNOWN_TYPE;
use crate::client::Answer;
use crate::expect::same;
use crate::outcome::{Checked, NotPassed};
use crate::probe::Probe;

const APPLY: &str = "application/apply-patch+yaml";
const OTHER_MANAGER: &str = "fieldManager=kubecodec-conformance-other";
/// An annotation that the patches add.
const EXTRA: &str = "kubecodec-conformance-extra";

pub async fn check(probe: &mut Probe<'_>) {
    let merge = json!({"metadata": {"annotations": {NOTE: null, EXTRA: "added"}}});
    let operations = json!([
        {"op": "add", "path": format!("/metadata/annotations/{EXTRA}"), "value": "added"},
        {"op": "remove", "path": format!("/metadata/annotations/{NOTE}")},
    ]);
    for (name, patch) in [("json", &operations), ("merge", &merge), ("strategic-merge", &merge)] {
        let media_type = format!("application/{name}-patch+json");
        let check = async |probe: &mut Probe<'_>| patches(probe, &media_type, patch).await;
        probe.check(format!("writes/patch/{name}"), check).await;
    }
    probe.check("writes/patch/unsupported-media-type", unsupported_media_type).await;
    if probe.check("writes/apply/create", async |probe| applied(probe).await.map(drop)).await {
        probe.check("writes/apply/conflict", conflicts).await;
        probe.check("writes/apply/remove", removes).await;
    }
}

async fn patches(probe: &Probe<'_>, media_type: &str, patch: &Value) -> Checked {
    let draft = created(probe).await?;
    let answer = offered(send(&draft, media_type, MANAGER, patch).await?)?;
    require_annotations(&draft, &answer, json!({EXTRA: "added"})).await
}

async fn unsupported_media_type(probe: &mut Probe<'_>) -> Checked {
    let answer = send(&created(probe).await?, UNKNOWN_TYPE, MANAGER, &json!({})).await?;
    if answer.status == StatusCode::FORBIDDEN {
        return Err(NotPassed::not_offered(answer.status.to_string()));
    }
    require_failure(&answer, StatusCode::UNSUPPORTED_MEDIA_TYPE, "UnsupportedMediaType")
}

/// An object that an apply has created.
async fn applied<'a>(probe: &'a Probe<'a>) -> Checked<Draft<'a>> {
    probe.resource.require_verb("patch")?;
    let draft = Draft::new(probe)?;
    let answer = offered(send(&draft, APPLY, MANAGER, &draft.object).await?)?;
    answer.require_status(StatusCode::CREATED)?;
    let (_, stored) = draft.stored().await?;
    let mut entries = stored["metadata"]["managedFields"].as_array().into_iter().flatten();
    if !entries.any(|entry| entry["operation"] == "Apply" && entry["manager"] == NOTE) {
        return Err(answer.request.fail("managedFields has no Apply entry for the manager"));
    }
    Ok(draft)
}

/// Another manager changes a field only by force.
async fn conflicts(probe: &mut Probe<'_>) -> Checked {
    let draft = applied(probe).await?;
    let rival = with_annotations(&draft, json!({NOTE: "taken"}));
    require_failure(&send(&draft, APPLY, OTHER_MANAGER, &rival).await?, StatusCode::CONFLICT, "Conflict")?;
    let forced = send(&draft, APPLY, &format!("{OTHER_MANAGER}&force=true"), &rival).await?;
    require_annotations(&draft, &forced, json!({NOTE: "taken"})).await
}

/// A field goes when its only manager stops naming it.
async fn removes(probe: &mut Probe<'_>) -> Checked {
    let draft = applied(probe).await?;
    let answer = send(&draft, APPLY, MANAGER, &with_annotations(&draft, json!({EXTRA: "added"}))).await?;
    require_annotations(&draft, &answer, json!({EXTRA: "added"})).await
}

async fn created<'a>(probe: &'a Probe<'a>) -> Checked<Draft<'a>> {
    probe.resource.require_verb("patch")?;
    let draft = Draft::new(probe)?;
    draft.send(draft.create()).await?.require_status(StatusCode::CREATED)?;
    Ok(draft)
}

async fn send(draft: &Draft<'_>, media_type: &str, query: &str, patch: &Value) -> Checked<Answer> {
    draft.send(draft.request(Method::PATCH).with_query(query).with_body(media_type, patch.to_string())).await
}

fn offered(answer: Answer) -> Checked<Answer> {
    match answer.status {
        StatusCode::UNSUPPORTED_MEDIA_TYPE | StatusCode::FORBIDDEN => {
            Err(NotPassed::not_offered(answer.status.to_string()))
        }
        _ => Ok(answer),
    }
}

fn with_annotations(draft: &Draft<'_>, annotations: Value) -> Value {
    let mut object = draft.object.clone();
    object["metadata"]["annotations"] = annotations;
    object
}

/// In the answer and in the store. Controllers may add annotations of their own.
async fn require_annotations(draft: &Draft<'_>, answer: &Answer, expected: Value) -> Checked {
    answer.require_status(StatusCode::OK)?;
    let ours = |all: &Value| json!({"metadata": {"annotations": {NOTE: all[NOTE], EXTRA: all[EXTRA]}}});
    for object in [answer.object()?, draft.stored().await?.1] {
        same(&answer.request, &ours(&expected), &ours(&object["metadata"]["annotations"]))?;
    }
    Ok(())
}
