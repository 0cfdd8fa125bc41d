//! What a codec may take for granted about any schema.

use std::collections::BTreeSet;

use crate::rules::SharedRules;
use crate::{Field, Layout, ListType, Message, SchemaError, ValueType};

const MAX_FIELD_NUMBER: u32 = (1 << 29) - 1;

pub(crate) fn messages(messages: &[Message]) -> Result<(), SchemaError> {
    let mut visits = vec![Visit::Pending; messages.len()];
    for index in 0..messages.len() {
        zero_value_is_finite(messages, index, &mut visits)?;
    }
    for message in messages {
        let mut names = BTreeSet::new();
        if message.has_type_fields() {
            names.extend(["kind", "apiVersion"]);
        }
        numbers(message)
            .and_then(|()| json_names(messages, message, &mut names))
            .and_then(|()| message.fields().iter().try_for_each(|field| merge_rules(messages, field)))
            .map_err(|cause| SchemaError::new(message.name(), cause))?;
    }
    Ok(())
}

fn numbers(message: &Message) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for Field { number, name, .. } in message.fields() {
        if !(1..=MAX_FIELD_NUMBER).contains(number) {
            return Err(format!("field `{name}` has number {number}, outside 1 to {MAX_FIELD_NUMBER}"));
        }
        if let (false, Some(first)) = (seen.insert(number), message.field(*number)) {
            return Err(format!("fields `{}` and `{name}` both have number {number}", first.name));
        }
    }
    Ok(())
}

fn json_names<'a>(
    all: &'a [Message],
    message: &'a Message,
    seen: &mut BTreeSet<&'a str>,
) -> Result<(), String> {
    for field in message.fields() {
        let name = field.name();
        match (field.layout, field.value_type) {
            (Layout::Inline, ValueType::Message(id)) if !all[id.index()].is_union() => {
                json_names(all, &all[id.index()], seen)?;
            }
            (Layout::Inline, _) => return Err(format!("field `{name}` is inline, but is not a JSON object")),
            _ if name.is_empty() => return Err(format!("field {} has no JSON name", field.number)),
            _ if !seen.insert(name) => return Err(format!("the JSON name `{name}` is used twice")),
            _ => {}
        }
    }
    Ok(())
}

fn merge_rules(all: &[Message], field: &Field) -> Result<(), String> {
    // Upstream has a few markers that mean nothing where they stand, and OpenAPI shows them all the same.
    if matches!(field.rules, SharedRules::Static(_)) {
        return Ok(());
    }
    let fault = |cause: &str| Err(format!("field `{}` {cause}", field.name));
    if field.layout != Layout::Repeated && (field.list_type().is_some() || field.patch_merge_key().is_some())
    {
        return fault("has a list type or merge key, but is not repeated");
    }
    if (field.list_type() == Some(ListType::Map)) != (field.list_map_keys().len() > 0) {
        return fault("needs both the list type Map and list map keys, or neither");
    }
    let mut members = BTreeSet::new();
    if let ValueType::Message(id) = field.value_type {
        json_names(all, &all[id.index()], &mut members)?;
    }
    let is_object = matches!(field.value_type, ValueType::Message(_) | ValueType::Json);
    if field.map_type().is_some() && field.layout != Layout::Map && !is_object {
        return fault("has a map type, but is not an object");
    }
    match field.list_map_keys().chain(field.patch_merge_key()).find(|key| !members.contains(key)) {
        Some(key) => fault(&format!("has the key `{key}`, which its elements lack")),
        None => Ok(()),
    }
}

#[derive(Clone, Copy)]
enum Visit {
    Pending,
    Open,
    Done,
}

/// Plain and inline fields are always written, so a cycle of them would never end.
fn zero_value_is_finite(all: &[Message], index: usize, visits: &mut [Visit]) -> Result<(), SchemaError> {
    match visits[index] {
        Visit::Pending => visits[index] = Visit::Open,
        Visit::Open => {
            let cause = "the message always contains itself; make a field on the way optional or repeated";
            return Err(SchemaError::new(all[index].name(), cause));
        }
        Visit::Done => return Ok(()),
    }
    for field in all[index].fields() {
        if let (Layout::Plain | Layout::Inline, ValueType::Message(id)) = (field.layout, field.value_type) {
            zero_value_is_finite(all, id.index(), visits)?;
        }
    }
    visits[index] = Visit::Done;
    Ok(())
}
