//! The defaults that follow from a kind's schema.

use serde_json::Value;

use super::Kind;
use crate::error::Result;
use crate::fieldset::rules::{Form, Identity, Type};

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
            let keys = if let Identity::Keys(keys) = &list.identity { &keys[..] } else { &[] };
            // Go leaves out a zero.
            let defaults = keys.iter().filter_map(|(name, default)| Some((name, default.as_ref()?)));
            let defaults =
                defaults.filter(|(_, default)| **default != "" && **default != 0 && **default != false);
            for element in elements {
                for (name, default) in defaults.clone() {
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
