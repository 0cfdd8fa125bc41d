//! Rewrites another server's response as it streams.

mod body;
mod buffered_list;
mod converted_list;
mod json_list;
mod protobuf_list;
mod remaining_filter;
mod rewriter;
mod rewritten;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod watch;
mod whole_body;

pub use body::TransformedBody;
use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, ETAG, UPGRADE, VARY};
use http::{HeaderMap, HeaderValue, Method, Response};
use http_body_util::BodyDataStream;
use kubecodec_negotiation::{Filter, Format, Representation, RequestHead, Shape, View};
use rewritten::RewrittenBody;

use crate::codec::Codec;
use crate::encode::Encoder;
use crate::endpoint::fallback::{Fallback, Fallbacks};
use crate::endpoint::resource::Resource;
use crate::endpoint::resource::STREAMS;
use crate::endpoint::url::{ResourcePath, Verb};
use crate::error::{Error, Result};
use crate::format::gzip::{self, GzipMembers};
use crate::object::TypeMeta;

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Filters or converts another server's response as it streams. Made by [`Codec::transformer`].
///
/// JSON lists and Tables, and all watches, hold one object at a time. Any other list, or one that changes its
/// format, is read one item at a time, and its trimmed items are held up to [a limit](crate::Limits::held_list).
/// The work is done in short steps, between which the future and the body yield.
/// An object that already carries the write guard is not filtered again, except for managedFields.
///
/// ```
/// use http_body_util::BodyExt;
/// use kubecodec::{Codec, Filter, Format, Representation, Shape};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
/// let upstream = http::Response::builder()
///     .header("content-type", "application/json")
///     .body(r#"{"items":[{"metadata":{"name":"web","managedFields":[{}]}}]}"#.to_owned())?;
/// let asked = Representation::new(Format::Json).with_filter(Filter::without_managed_fields());
///
/// let response = Codec::new().transformer(Shape::List, [asked]).apply(upstream).await?;
/// let body = response.into_body().collect().await?.to_bytes();
/// assert_eq!(body, "{\"items\":[{\"metadata\":{\"name\":\"web\"}}]}\n");
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Transformer {
    codec: Codec,
    /// What the response holds, if that is known.
    resource: Option<Resource>,
    shape: Shape,
    choices: Vec<Representation>,
    pub(crate) fallback: Option<Fallback>,
    converts: bool,
    gzip: bool,
    /// Whether an object that upstream left unfiltered is an error.
    pub(crate) requires_filtered: bool,
}

impl Codec {
    /// A transformer for one response of this shape. `choices` is what the client accepts, best first.
    pub fn transformer(
        &self,
        shape: Shape,
        choices: impl IntoIterator<Item = Representation>,
    ) -> Transformer {
        Transformer {
            codec: self.clone(),
            resource: None,
            shape,
            choices: choices.into_iter().collect(),
            fallback: None,
            converts: false,
            gzip: false,
            requires_filtered: false,
        }
    }
}

impl Transformer {
    /// The shape of the answer to `request`, or `None` if that holds no API objects: discovery, OpenAPI,
    /// health, logs, proxy paths, upgraded connections, and HEAD.
    pub fn shape_of(request: &impl RequestHead) -> Option<Shape> {
        let (method, query) = (request.method(), request.uri().query());
        let path = ResourcePath::parse(request.uri().path())?;
        let shape = path.shape(method, query);
        // A write goes ahead whatever its Upgrade header says, so that must not hide it from the guard.
        let is_upgrade = method == Method::GET && request.headers().contains_key(UPGRADE);
        let is_stream = path.verb(method, query)? == Verb::Proxy
            || path.subresource().is_some_and(|name| STREAMS.contains(&name));
        (!is_upgrade && !is_stream && method != Method::HEAD).then_some(shape)
    }

    /// Whether the response becomes the first choice in which it has a form, whatever upstream sent.
    ///
    /// By default upstream's format and view stay, and the first choice that names them gives the filter.
    #[must_use]
    pub fn with_conversion(self, converts: bool) -> Self {
        Self { converts, ..self }
    }

    /// Whether a rewritten object or list of over 128 KiB is compressed, and a watch that came compressed.
    /// By default none is.
    #[must_use]
    pub fn with_gzip(self, gzip: bool) -> Self {
        Self { gzip, ..self }
    }

    /// Has `fallbacks` remember it if the answer to `request` cannot be written as protobuf. A watch then ends
    /// cleanly instead of in `ERROR`, if one of its choices is left. Pass the choices of each request through
    /// [`Fallbacks::usable`], or a resumed watch meets the same end.
    #[must_use]
    pub fn with_fallbacks(self, fallbacks: &Fallbacks, request: &impl RequestHead) -> Self {
        Self { fallback: Some(fallbacks.for_request(request, &self.choices)), ..self }
    }

