//! The refusal of a guarded write that is on its way to another server.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use kubecodec_negotiation::{Format, RequestHead};

use crate::codec::Codec;
use crate::encode::filter::guard;
use crate::endpoint::url::ResourcePath;
use crate::format::gzip;
use crate::object::status::Status;

impl Codec {
    /// Refuses a write whose body carries the [write guard](crate::Object::WRITE_GUARD), as an object in any format
    /// or as any kind of patch. Whatever else is wrong with the body is left for the server to find.
    ///
    /// kube-apiserver refuses most such writes itself, but not one to a custom resource's `/status`.
    ///
    /// ```
    /// let request = http::Request::put("/apis/example.com/v1/widgets/gear/status").body(())?;
    /// let body = r#"{"metadata":{"annotations":{"kubecodec/partial/do-not-write":"true"}}}"#;
    /// let refusal = kubecodec::Codec::new().check_write_guard(&request, body).unwrap_err();
    /// assert_eq!(refusal.code(), 422);
    /// # Ok::<(), http::Error>(())
    /// ```
    ///
    /// # Errors
    /// 422 if it does, and 413 if it inflates past the request body limit.
    pub fn check_write_guard(
        &self,
        request: &impl RequestHead,
        body: impl Into<Bytes>,
    ) -> Result<(), Status> {
        let mut body = body.into();
        if gzip::is_gzip(&body)
            && let Ok(inflated) = gzip::gunzip(body.clone(), self.limits.request_body())
        {
            let too_large = || Status::request_entity_too_large(self.limits.body_too_large().to_string());
            body = inflated.ok_or_else(|| too_large().for_request(request))?.into();
        }
        let content_type = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let format = format_of(content_type.unwrap_or_default());
        if !guard::is_in_body(self, body, format) {
            return Ok(());
        }
        let path = ResourcePath::parse(request.uri().path());
        let (group, resource, name) = path
            .as_ref()
            .map_or(("", "", ""), |path| (path.group(), path.resource(), path.name().unwrap_or_default()));
        Err(guard::refusal(group, resource, name).for_request(request))
    }
}

/// The format of an object or of a patch.
fn format_of(content_type: &str) -> Format {
    let essence = content_type.split(';').next().unwrap_or_default().trim();
    let by_suffix = || Format::from_media_type(&format!("application/{}", essence.rsplit_once('+')?.1));
    Format::from_media_type(essence).or_else(by_suffix).unwrap_or(Format::Json)
}
