//! The parts of a request, beside Accept, that shape its response.

use std::borrow::Cow;

use http::header::{ACCEPT, USER_AGENT};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method, Request, Uri};

use crate::{IncludeObject, Refusal};

/// A request without its body: [`http::Request`] or [`http::request::Parts`]. This trait is sealed.
///
/// ```
/// use kubecodec_negotiation::{Offer, Shape};
///
/// let request = http::Request::new(());
/// let whole = Offer::new().negotiate(&request, Shape::Object);
/// assert_eq!(Offer::new().negotiate(&request.into_parts().0, Shape::Object), whole);
/// ```
pub trait RequestHead: sealed::Sealed {
    /// The request's method.
    fn method(&self) -> &Method;
    /// The request's target.
    fn uri(&self) -> &Uri;
    /// The request's headers.
    fn headers(&self) -> &HeaderMap;
}

mod sealed {
    pub trait Sealed {}
    impl<B> Sealed for http::Request<B> {}
    impl Sealed for http::request::Parts {}
}

impl<B> RequestHead for Request<B> {
    fn method(&self) -> &Method {
        Request::method(self)
    }

    fn uri(&self) -> &Uri {
        Request::uri(self)
    }

    fn headers(&self) -> &HeaderMap {
        Request::headers(self)
    }
}

impl RequestHead for Parts {
    fn method(&self) -> &Method {
        &self.method
    }

    fn uri(&self) -> &Uri {
        &self.uri
    }

    fn headers(&self) -> &HeaderMap {
        &self.headers
    }
}

/// What the method, query and User-Agent add to Accept.
#[derive(Default)]
pub(crate) struct Hints<'a> {
    pub(crate) is_delete: bool,
    pub(crate) pretty: bool,
    query: &'a str,
}

impl<'a> Hints<'a> {
    pub(crate) fn of(request: &'a impl RequestHead) -> Self {
        let query = request.uri().query().unwrap_or_default();
        let pretty = match &*first_value(query, "pretty") {
            "" => request.headers().get(USER_AGENT).is_some_and(is_read_by_people),
            value => matches!(value, "1" | "t" | "T" | "true" | "True" | "TRUE"),
        };
        Self { is_delete: request.method() == Method::DELETE, pretty, query }
    }

    pub(crate) fn include_object(&self) -> Result<IncludeObject, Refusal> {
        match &*first_value(self.query, "includeObject") {
            "" | "Metadata" => Ok(IncludeObject::Metadata),
            "None" => Ok(IncludeObject::None),
            "Object" => Ok(IncludeObject::Object),
            other => Err(Refusal::bad_include_object(other)),
        }
    }
}

pub(crate) fn accept_lines(request: &impl RequestHead) -> impl Iterator<Item = &[u8]> {
    request.headers().get_all(ACCEPT).iter().map(HeaderValue::as_bytes)
}

fn first_value<'a>(query: &'a str, name: &str) -> Cow<'a, str> {
    form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name).unwrap_or_default().1
}

fn is_read_by_people(user_agent: &HeaderValue) -> bool {
    ["curl", "Wget", "Mozilla/5.0"].iter().any(|name| user_agent.as_bytes().starts_with(name.as_bytes()))
}
