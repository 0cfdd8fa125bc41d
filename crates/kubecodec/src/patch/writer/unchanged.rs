//! Reading a stored object that is already as it is served.

use kubecodec_negotiation::Format;
use serde_json::json;

use super::Writer;
use crate::fieldset::FieldSet;
use crate::format::json::compact::{self, Cursor, Kind, write_string};
use crate::format::json::edit::{Editor, close};
use crate::format::json::tree::{self, all_members, is_canonical};
use crate::format::{self, scratch};
use crate::limits::Limits;
use crate::object::{Content, Object};
use crate::patch::ownership::Entries;

/// Above a field set are the object, its metadata, the list of entries and one entry.
const FIELD_SET_LEVELS: usize = tree::MAX_DEPTH - 4;
/// A tree of a message up to this size is quickly made.
pub(super) const QUICK_BYTES: usize = 32 << 10;

impl Writer {
    /// What [`read`](Self::read) gives, if that takes only one quick pass: the object is a custom resource that
    /// a writer made, or small and in protobuf, and no pruning, default or conversion function changes it.
    pub fn read_unchanged(&self, stored: &Object) -> Option<Object> {
        if stored.bytes().len() <= QUICK_BYTES && self.is_served_as_stored(stored) {
            return Some(stored.clone());
        }
        let (own, stated) = (self.kind.type_meta(), stored.type_meta());
        let is_converted = stated != own;
        if self.kind.has_go_type()
            || self.defaults.is_some()
            || self.rules.as_ref().is_some_and(|rules| rules.has_defaults())
            || stored.api_version().and(stored.kind()).is_none()
            || (is_converted && self.versions.conversion.is_some())
            || !matches!(stored.content(), Content::Json { states_type: true, .. })
            || !self.versions.all(&self.kind).any(|kind| kind.type_meta() == stated)
        {
            return None;
        }
        let metadata = stored.json_metadata().filter(|metadata| metadata.kind() == Kind::Object)?;
        let served_metadata = self.served_metadata(metadata)?;
        let json = stored.bytes();
        let is_unchanged = match self.kind.structural() {
            Some(structural) => structural.leaves_unchanged(json),
            None => all_members(&mut Cursor::new(json), |name, cursor| match name {
                b"metadata" => cursor.value() == metadata,
                _ => is_canonical(cursor, tree::MAX_DEPTH - 1),
            }),
        };
        if !is_unchanged {
            return None;
        }
        if !is_converted && served_metadata == metadata.bytes() && spells_type_plainly(stored) {
            return Some(stored.clone());
        }
        let mut served = Vec::with_capacity(json.len());
        served.push(b'{');
        for member in compact::Value::new(json).members() {
            served.extend_from_slice(&member.text[..member.text.len() - member.value.bytes().len()]);
            match member.key.raw() {
                b"apiVersion" => write_string(&mut served, own.api_version().as_bytes()),
                b"kind" => write_string(&mut served, own.kind().as_bytes()),
                b"metadata" => served.extend_from_slice(&served_metadata),
                _ => served.extend_from_slice(member.value.bytes()),
            }
            served.push(b',');
        }
        close(&mut served, b'}');
        Object::from_compact(served.into_boxed_slice(), own).ok()
    }

    /// Protobuf has been through Go's types, so it can lack only the defaults of the kind's rules. One that has
    /// fields of a later release would lose them on its way to those defaults.
    pub(super) fn is_served_as_stored(&self, stored: &Object) -> bool {
        let is_decoded = self.kind.has_go_type()
            && stored.stored_format() == Format::Protobuf
            && stored.type_meta() == self.kind.type_meta();
        let Some(rules) = self.rules.as_ref().filter(|_| is_decoded && self.defaults.is_none()) else {
            return false;
        };
        if !rules.has_defaults() || self.recent.has(stored) {
            return true;
        }
        let mut unknown = Vec::new();
        match self.stored_decoder().stored(stored, &mut unknown) {
            Ok((mut object, _)) => !unknown.is_empty() || !rules.fill_defaults(&mut object.value),
            Err(_) => false,
        }
    }

