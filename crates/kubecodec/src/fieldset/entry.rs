//! `metadata.managedFields`: which manager owns which fields.

use std::time::SystemTime;

use kubecodec_schema::Schema;

use super::rules::{Rules, Type};
use super::{FieldSet, Path, SharedSet};
use crate::codec::Codec;
use crate::error::{Error, Result};
use crate::format::go::time::{self, Instant, Precision};
use crate::format::json::compact::{Kind, Value};
use crate::object::Object;

/// How a manager came by its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// By server-side apply.
    Apply,
    /// By any other write.
    Update,
}

impl Operation {
    #[cfg(feature = "patch")]
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Apply => "Apply",
            Self::Update => "Update",
        }
    }
}

/// The order of the keys in an entry's JSON.
#[cfg(feature = "patch")]
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum KeyOrder {
    /// As a built-in kind has them.
    Struct,
    /// As a custom resource has them.
    Sorted,
}

type ReadFields = fn(Value<'_>) -> Result<SharedSet>;

/// One entry of managedFields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub(crate) manager: String,
    pub(crate) operation: Operation,
    pub(crate) api_version: String,
    /// Seconds since 1970.
    pub(crate) time: Option<i64>,
    pub(crate) fields: SharedSet,
    pub(crate) subresource: String,
}

impl Entry {
    /// The name of the field manager.
    pub fn manager(&self) -> &str {
        &self.manager
    }

    /// How it came by the fields.
    pub fn operation(&self) -> Operation {
        self.operation
    }

    /// The version of the kind to which the paths refer.
    pub fn api_version(&self) -> &str {
        &self.api_version
    }

    /// When the manager last changed the object.
    pub fn time(&self) -> Option<SystemTime> {
        time::to_system_time(self.time?)
    }

    /// The subresource that it wrote to, if any.
    pub fn subresource(&self) -> Option<&str> {
        Some(&*self.subresource).filter(|name| !name.is_empty())
    }

    /// The fields that it owns.
    pub fn fields(&self) -> &FieldSet {
        &self.fields
    }

    /// Reads the compact JSON of managedFields.
    pub(crate) fn read_all(entries: Value<'_>, read_fields: ReadFields) -> Result<Vec<Self>> {
        let read = |(index, entry)| Self::read(entry, read_fields).map_err(|error| error.in_element(index));
        match entries.kind() {
            Kind::Array | Kind::Null => entries.elements().enumerate().map(read).collect(),
            other => Err(other.instead_of("an array")),
        }
        .map_err(|error| error.in_field("managedFields").in_field("metadata"))
    }

    fn read(entry: Value<'_>, read_fields: ReadFields) -> Result<Self> {
        let members: Vec<_> = entry.members().filter(|member| member.value.kind() != Kind::Null).collect();
        let get = |name| members.iter().rfind(|member| member.key.is(name)).map(|member| member.value);
        let expected = |what: &str, name| Error::invalid(format!("expected {what}")).in_field(name);
        let text = |name| match get(name) {
            Some(value) => value.as_text().map(String::from).ok_or_else(|| expected("a string", name)),
            None => Ok(String::new()),
        };
        let operation = match &*text("operation")? {
            "Apply" => Operation::Apply,
            "Update" => Operation::Update,
            _ => return Err(expected("Apply or Update", "operation")),
        };
        let api_version = text("apiVersion")?;
        if api_version.is_empty() {
            return Err(expected("a version", "apiVersion"));
        }
        if text("fieldsType")? != "FieldsV1" {
            return Err(expected("FieldsV1", "fieldsType"));
        }
        let time = match text("time")?.as_bytes() {
            [] => None,
            time => {
                let time = time::parse(time, Precision::Seconds).ok_or_else(|| expected("a time", "time"))?;
                Some(time.seconds).filter(|_| time != Instant::ZERO)
            }
        };
        let fields =
            get("fieldsV1").map(read_fields).transpose().map_err(|error| error.in_field("fieldsV1"))?;
        let (manager, subresource) = (text("manager")?, text("subresource")?);
        Ok(Self { manager, operation, api_version, time, fields: fields.unwrap_or_default(), subresource })
    }

