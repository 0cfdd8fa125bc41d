//! Changes the members of compact JSON objects, and leaves every other byte as it is.

use std::ops::Range;

use super::compact::{Cursor, Kind, Value, write_string};
use super::cuts::write_except;
use crate::error::Result;

/// One object within a document. A new member goes before the first key that `follows` it, or else last.
pub(crate) struct Editor<'a> {
    json: &'a mut Vec<u8>,
    start: usize,
}

impl<'a> Editor<'a> {
    pub(crate) fn new(json: &'a mut Vec<u8>) -> Self {
        Self { json, start: 0 }
    }

    /// Goes into the member `name`, which is made an object if it is absent or null.
    pub(crate) fn enter(mut self, name: &str, follows: impl Fn(&[u8]) -> bool) -> Result<Self> {
        let value =
            self.find(name, follows, &mut Vec::new()).unwrap_or_else(|gap| self.add(gap, name, b"{}"));
        match Value::new(&self.json[value.clone()]).kind() {
            Kind::Object => {}
            Kind::Null => _ = self.json.splice(value.clone(), *b"{}"),
            other => return Err(other.instead_of("an object").in_field(name)),
        }
        Ok(Self { start: value.start, ..self })
    }

    /// `value` is compact JSON. A key that was repeated comes once afterwards.
    pub(crate) fn set(mut self, name: &str, value: &[u8], follows: impl Fn(&[u8]) -> bool) {
        let mut earlier = Vec::new();
        match self.find(name, follows, &mut earlier) {
            Ok(old) => _ = self.json.splice(old, value.iter().copied()),
            Err(gap) => _ = self.add(gap, name, value),
        }
        if !earlier.is_empty() {
            *self.json = without_members(self.json, &earlier);
        }
    }

    pub(crate) fn remove(self, name: &str) {
        let mut cursor = Cursor::new(self.json);
        let mut starts = Vec::new();
        cursor.seek(self.start + 1);
        while cursor.next_element() {
            let (start, key) = (cursor.position(), cursor.string().bytes());
            cursor.enter();
            cursor.value();
            starts.extend((*key == *name.as_bytes()).then_some(start));
        }
        *self.json = without_members(self.json, &starts);
    }

    /// Where the member has its value, or else where it belongs. Of repeats the last counts, as in Go.
    fn find(
        &self,
        name: &str,
        follows: impl Fn(&[u8]) -> bool,
        earlier: &mut Vec<usize>,
    ) -> Result<Range<usize>, usize> {
        let mut cursor = Cursor::new(self.json);
        cursor.seek(self.start + 1);
        let (mut found, mut place) = (None, None);
        while cursor.next_element() {
            let (key_start, key) = (cursor.position(), cursor.string().bytes());
            cursor.enter();
            let value_start = cursor.position();
            cursor.value();
            if *key == *name.as_bytes() {
                earlier.extend(found.replace((key_start, value_start..cursor.position())).map(|old| old.0));
            } else if place.is_none() && follows(&key) {
                place = Some(key_start);
            }
        }
        found.map(|(_, value)| value).ok_or(place.unwrap_or(cursor.position() - 1))
    }

    /// Puts a member before the key or the closing brace at `gap`, and tells where its value is.
    fn add(&mut self, gap: usize, name: &str, value: &[u8]) -> Range<usize> {
        let (is_last, end) = (self.json[gap] == b'}', self.json.len());
        if is_last && gap > self.start + 1 {
            self.json.push(b',');
        }
        write_string(self.json, name.as_bytes());
        self.json.push(b':');
        let start = gap + self.json.len() - end;
        self.json.extend_from_slice(value);
        if !is_last {
            self.json.push(b',');
        }
        self.json[gap..].rotate_left(end - gap);
        start..start + value.len()
    }
}

/// `json` without the members whose keys are at `starts`, in ascending order and at any depth.
pub(crate) fn without_members(json: &[u8], starts: &[usize]) -> Vec<u8> {
    let mut cursor = Cursor::new(json);
    let mut out = Vec::with_capacity(json.len());
    for &start in starts {
        let is_inside_earlier_cut = start < cursor.position();
        if is_inside_earlier_cut {
            continue;
        }
        out.extend_from_slice(&json[cursor.position()..start]);
        cursor.seek(start);
        cursor.next_key();
        cursor.value();
        if !cursor.eat(b",") {
            out.pop_if(|last| *last == b',');
        }
    }
    out.extend_from_slice(&json[cursor.position()..]);
    out
}

/// Ends the object that is open in `out`, after a comma, with what `cuts` leave of the members of `json`.
#[inline]
pub(crate) fn close_with_members(json: &[u8], cuts: [&[Range<usize>]; 2], out: &mut Vec<u8>) {
    write_except(&json[..json.len() - 1], 1, cuts, out);
    close(out, b'}');
}

/// Ends a container whose last member may have been followed by a comma.
#[inline]
pub(crate) fn close(out: &mut Vec<u8>, bracket: u8) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_json, any_text, seeded};

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn sets_what_a_tree_would(other in any_json(), key in any_text(), value in any_json(), first: bool) {
            let mut tree = serde_json::json!({"a": other, "z": {"z": 1}});
            let mut json = tree.to_string().into_bytes();
            for parent in ["m", "z"] {
                let editor = Editor::new(&mut json).enter(parent, |_| first).unwrap();
                editor.set(&key, value.to_string().as_bytes(), |_| first);
                tree[parent][&key] = value.clone();
            }
            prop_assert_eq!(serde_json::from_slice::<serde_json::Value>(&json).unwrap(), tree);
        }
    }
}
