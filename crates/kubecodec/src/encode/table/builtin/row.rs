//! The object of one row, with the parts that most columns start from.

use kubecodec_negotiation::MetaVersion;
use kubecodec_schema::ValueType;

use super::part::{Part, Protobuf};
use crate::codec::Codec;
use crate::encode::table::Cell;
use crate::encode::table::age::Age;
use crate::format::json::compact::Value;
use crate::format::protobuf::wire::Payload;
use crate::format::transcode::{Transcoder, Unknown};
use crate::object::{Content, Object, TypeMeta};

/// A release of Kubernetes 1.
pub(super) type Minor = u8;

const TOP: [&str; 3] = ["metadata", "spec", "status"];
const METADATA: [&str; 3] = ["name", "creationTimestamp", "deletionTimestamp"];

pub(super) struct Row<'a> {
    pub root: Part<'a>,
    pub metadata: Part<'a>,
    pub spec: Part<'a>,
    pub status: Part<'a>,
    pub name: Part<'a>,
    pub created: Part<'a>,
    pub is_deleted: bool,
    pub release: Minor,
}

impl Row<'_> {
    pub(super) fn read<T>(
        codec: &Codec,
        object: &Object,
        type_meta: &TypeMeta,
        release: Minor,
        print: impl Fn(&Row<'_>) -> T,
    ) -> T {
        let (bytes, of) = (&object.bytes()[..], |root: Part<'_>| print(&Row::of(root, release)));
        match object.content() {
            Content::Json { index, .. } if let Some(metadata) = &index.metadata => {
                // The index spares two scans of managedFields, which is half of most objects.
                let top = Part::pick_json(bytes, 0, Some(metadata), TOP);
                let managed_fields = index.managed_fields.ranges().last();
                let metadata = Part::pick_json(bytes, metadata.start, managed_fields, METADATA);
                print(&Row::new(Part::Json(Value::new(bytes)), top, metadata, release))
            }
            Content::Json { .. } | Content::Rows(_) => of(Part::Json(Value::new(bytes))),
            Content::Protobuf { .. } => {
                let only_metadata = || codec.find_message(TypeMeta::partial_metadata(MetaVersion::V1));
                let Some(id) = codec.find_message(type_meta).or_else(only_metadata) else {
                    return of(Part::Absent);
                };
                let protobuf = Protobuf { schema: &codec.schema, met_pieces: false.into() };
                let printed = of(Part::One(&protobuf, ValueType::Message(id), Payload::Bytes(bytes)));
                let mut merged = Vec::new();
                let mut transcoder = Transcoder { unknown: Unknown::Drop, ..codec.transcoder() };
                if protobuf.met_pieces.get() && transcoder.to_json(id, bytes, &mut merged).is_ok() {
                    return of(Part::Json(Value::new(&merged)));
                }
                printed
            }
        }
    }
}

impl<'a> Row<'a> {
    fn of(root: Part<'a>, release: Minor) -> Self {
        let top = root.pick(TOP);
        Self::new(root, top, top[0].pick(METADATA), release)
    }

    fn new(
        root: Part<'a>,
        [metadata, spec, status]: [Part<'a>; 3],
        [name, created, deleted]: [Part<'a>; 3],
        release: Minor,
    ) -> Self {
        let is_deleted = deleted.as_time().is_some();
        Self { root, metadata, spec, status, name, created, is_deleted, release }
    }

    pub(super) fn get(&self, path: &str) -> Part<'a> {
        match path.split_once('.') {
            Some(("metadata", rest)) => self.metadata.get(rest),
            Some(("spec", rest)) => self.spec.get(rest),
            Some(("status", rest)) => self.status.get(rest),
            _ => self.root.get(path),
        }
    }

    pub(super) fn annotation(&self, key: &str) -> Part<'a> {
        self.metadata.get("annotations").entry(key)
    }

    /// The name of a class, marked if one of these annotations makes it the default.
    pub(super) fn name_or_default(&self, annotations: &[&str]) -> String {
        let is_default = annotations.iter().any(|key| self.annotation(key).text() == "true");
        [&*self.name.text(), if is_default { " (default)" } else { "" }].concat()
    }

    /// How long ago `time` was, or `<unknown>`.
    pub(super) fn age(&self, time: Part<'_>) -> Cell {
        time.as_time().map_or_else(|| Age::Unknown.to_string().into(), Cell::age_of_seconds)
    }
}
