//! What the `metadata` of a list says.

use std::borrow::Cow;

use super::{Head, List};
use crate::format::json::compact::Value;
use crate::format::protobuf::wire::Fields;

const RESOURCE_VERSION: u32 = 2;
const CONTINUE: u32 = 3;

impl List {
    /// `metadata.resourceVersion`, unless it is absent or empty.
    pub fn resource_version(&self) -> Option<Cow<'_, str>> {
        self.metadata_text("resourceVersion", RESOURCE_VERSION)
    }

    /// `metadata.continue`, if this is a page and more follow.
    pub fn continue_token(&self) -> Option<Cow<'_, str>> {
        self.metadata_text("continue", CONTINUE)
    }

    fn metadata_text(&self, name: &str, number: u32) -> Option<Cow<'_, str>> {
        let text = match &*self.head {
            Head::Json(outline) => Value::new(&outline.json).get("metadata")?.get(name)?.as_text()?,
            Head::Protobuf { list_meta, .. } => Fields::new(list_meta)
                .flatten()
                .filter(|field| field.number == number)
                .last()?
                .text()
                .ok()?
                .into(),
        };
        Some(text).filter(|text| !text.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use kubecodec_negotiation::{Format, Representation};

    use crate::codec::Codec;
    use crate::endpoint::resource::Resource;
    use crate::object::ListMeta;

    #[test]
    fn the_shard_survives_protobuf() {
        let pods = Resource::builder("", "v1", "Pod").build();
        let encode = |list, format| {
            Vec::from_iter(
                pods.encoder(Representation::new(format)).list(&list).unwrap().flat_map(Result::unwrap),
            )
        };
        let metadata = r#""metadata":{"resourceVersion":"31","shardInfo":{"selector":"a\"b"}}"#;
        let list = format!(r#"{{"kind":"PodList","apiVersion":"v1",{metadata},"items":[]}}"#);
        let protobuf = encode(Codec::new().read_list(list, Format::Json).unwrap(), Format::Protobuf);
        let json = encode(Codec::new().read_list(protobuf, Format::Protobuf).unwrap(), Format::Json);
        assert!(String::from_utf8(json).unwrap().contains(metadata));
    }

    #[test]
    fn reads_the_version_and_the_token_in_both_stored_forms() {
        let pods = Resource::builder("", "v1", "Pod").build();
        for format in [Format::Json, Format::Protobuf] {
            for token in [None, Some("next")] {
                let list = pods.list(ListMeta::new("31").with_continue(token.unwrap_or_default()), []);
                let chunks = pods.encoder(Representation::new(format)).list(&list).unwrap();
                let list =
                    Codec::new().read_list(Vec::from_iter(chunks.flat_map(Result::unwrap)), format).unwrap();
                assert_eq!(list.resource_version().as_deref(), Some("31"));
                assert_eq!(list.continue_token().as_deref(), token);
            }
        }
    }
}
