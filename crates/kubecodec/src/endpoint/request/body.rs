//! The body of a write.

use std::fmt::{self, Display};

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::request::Parts;
use kubecodec_negotiation::Format;
use serde::de::DeserializeOwned;

use super::collect::collect;
use super::write_options::WriteOptions;
use crate::codec::Codec;
use crate::decode::{self, Decoder, Members, Warnings, malformed, undecodable, unknown_format};
use crate::encode::filter::guard;
use crate::endpoint::resource::Resource;
use crate::object::status::Status;
use crate::object::{Object, TypeMeta};

/// The body of a request, read to its end and ready to be decoded. Made by [`Resource::receive`].
///
/// Every error is a [`Status`] in the format that the client accepts.
///
/// ```
/// use http::{Request, Response};
/// use kubecodec::{Body, Resource, Shape, Status};
///
/// async fn create(widgets: &Resource, request: Request<String>) -> Result<Response<Body>, Status> {
///     let (head, body) = request.into_parts();
///     let reply = widgets.negotiate(&head, Shape::Object)?;
///     let (object, warnings) = widgets.receive(&head, body).await?.object()?;
///     Ok(warnings.attach(reply.created(&object)))
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let widgets = Resource::builder("example.com", "v1", "Widget").build();
/// let request = Request::post("/").header("content-type", "application/yaml");
/// let response = create(&widgets, request.body("metadata: {name: gear, hue: teal}".into())?).await?;
/// assert_eq!(response.headers()["warning"], r#"299 - "unknown field \"metadata.hue\"""#);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct RequestBody<'a> {
    pub(super) codec: &'a Codec,
    pub(super) resource: Option<&'a Resource>,
    pub(super) head: &'a Parts,
    pub(super) bytes: Bytes,
}

impl Resource {
    /// Reads the body of a request for this resource.
    ///
    /// # Errors
    /// 413 past the [request body limit](crate::Limits::request_body), before or after gzip is undone; 415
    /// for any other Content-Encoding; 400 if the body breaks off.
    pub async fn receive<'a, B>(&'a self, head: &'a Parts, body: B) -> Result<RequestBody<'a>, Status>
    where
        B: http_body::Body<Error: Display>,
    {
        Ok(RequestBody { resource: Some(self), ..self.codec().receive(head, body).await? })
    }

    /// The same for a body that has been read already, as [`RequestBody::bytes`] gives it.
    pub fn received<'a>(&'a self, head: &'a Parts, bytes: Bytes) -> RequestBody<'a> {
        RequestBody { resource: Some(self), ..self.codec().received(head, bytes) }
    }

    pub(super) fn decoder(&self) -> Decoder {
        let decoder = Decoder::new(self.codec().clone(), TypeMeta::new(self.api_version(), self.kind()));
        #[cfg(feature = "patch")]
        let decoder = decoder.with_structural(self.structural().cloned());
        decoder
    }
}

impl Codec {
    /// Reads the body of a request that may hold any kind.
    ///
    /// # Errors
    /// Those of [`Resource::receive`].
    pub async fn receive<'a, B>(&'a self, head: &'a Parts, body: B) -> Result<RequestBody<'a>, Status>
    where
        B: http_body::Body<Error: Display>,
    {
        let bytes =
            collect(&head.headers, body, self.limits).await.map_err(|error| error.for_request(head))?;
        Ok(self.received(head, bytes))
    }

    /// The same for a body that has been read already, as [`RequestBody::bytes`] gives it.
    pub fn received<'a>(&'a self, head: &'a Parts, bytes: Bytes) -> RequestBody<'a> {
        RequestBody { codec: self, resource: None, head, bytes }
    }
}

