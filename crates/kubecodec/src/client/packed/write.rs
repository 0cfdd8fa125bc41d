//! From compact JSON to any serializer, with no tree between.

use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::Number;

use crate::format::json::compact::{Kind, Value};

pub(super) struct Json<'a>(pub Value<'a>);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(value) = *self;
        match value.kind() {
            Kind::Object => {
                serializer.collect_map(value.members().map(|member| (member.key.text(), Json(member.value))))
            }
            Kind::Array => serializer.collect_seq(value.elements().map(Json)),
            Kind::String => serializer.serialize_str(&value.as_text().unwrap_or_default()),
            Kind::Number => serialize_number(&String::from_utf8_lossy(value.bytes()), serializer),
            Kind::Bool => serializer.serialize_bool(value.as_bool() == Some(true)),
            Kind::Null => serializer.serialize_unit(),
        }
    }
}

/// An integer takes the narrowest of the types, since not every format has the wide ones.
fn serialize_number<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    if let Ok(integer) = text.parse() {
        serializer.serialize_i64(integer)
    } else if let Ok(integer) = text.parse() {
        serializer.serialize_u64(integer)
    } else if let Ok(integer) = text.parse() {
        serializer.serialize_i128(integer)
    } else if let Ok(integer) = text.parse() {
        serializer.serialize_u128(integer)
    } else {
        text.parse::<Number>().map_err(S::Error::custom)?.serialize(serializer)
    }
}
