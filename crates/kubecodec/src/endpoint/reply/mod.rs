//! HTTP responses: objects, lists, watches and errors.

mod body;
mod gzip_watch;
mod list;
mod status;
mod value;
mod watch;

use std::future::poll_fn;

pub use body::{Body, VectoredBody};
use futures_core::Stream;
use gzip_watch::{GzipWatch, Lookahead};
use http::header::{CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use http::{HeaderValue, Method, Response, StatusCode};
use http_body_util::BodyDataStream;
use kubecodec_negotiation::{Choices, Format, Representation, RequestHead, Shape, accepts_gzip};
pub(crate) use status::error_representation;
use watch::Watch;

use crate::encode::{Chunks, Encoder, MIN_CHUNK, first_that_encodes};
use crate::endpoint::fallback::{CleanEnd, Fallback};
use crate::endpoint::resource::Resource;
use crate::error::{Error, Result};
use crate::format::gzip;
use crate::object::status::Status;
use crate::object::{Event, Object};
use crate::steps::without_pauses;

/// The negotiated answer to one request, waiting for its content. Made by [`Resource::negotiate`].
///
/// Its methods do not fail. What cannot be written in the client's first choice goes out in the next,
/// and otherwise becomes a Status: 406 if no choice has a form for it, and 500 if it is malformed.
///
/// ```
/// use kubecodec::{Object, Resource, Shape, Status};
///
/// let widgets = Resource::builder("example.com", "v1", "Widget").build();
/// let reply = widgets.negotiate(&http::Request::new(()), Shape::Object)?;
/// let found: Option<Object> = None;
/// let response = match found {
///     Some(object) => reply.object(&object),
///     None => reply.status(Status::not_found("example.com", "widgets", "gear")),
/// };
/// assert_eq!(response.status(), 404);
/// # Ok::<(), Status>(())
/// ```
#[derive(Clone, Debug)]
pub struct Reply {
    resource: Resource,
    shape: Shape,
    choices: Choices,
    for_errors: Representation,
    gzip: bool,
    watch: watch::Options,
}

impl Resource {
    /// Chooses the representation of the response. Call it before any work, so that a request whose
    /// answer cannot be given changes nothing.
    ///
    /// It leaves `?watch` and the selectors to you, which [`negotiate_request`](Self::negotiate_request) does not.
    ///
    /// # Errors
    /// 405 for HEAD, as in kube-apiserver; 406 if no clause of Accept can be served; 400 or 422 for a bad
    /// query parameter.
    pub fn negotiate(&self, request: &impl RequestHead, shape: Shape) -> Result<Reply, Status> {
        let for_errors = error_representation(request);
        let refuse = |status: Status| status.with_representation(Some(for_errors.clone()));
        if request.method() == Method::HEAD {
            return Err(refuse(self.method_not_allowed(Method::HEAD)));
        }
        let choices = self.offer().negotiate(request, shape).map_err(|refusal| refuse(refusal.into()))?;
        let watch = match shape {
            Shape::Watch => watch::Options::of(request).map_err(refuse)?,
            _ => watch::Options::default(),
        };
        Ok(Reply {
            resource: self.clone(),
            shape,
            choices,
            for_errors,
            gzip: accepts_gzip(request.headers()),
            watch,
        })
    }
}

impl Reply {
    /// The client's first choice.
    pub fn representation(&self) -> &Representation {
        self.choices.best()
    }

    /// 200 with one object: the answer to a get, an update, a patch or a delete.
    pub fn object(&self, object: &Object) -> Response<Body> {
        self.respond(StatusCode::OK, |encoder| encoder.object(object).map(Chunks::whole))
    }

    /// 201 with one object: the answer to a create.
    pub fn created(&self, object: &Object) -> Response<Body> {
        self.respond(StatusCode::CREATED, |encoder| encoder.object(object).map(Chunks::whole))
    }

    /// 200 with a watch. It ends with the stream, after an `ERROR` event, or at the request's
    /// `timeoutSeconds`. An event that cannot be encoded becomes an `ERROR` event.
    ///
    /// Once an object of the resource has had no protobuf form, watchers get their next format. A protobuf
    /// watch that meets such an object ends cleanly if it has a next format, and its client resumes it.
    ///
    /// Bookmarks go only to a client that allows them, and at a legacy `/watch/` path with a name, only that
    /// object's events are sent. A watch with initial events and bookmarks is sent in gzip if the client accepts
    /// it, which delays no event. Its initial events are compressed once for all who ask the same thing.
    pub fn watch(&self, events: impl Stream<Item = Event> + Send + 'static) -> Response<Body> {
        let fallback = self.fallback();
        let asked = fallback.usable().swap_remove(0);
        let clean_end = (asked.format() == Format::Protobuf).then(|| Box::new(CleanEnd::new(fallback)));
        let encoder = self.resource.encoder(asked.clone());
        let frames = match encoder.events() {
            Ok(frames) => frames,
            Err(error) => return self.status(Status::unencodable(&error)),
        };
        let respond = |body| response(StatusCode::OK, asked.format().watch_media_type(), body);
        let options = self.watch.clone();
        if !(self.gzip && options.is_watch_list) {
            return respond(Body::from_stream(Watch::new(events, frames, options, clean_end)));
        }
        let shared = encoder.event_runs().filter(|_| options.wants_every_object());
        let watch = Watch::new(Lookahead::new(events), frames, options, clean_end);
        declare_gzip(respond(Body::from_stream(GzipWatch::new(watch, shared))))
    }

    /// A Status with its own code: an error, or the success of a delete.
    pub fn status(&self, status: Status) -> Response<Body> {
        let asked = if status.is_success() { self.choices.best() } else { &self.for_errors };
        status.with_representation(Some(asked.clone())).into()
    }

    fn fallback(&self) -> Fallback {
        self.resource.fallbacks().for_only_resource(self.choices.iter())
    }

    /// A list that has no protobuf form foretells the same of the watch that follows it.
    fn note_failure(&self, asked: &Representation, error: &Error) {
        if self.shape == Shape::List {
            self.fallback().note(asked, error);
        }
    }

    fn respond(&self, code: StatusCode, encode: impl Fn(&Encoder) -> Result<Chunks>) -> Response<Body> {
        let response = first_that_encodes(self.choices.iter(), |asked| {
            let chunks = encode(&self.resource.encoder(asked.clone()))
                .inspect_err(|error| self.note_failure(asked, error))?;
            without_pauses(self.chunked_response(code, asked, chunks))
        });
        response.unwrap_or_else(|error| self.status(Status::unencodable(&error)))
    }

    /// Encodes the start of the body now: that tells whether it is worth compressing, and most failures
    /// show while they can still become a Status.
    async fn chunked_response(
        &self,
        code: StatusCode,
        asked: &Representation,
        mut chunks: Chunks,
    ) -> Result<Response<Body>> {
        let (content_type, ahead) =
            (asked.format().media_type(), if self.gzip { gzip::THRESHOLD + 1 } else { MIN_CHUNK });
        let ready = poll_fn(|context| chunks.poll_ahead(context, ahead)).await?;
        if !self.gzip || ready <= gzip::THRESHOLD {
            return Ok(response(code, content_type, chunks.into()));
        }
        Ok(match chunks.take_shared_gzip() {
            Some(shared) => declare_gzip(response(code, content_type, Body::from_stream(shared))),
            None => compress(response(code, content_type, chunks.into())),
        })
    }
}

pub(super) fn compress(response: Response<Body>) -> Response<Body> {
    declare_gzip(response.map(|body| Body::from_stream(BodyDataStream::new(gzip::Deflater::new(body)))))
}

fn declare_gzip(mut response: Response<Body>) -> Response<Body> {
    response.headers_mut().insert(CONTENT_ENCODING, gzip::CODING);
    response.headers_mut().insert(VARY, HeaderValue::from_static("Accept, Accept-Encoding"));
    response
}

pub(super) fn response(code: StatusCode, content_type: &'static str, body: Body) -> Response<Body> {
    let mut response = Response::new(body);
    *response.status_mut() = code;
    let headers = [(CONTENT_TYPE, content_type), (CACHE_CONTROL, "no-cache, private"), (VARY, "Accept")];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
