//! The size of the input under each modifier, found by encoding it.

use anyhow::Result;
use kubecodec::negotiation::MetaVersion;
use kubecodec::{Codec, Document, Filter, Format, Representation, View};

pub struct Savings {
    /// The size as compact JSON.
    pub whole: usize,
    /// The size under each modifier that the input has a form for.
    pub modified: Vec<(&'static str, usize)>,
}

pub fn measure(codec: &Codec, documents: &[Document]) -> Result<Savings> {
    let size = |asked: Representation| {
        let (encoder, mut size) = (codec.encoder(asked), 0);
        for document in documents {
            for chunk in encoder.document(document)? {
                size += chunk?.len();
            }
        }
        Ok::<_, kubecodec::Error>(size)
    };
    let json = Representation::new(Format::Json);
    let omit = |paths: &str| -> Result<_> {
        let filter = paths.split('+').try_fold(Filter::new(), |filter, path| filter.omit(path.parse()?))?;
        Ok(json.clone().with_filter(filter))
    };
    let trimmed = omit("metadata.managedFields")?;
    let modifiers = [
        ("omit=metadata.managedFields", trimmed.clone()),
        ("omit=lastApplied", omit("lastApplied")?),
        ("omit=status", omit("status")?),
        ("all three", omit("metadata.managedFields+lastApplied+status")?),
        ("as=PartialObjectMetadata", json.clone().with_view(View::Metadata(MetaVersion::V1))),
        ("  without managedFields", trimmed.clone().with_view(View::Metadata(MetaVersion::V1))),
        ("protobuf", Representation::new(Format::Protobuf)),
        ("  without managedFields", trimmed.with_format(Format::Protobuf)),
    ];
    let modified =
        modifiers.into_iter().filter_map(|(name, asked)| Some((name, size(asked).ok()?))).collect();
    Ok(Savings { whole: size(json)?, modified })
}
