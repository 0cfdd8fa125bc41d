//! [`Format`] for exhaustive matches.

use kubecodec_negotiation::Format;

/// `Format` is `#[non_exhaustive]`, so a match on it needs a wildcard, which would swallow a new format.
/// A match on this has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Known {
    Json,
    Yaml,
    Protobuf,
    Cbor,
}

impl From<Format> for Known {
    #[inline]
    fn from(format: Format) -> Self {
        /// In the order of `Format`'s variants. The test below fails until a new one is here too.
        const ALL: [Known; 4] = [Known::Json, Known::Yaml, Known::Protobuf, Known::Cbor];
        ALL[format as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_the_variant_of_its_name() {
        for format in Format::all() {
            assert_eq!(format!("{:?}", Known::from(format)), format!("{format:?}"));
        }
    }
}
