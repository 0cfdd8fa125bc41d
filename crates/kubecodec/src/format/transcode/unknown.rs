//! What becomes of fields that the schema lacks.

use crate::error::{Error, ErrorKind, Result};
use crate::format::protobuf::wire::{Fields, Payload};

/// As many as kube-apiserver reports. Without a bound, paths would take depth times count bytes.
const MAX_COLLECTED: usize = 100;

pub(crate) enum Unknown<'a> {
    Refuse,
    Drop,
    /// Drops them, and records the paths of the first hundred. A protobuf field is named as in `spec.#99`.
    Collect(&'a mut Vec<String>),
}

impl Unknown<'_> {
    /// `locate` adds the path of the message that holds the field. A refusal is returned without that.
    #[cold]
    pub(super) fn meet(
        &mut self,
        error: impl FnOnce() -> Error,
        locate: impl FnOnce(Error) -> Error,
    ) -> Result<()> {
        match self {
            Self::Refuse => return Err(error()),
            Self::Collect(paths) if paths.len() < MAX_COLLECTED => {
                paths.push(locate(error()).path().unwrap_or_default());
            }
            Self::Collect(_) | Self::Drop => {}
        }
        Ok(())
    }
}

pub(super) fn unknown_field(name: impl Into<String>) -> Error {
    Error::new(ErrorKind::UnknownField, "unknown field").in_field(name)
}

/// Whether this is what Go writes for a field that nobody set: zero, nothing, or a message of such fields.
pub(super) fn holds_nothing(payload: Payload<'_>) -> bool {
    let mut open = Vec::new();
    let mut next = payload;
    loop {
        match next {
            Payload::Varint(0) | Payload::Fixed64(0) | Payload::Fixed32(0) | Payload::Bytes([]) => {}
            Payload::Bytes(message) => open.push(Fields::new(message)),
            _ => return false,
        }
        next = loop {
            match open.last_mut().map(Iterator::next) {
                None => return true,
                Some(None) => _ = open.pop(),
                Some(Some(Ok(field))) => break field.payload,
                Some(Some(Err(_))) => return false,
            }
        };
    }
}
