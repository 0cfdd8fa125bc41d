//! An error is a Status under its own code, in the client's format and in no view.

use http::StatusCode;
use kubecodec::negotiation::{IncludeObject, MetaVersion};
use kubecodec::{Format, Shape};
use serde_json::{Value, json};

use crate::client::Answer;
use crate::expect::{namespace, same};
use crate::form::{Form, View, format_name};
use crate::outcome::{Checked, NotPassed};
use crate::probe::Probe;

const MISSING: &str = "kubecodec-conformance-missing";

pub async fn check(probe: &mut Probe<'_>) {
    for format in probe.formats() {
        let name = format!("errors/not-found/{}", format_name(format));
        probe.check(name, async |probe| not_found(probe, format.media_type(), format).await).await;
    }
    let table = Form::new(Shape::Object, Format::Json)
        .with_view(View::Table(MetaVersion::V1, IncludeObject::Metadata));
    let accept = format!("{}, application/json", table.accept());
    probe.check("errors/not-found/table", async |probe| not_found(probe, &accept, Format::Json).await).await;
    probe.check("errors/bad-selector", bad_selector).await;
}

pub fn require_failure(answer: &Answer, code: StatusCode, reason: &str) -> Checked {
    answer.require_status(code)?;
    let expected = json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": reason, "code": code.as_u16()});
    let Value::Object(mut status) = answer.object()? else {
        return Err(answer.request.fail("expected a Status"));
    };
    status.retain(|key, _| expected.get(key).is_some());
    same(&answer.request, &expected, &status.into())
}

async fn not_found(probe: &Probe<'_>, accept: &str, format: Format) -> Checked {
    probe.resource.require_verb("get")?;
    let request = probe.resource.request(namespace(probe.sample()), Some(MISSING));
    let answer = probe.client.send(request.with_accept(accept)).await?;
    if answer.status == StatusCode::FORBIDDEN {
        return Err(NotPassed::not_offered(answer.status.to_string()));
    }
    require_failure(&answer, StatusCode::NOT_FOUND, "NotFound")?;
    answer.require_format(format)
}

async fn bad_selector(probe: &mut Probe<'_>) -> Checked {
    let request = probe.request(Form::new(Shape::List, Format::Json)).with_query("labelSelector=%21%21");
    let answer = probe.client.send(request).await?;
    if answer.status == StatusCode::OK && answer.object()?["kind"] != "Status" {
        return Err(NotPassed::not_offered("labelSelector is ignored"));
    }
    require_failure(&answer, StatusCode::BAD_REQUEST, "BadRequest")
}
