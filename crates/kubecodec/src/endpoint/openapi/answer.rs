//! Reading a request for a document, and the headers by which clients cache it. They follow kube-openapi's
//! `handler` and `handler3`.

use bytes::Bytes;
use http::header::{CACHE_CONTROL, ETAG, EXPIRES, LOCATION};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use jiff::fmt::rfc2822::DateTimePrinter;
use jiff::{SignedDuration, Timestamp};
use kubecodec_negotiation::{RequestHead, accepts_gzip, negotiate_media_type};

use crate::endpoint::etag::{self, Hash};
use crate::endpoint::reply::{Body, compress, response};
use crate::format::gzip;
use crate::object::status::{Reason, Status};

pub(super) const JSON: &str = "application/json";
pub(super) const V2_PROTOBUF: &str = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
/// client-go asks by this name, which is not a valid media type.
const V2_PROTOBUF_ALIAS: &str = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";
const PREFIX: &str = "/openapi/";
const YEAR: SignedDuration = SignedDuration::from_hours(365 * 24);

/// A copy of the head of a request, which can be held while the document is made.
pub(super) struct DocumentRequest(Request<()>);

impl DocumentRequest {
    pub(super) fn of(request: &impl RequestHead) -> Option<Self> {
        request.uri().path().starts_with(PREFIX).then(|| {
            let mut copy = Request::new(());
            *copy.method_mut() = request.method().clone();
            *copy.uri_mut() = request.uri().clone();
            *copy.headers_mut() = request.headers().clone();
            Self(copy)
        })
    }

    /// Such as `v2` or `v3/api/v1`.
    pub(super) fn path(&self) -> &str {
        let path = &self.0.uri().path()[PREFIX.len()..];
        path.strip_suffix('/').unwrap_or(path)
    }

    pub(super) fn refuse(&self, status: Status) -> Response<Body> {
        status.for_request(&self.0).into()
    }

    /// The media type that the client likes best, if the method is one that reads.
    pub(super) fn choose(&self, offered: &[&'static str]) -> Result<&'static str, Status> {
        if !matches!(*self.0.method(), Method::GET | Method::HEAD) {
            let message = format!("OpenAPI takes GET, not {}", self.0.method());
            return Err(Status::new(StatusCode::METHOD_NOT_ALLOWED, Reason::MethodNotAllowed, message));
        }
        let mut names = offered.to_vec();
        if offered.contains(&V2_PROTOBUF) {
            names.push(V2_PROTOBUF_ALIAS);
        }
        match negotiate_media_type(&self.0, &names)? {
            Some(V2_PROTOBUF_ALIAS) => Ok(V2_PROTOBUF),
            Some(media_type) => Ok(media_type),
            None => {
                let message = format!("this document comes only as {}", offered.join(" or "));
                Err(Status::new(StatusCode::NOT_ACCEPTABLE, Reason::NotAcceptable, message))
            }
        }
    }

    /// `content` is not made for a client that has it.
    pub(super) async fn answer(
        &self,
        media_type: &'static str,
        hash: Hash,
        content: impl Future<Output = Bytes>,
    ) -> Response<Body> {
        let etag = hash.etag();
        let mut response = response(StatusCode::OK, media_type, Body::default());
        if etag::is_held(self.0.headers(), &etag) {
            *response.status_mut() = StatusCode::NOT_MODIFIED;
        } else {
            let content = content.await;
            let compresses = content.len() > gzip::THRESHOLD && accepts_gzip(self.0.headers());
            *response.body_mut() = content.into();
            if compresses {
                response = compress(response);
            }
        }
        response.headers_mut().insert(ETAG, etag);
        response
    }

    /// What is asked for with `?hash=` never changes, so a stale hash leads to the present one.
    pub(super) async fn answer_by_hash(
        &self,
        media_type: &'static str,
        hash: Hash,
        content: impl Future<Output = Bytes>,
    ) -> Result<Response<Body>, Status> {
        let mut query = form_urlencoded::parse(self.0.uri().query().unwrap_or_default().as_bytes());
        let named = query.find(|(name, _)| name == "hash").filter(|(_, value)| !value.is_empty());
        match named.map(|(_, value)| value == hash.to_string()) {
            None => Ok(self.answer(media_type, hash, content).await),
            Some(false) => {
                let location = format!("{PREFIX}{}?hash={hash}", self.path());
                let mut response = response(StatusCode::MOVED_PERMANENTLY, media_type, Body::default());
                response.headers_mut().insert(LOCATION, location.try_into().map_err(Status::internal)?);
                Ok(response)
            }
            Some(true) => {
                let mut response = self.answer(media_type, hash, content).await;
                let expires = DateTimePrinter::new().timestamp_to_rfc9110_string(&(Timestamp::now() + YEAR));
                let expires = expires.map_err(Status::internal)?.try_into().map_err(Status::internal)?;
                response.headers_mut().insert(EXPIRES, expires);
                response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("public, immutable"));
                Ok(response)
            }
        }
    }
}
