//! The defaults that follow from a kind's schema.

use serde_json::Value;

use super::Kind;
use crate::error::Result;
use crate::fieldset::rules::{Form, Type};

impl Kind {
    /// A Go type has only those of its list keys. Tells whether it may have changed anything.
    pub(crate) fn apply_defaults(&self, value: &mut Value) -> Result<bool> {
        if let Some(structural) = self.structural() {
            structural.apply_defaults(value, &self.codec().limits)?;
            return Ok(true);
        }
        Ok(self.has_go_type() && default_keys(self.root(), value))
    }
}

/// Gives list elements the key fields by which they are owned, such as a port's `protocol`. Tells whether any
/// lacked one.
fn default_keys(value_type: Type<'_>, value: &mut Value) -> bool {
    if !value_type.has_key_defaults() {
        return false;
    }
    let mut is_changed = false;
    match (value_type.form_of(value), value) {
        (Form::Map(_), Value::Object(members)) => {
            for (name, member) in
                members.iter_mut().filter(|(_, member)| member.is_object() || member.is_array())
            {
                is_changed |= default_keys(value_type.member_or_atomic(name), member);
            }
        }
        (Form::List(list), Value::Array(elements)) => {
            for element in elements {
                for (name, default) in list.key_defaults() {
                    if let Some(members) =
                        element.as_object_mut().filter(|members| !members.contains_key(name))
                    {
                        members.insert(name.clone(), default.clone());
                        is_changed = true;
                    }
                }
                is_changed |= default_keys(value_type.element(), element);
            }
        }
        _ => {}
    }
    is_changed
}
