//! An object that is validated and indexed in one pass.

use bytes::Bytes;

use super::index::{Index, Indexer, Name};
use super::scan::{Stop, scan};
use super::strip::strip;
use super::token::skip_space;
use super::validate::{compact_value, unexpected};
use crate::error::Result;
use crate::format::json::compact::{Cursor, Kind};
use crate::format::scratch;
use crate::limits::Limits;

/// One valid compact JSON object.
#[derive(Clone, Debug)]
pub(crate) struct Indexed {
    pub bytes: Bytes,
    pub index: Index,
}

impl Indexed {
    /// Validates the object at or after `start`, and gives the offset at which it ends.
    /// Compact input is not copied.
    pub(crate) fn read(input: &Bytes, start: usize, limits: &Limits) -> Result<(Self, usize)> {
        let start = skip_space(input, start);
        if input.get(start) != Some(&b'{') {
            let mut other = Vec::new();
            compact_value(input, start, limits, &mut other)?;
            return Err(Cursor::new(&other).peek().instead_of("an object").at_byte(start));
        }
        let allowed = &input[start..input.len().min(start.saturating_add(limits.object_size()))];
        match scan(allowed, limits.nesting()) {
            Ok((index, length)) => {
                Ok((Self { bytes: input.slice(start..start + length), index }, start + length))
            }
            Err(Stop::Unfinished) if start + allowed.len() < input.len() => {
                Err(limits.object_too_large().at_byte(start))
            }
            Err(Stop::Unfinished) => Err(unexpected(input, input.len(), "the rest of the object")),
            Err(Stop::Unusual) => match Self::read_spaced(&input[start..], limits) {
                Some((object, length)) => Ok((object, start + length)),
                None => Self::read_plainly(input, start, limits),
            },
        }
    }

    /// The fast way for an object with whitespace. It leaves every error to the plain one.
    fn read_spaced(text: &[u8], limits: &Limits) -> Option<(Self, usize)> {
        scratch::with(|compact| {
            let end = strip(text, limits.object_size(), compact)?;
            let (index, length) = scan(compact, limits.nesting()).ok()?;
            (length == compact.len()).then(|| (Self { bytes: scratch::take(compact), index }, end))
        })
    }

    fn read_plainly(text: &[u8], start: usize, limits: &Limits) -> Result<(Self, usize)> {
        let mut compact = Vec::new();
        let end = compact_value(text, start, limits, &mut compact)?;
        limits.check_object_size(compact.len()).map_err(|error| error.at_byte(start))?;
        Ok((Self::from_compact(compact.into_boxed_slice().into()), end))
    }

    /// Indexes an object that is known to be valid and compact.
    pub(crate) fn from_compact(bytes: Bytes) -> Self {
        let index = scan(&bytes, usize::MAX).map_or_else(|_| walk(&bytes), |(index, _)| index);
        Self { bytes, index }
    }
}

/// The plain way to the index, for any depth and any spelling of keys.
pub(super) fn walk(json: &[u8]) -> Index {
    let mut indexer = Indexer::default();
    let mut cursor = Cursor::new(json);
    cursor.enter();
    while let Some((start, name)) = next_name(&mut cursor) {
        indexer.root_member(start, name, cursor.position());
        if name == Name::Metadata && cursor.peek() == Kind::Object {
            cursor.enter();
            while let Some((start, name)) = next_name(&mut cursor) {
                indexer.metadata_member(start, name == Name::ManagedFields);
                cursor.value();
            }
        } else {
            cursor.value();
        }
    }
    indexer.finish(json.len())
}

fn next_name(cursor: &mut Cursor<'_>) -> Option<(usize, Name)> {
    let key = cursor.next_key()?;
    let name = match &*key.bytes() {
        b"kind" => Name::Kind,
        b"apiVersion" => Name::ApiVersion,
        b"metadata" => Name::Metadata,
        b"managedFields" => Name::ManagedFields,
        _ => Name::Other,
    };
    Some((cursor.position() - key.raw().len() - r#""":"#.len(), name))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{damaged, seeded, spaced_object};

    fn parts((object, end): (Indexed, usize)) -> (Bytes, Index, usize) {
        (object.bytes, object.index, end)
    }

    proptest! {
        #![proptest_config(seeded(1500))]

        #[test]
        fn reads_whitespace_as_the_plain_validator_does(
            text in damaged(spaced_object()),
            size in prop_oneof![Just(usize::MAX), 0..400usize],
            nesting in prop_oneof![Just(usize::MAX), 0..8usize],
        ) {
            let limits = Limits::new().with_object_size(size).with_nesting(nesting);
            if let Some(fast) = Indexed::read_spaced(&text, &limits) {
                prop_assert_eq!(Some(parts(fast)), Indexed::read_plainly(&text, 0, &limits).map(parts).ok());
            }
        }
    }

    #[test]
    fn whitespace_does_not_join_scalars_at_any_alignment() {
        for (left, right) in [("1", "2"), ("tr", "ue"), ("-", "1"), ("1.", "5"), ("1", "e3"), ("nul", "l")] {
            for (padding, gap) in
                (0..70).flat_map(|padding| [1, 64, 130, 440, 1100].map(|gap| (padding, gap)))
            {
                let gap: String = " \r\n\t".chars().cycle().take(gap).collect();
                let text = Bytes::from(format!(r#"{{ "a":{}{left}{gap}{right}}}"#, " ".repeat(padding)));
                let fast = Indexed::read(&text, 0, &Limits::new()).unwrap_err();
                let plain = Indexed::read_plainly(&text, 0, &Limits::new()).unwrap_err();
                assert_eq!(fast.to_string(), plain.to_string());
            }
        }
    }
}
