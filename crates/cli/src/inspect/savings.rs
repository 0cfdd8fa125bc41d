//! The size of the input under each modifier, found by encoding it.

use anyhow::Result;
use kubecodec::negotiation::MetaVersion;
use kubecodec::object::Document;
use kubecodec::{Codec, Encoder, Filter, Format, Object, Representation, View};
use rayon::prelude::*;
use serde::Serialize;

use crate::input;

pub struct Modifiers {
    whole: Encoder,
    others: Vec<(&'static str, Encoder)>,
}

#[derive(Default, Serialize)]
pub struct Savings {
    /// The size as compact JSON.
    #[serde(rename = "bytes")]
    pub whole: usize,
    #[serde(rename = "savings")]
    pub each: Vec<Saving>,
}

#[derive(Serialize)]
pub struct Saving {
    pub modifier: &'static str,
    pub bytes: usize,
}

impl Modifiers {
    pub fn new(codec: &Codec) -> Result<Self> {
        let json = Representation::new(Format::Json);
        let omit = |paths: &str| -> Result<_> {
            let filter =
                paths.split('+').try_fold(Filter::new(), |filter, path| filter.omit(path.parse()?))?;
            Ok(json.clone().with_filter(filter))
        };
        let trimmed = omit("metadata.managedFields")?;
        let metadata = View::Metadata(MetaVersion::V1);
        let others = [
            ("omit=metadata.managedFields", trimmed.clone()),
            ("omit=lastApplied", omit("lastApplied")?),
            ("omit=status", omit("status")?),
            ("all three", omit("metadata.managedFields+lastApplied+status")?),
            ("as=PartialObjectMetadata", json.clone().with_view(metadata)),
            ("metadata without managedFields", trimmed.clone().with_view(metadata)),
            ("protobuf", Representation::new(Format::Protobuf)),
            ("protobuf without managedFields", trimmed.with_format(Format::Protobuf)),
        ];
        Ok(Self {
            whole: codec.encoder(json),
            others: others.map(|(name, asked)| (name, codec.encoder(asked))).into(),
        })
    }

    /// Nothing is saved on what has no such form.
    pub fn measure(&self, document: &Document) -> Result<Savings> {
        let size = |encoder: &Encoder| -> Result<usize> {
            encoder.document(document)?.map(|chunk| Ok(chunk?.len())).sum()
        };
        let whole = size(&self.whole)?;
        let is_mixed =
            matches!(document, Document::List(list) if list.kind().is_none_or(|kind| kind == "List"));
        let saving = |(modifier, encoder): &(&'static str, Encoder)| {
            let bytes = match is_mixed && encoder.representation().format() == Format::Protobuf {
                // kubectl's List would hold JSON even in protobuf, which the cluster's lists do not.
                true => {
                    input::objects(document).par_iter().filter_map(|item| self.saving_of(item, encoder)).sum()
                }
                false => whole.saturating_sub(size(encoder).unwrap_or(whole)),
            };
            Saving { modifier, bytes }
        };
        Ok(Savings { whole, each: self.others.par_iter().map(saving).collect() })
    }

    fn saving_of(&self, item: &Object, encoder: &Encoder) -> Option<usize> {
        self.whole.object(item).ok()?.len().checked_sub(encoder.object(item).ok()?.len())
    }
}

impl Savings {
    pub fn merge(&mut self, other: Self) {
        self.whole += other.whole;
        if self.each.is_empty() {
            self.each = other.each;
        } else {
            self.each.iter_mut().zip(other.each).for_each(|(own, other)| own.bytes += other.bytes);
        }
    }
}
