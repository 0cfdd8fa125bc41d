//! The fields of a value, and what the rules make of a set.

use std::collections::btree_map::Entry;

use serde_json::{Map, Value};

use super::elements;
use crate::fieldset::FieldSet;
use crate::fieldset::path::PathElement;
use crate::fieldset::rules::{FREE_FORM, Form, Type};

/// What a manager owns by applying `value`: its leaves, list elements, map entries and empty structs.
pub(crate) fn fields_of(value_type: Type<'_>, value: &Value) -> FieldSet {
    let mut set = FieldSet::new();
    match value_type.form_of(value) {
        Form::List(list) if !list.is_atomic() => {
            for (step, element) in elements(list, Some(value)) {
                match set.children.entry(step) {
                    Entry::Occupied(mut repeated) => _ = repeated.insert(FieldSet::leaf()),
                    Entry::Vacant(place) => {
                        place.insert(fields_of(value_type.element(), element)).is_member = true
                    }
                }
            }
        }
        Form::Map(map) if !map.is_atomic => {
            for (name, member) in value.as_object().into_iter().flatten() {
                let mut part = fields_of(value_type.member_or_atomic(name), member);
                part.is_member |= is_owned_itself(value_type, name, member);
                set.attach(|| PathElement::field(name), part);
            }
        }
        _ => set.is_member = true,
    }
    set
}

/// Whether an apply owns a member beside what is in it: a blank one, or an entry of a map.
pub(super) fn is_owned_itself(object_type: Type<'_>, name: &str, member: &Value) -> bool {
    member.is_null() || member.as_object().is_some_and(Map::is_empty) || !object_type.declares(name)
}

/// Adds each struct field that the set has something in, so that pruning takes it along when it empties.
pub(crate) fn with_struct_fields(value_type: Type<'_>, mut set: FieldSet) -> FieldSet {
    add_struct_fields(value_type, &mut set);
    set
}

fn add_struct_fields(value_type: Type<'_>, set: &mut FieldSet) {
    for (step, child) in set.children.iter_mut().filter(|(_, child)| !child.children.is_empty()) {
        child.is_member |= matches!(step, PathElement::Field(name) if value_type.declares(name));
        if let Some(child_type) = value_type.at(step) {
            add_struct_fields(child_type, child);
        }
    }
}

/// The containers that `set` has parts of, although a schema has since made them atomic.
pub(crate) fn divided_atomic(value_type: Type<'_>, set: &FieldSet) -> FieldSet {
    let mut divided = FieldSet::new();
    for (step, child) in set.children.iter().filter(|(_, child)| !child.children.is_empty()) {
        let Some(child_type) = value_type.at(step) else { continue };
        let found = match child_type.form_of(&Value::Null) {
            Form::Map(map) if map.fields.is_empty() && map.others == Some(FREE_FORM) => continue,
            Form::Map(map) if map.is_atomic => FieldSet::leaf(),
            Form::List(list) if list.is_atomic() => FieldSet::leaf(),
            _ => divided_atomic(child_type, child),
        };
        divided.attach(|| step.clone(), found);
    }
    divided
}
