//! A Status as a response.

use http::Response;
use http::header::RETRY_AFTER;
use kubecodec_negotiation::{Format, Representation, RequestHead, negotiate_error};

use super::{Body, response};
use crate::codec::Codec;
use crate::object::Object;
use crate::object::status::Status;

/// Like kube-apiserver, answers in indented JSON when no clause will do for an error.
pub(crate) fn error_representation(request: &impl RequestHead) -> Representation {
    negotiate_error(request).unwrap_or_else(|| Representation::new(Format::Json).with_pretty(true))
}

impl Status {
    /// Has the Status sent in the format that `request` accepts for errors, rather than in JSON.
    /// [`Reply::status`](crate::Reply::status) does this too; use this where there is no reply yet.
    ///
    /// ```
    /// let request = http::Request::builder().header("accept", "application/yaml").body(())?;
    /// let response = http::Response::from(kubecodec::Status::unauthorized("who?").for_request(&request));
    /// assert_eq!(response.headers()["content-type"], "application/yaml");
    /// # Ok::<(), http::Error>(())
    /// ```
    #[must_use]
    pub fn for_request(self, request: &impl RequestHead) -> Self {
        self.with_representation(Some(error_representation(request)))
    }
}

impl From<Status> for Response<Body> {
    fn from(status: Status) -> Self {
        let object = Object::from_own_json(status.to_json());
        let asked = status.representation().cloned().unwrap_or(Representation::new(Format::Json));
        let (format, body) = match Codec::new().encoder(asked.clone()).object_once(&object) {
            Ok(body) => (asked.format(), body),
            Err(_) => (Format::Json, object.bytes().clone()),
        };
        let mut response = response(status.code(), format.media_type(), body.into());
        if let Some(delay) = status.retry_after() {
            response.headers_mut().insert(RETRY_AFTER, delay.as_secs().into());
        }
        status.warnings().attach(response)
    }
}

#[cfg(feature = "axum08")]
impl axum_core::response::IntoResponse for Status {
    fn into_response(self) -> axum_core::response::Response {
        Response::<Body>::from(self).map(axum_core::body::Body::new)
    }
}
