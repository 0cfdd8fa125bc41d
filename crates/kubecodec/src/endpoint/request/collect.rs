//! Reads a request's body to its end, within the limit.

use std::fmt::Display;
use std::pin::pin;

use bytes::{BufMut, Bytes};
use http::HeaderMap;
use http::header::CONTENT_LENGTH;
use http_body::Body;
use http_body_util::{BodyExt, Limited};

use crate::format::gzip;
use crate::limits::Limits;
use crate::object::status::Status;

/// The body, with its Content-Encoding undone.
pub(super) async fn collect<B>(headers: &HeaderMap, body: B, limits: Limits) -> Result<Bytes, Status>
where
    B: Body<Error: Display>,
{
    let is_gzip =
        gzip::is_declared(headers).map_err(|error| Status::unsupported_media_type(error.to_string()))?;
    let max = limits.request_body();
    let too_large = || Status::request_entity_too_large(format!("the body is {}", limits.body_too_large()));
    let declared = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    if declared.unwrap_or(0).max(body.size_hint().lower()) > max as u64 {
        return Err(too_large());
    }

    // Memory follows what arrives, not what the client declares.
    let (mut body, mut bytes) = (pin!(Limited::new(body.map_err(unreadable), max)), Vec::new());
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| error.downcast().map_or_else(|_| too_large(), |status| *status))?;
        frame.into_data().into_iter().for_each(|data| bytes.put(data));
    }

    if is_gzip {
        bytes = gzip::gunzip(bytes.into(), max).map_err(unreadable)?.ok_or_else(too_large)?;
    }
    // A stored object may keep these bytes, and should not keep their spare capacity.
    Ok(bytes.into_boxed_slice().into())
}

fn unreadable(error: impl Display) -> Status {
    Status::bad_request(format!("the body cannot be read: {error}"))
}
