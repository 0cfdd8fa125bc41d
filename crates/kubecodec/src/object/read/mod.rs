//! Bytes in any format to objects, lists and events.

mod events;
mod file;
mod file_reader;
pub(crate) mod gathered;
mod hint;
mod json;
mod json_file;
mod lines;
pub(crate) mod protobuf;
mod source;
#[cfg(test)]
mod tests;
mod typed;

use bytes::Bytes;
pub use events::EventReader;
pub use file_reader::FileReader;
use gathered::Gatherer;
use kubecodec_negotiation::Format;
use kubecodec_schema::Schema;

use crate::codec::Codec;
use crate::error::{Error, Result};
use crate::format::pieces::ReadPieces;
use crate::format::{Known, cbor, yaml};
use crate::limits::Limits;
use crate::object::{List, Object, TypeMeta};

impl Object {
    /// Validates and indexes JSON within the default limits. Compact input is not copied.
    ///
    /// # Errors
    /// If the bytes are not one JSON object, or pass a limit.
    pub fn from_json(bytes: impl Into<Bytes>) -> Result<Self> {
        json::object(&bytes.into(), &Limits::new())
    }

    /// Checks and indexes a protobuf body, which starts with `k8s\0`, within the default limits.
    /// The envelope, the top level and the metadata are checked now, and the rest when it is converted.
    ///
    /// # Errors
    /// If those parts are malformed, or the object passes a limit.
    pub fn from_protobuf(bytes: impl Into<Bytes>) -> Result<Self> {
        protobuf::object(&bytes.into(), &Schema::builtin(), &Limits::new())
    }
}

impl Codec {
    /// Reads a body that is known to hold one object, whatever its fields are called.
    ///
    /// # Errors
    /// If the bytes are not one object in `format`, or pass a limit.
    pub fn read_object(&self, bytes: impl Into<Bytes>, format: Format) -> Result<Object> {
        match Known::from(format) {
            Known::Protobuf => protobuf::object(&bytes.into(), &self.schema, &self.limits),
            Known::Json | Known::Yaml | Known::Cbor => {
                json::object(&only(self.json_documents(bytes.into(), format)?)?, &self.limits)
            }
        }
    }

    /// Reads a body that is known to hold a list or a Table. Its items share the bytes where they can.
    ///
    /// # Errors
    /// If the bytes are not one list in `format`, as a Status is not, or an item passes a limit.
    pub fn read_list(&self, bytes: impl Into<Bytes>, format: Format) -> Result<List> {
        let (bytes, limits) = (bytes.into(), self.limits.uncompressed());
        let mut reader: Box<dyn ReadPieces> = match Known::from(format) {
            Known::Protobuf => return protobuf::list(&bytes, &self.schema, &limits),
            Known::Json => return json::list(&bytes, &limits),
            Known::Yaml => Box::new(yaml::PieceReader::new(limits)),
            Known::Cbor => Box::new(cbor::PieceReader::new(limits)),
        };
        reader.push(bytes);
        reader.end();
        let mut gatherer = Gatherer::default();
        let mut documents = Vec::new();
        while let Some(piece) = reader.next()? {
            documents.extend(gatherer.add(piece));
        }
        only(documents)?.into_list(&limits)
    }

    /// JSON for each YAML document or CBOR item. JSON itself stays in one piece.
    pub(crate) fn json_documents(&self, bytes: Bytes, format: Format) -> Result<Vec<Bytes>> {
        let documents = match Known::from(format) {
            Known::Yaml => yaml::read(yaml::as_text(&bytes)?, &self.limits)?,
            Known::Cbor => {
                let mut items = Vec::new();
                let mut at = 0;
                while at < bytes.len() {
                    let length = cbor::read(&bytes[at..], &self.limits, items.push_mut(Vec::new()));
                    at += length.map_err(|error| error.shifted(at))?;
                }
                items
            }
            Known::Json | Known::Protobuf => return Ok(vec![bytes]),
        };
        Ok(documents.into_iter().map(|json| json.into_boxed_slice().into()).collect())
    }
}

pub(crate) fn only<T>(documents: Vec<T>) -> Result<T> {
    let count = documents.len();
    let [only] =
        documents.try_into().map_err(|_| Error::invalid(format!("expected one document, found {count}")))?;
    Ok(only)
}

fn not_a_list(found: &TypeMeta) -> Error {
    Error::invalid(format!("expected a list, found {found}"))
}