    /// The value of managedFields, as Go writes it.
    #[cfg(feature = "patch")]
    pub(crate) fn all_to_json(entries: &[&Self], order: KeyOrder) -> Vec<u8> {
        let mut json = vec![b'['];
        for entry in entries {
            entry.write_json(order, &mut json);
            json.push(b',');
        }
        crate::format::json::edit::close(&mut json, b']');
        json
    }

    #[cfg(feature = "patch")]
    fn write_json(&self, order: KeyOrder, out: &mut Vec<u8>) {
        use crate::format::json::compact::write_string;
        use crate::format::json::edit::close;
        use crate::format::json::write_html_escaped;

        let time = self.time.map(time::format).unwrap_or_default();
        let mut members = [
            ("manager", Some(&*self.manager)),
            ("operation", Some(self.operation.name())),
            ("apiVersion", Some(&self.api_version)),
            ("time", Some(&time)),
            ("fieldsType", Some("FieldsV1")),
            ("fieldsV1", None),
            ("subresource", Some(&self.subresource)),
        ];
        if order == KeyOrder::Sorted {
            members.sort_unstable();
        }
        out.push(b'{');
        for (name, text) in members.into_iter().filter(|&(_, text)| text != Some("")) {
            write_string(out, name.as_bytes());
            out.push(b':');
            match (text, order) {
                (Some(text), _) => write_string(out, text.as_bytes()),
                (None, KeyOrder::Struct) => write_html_escaped(self.fields.json().as_bytes(), out),
                (None, KeyOrder::Sorted) => out.extend_from_slice(self.fields.sorted_json()),
            }
            out.push(b',');
        }
        close(out, b'}');
    }
}

/// The managedFields of one object. See the [module](super) for an example.
#[derive(Clone, Debug)]
pub struct ManagedFields {
    entries: Vec<Entry>,
    /// Those of a built-in kind.
    rules: Option<&'static Rules>,
}

impl ManagedFields {
    /// Reads the entries of an object in any format. It may have none.
    ///
    /// # Errors
    /// If an entry is malformed, or lacks its operation, version or `fieldsType`.
    pub fn of(object: &Object) -> Result<Self> {
        static BUILT_IN: Schema = Schema::builtin();
        let json = Codec::new().field_json(object, &["metadata", "managedFields"])?;
        let entries = json.map(|json| Entry::read_all(Value::new(&json), SharedSet::read));
        let message = BUILT_IN.kind(object.type_meta().api_version(), object.type_meta().kind());
        let rules = message.map(|message| &**Rules::of_message(&BUILT_IN, message));
        Ok(Self { entries: entries.transpose()?.unwrap_or_default(), rules })
    }

    /// The entries, in the object's order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The entries that own `path`, or the atomic value that it leads into, such as a Deployment's selector.
    ///
    /// Which values are atomic is known for built-in kinds. In others, a value counts as atomic if nobody
    /// owns a part of it.
    pub fn owners(&self, path: &Path) -> impl Iterator<Item = &Entry> + use<'_> {
        let nodes =
            |length: usize| self.entries.iter().filter_map(move |entry| entry.fields.at(&path.0[..length]));
        let known = (1..=path.0.len()).take_while(|&length| nodes(length).next().is_some()).count();
        let is_atomic = nodes(known).all(|node| node.children.is_empty())
            && (self.rules.and_then(|rules| path.0[..known].iter().try_fold(rules.root(), Type::at)))
                .is_none_or(|value| !value.is_always_granular());
        let owned = if is_atomic { Path(path.0[..known].to_vec()) } else { path.clone() };
        self.entries.iter().filter(move |entry| entry.fields.contains(&owned))
    }
}