impl RequestBody<'_> {
    /// The bytes as the client sent them, apart from gzip.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Decodes the object of a create or an update, by its Content-Type. It is held as JSON, with the
    /// resource's `kind` and `apiVersion` filled in. A kind in the schema becomes what Go would store: a null
    /// label is `""`, `cpu: 0.5` is `"500m"`, and zero values are written or left out as Go's are. Only
    /// `"managedFields":[]`, which asks for them to be erased, stays as it was sent.
    ///
    /// Unknown and repeated fields are dropped, with the warnings that `fieldValidation` asks for. The
    /// schema says which fields are known; of a kind that it lacks, only the metadata is checked. A
    /// resource that was made from a CustomResourceDefinition prunes and defaults by that.
    ///
    /// # Errors
    /// - 415 for a format that the resource does not have.
    /// - 400 for a malformed body, another kind, a value of the wrong type, or an unknown or repeated field
    ///   under `fieldValidation=Strict`.
    /// - 422 for an object that was read through a field filter, and for bad [`WriteOptions`].
    pub fn object(&self) -> Result<(Object, Warnings), Status> {
        self.validated(|faults| self.decode(Members::Stored, faults))
    }

    /// Decodes as [`object`](Self::object) does, into your own type. Fields that the type ignores count as
    /// unknown too, though serde cannot tell of those beside a `#[serde(flatten)]`.
    /// Values are Go's, but no zero value is added for a field that the client left out.
    ///
    /// # Errors
    /// Those of [`object`](Self::object), and 400 if the object does not fit the type.
    pub fn value<T: DeserializeOwned>(&self) -> Result<(T, Warnings), Status> {
        self.validated(|faults| {
            decode::deserialize(self.decode(Members::Sent, faults)?.bytes(), faults).map_err(malformed)
        })
    }

    /// As [`object`](Self::object), but with no zero values added, for a service that has its own defaults.
    #[cfg(feature = "server")]
    pub(crate) fn object_as_sent(&self) -> Result<(Object, Warnings), Status> {
        self.validated(|faults| self.decode(Members::Sent, faults))
    }

    /// Runs `decode`, and treats the faults that it reports as `fieldValidation` says.
    pub(super) fn validated<T>(
        &self,
        decode: impl FnOnce(&mut Warnings) -> Result<T, Status>,
    ) -> Result<(T, Warnings), Status> {
        let attempt = || {
            let mut faults = Warnings::new();
            let decoded = decode(&mut faults)?;
            let validation = WriteOptions::from_request(self.head)?.field_validation();
            let warnings = validation.judge(faults).map_err(|error| match self.type_meta() {
                Some(own) if self.head.method != http::Method::PATCH => undecodable(&own, &own, error),
                _ => malformed(error),
            })?;
            Ok((decoded, warnings))
        };
        attempt().map_err(|status: Status| status.for_request(self.head))
    }

    fn decode(&self, members: Members, faults: &mut Warnings) -> Result<Object, Status> {
        let sent = self.parse(faults)?;
        let decoder = match self.resource {
            Some(resource) => resource.decoder(),
            None => Decoder::new(self.codec.clone(), sent.type_meta().clone()),
        };
        let object = decoder.object(&sent, members, faults).map_err(|error| decoder.refusal(error))?;
        if sent.is_partial() || object.is_partial() {
            return Err(guard::refusal_for(self.type_meta().as_ref(), &object.name().unwrap_or_default()));
        }
        Ok(object)
    }

    /// The object as it was sent, in a format and of a type that the resource takes.
    pub(super) fn parse(&self, faults: &mut Warnings) -> Result<Object, Status> {
        let format = self.format()?;
        let sent = decode::parse(self.codec, &self.bytes, format, faults)?;
        if let Some(resource) = self.resource {
            resource.decoder().check_type(&sent)?;
        }
        if format == Format::Protobuf {
            let type_meta = self.type_meta().unwrap_or_else(|| sent.type_meta().clone());
            self.codec
                .message(&type_meta)
                .map_err(|error| Status::unsupported_media_type(error.to_string()))?;
        }
        Ok(sent)
    }

    fn format(&self) -> Result<Format, Status> {
        let format = Format::from_content_type(self.head.headers.get(CONTENT_TYPE))?;
        let Some(resource) = self.resource else { return Ok(format) };
        let has_protobuf = self.codec.schema.kind(resource.api_version(), resource.kind()).is_some();
        let reads = |&format: &Format| {
            resource.offer().offers(format) && (has_protobuf || format != Format::Protobuf)
        };
        if reads(&format) {
            return Ok(format);
        }
        Err(unknown_format(format.media_type(), Format::all().filter(reads).map(Format::media_type)))
    }

    /// `None` if the body may be of any type.
    pub(super) fn type_meta(&self) -> Option<TypeMeta> {
        self.resource.map(|resource| TypeMeta::new(resource.api_version(), resource.kind()))
    }
}

/// Shows no content, which may be secret.
impl fmt::Debug for RequestBody<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RequestBody").field("bytes", &self.bytes.len()).finish_non_exhaustive()
    }
}
