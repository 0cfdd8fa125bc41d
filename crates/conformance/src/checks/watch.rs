//! Watches keep their framing whatever the query says, mark the end of their initial events, and end when
//! they are told to.

use http::StatusCode;
use kubecodec::{Format, Shape};

use super::errors::require_failure;
use super::negotiation::UNKNOWN_TYPE;
use crate::decode::text;
use crate::expect::name;
use crate::form::Form;
use crate::outcome::{Checked, NotPassed};
use crate::probe::Probe;
use crate::stream::Events;

pub async fn check(probe: &mut Probe<'_>) {
    probe.check("watch/pretty-ignored", pretty_ignored).await;
    probe.check("watch/not-acceptable", not_acceptable).await;
    probe.check("watch/timeout", timeout).await;
    probe.check("watch/initial-events", initial_events).await;
}

fn plain(probe: &Probe<'_>) -> Checked<Form> {
    let form = Form::new(Shape::Watch, Format::Json);
    if probe.offered.contains(&form) {
        Ok(form)
    } else {
        Err(NotPassed::not_offered("there is no working JSON watch"))
    }
}

async fn pretty_ignored(probe: &mut Probe<'_>) -> Checked {
    let form = plain(probe)?;
    let attempt = async |probe: &Probe<'_>| {
        probe.require(form, &probe.see(form, probe.request(form).with_query("pretty=true")).await?)
    };
    probe.retry_if_changed(form.shape, attempt).await
}

async fn not_acceptable(probe: &mut Probe<'_>) -> Checked {
    let request = probe.request(plain(probe)?).with_accept(UNKNOWN_TYPE);
    let incoming = probe.client.open(request).await?;
    if incoming.status == StatusCode::OK {
        return Err(incoming.request.fail("expected 406 Not Acceptable, got 200 OK"));
    }
    require_failure(&incoming.read().await?, StatusCode::NOT_ACCEPTABLE, "NotAcceptable")
}

/// Reads each format to its end, which must come between events.
async fn timeout(probe: &mut Probe<'_>) -> Checked {
    plain(probe)?;
    let probe = &*probe;
    let forms = Format::all().map(|format| Form::new(Shape::Watch, format));
    let watches = forms.filter(|form| probe.offered.contains(form)).map(async |form| {
        let request = form.apply(probe.bare_request(Shape::Watch));
        let request = request.with_query("allowWatchBookmarks=true").with_query("timeoutSeconds=1");
        let mut events = probe.watch(form, request.clone()).await?;
        while let Some((event_type, object)) = events.next().await? {
            if event_type == "ERROR" {
                return Err(request.fail_quoting("got an ERROR event", text(&object["message"])));
            }
            if object["kind"] != probe.resource.kind
                || text(&object["apiVersion"]) != probe.resource.api_version()
            {
                return Err(
                    request.fail(format!("a {event_type} event lacks the resource's apiVersion or kind"))
                );
            }
        }
        Ok(())
    });
    futures_util::future::try_join_all(watches).await.map(drop)
}

/// An informer waits for the closing bookmark, and falls back to a list only after an error.
async fn initial_events(probe: &mut Probe<'_>) -> Checked {
    let form = plain(probe)?;
    let attempt = async |probe: &Probe<'_>| {
        let query = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
        let request = probe.request(form).with_query(query);
        let incoming = probe.client.open(request.clone()).await?;
        if incoming.status != StatusCode::OK {
            return Err(NotPassed::not_offered(incoming.status.to_string()));
        }
        let mut events = Events::new(incoming, form.format)?;
        let mut has_sample = false;
        while let Some((event_type, object)) = events.next().await? {
            let metadata = &object["metadata"];
            match event_type.as_str() {
                "ERROR" => {
                    return Err(NotPassed::not_offered(format!("an ERROR event, code {}", object["code"])));
                }
                "BOOKMARK" if metadata["annotations"]["k8s.io/initial-events-end"] != "true" => {}
                "BOOKMARK" if !has_sample => {
                    return Err(request.fail("the closing bookmark came before an existing object"));
                }
                "BOOKMARK" if text(&metadata["resourceVersion"]).is_empty() => {
                    return Err(request.fail("the closing bookmark has no resourceVersion"));
                }
                "BOOKMARK" => return Ok(()),
                _ => has_sample |= event_type == "ADDED" && name(&object) == name(probe.sample()),
            }
        }
        Err(request.fail("no bookmark closed the initial events, so informers would wait for ever"))
    };
    probe.retry_if_changed(form.shape, attempt).await
}
