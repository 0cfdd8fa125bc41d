//! The pages of a list are one snapshot, with each object once.

use http::StatusCode;
use kubecodec::{Format, Shape};
use serde_json::Value;

use super::errors::require_failure;
use crate::client::{Request, escape};
use crate::decode::text;
use crate::expect::{name, namespace};
use crate::outcome::{Checked, NotPassed};
use crate::probe::Probe;

pub async fn check(probe: &mut Probe<'_>) {
    if probe.check("pages/continue", async |probe| probe.retry_if_changed(Shape::List, walk).await).await {
        probe.check("pages/bad-token", bad_token).await;
    }
}

fn first_page(probe: &Probe<'_>) -> Request {
    probe.collection().with_accept(Format::Json.media_type()).with_query("limit=1")
}

/// Takes the reference objects again, one to a page.
async fn walk(probe: &Probe<'_>) -> Checked {
    let objects = probe.reference(Shape::List);
    if objects.len() < 2 {
        return Err(NotPassed::not_offered("there is only one object"));
    }
    let mut request = first_page(probe);
    let mut snapshot = None;
    for (index, expected) in objects.iter().enumerate() {
        let answer = probe.client.send(request.clone()).await?;
        answer.require_status(StatusCode::OK)?;
        let page = answer.list()?;
        let version = &page["metadata"]["resourceVersion"];
        let token = text(&page["metadata"]["continue"]);
        match page["items"].as_array().map_or(&[][..], Vec::as_slice) {
            [_, _, ..] if index == 0 && token.is_empty() => {
                return Err(NotPassed::not_offered("limit is ignored"));
            }
            [object] if identity(object) == identity(expected) => {}
            [object] => {
                let (expected, got) = (name(expected), name(object));
                return Err(request.fail(format!("expected {expected:?} on page {}, got {got:?}", index + 1)));
            }
            objects => return Err(request.fail(format!("expected one object, got {}", objects.len()))),
        }
        if snapshot.get_or_insert_with(|| version.clone()) != version {
            return Err(request.fail("the resourceVersion is not that of the first page"));
        }
        if token.is_empty() && index + 1 < objects.len() {
            return Err(request.fail("there are more objects, but no continue token"));
        }
        request = first_page(probe).with_query(&format!("continue={}", escape(token)));
    }
    Ok(())
}

fn identity(object: &Value) -> (Option<&str>, &str) {
    (namespace(object), name(object))
}

async fn bad_token(probe: &mut Probe<'_>) -> Checked {
    let answer = probe.client.send(first_page(probe).with_query("continue=not-a-token")).await?;
    require_failure(&answer, StatusCode::BAD_REQUEST, "BadRequest")
}