    /// Without managedFields it is small, and takes the way of any object.
    fn served_metadata(&self, metadata: compact::Value<'_>) -> Option<Vec<u8>> {
        let mut rest = vec![b'{'];
        let mut managed_fields = None;
        for member in metadata.members() {
            if member.key.is("managedFields") {
                managed_fields = Some(member.value);
            } else {
                rest.extend_from_slice(member.text);
                rest.push(b',');
            }
        }
        close(&mut rest, b'}');
        let object = json!({"metadata": tree::parse(&rest).ok()?});
        let decoded = self.kind.decoder.decode_types(object, &mut Vec::new()).ok()?;
        let mut served = tree::to_vec(&decoded.value["metadata"]);
        if let Some(entries) = managed_fields {
            if !entries_stay(entries) {
                return None;
            }
            Editor::new(&mut served)
                .set("managedFields", entries.bytes(), |key| key > b"managedFields".as_slice());
        }
        Some(served)
    }
}

fn spells_type_plainly(object: &Object) -> bool {
    let Content::Json { index, .. } = object.content() else { return false };
    index.type_fields.ranges().iter().all(|range| !object.bytes()[range.clone()].contains(&b'\\'))
}

/// The field sets are checked in place, and the rest of the entries by reading and writing it.
fn entries_stay(entries: compact::Value<'_>) -> bool {
    let mut outline = vec![b'['];
    for entry in entries.elements() {
        outline.push(b'{');
        for member in entry.members() {
            if member.key.raw() != b"fieldsV1" {
                outline.extend_from_slice(member.text);
            } else if field_set_stays(&mut Cursor::new(member.value.bytes()), FIELD_SET_LEVELS) {
                outline.extend_from_slice(br#""fieldsV1":{}"#);
            } else {
                return false;
            }
            outline.push(b',');
        }
        close(&mut outline, b'}');
        outline.push(b',');
    }
    close(&mut outline, b']');
    let Ok(read) = Entries::read(&outline) else { return false };
    let written = tree::parse(&read.to_json());
    !read.0.is_empty() && written.is_ok_and(|written| tree::to_vec(&written) == outline)
}

fn field_set_stays(cursor: &mut Cursor<'_>, levels_left: usize) -> bool {
    if levels_left == 0 || cursor.peek() != Kind::Object {
        return false;
    }
    all_members(cursor, |key, cursor| match key {
        // It is written only beside other keys, and sorts before them.
        b"." => {
            (2..FIELD_SET_LEVELS).contains(&levels_left) && cursor.eat(b"{}") && cursor.clone().next_element()
        }
        _ => key_stays(key) && field_set_stays(cursor, levels_left - 1),
    })
}

fn key_stays(key: &[u8]) -> bool {
    match key {
        [b'f', b':', ..] => true,
        [b'k', b':', b'{', ..] | [b'v', b':', ..] if is_plain(&key[2..]) => true,
        _ => {
            let mut set = vec![b'{'];
            write_string(&mut set, key);
            set.extend_from_slice(b":{}}");
            let Ok(read) = FieldSet::read(compact::Value::new(&set)) else { return false };
            tree::parse(read.to_json().as_bytes()).is_ok_and(|written| tree::to_vec(&written) == set)
        }
    }
}

/// Keys have escapes and negative exponents of their own, and are otherwise written as any JSON.
fn is_plain(text: &[u8]) -> bool {
    !text.contains(&b'\\')
        && !text.windows(3).any(|three| matches!(three, [b'0'..=b'9', b'e', b'-']))
        && scratch::with(|compact| {
            format::json::compact(text, &Limits::new(), compact).is_ok()
                && **compact == *text
                && is_canonical(&mut Cursor::new(text), FIELD_SET_LEVELS)
        })
}
