//! A Status that a server sent.

use bytes::Bytes;
use http::StatusCode;
use serde::Deserialize;

use super::{Details, Metadata, Reason, Status};
use crate::codec::Codec;
use crate::error::{Error, Result};
use crate::object::{Document, Event, EventType, Object};

#[derive(Deserialize)]
struct Received {
    metadata: Option<Metadata>,
    status: Option<String>,
    message: Option<String>,
    reason: Option<String>,
    details: Option<Details>,
    code: Option<u16>,
}

impl Status {
    /// Reads the body of a response, in any of the four formats.
    ///
    /// ```
    /// use kubecodec::object::Reason;
    /// use kubecodec::Status;
    ///
    /// let status = Status::from_bytes("kind: Status\napiVersion: v1\nreason: Expired\ncode: 410\n")?;
    /// assert_eq!((status.code().as_u16(), status.reason()), (410, Reason::Expired));
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the bytes are not one Status.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        match &Codec::new().read_file(bytes)?.1[..] {
            [Document::Object(object)] => Self::from_object(object),
            [_] => Err(Error::invalid("expected a Status, found a list")),
            all => Err(Error::invalid(format!("expected one Status, found {} documents", all.len()))),
        }
    }

    /// Reads the Status of an `ERROR` event.
    ///
    /// # Errors
    /// If the event is of another type, or does not hold a Status.
    pub fn from_event(event: &Event) -> Result<Self> {
        match event.event_type() {
            EventType::Error => Self::from_object(event.object()),
            other => Err(Error::invalid(format!("expected an ERROR event, found {}", other.as_str()))),
        }
    }

    /// Reads an object of the kind `Status`. One without a code is a 200 if it says `Success`, and else a 500.
    ///
    /// # Errors
    /// If the object is of another kind, or a field has the wrong type.
    pub fn from_object(object: &Object) -> Result<Self> {
        let is_status = object.kind() == Some("Status")
            && matches!(object.api_version(), None | Some("v1" | "meta.k8s.io/v1"));
        if !is_status {
            return Err(Error::invalid(format!("expected a Status, found {}", object.type_meta())));
        }
        // A newer server's Status may have more fields.
        let received: Received = Codec::new().with_drop_unknown_fields(true).deserialize(object)?;
        let code = match received.code {
            None | Some(0) if received.status.as_deref() == Some("Success") => StatusCode::OK,
            None | Some(0) => StatusCode::INTERNAL_SERVER_ERROR,
            Some(code) => StatusCode::from_u16(code)
                .map_err(|_| Error::invalid(format!("{code} is no HTTP status code")).in_field("code"))?,
        };
        let mut status = Self::new(code, Reason::Unknown, received.message.unwrap_or_default());
        status.0.reason = received.reason.unwrap_or_default().into();
        status.0.metadata = received.metadata.unwrap_or_default();
        status.0.details = received.details;
        Ok(status)
    }
}
