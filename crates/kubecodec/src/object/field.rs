//! One field of an object, without converting the rest.

use bytes::Bytes;
use kubecodec_negotiation::MetaVersion;
use kubecodec_schema::{Field, Layout, MessageId, ValueType};
use serde::de::DeserializeOwned;

use super::{Content, Object, TypeMeta};
use crate::codec::Codec;
use crate::error::{Error, Result};
use crate::format::json::compact::{Kind, Value, write_string};
use crate::format::protobuf::wire::Fields;
use crate::format::schema::json_field;

impl Object {
    /// The field at `path`, or `None` if it is absent or null. A step into an array is an index.
    /// Of protobuf, only that field is converted.
    ///
    /// ```
    /// let pod = kubecodec::Object::from_json(r#"{"spec":{"containers":[{"image":"nginx"}]}}"#)?;
    /// let image: Option<String> = pod.field(&["spec", "containers", "0", "image"])?;
    /// assert_eq!(image.as_deref(), Some("nginx"));
    /// assert_eq!(pod.field::<String>(&["spec", "nodeName"])?, None);
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the field does not fit `T`, or lies outside the metadata of protobuf that is no built-in kind:
    /// use [`Codec::field`] with its schema then.
    pub fn field<T: DeserializeOwned>(&self, path: &[&str]) -> Result<Option<T>> {
        Codec::new().field(self, path)
    }
}

impl Codec {
    /// [`Object::field`] for an object that may be held as protobuf of a kind in this codec's schema.
    ///
    /// # Errors
    /// If the field does not convert to JSON, or does not fit `T`.
    pub fn field<T: DeserializeOwned>(&self, object: &Object, path: &[&str]) -> Result<Option<T>> {
        let Some(json) = self.field_json(object, path)? else { return Ok(None) };
        serde_json::from_slice(&json).map_err(|error| placed(Error::invalid(error.to_string()), path))
    }

    /// The field as compact JSON.
    pub(crate) fn field_json(&self, object: &Object, path: &[&str]) -> Result<Option<Bytes>> {
        let (json, rest) = match (path, object.content()) {
            ([], _) => return Err(Error::invalid("the path of a field is empty")),
            (["apiVersion"], _) => return Ok(object.api_version().map(quoted)),
            (["kind"], _) => return Ok(object.kind().map(quoted)),
            (_, Content::Protobuf { .. }) => self.around_field(object, path)?,
            (["metadata", rest @ ..], _) if let Some(metadata) = object.json_metadata() => {
                (object.bytes().slice_ref(metadata.bytes()), rest)
            }
            _ => (object.bytes().clone(), path),
        };
        let found = rest.iter().try_fold(Value::new(&json), |value, step| match value.kind() {
            Kind::Array => value.elements().nth(step.parse().ok()?),
            _ => value.get(step),
        });
        Ok(found.filter(|value| value.kind() != Kind::Null).map(|value| json.slice_ref(value.bytes())))
    }

    /// Follows `path` through single messages. Gives JSON of the last with only the field that leads on,
    /// and the rest of the path.
    fn around_field<'p>(&self, object: &Object, path: &'p [&'p str]) -> Result<(Bytes, &'p [&'p str])> {
        let is_metadata = path[0] == "metadata" && object.type_meta().has_object_meta();
        let mut id = self.message(if is_metadata {
            TypeMeta::partial_metadata(MetaVersion::V1)
        } else {
            object.type_meta()
        })?;
        let mut pieces = vec![&object.bytes()[..]];
        let mut depth = 0;
        loop {
            let here = |error: Error| placed(error.without_offset(), &path[..depth]);
            let mut contents = Vec::new();
            let field = self.field_towards(id, path[depth]);
            for piece in &pieces {
                for found in Fields::new(piece) {
                    let found = found.map_err(here)?;
                    if field.is_some_and(|field| field.number() == found.number) {
                        contents.push((found, &piece[found.start..found.end]));
                    }
                }
            }
            if let Some(field) = field
                && let ValueType::Message(inner) = field.value_type()
                && !self.schema[inner].is_union()
                && !contents.is_empty()
                && (field.layout() == Layout::Inline
                    || (matches!(field.layout(), Layout::Plain | Layout::Optional) && depth + 1 < path.len()))
            {
                pieces =
                    contents.iter().map(|(found, _)| found.bytes()).collect::<Result<_>>().map_err(here)?;
                id = inner;
                depth += usize::from(field.layout() != Layout::Inline);
                continue;
            }
            let message = contents.iter().map(|(_, bytes)| *bytes).collect::<Vec<_>>().concat();
            let mut json = Vec::new();
            self.transcoder().to_json(id, &message, &mut json).map_err(here)?;
            return Ok((json.into(), &path[depth..]));
        }
    }

    /// The message's field with this name, or the inlined one that has it.
    fn field_towards(&self, id: MessageId, name: &str) -> Option<&Field> {
        self.schema[id].fields().iter().find(|field| match (field.layout(), field.value_type()) {
            (Layout::Inline, ValueType::Message(inner)) => {
                json_field(&self.schema, &self.schema[inner], name.as_bytes()).is_some()
            }
            _ => field.name() == name,
        })
    }
}

fn quoted(text: &str) -> Bytes {
    let mut json = Vec::new();
    write_string(&mut json, text.as_bytes());
    json.into()
}

fn placed(error: Error, path: &[&str]) -> Error {
    path.iter().rev().fold(error, |error, step| error.in_field(*step))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::format::transcode::tests::SCHEMA;
    use crate::format::transcode::tests::sample::Generator;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(200) })]

        #[test]
        fn a_field_of_protobuf_equals_that_of_the_whole_json(seed: u64) {
            let (codec, mut random) = (Codec::new().with_schema(SCHEMA.clone()), Generator::new(seed));
            let kinds: Vec<_> = SCHEMA.kinds().filter(|kind| SCHEMA[kind.2].has_object_meta()).collect();
            let (api_version, kind, id) = kinds[random.below(kinds.len())];
            let sample = random.message(&SCHEMA[id]);
            let object = Object::from_message(sample.shuffled_protobuf.into(), TypeMeta::new(api_version, kind), 0)?;

            let (mut value, mut path) = (Value::new(sample.json.as_bytes()), Vec::new());
            loop {
                let members = value.members().map(|member| (member.key.text().into_owned(), member.value));
                let elements = value.elements().enumerate().map(|(index, element)| (index.to_string(), element));
                let mut children: Vec<_> = members.chain(elements).collect();
                if children.is_empty() {
                    break;
                }
                let (step, child) = children.swap_remove(random.below(children.len()));
                path.push(step);
                value = child;
                let mut steps: Vec<_> = path.iter().map(String::as_str).collect();
                let expected = Some(value.bytes()).filter(|json| *json != b"null");
                let found = codec.field_json(&object, &steps)?;
                prop_assert_eq!(found.as_deref(), expected, "{} {:?}", kind, steps);
                steps.push("no such field");
                prop_assert_eq!(codec.field_json(&object, &steps)?, None);
            }
        }
    }
}
