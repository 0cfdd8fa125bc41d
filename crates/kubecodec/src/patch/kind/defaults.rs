//! The defaults that follow from a kind's schema.

use serde_json::Value;

use super::Kind;
use crate::error::Result;
use crate::fieldset::rules::{Form, Identity, Type};

impl Kind {
    /// A Go type has only those of its list keys.
    pub(crate) fn apply_defaults(&self, value: &mut Value) -> Result<()> {
        if let Some(structural) = self.structural() {
            structural.apply_defaults(value, &self.codec().limits)?;
        } else if self.has_go_type() {
            default_keys(self.root(), value);
        }
        Ok(())
    }
}

/// Gives list elements the key fields by which they are owned, such as a port's `protocol`.
fn default_keys(value_type: Type<'_>, value: &mut Value) {
    match (value_type.form_of(value), value) {
        (Form::Map(_), Value::Object(members)) => {
            members
                .iter_mut()
                .filter(|(_, member)| member.is_object() || member.is_array())
                .for_each(|(name, member)| default_keys(value_type.member_or_atomic(name), member));
        }
        (Form::List(list), Value::Array(elements)) => {
            let keys = if let Identity::Keys(keys) = &list.identity { &keys[..] } else { &[] };
            // Go leaves out a zero.
            let defaults = keys.iter().filter_map(|(name, default)| Some((name, default.as_ref()?)));
            let defaults =
                defaults.filter(|(_, default)| **default != "" && **default != 0 && **default != false);
            for element in elements {
                for (name, default) in defaults.clone() {
                    if let Some(members) = element.as_object_mut() {
                        members.entry(name).or_insert_with(|| default.clone());
                    }
                }
                default_keys(value_type.element(), element);
            }
        }
        _ => {}
    }
}
