//! A place in the object that is defaulted or prepared.

use std::cell::Cell;
use std::ops::Deref;

use serde_json::{Map, Value};

use super::at::{is_zero, lookup, names};

/// Reads as its value, and notes whether that was changed. A path is names with dots, and empty for the value
/// itself.
pub(crate) struct Edit<'a> {
    value: &'a mut Value,
    is_changed: &'a Cell<bool>,
}

impl Edit<'_> {
    /// Tells whether `change` changed anything.
    pub(crate) fn run(value: &mut Value, change: impl FnOnce(&mut Edit<'_>)) -> bool {
        let is_changed = Cell::new(false);
        change(&mut Edit { value, is_changed: &is_changed });
        is_changed.get()
    }

    /// The value at `path`, if it is there.
    pub(crate) fn at(&mut self, path: &str) -> Option<Edit<'_>> {
        let mut value = &mut *self.value;
        for name in names(path) {
            value = value.get_mut(name)?;
        }
        (!value.is_null()).then_some(Edit { value, is_changed: self.is_changed })
    }

    /// The elements of the list at `path`, or the values of the map.
    pub(crate) fn each(&mut self, path: &str) -> impl Iterator<Item = Edit<'_>> {
        let is_changed = self.is_changed;
        let (elements, members) = match self.at(path).map(|found| found.value) {
            Some(Value::Array(elements)) => (Some(elements), None),
            Some(Value::Object(members)) => (None, Some(members.values_mut())),
            _ => (None, None),
        };
        let values = elements.into_iter().flatten().chain(members.into_iter().flatten());
        values.map(move |value| Edit { value, is_changed })
    }

    /// Null removes the field.
    pub(crate) fn set(&mut self, path: &str, value: impl Into<Value>) {
        let value = value.into();
        if value.is_null() {
            self.take(path);
        } else if *lookup(self.value, path) != value {
            *self.make(path) = value;
        }
    }

    /// Sets a field that is absent or zero. For a pointer, test with `is_null` and [`set`](Self::set) it.
    pub(crate) fn fill(&mut self, path: &str, value: impl Into<Value>) {
        if is_zero(lookup(self.value, path)) {
            self.set(path, value);
        }
    }

    /// Sets an entry of the map at `path`, whose key may have dots.
    pub(crate) fn insert(&mut self, path: &str, key: &str, value: impl Into<Value>) {
        let value = value.into();
        if lookup(self.value, path)[key] != value {
            *member(self.make(path), key) = value;
        }
    }

    /// Adds to the list at `path`.
    pub(crate) fn push(&mut self, path: &str, element: impl Into<Value>) {
        match self.make(path) {
            Value::Array(elements) => elements.push(element.into()),
            other => *other = Value::Array(vec![element.into()]),
        }
    }

    /// Removes the elements of the list at `path` that are not to be kept.
    pub(crate) fn retain(&mut self, path: &str, is_kept: impl Fn(&Value) -> bool) {
        if let Some(Edit { value: Value::Array(elements), is_changed }) = self.at(path)
            && !elements.iter().all(&is_kept)
        {
            elements.retain(is_kept);
            is_changed.set(true);
        }
    }

    /// Removes a field, and gives its value or null.
    pub(crate) fn take(&mut self, path: &str) -> Value {
        let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
        self.remove(parent, name)
    }

    /// Removes an entry of the map at `path`, whose key may have dots.
    pub(crate) fn remove(&mut self, path: &str, key: &str) -> Value {
        let removed =
            self.at(path).and_then(|map| map.value.as_object_mut()?.remove(key)).unwrap_or_default();
        if !removed.is_null() {
            self.is_changed.set(true);
        }
        removed
    }

    fn make(&mut self, path: &str) -> &mut Value {
        self.is_changed.set(true);
        names(path).fold(self.value, member)
    }
}

/// Whatever is in the way becomes an object.
fn member<'a>(value: &'a mut Value, name: &str) -> &'a mut Value {
    if !value.is_object() {
        *value = Map::new().into();
    }
    &mut value[name]
}

impl Deref for Edit<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.value
    }
}
