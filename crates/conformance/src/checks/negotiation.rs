//! The server picks the clause of Accept that kube-apiserver would.

use http::StatusCode;
use kubecodec::{Format, Shape};

use super::errors::require_failure;
use crate::form::Form;
use crate::outcome::{Checked, NotPassed};
use crate::probe::Probe;

pub const UNKNOWN_TYPE: &str = "application/x-unknown";

/// Headers whose answer is the plain JSON list.
const PLAIN: [(&str, Option<&str>); 5] = [
    ("no-accept", None),
    ("wildcard", Some("*/*")),
    ("unknown-type-skipped", Some("application/x-unknown, application/json")),
    ("unknown-view-skipped", Some("application/json;as=Unknown;g=meta.k8s.io;v=v1, application/json")),
    ("unknown-parameter-ignored", Some("application/json;x-unknown=1")),
];

pub async fn check(probe: &mut Probe<'_>) {
    for (name, accept) in PLAIN {
        probe
            .check(format!("negotiation/{name}"), async |probe| picks(probe, accept, Format::Json).await)
            .await;
    }
    probe.check("negotiation/not-acceptable", not_acceptable).await;
    probe.check("negotiation/fallback", fallback).await;
    probe.check("negotiation/order", order).await;
    probe.check("negotiation/quality", quality).await;
    probe.check("negotiation/pretty", pretty).await;
    probe.check("negotiation/gzip", gzip).await;
}

async fn picks(probe: &Probe<'_>, accept: Option<&str>, format: Format) -> Checked {
    let mut request = probe.bare_request(Shape::List);
    if let Some(accept) = accept {
        request = request.with_accept(accept);
    }
    let answer = probe.client.send(request).await?;
    answer.require_status(StatusCode::OK)?;
    let seen = probe.unwrap(Form::new(Shape::List, format), &answer)?;
    probe.require_list_kind(&seen)
}

async fn not_acceptable(probe: &mut Probe<'_>) -> Checked {
    let answer = probe.client.send(probe.bare_request(Shape::List).with_accept(UNKNOWN_TYPE)).await?;
    require_failure(&answer, StatusCode::NOT_ACCEPTABLE, "NotAcceptable")
}

/// What Go clients send, whether or not the kind has a protobuf form.
async fn fallback(probe: &mut Probe<'_>) -> Checked {
    let accept = format!("{}, application/json", Format::Protobuf.media_type());
    let answer = probe.client.send(probe.bare_request(Shape::List).with_accept(accept)).await?;
    answer.require_status(StatusCode::OK)?;
    let format = answer.format().filter(|&format| format == Format::Protobuf).unwrap_or(Format::Json);
    probe.require_list_kind(&probe.unwrap(Form::new(Shape::List, format), &answer)?)
}

async fn order(probe: &mut Probe<'_>) -> Checked {
    let other = second_format(probe)?;
    picks(probe, Some(&format!("{}, application/json", other.media_type())), other).await?;
    picks(probe, Some(&format!("application/json, {}", other.media_type())), Format::Json).await
}

async fn quality(probe: &mut Probe<'_>) -> Checked {
    let other = second_format(probe)?;
    picks(probe, Some(&format!("application/json;q=0.5, {}", other.media_type())), other).await?;
    picks(probe, Some(&format!("{};q=0.5, application/json", other.media_type())), Format::Json).await
}

fn second_format(probe: &Probe<'_>) -> Checked<Format> {
    let offered =
        |&format: &Format| format != Format::Json && probe.offered.contains(&Form::new(Shape::List, format));
    Format::all().find(offered).ok_or_else(|| NotPassed::not_offered("there is no second format"))
}

async fn pretty(probe: &mut Probe<'_>) -> Checked {
    let form = Form::new(Shape::List, Format::Json);
    let attempt = async |probe: &Probe<'_>| {
        let answer = probe.client.send(probe.request(form).with_query("pretty=true")).await?;
        probe.require(form, &probe.unwrap(form, &answer)?)?;
        if answer.body.starts_with(b"{\n") {
            Ok(())
        } else {
            Err(NotPassed::not_offered("the JSON is compact"))
        }
    };
    probe.retry_if_changed(form.shape, attempt).await
}

async fn gzip(probe: &mut Probe<'_>) -> Checked {
    let form = Form::new(Shape::List, Format::Json);
    let attempt = async |probe: &Probe<'_>| {
        let answer = probe.client.send(probe.request(form).with_gzip()).await?;
        probe.require(form, &probe.unwrap(form, &answer)?)?;
        let plain = || NotPassed::not_offered(format!("{} bytes were not compressed", answer.body.len()));
        if answer.was_compressed { Ok(()) } else { Err(plain()) }
    };
    probe.retry_if_changed(form.shape, attempt).await
}
