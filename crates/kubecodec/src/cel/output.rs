//! The result of an expression, as JSON.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Number, Value as Json};

use super::environment::Purpose;
use super::library::to_text;
use super::meter::{Fault, Meter};
use super::value::{List, Map, Value};
use crate::error::{NAME_MAX, shortened};
use crate::format::json::tree;

const ENTRY_BYTES: usize = 4 * size_of::<Json>();

pub(super) fn to_json(value: &Value<'_>, purpose: Purpose, meter: &Meter) -> Result<Json, Fault> {
    let is_record =
        |value: &Value<'_>, name| matches!(value, Value::Map(Map::Built(_, Some(of))) if *of == name);
    let fits = match (purpose, value) {
        (Purpose::MatchCondition | Purpose::Validation, Value::Bool(_))
        | (Purpose::Message | Purpose::AuditAnnotation, Value::String(_))
        | (Purpose::AuditAnnotation, Value::Null) => true,
        (Purpose::ApplyConfiguration, _) => is_record(value, "Object"),
        (Purpose::JsonPatch, Value::List(list)) => {
            list.to_vec(meter)?.iter().all(|operation| is_record(operation, "JSONPatch"))
        }
        _ => false,
    };
    if !fits {
        return Err(Fault::new(format!("unsupported return type: {}", value.kind().name())));
    }
    convert(value, None, false, meter)
}

/// The type of a record must spell its path, which is `expected`. A path starts at a record that is not nested:
/// the result itself, or the value of a patch.
fn convert(value: &Value<'_>, expected: Option<&str>, is_nested: bool, meter: &Meter) -> Result<Json, Fault> {
    meter.hold(size_of::<Json>())?;
    Ok(match value {
        Value::Null => Json::Null,
        Value::Bool(flag) => Json::Bool(*flag),
        Value::Int(number) => Json::from(*number),
        Value::Uint(number) => Json::from(*number),
        Value::Double(number) => match value.whole_number().and_then(|whole| i64::try_from(whole).ok()) {
            Some(whole) => Json::from(whole),
            None => {
                Json::Number(Number::from_f64(*number).ok_or(Fault::new("JSON has only finite numbers"))?)
            }
        },
        Value::String(text) => {
            meter.hold(text.len())?;
            Json::from(&**text)
        }
        Value::Bytes(bytes) => {
            meter.hold(2 * bytes.len())?;
            Json::String(STANDARD.encode(bytes))
        }
        Value::Duration(_) | Value::Timestamp(_) => Json::String(to_text(value)?),
        Value::Optional(Some(held)) => convert(&held.content, expected, is_nested, meter)?,
        Value::List(List::Json(elements, _)) => {
            meter.hold(elements.iter().map(tree::memory).sum())?;
            Json::Array(elements.to_vec())
        }
        Value::Map(Map::Json(members, _)) => {
            meter.hold(members.iter().map(|(name, member)| name.len() + tree::memory(member)).sum())?;
            Json::Object((*members).clone())
        }
        Value::List(list) => {
            let elements = list.iter(meter).map(|element| convert(&element?, expected, true, meter));
            Json::Array(elements.collect::<Result<_, _>>()?)
        }
        Value::Map(map @ Map::Built(_, type_name)) => members(map, *type_name, expected, is_nested, meter)?,
        _ => return Err(Fault::new(format!("a {} cannot be written as JSON", value.kind().name()))),
    })
}

fn members(
    map: &Map<'_>,
    type_name: Option<&str>,
    expected: Option<&str>,
    is_nested: bool,
    meter: &Meter,
) -> Result<Json, Fault> {
    if let (Some(found), Some(expected)) = (type_name, expected)
        && found != expected
    {
        let (found, expected) = (shortened(found, NAME_MAX), shortened(expected, NAME_MAX));
        return Err(Fault::new(format!(
            "type mismatch: unexpected type name {found:?}, expected {expected:?}"
        )));
    }
    let is_operation = type_name == Some("JSONPatch");
    let is_checked = !is_operation && (expected.is_some() || !is_nested);
    let mut members = serde_json::Map::new();
    for key in map.keys() {
        let Value::String(name) = &key else { return Err(Fault::new("the keys of a map must be strings")) };
        meter.hold(ENTRY_BYTES + name.len() + type_name.map_or(0, str::len))?;
        let path = type_name.filter(|_| is_checked).map(|parent| format!("{parent}.{}", &**name));
        let member = map.member(&key, meter)?.unwrap_or(Value::Null);
        members
            .insert(name.to_string(), convert(&member, path.as_deref().or(expected), !is_operation, meter)?);
    }
    Ok(Json::Object(members))
}
