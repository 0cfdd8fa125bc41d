//! The keys by which the elements of a list of type map are told apart.

use std::hash::{Hash, Hasher};

use serde_json::Value;

/// An element, which is equal to any other with the same keys.
#[derive(Clone, Copy)]
pub(super) struct Keyed<'a> {
    pub element: &'a Value,
    pub keys: &'a [String],
}

impl<'a> Keyed<'a> {
    fn parts(self) -> impl Iterator<Item = Option<&'a Value>> {
        self.keys.iter().map(move |key| self.element.get(key))
    }

    /// Whether it has every key, as a scalar.
    pub(super) fn is_complete(self) -> bool {
        self.parts().all(|part| matches!(part, Some(Value::Bool(_) | Value::Number(_) | Value::String(_))))
    }

    /// An object with only the keys.
    pub(super) fn shown(self) -> Value {
        let members = self.keys.iter().zip(self.parts());
        members.filter_map(|(key, part)| Some((key.as_str(), part?.clone()))).collect()
    }
}

impl PartialEq for Keyed<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.parts().eq(other.parts())
    }
}

impl Eq for Keyed<'_> {}

impl Hash for Keyed<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().for_each(|part| part.hash(state));
    }
}
