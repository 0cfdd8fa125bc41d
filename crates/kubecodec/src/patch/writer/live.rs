//! The stored object, as one version sees it.

use std::fmt::Display;

use bytes::Bytes;
use kubecodec_negotiation::Format;
use serde_json::Value;

use super::Writer;
use super::unchanged::QUICK_BYTES;
use crate::decode::{Decoder, Tree, Typed};
use crate::object::{Object, Status};
use crate::patch::kind::failure;
use crate::patch::ownership::Entries;

pub(super) struct Live {
    pub stored: Object,
    /// Converted, pruned and defaulted, and without managedFields.
    pub value: Value,
    /// The JSON as stored, and so perhaps broken.
    pub managed_fields: Bytes,
    /// The paths of the fields that the schema lacks.
    pub unknown: Vec<String>,
    /// Its bytes in Go's types, into which a write splices what it changes.
    pub base: Option<Typed>,
}

impl Live {
    /// The object that is to replace `live`, and that starts from its bytes.
    pub(super) fn successor(live: Option<&Self>, value: Value) -> Tree {
        Tree::from_base(value, live.and_then(|live| live.base.clone()))
    }
}

impl Writer {
    /// A stored object of any of the [versions](Self::with_versions) as this one serves it: converted, pruned
    /// and defaulted. Broken managedFields are left out, as the next write would erase them.
    ///
    /// # Errors
    /// Those of the conversion, and 500 for an object that cannot be read.
    pub fn read(&self, stored: &Object) -> Result<Object, Status> {
        if let Some(served) = self.read_unchanged(stored) {
            return Ok(served);
        }
        if stored.bytes().len() > QUICK_BYTES && self.is_served_as_stored(stored) {
            return Ok(stored.clone());
        }
        let Live { value, managed_fields, base, .. } = self.read_live(stored)?;
        let entries = Entries::read(&managed_fields).unwrap_or_default();
        let encoded = self.stored_decoder().encode(Tree::from_base(value, base), &entries.in_order());
        Ok(encoded.map_err(|error| failure("the stored object", error))?.json)
    }

    pub(super) fn read_live(&self, stored: &Object) -> Result<Live, Status> {
        let own = self.kind.type_meta();
        let stated = stored.type_meta().or(own);
        if !self.versions.all(&self.kind).any(|kind| *kind.type_meta() == stated) {
            return Err(unusable(format_args!("expected {own}, found {stated}")));
        }
        let mut unknown = Vec::new();
        let decoder = self.stored_decoder();
        let (object, managed_fields) = decoder.stored(stored, &mut unknown).map_err(unusable)?;
        let (value, mut base) = object.into_parts();
        let mut value = self.versions.convert(value, &self.kind)?;
        if let Some(structural) = self.kind.structural() {
            unknown.extend(structural.drop_malformed(&mut value));
        }
        // Protobuf has been through Go's types. JSON may come from a file, or from before the schema changed.
        let is_decoded =
            self.kind.has_go_type() && stored.stored_format() == Format::Protobuf && stated == *own;
        if !is_decoded {
            (value, base) = decoder.as_stored(value.into(), &mut unknown).map_err(unusable)?.into_parts();
        }
        self.apply_defaults_if(&mut value, |_| true)?;
        Ok(Live { stored: stored.clone(), value, managed_fields, unknown, base })
    }

    /// The size limit is for what comes in. Once stored, an object gains a resourceVersion, and perhaps defaults.
    pub(super) fn stored_decoder(&self) -> Decoder {
        let mut decoder = self.kind.decoder.clone();
        let limits = decoder.codec.limits;
        decoder.codec.limits = limits.with_object_size(limits.object_size().max(limits.output_size()));
        decoder
    }

    /// Whether the live object has fields that the schema lacks, and that a write may not drop.
    pub(super) fn must_keep_unknown(&self, live: &Live) -> bool {
        // A Go type cannot have lost a field, so there the schema must be too old.
        !live.unknown.is_empty() && (self.kind.has_go_type() || !self.prunes_live)
    }

    /// Such fields survive only where the stored object can be kept, and be given the new metadata.
    pub(super) fn check_nothing_is_lost(&self, live: &Live, new: &Value) -> Result<(), Status> {
        if !self.must_keep_unknown(live) {
            return Ok(());
        }
        let is_converted =
            self.versions.conversion.is_some() && live.stored.api_version() != Some(self.kind.api_version());
        let in_metadata = live.unknown.iter().find(|path| path.starts_with("metadata."));
        if !is_converted && in_metadata.is_none() && !differs_outside(&["metadata"], &live.value, new) {
            return Ok(());
        }
        let path = in_metadata.unwrap_or(&live.unknown[0]);
        Err(unusable(format_args!("the schema lacks its field {path}, which this write would lose")))
    }
}

/// Whether two objects differ in any member but these.
pub(super) fn differs_outside(names: &[&str], old: &Value, new: &Value) -> bool {
    let keys = |object| Value::as_object(object).into_iter().flat_map(|members| members.keys());
    let is_counted = |name: &&String| !names.contains(&name.as_str());
    keys(old).filter(is_counted).any(|name| old.get(name) != new.get(name))
        || keys(new).filter(is_counted).any(|name| old.get(name).is_none())
}

pub(super) fn unusable(cause: impl Display) -> Status {
    failure("the live object", cause)
}
