//! Where an object's name, namespace and labels are, found once for all who select by them.

use std::ops::Range;

use super::{Content, Object};
use crate::format::protobuf::metadata::{LABELS, METADATA, NAME, NAMESPACE};
use crate::format::protobuf::wire::Fields;

/// Ranges of the stored bytes, empty for what is absent. In JSON each is a value. In protobuf it is a run of
/// ObjectMeta's fields that holds all with that number.
pub(super) struct MetadataRanges([Range<u32>; 3]);

#[derive(Clone, Copy)]
pub(super) enum Part {
    Name,
    Namespace,
    Labels,
}

impl Object {
    /// `None` if the metadata has to be searched instead, as when protobuf has it in several pieces.
    pub(super) fn indexed(&self, part: Part) -> Option<&[u8]> {
        let range = &self.0.metadata_ranges.get_or_init(|| self.find_ranges()).as_ref()?.0[part as usize];
        Some(&self.bytes()[range.start as usize..range.end as usize])
    }

    fn find_ranges(&self) -> Option<MetadataRanges> {
        let bytes = &self.bytes()[..];
        u32::try_from(bytes.len()).ok()?;
        let range_of = |part: &[u8]| {
            let start = (part.as_ptr().addr() - bytes.as_ptr().addr()) as u32;
            start..start + part.len() as u32
        };
        let mut ranges: [Range<u32>; 3] = Default::default();
        if let Content::Protobuf { .. } = self.content() {
            let mut pieces =
                Fields::new(self.resource_message()?).flatten().filter(|field| field.number == METADATA);
            let piece = pieces.next().filter(|_| pieces.next().is_none())?.bytes().ok()?;
            for field in Fields::new(piece).flatten() {
                if let Some(part) =
                    [NAME, NAMESPACE, LABELS].iter().position(|&number| number == field.number)
                {
                    let (range, found) = (&mut ranges[part], range_of(&piece[field.start..field.end]));
                    *range = if range.end == 0 { found } else { range.start..found.end };
                }
            }
        } else {
            for member in self.json_metadata()?.members() {
                if let Some(part) =
                    ["name", "namespace", "labels"].iter().position(|name| member.key.is(name))
                {
                    ranges[part] = range_of(member.value.bytes());
                }
            }
        }
        Some(MetadataRanges(ranges))
    }
}
