//! Where a message's metadata and managedFields lie, and the message without them.

use std::ops::Range;

use super::metadata::{MANAGED_FIELDS, METADATA, check_field};
use super::wire::{Fields, field_length, write_bytes_field, write_header};
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Index {
    /// There is nothing to cut.
    Unmanaged,
    /// As Go writes it: one piece of metadata, with all of managedFields in one run.
    Run { field_start: usize, metadata: Range<usize>, managed_fields: Range<usize> },
    /// managedFields is in several places. Holds the length of the message without it.
    Scattered(usize),
}

impl Index {
    /// Checks the top level of `message`, and its metadata if it has ObjectMeta.
    pub(crate) fn read(message: &[u8], has_object_meta: bool) -> Result<Self> {
        let mut index = Self::Unmanaged;
        let mut scattered = false;
        for field in Fields::new(message) {
            let field = field?;
            if field.number != METADATA || !has_object_meta {
                continue;
            }
            let metadata = field.content()?;
            let mut run: Option<Range<usize>> = None;
            for inner in Fields::within(message, metadata.clone()) {
                let inner = inner.and_then(|inner| check_field(message, &inner).map(|()| inner));
                let inner = inner.map_err(|error| error.in_field("metadata"))?;
                if inner.number == MANAGED_FIELDS {
                    let run = run.get_or_insert(inner.start..inner.start);
                    scattered |= run.end != inner.start;
                    run.end = inner.end;
                }
            }
            if let Some(managed_fields) = run {
                scattered |= index != Self::Unmanaged;
                index = Self::Run { field_start: field.start, metadata, managed_fields };
            }
        }
        if scattered {
            let mut trimmed = Vec::new();
            rewrite_without_managed_fields(message, &mut trimmed);
            index = Self::Scattered(trimmed.len());
        }
        Ok(index)
    }

    /// The length of what [`write_trimmed`](Self::write_trimmed) writes.
    #[inline]
    pub(crate) fn trimmed_length(&self, message: &[u8]) -> usize {
        match self {
            Self::Unmanaged => message.len(),
            Self::Run { field_start, metadata, managed_fields } => {
                let kept = field_length(METADATA, metadata.len() - managed_fields.len());
                field_start + kept + message.len() - metadata.end
            }
            Self::Scattered(length) => *length,
        }
    }

    /// Appends the message without managedFields.
    pub(crate) fn write_trimmed(&self, message: &[u8], out: &mut Vec<u8>) {
        for range in self.start_trimmed(message, out) {
            out.extend_from_slice(&message[range]);
        }
    }

    /// Appends the part of the trimmed message that is new, and gives the ranges of `message` that follow it.
    #[inline]
    pub(crate) fn start_trimmed(&self, message: &[u8], out: &mut Vec<u8>) -> [Range<usize>; 2] {
        match self {
            Self::Unmanaged => [0..0, 0..message.len()],
            Self::Run { field_start, metadata, managed_fields } => {
                out.extend_from_slice(&message[..*field_start]);
                write_header(out, METADATA, metadata.len() - managed_fields.len());
                [metadata.start..managed_fields.start, managed_fields.end..message.len()]
            }
            Self::Scattered(_) => {
                rewrite_without_managed_fields(message, out);
                [0..0, 0..0]
            }
        }
    }
}

/// The plain way: copies every field but managedFields, from every piece of metadata.
fn rewrite_without_managed_fields(message: &[u8], out: &mut Vec<u8>) {
    let mut kept = Vec::new();
    for field in Fields::new(message).flatten() {
        let (METADATA, Ok(metadata)) = (field.number, field.bytes()) else {
            out.extend_from_slice(&message[field.start..field.end]);
            continue;
        };
        kept.clear();
        for inner in Fields::new(metadata).flatten().filter(|inner| inner.number != MANAGED_FIELDS) {
            kept.extend_from_slice(&metadata[inner.start..inner.end]);
        }
        write_bytes_field(out, METADATA, &kept);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use prost::Message;

    use super::*;
    use crate::testing::{any_text, seeded};

    #[derive(Clone, PartialEq, Message)]
    struct Resource {
        #[prost(message, optional, tag = "1")]
        metadata: Option<Metadata>,
        /// A decoy with the same fields.
        #[prost(message, optional, tag = "2")]
        spec: Option<Metadata>,
    }

    #[derive(Clone, PartialEq, Message)]
    struct Metadata {
        #[prost(string, tag = "1")]
        name: String,
        #[prost(message, repeated, tag = "17")]
        managed_fields: Vec<Entry>,
        #[prost(string, tag = "18")]
        newer: String,
    }

    #[derive(Clone, PartialEq, Message)]
    struct Entry {
        #[prost(string, tag = "1")]
        manager: String,
    }

    /// Messages that are written one after another merge, which scatters their fields.
    fn any_message() -> impl Strategy<Value = Vec<u8>> {
        let entries = prop::collection::vec(any_text().prop_map(|manager| Entry { manager }), 0..4);
        let metadata = (any_text(), entries, any_text()).prop_map(|(name, managed_fields, newer)| {
            Metadata { name, managed_fields, newer }.encode_to_vec()
        });
        prop::collection::vec((1..3u32, prop::collection::vec(metadata, 0..3)), 0..4).prop_map(|fields| {
            let mut message = Vec::new();
            for (number, pieces) in fields {
                write_bytes_field(&mut message, number, &pieces.concat());
            }
            message
        })
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn trimming_equals_decode_clear_and_encode(message in any_message()) {
            let (index, mut trimmed, mut plain) = (Index::read(&message, true).unwrap(), vec![], vec![]);
            index.write_trimmed(&message, &mut trimmed);
            rewrite_without_managed_fields(&message, &mut plain);
            prop_assert_eq!(&trimmed, &plain);
            prop_assert_eq!(index.trimmed_length(&message), trimmed.len());

            let mut expected = Resource::decode(&*message).unwrap();
            expected.metadata.iter_mut().for_each(|metadata| metadata.managed_fields.clear());
            prop_assert_eq!(Resource::decode(&*trimmed).unwrap(), expected);
        }
    }

    #[test]
    fn bad_text_in_metadata_is_refused_with_its_offset() {
        let error = Index::read(b"\x0a\x04\x0a\x02a\xff", true).unwrap_err();
        assert_eq!(error.to_string(), "metadata: invalid UTF-8 in a protobuf string at byte offset 5");
    }
}
