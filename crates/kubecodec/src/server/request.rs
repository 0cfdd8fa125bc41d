//! The body of a write, as the JSON that the service reads.

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING};
use http::request::Parts;
use http::{HeaderValue, Method};
use kubecodec_negotiation::{Format, PatchType};

use super::exchange::Exchange;
use crate::endpoint::request::{RequestBody, Warnings};
use crate::object::status::Status;
use crate::stream::TransformedBody;

/// JSON reaches the service as it was sent, so that the service's own validation sees all of it.
pub(super) async fn to_json(
    Exchange { codec, resource, .. }: &Exchange,
    head: &mut Parts,
    body: TransformedBody,
) -> Result<(TransformedBody, Warnings), Status> {
    if head.method == Method::GET {
        return Ok((body, Warnings::new()));
    }
    let received = match resource {
        // The body of a DELETE holds options.
        Some(resource) if head.method != Method::DELETE => resource.receive(head, body).await?,
        _ => codec.receive(head, body).await?,
    };
    let (json, content_type, warnings) = match convert(&received, head)? {
        Some((json, content_type, warnings)) => (json, Some(content_type), warnings),
        None => {
            codec.check_write_guard(head, received.bytes().clone())?;
            (received.bytes().clone(), None, Warnings::new())
        }
    };
    let headers = &mut head.headers;
    let is_untyped = !json.is_empty() && headers.get(CONTENT_TYPE).is_none_or(HeaderValue::is_empty);
    if let Some(content_type) = content_type.or(is_untyped.then_some(Format::Json.media_type())) {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    }
    headers.remove(CONTENT_ENCODING);
    headers.remove(TRANSFER_ENCODING);
    headers.insert(CONTENT_LENGTH, json.len().into());
    Ok((json.into(), warnings))
}

/// The JSON and its Content-Type, or `None` if the body is in none of the other formats.
fn convert(body: &RequestBody<'_>, head: &Parts) -> Result<Option<(Bytes, &'static str, Warnings)>, Status> {
    const APPLY: [PatchType; 2] = [PatchType::ApplyYaml, PatchType::ApplyCbor];
    let content_type = head.headers.get(CONTENT_TYPE);
    if body.bytes().is_empty() {
        return Ok(None);
    }
    if head.method == Method::PATCH {
        if !PatchType::from_content_type(content_type).is_ok_and(|sent| APPLY.contains(&sent)) {
            return Ok(None);
        }
        // Apply has no JSON media type. Clients send JSON under this one too, since JSON is YAML.
        let patch = body.patch(&APPLY)?;
        return Ok(Some((patch.json().clone(), PatchType::ApplyYaml.media_type(), patch.warnings().clone())));
    }
    if matches!(Format::from_content_type(content_type), Ok(Format::Json) | Err(_)) {
        return Ok(None);
    }
    let (object, warnings) = body.object_as_sent()?;
    Ok(Some((object.bytes().clone(), Format::Json.media_type(), warnings)))
}