    /// Rewrites `response`. Errors, unknown media types and what needs no change pass as they are. So does
    /// a well-formed answer that is no API object, such as the array of a custom subresource.
    ///
    /// Except for a watch, this waits until the first bytes can be sent. After that upstream is read only
    /// when the body is polled, and any failure is an error of the body, so that it cannot pass for whole.
    ///
    /// # Errors
    /// If upstream's body fails before then, its own error. If the body is malformed, passes a limit or has
    /// no form in any choice, an [`Error`].
    pub async fn apply<B>(
        self,
        response: Response<B>,
    ) -> Result<Response<TransformedBody>, Box<dyn std::error::Error + Send + Sync>>
    where
        B: http_body::Body<Data = Bytes> + Send + 'static,
        B::Error: Into<Box<dyn std::error::Error + Send + Sync>>,
    {
        let response = response.map(TransformedBody::new);
        if !matches!(response.status().as_u16(), 200..=202) {
            return Ok(response);
        }
        self.rewrite(response).await
    }

    /// As [`apply`](Self::apply), whatever the status code.
    pub(crate) async fn rewrite(
        mut self,
        mut response: Response<TransformedBody>,
    ) -> Result<Response<TransformedBody>, BoxError> {
        let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let Some(format) = content_type.and_then(Format::from_media_type) else { return Ok(response) };
        vary(response.headers_mut(), "Accept");
        self.choices.retain(|choice| self.converts || choice.format() == format);
        if self.changes_nothing(format) || http_body::Body::is_end_stream(response.body()) {
            return Ok(response);
        }

        let (mut head, body) = response.into_parts();
        let (shape, converts, may_compress) = (self.shape, self.converts, self.gzip);
        let attempt = self.fallback.clone().zip(self.choices.first().filter(|_| !converts).cloned());
        let was_compressed = gzip::is_declared(&head.headers)?;
        let mut rewritten = RewrittenBody::new(body, was_compressed, format, self)?;
        for stale in [CONTENT_LENGTH, CONTENT_ENCODING, ETAG] {
            head.headers.remove(stale);
        }
        let wanted = if may_compress { gzip::THRESHOLD } else { 0 };
        let is_long = shape != Shape::Watch
            && rewritten.start(wanted).await.inspect_err(|error| {
                if let (Some((fallback, asked)), Some(error)) = (&attempt, error.downcast_ref()) {
                    fallback.note(asked, error);
                }
            })?;
        if converts {
            let format = rewritten.format();
            let media_type =
                if shape == Shape::Watch { format.watch_media_type() } else { format.media_type() };
            head.headers.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
        }
        if may_compress && (is_long || (shape == Shape::Watch && was_compressed)) {
            head.headers.insert(CONTENT_ENCODING, gzip::CODING);
            vary(&mut head.headers, "Accept-Encoding");
            let body = if is_long {
                TransformedBody::new(gzip::Deflater::new(rewritten))
            } else {
                TransformedBody::from_stream(GzipMembers::new(BodyDataStream::new(rewritten)))
            };
            return Ok(Response::from_parts(head, body));
        }
        if let Some(length) = rewritten.remaining() {
            head.headers.remove(http::header::TRANSFER_ENCODING);
            head.headers.insert(CONTENT_LENGTH, length.into());
        }
        Ok(Response::from_parts(head, TransformedBody::new(rewritten)))
    }

    /// Has the response written with the columns and the layout of `resource`.
    #[cfg(feature = "server")]
    pub(crate) fn with_resource(self, resource: Option<Resource>) -> Self {
        Self { resource, ..self }
    }

    fn encoder(&self, asked: Representation) -> Encoder {
        match &self.resource {
            Some(resource) => resource.encoder(asked),
            None => self.codec.encoder(asked),
        }
    }

    fn note_failure(&self, asked: &Representation, error: &Error) {
        if let Some(fallback) = &self.fallback {
            fallback.note(asked, error);
        }
    }

    fn changes_nothing(&self, format: Format) -> bool {
        let is_whole = |choice: &Representation| *choice.filter() == Filter::new();
        match self.choices.first() {
            Some(best) if self.converts => {
                is_whole(best) && best.format() == format && best.view() == View::Full && !best.is_pretty()
            }
            _ => self.choices.iter().all(is_whole),
        }
    }

    /// What to try, in order, for a body of the type `sent`. There is at least one.
    fn candidates(&self, sent: &TypeMeta) -> Vec<Representation> {
        if self.converts {
            return self.choices.clone();
        }
        vec![self.served(sent).clone().with_view(View::Full)]
    }

    /// The choice that a body of the type `sent` answers, unless it has no such form.
    fn served(&self, sent: &TypeMeta) -> &Representation {
        let is_metadata = sent.is_meta("PartialObjectMetadata") || sent.is_meta("PartialObjectMetadataList");
        let was_served = |choice: &&Representation| match choice.view() {
            View::Table(_) => sent.is_table(),
            View::Metadata(_) | View::MetadataList(_) => is_metadata,
            View::Full => !sent.is_table() && !is_metadata,
            _ => false,
        };
        self.choices.iter().find(was_served).filter(|_| !self.converts).unwrap_or(&self.choices[0])
    }
}

fn vary(headers: &mut HeaderMap, name: &'static str) {
    let mut listed =
        headers.get_all(VARY).iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
    if !listed.any(|item| item.trim_ascii().eq_ignore_ascii_case(name.as_bytes())) {
        headers.append(VARY, HeaderValue::from_static(name));
    }
}
