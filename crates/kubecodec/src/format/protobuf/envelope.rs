//! What surrounds a message in a body: four magic bytes and a `runtime.Unknown`.

use std::ops::Range;

use super::wire::{Fields, field_length, write_bytes_field, write_header};
use crate::error::{Error, Result};

pub(crate) const MAGIC: &[u8] = b"k8s\0";
/// An empty content encoding and an empty content type.
pub(crate) const TAIL: &[u8] = b"\x1a\x00\x22\x00";

const TYPE_META: u32 = 1;
const MESSAGE: u32 = 2;
const CONTENT_ENCODING: u32 = 3;
const CONTENT_TYPE: u32 = 4;
const API_VERSION: u32 = 1;
const KIND: u32 = 2;

pub(crate) struct Envelope<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub message: Range<usize>,
}

impl<'a> Envelope<'a> {
    pub(crate) fn read(body: &'a [u8]) -> Result<Self> {
        if !body.starts_with(MAGIC) {
            return Err(
                Error::syntax(r"Kubernetes protobuf starts with `k8s\0`, and this does not").at_byte(0)
            );
        }
        let mut api_version = "";
        let mut kind = "";
        let mut message = None;
        for field in Fields::within(body, MAGIC.len()..body.len()) {
            let field = field?;
            match field.number {
                TYPE_META => {
                    for inner in Fields::within(body, field.content()?) {
                        let inner = inner?;
                        match inner.number {
                            API_VERSION => api_version = inner.text()?,
                            KIND => kind = inner.text()?,
                            _ => {}
                        }
                    }
                }
                MESSAGE => message = Some(field.content()?),
                CONTENT_ENCODING | CONTENT_TYPE => match field.text()? {
                    "" | "application/vnd.kubernetes.protobuf" => {}
                    other => {
                        let cause = format!("the protobuf envelope holds {other:?} instead of a message");
                        return Err(Error::unsupported(cause).at_byte(field.start));
                    }
                },
                _ => {}
            }
        }
        let missing =
            || Error::truncated("truncated protobuf: the envelope has no object").at_byte(body.len());
        Ok(Self { api_version, kind, message: message.ok_or_else(missing)? })
    }
}

/// Everything before a message of `length` bytes. [`TAIL`] follows the message.
pub(crate) fn write_head(out: &mut Vec<u8>, api_version: &str, kind: &str, length: usize) {
    out.extend_from_slice(MAGIC);
    write_header(
        out,
        TYPE_META,
        field_length(API_VERSION, api_version.len()) + field_length(KIND, kind.len()),
    );
    write_bytes_field(out, API_VERSION, api_version.as_bytes());
    write_bytes_field(out, KIND, kind.as_bytes());
    write_header(out, MESSAGE, length);
}
