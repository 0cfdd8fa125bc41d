//! Files as people save them: any format, any text encoding, perhaps compressed.

use bytes::Bytes;
use kubecodec_negotiation::Format;

use super::lines::Lines;
use super::{EventReader, hint};
use crate::codec::Codec;
use crate::error::{Error, ErrorKind, Result};
use crate::format::json::skip_space;
use crate::format::{gzip, text};
use crate::limits::Limits;
use crate::object::Document;

impl Codec {
    /// Reads a file of objects and lists, and tells its format.
    ///
    /// It may be gzip, and UTF-16 if it starts with a byte-order mark. It may hold several YAML documents,
    /// JSON values or CBOR items, and is split as kubectl splits it. Text whose first key is in double quotes is
    /// JSON. As in kubectl, a malformed first or second object is tried as YAML, and the error stays JSON's.
    /// There is no request to tell the shape, so a document is a list if its kind ends in `List` and it has
    /// `items` or nothing at all, if it has items but neither a kind nor a name, or if it is a Table or a JSON array.
    /// [`file_reader`](Self::file_reader) gives the same documents one at a time.
    ///
    /// ```
    /// let (format, documents) = kubecodec::Codec::new().read_file("kind: Widget\n---\nkind: Gadget\n")?;
    /// assert_eq!((format, documents.len()), (kubecodec::Format::Yaml, 2));
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the file is malformed or passes a limit. A file with no documents is no error.
    pub fn read_file(&self, bytes: impl Into<Bytes>) -> Result<(Format, Vec<Document>)> {
        let reader = self.file_reader([Ok(bytes.into())])?;
        Ok((reader.format(), reader.collect::<Result<_>>()?))
    }

    /// Reads a file that holds one patch of any type, as JSON, YAML or CBOR and in any encoding that
    /// [`read_file`](Self::read_file) takes. It gives the format, and the patch as compact JSON.
    ///
    /// ```
    /// let (_, json) = kubecodec::Codec::new().read_patch_file("- {op: remove, path: /spec}")?;
    /// assert_eq!(json, r#"[{"op":"remove","path":"/spec"}]"#);
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the file is malformed, passes a limit, or does not hold exactly one document.
    pub fn read_patch_file(&self, bytes: impl Into<Bytes>) -> Result<(Format, Bytes)> {
        let bytes = self.inflate(bytes.into())?;
        if is_cbor(&bytes) {
            return Ok((Format::Cbor, self.only_value(bytes, Format::Cbor)?));
        }
        let text = text::to_utf8(bytes)?;
        let as_yaml = || self.only_value(Lines::mend(text.clone())?, Format::Yaml);
        if opens_json(&text) != Some(true) {
            return Ok((Format::Yaml, as_yaml().map_err(|error| hint::explain(error, &text))?));
        }
        match self.only_value(text.clone(), Format::Json) {
            Err(error) if error.kind() == ErrorKind::Syntax => Ok((Format::Json, as_yaml().or(Err(error))?)),
            json => Ok((Format::Json, json?)),
        }
    }

    /// As compact JSON.
    fn only_value(&self, bytes: Bytes, format: Format) -> Result<Bytes> {
        let mut documents = self.json_documents(bytes, format)?;
        documents.retain(|json| json != "null");
        let mut compact = Vec::new();
        crate::format::json::compact(&super::only(documents)?, &self.limits, &mut compact)?;
        Ok(compact.into())
    }

    /// A reader that has been given a whole saved watch, in whatever format and encoding it is.
    ///
    /// # Errors
    /// If the compression or the text encoding is broken, or the file is YAML, which has no watch form.
    pub fn read_watch_file(&self, bytes: impl Into<Bytes>) -> Result<EventReader> {
        let bytes = self.inflate(bytes.into())?;
        let (format, bytes) = match *bytes {
            // A length, and then the event's type as a short field 1.
            [_, _, _, _, 0x0a, 5..=8, ..] => (Format::Protobuf, bytes),
            _ if is_cbor(&bytes) => (Format::Cbor, bytes),
            _ => (Format::Json, text::to_utf8(bytes)?),
        };
        if format == Format::Json && !is_json(&bytes) && skip_space(&bytes, 0) < bytes.len() {
            return Err(Error::syntax("expected watch events in JSON, protobuf or CBOR").at_byte(0));
        }
        let mut reader = self.event_reader(format)?;
        reader.push(bytes);
        Ok(reader)
    }

    fn inflate(&self, bytes: Bytes) -> Result<Bytes> {
        if !gzip::is_gzip(&bytes) {
            return Ok(bytes);
        }
        let most = most_inflated(bytes.len(), &self.limits);
        gzip::gunzip(bytes, most)?.map(Bytes::from).ok_or_else(|| self.limits.inflates_too_much())
    }
}

pub(super) fn most_inflated(compressed: usize, limits: &Limits) -> usize {
    compressed.saturating_mul(limits.gzip_ratio()).max(limits.object_size())
}

/// The self-describe tag, or the head of a map. No UTF-8 text starts with either.
pub(super) fn is_cbor(bytes: &[u8]) -> bool {
    bytes.starts_with(&crate::format::cbor::SELF_DESCRIBE) || matches!(bytes, [0xa0..=0xbb | 0xbf, ..])
}

/// A key in double quotes tells JSON from YAML in flow style. `None` if only more text can tell.
pub(super) fn opens_json(text: &[u8]) -> Option<bool> {
    let first = text.iter().find(|byte| !b"[{ \t\r\n".contains(byte))?;
    Some(matches!((text.trim_ascii_start(), first), ([b'[' | b'{', ..], b'"' | b']' | b'}')))
}

fn is_json(text: &[u8]) -> bool {
    text.get(skip_space(text, 0)) == Some(&b'{')
}
