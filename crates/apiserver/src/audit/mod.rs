//! A record of each request, as `audit.k8s.io/v1` events at the Metadata level.

mod event;
mod log;

use std::sync::{Arc, Mutex, OnceLock};

use event::{Event, Stage};
use futures_util::StreamExt;
use http::request::Parts;
use http::{HeaderName, HeaderValue, Response, StatusCode};
use http_body_util::BodyExt;
use kubecodec::object::Reason;
use kubecodec::{Body, Object, Status};
pub(crate) use log::Log;

use crate::access::{Decision, User};
use crate::admission::Notes;
use crate::kind::Call;
use crate::{PANICKED, lock};

const AUDIT_ID: HeaderName = HeaderName::from_static("audit-id");
const DECISION: &str = "authorization.k8s.io/decision";
const REASON: &str = "authorization.k8s.io/reason";
/// A body is decoded on the runtime to learn its name, so a larger one is not.
const MAX_DECODED_BODY: usize = 64 << 10;

/// What is known of one request. It is among the request's extensions if the server has an audit log. Clones
/// share it, and a request that has not had its last event gets that when the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Record(Arc<Shared>);

struct Shared {
    log: Log,
    id: HeaderValue,
    event: Mutex<Event>,
    /// Where admission puts its annotations.
    notes: OnceLock<Notes>,
}

impl Record {
    /// The aggregator sends the ID of its own record, which ties the two together.
    pub(crate) fn begin(log: &Log, head: &mut Parts) -> Self {
        let id = match head.headers.get(AUDIT_ID) {
            Some(id) if !id.is_empty() => id.clone(),
            _ => uuid::Uuid::new_v4().to_string().try_into().expect("a UUID is ASCII"),
        };
        let event = Mutex::new(Event::of_request(&id, head));
        let record = Self(Arc::new(Shared { log: log.clone(), id, event, notes: OnceLock::new() }));
        head.extensions.insert(record.clone());
        record
    }

    pub(crate) fn of(head: &Parts) -> Option<&Self> {
        head.extensions.get()
    }

    /// A request must go no further if this fails, so that nothing is done that the log lacks.
    pub(crate) async fn received(&self, caller: &User) -> Result<(), Status> {
        lock(&self.0.event).user = caller.clone();
        self.write(Stage::RequestReceived).await
    }

    pub(crate) fn impersonated(&self, user: &User) {
        lock(&self.0.event).impersonated_user = Some(user.clone());
    }

    pub(crate) fn decided(&self, decision: &Result<Decision, Status>) {
        let Ok(decision) = decision else { return self.annotate(REASON, "internal error") };
        self.annotate(DECISION, if decision.is_allowed() { "allow" } else { "forbid" });
        self.annotate(REASON, decision.reason());
    }

    fn annotate(&self, key: &str, value: &str) {
        lock(&self.0.event).annotations.insert(key.into(), value.into());
    }

    /// For a request that has been routed.
    pub(crate) fn follow(&self, call: &Call) {
        self.0.notes.get_or_init(|| call.notes.clone());
        // Not as the resource, whose defaults would be filled in on the runtime and outside the budget.
        let sent = || call.resource().codec().received(call.head(), call.received.body.clone()).object();
        // The path of a create does not name its object.
        if call.request().path().name().is_none()
            && call.request().verb() == kubecodec::Verb::Create
            && call.received.body.len() <= MAX_DECODED_BODY
            && let Ok((object, _)) = sent()
        {
            lock(&self.0.event).name_object(&object);
        }
    }

    pub(crate) fn refused(&self, status: &Status) {
        let mut event = lock(&self.0.event);
        event.set_status(status);
        event.has_panicked = status.code().is_server_error() && status.message().ends_with(PANICKED);
    }

    /// The response is not changed if this fails, since a write may have been made.
    pub(crate) async fn answered(self, mut response: Response<Body>) -> Response<Body> {
        response.headers_mut().insert(AUDIT_ID, self.0.id.clone());
        let is_open_ended = http_body::Body::size_hint(response.body()).exact().is_none();
        let stage = {
            let mut event = lock(&self.0.event);
            event.set_code(response.status());
            if let Some(written) = response.extensions().get::<Object>() {
                event.name_object(written);
            }
            // As in Go, a caller who is not known has this one event.
            let is_stranger = event.user.name().is_empty();
            let is_long = event.is_watch() || (event.is_for_subresource() && is_open_ended);
            event.is_finished = is_stranger || event.has_panicked || !is_long;
            match (event.has_panicked, is_stranger || is_long) {
                (true, _) => Stage::Panic,
                (false, true) => Stage::ResponseStarted,
                (false, false) => Stage::ResponseComplete,
            }
        };
        _ = self.write(stage).await;
        let goes_on = is_open_ended && !lock(&self.0.event).is_finished;
        if goes_on { response.map(|body| self.until_end_of(body)) } else { response }
    }

    /// A body is dropped once it is sent or its client has left.
    fn until_end_of(self, body: Body) -> Body {
        Body::streamed(body.into_data_stream().inspect(move |_| {
            let _kept = &self;
        }))
    }

    async fn write(&self, stage: Stage) -> Result<(), Status> {
        self.0.log.write(self.0.line(stage)).await
    }
}

impl Shared {
    fn line(&self, stage: Stage) -> Vec<u8> {
        let mut event = lock(&self.event);
        for (key, value) in self.notes.get().map(Notes::take_annotations).unwrap_or_default() {
            event.annotations.entry(key).or_insert(value);
        }
        event.line(stage)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let mut event = lock(&self.event);
        if event.is_finished {
            return;
        }
        if !event.has_status() {
            let why = "the request timed out, or its client left, before it was answered";
            event.set_status(&Status::new(StatusCode::GATEWAY_TIMEOUT, Reason::Timeout, why));
        }
        drop(event);
        self.log.write_later(self.line(Stage::ResponseComplete));
    }
}
