//! Where a tree differs from compact JSON, found in one pass and without building a second tree.

use std::ops::Range;

use serde_json::{Map, Value};

use super::{MAX_DEPTH, Reader};
use crate::format::json::compact::Kind;

/// A member or an element that the tree has otherwise.
pub(crate) struct Change<'v> {
    /// Empty for an element.
    pub name: &'v str,
    /// Its place among its siblings in the JSON.
    pub index: usize,
    /// Where the JSON has its value.
    pub range: Range<usize>,
    pub value: &'v Value,
    /// Empty unless both have a container with the same keys, or of the same length.
    pub within: Vec<Self>,
}

/// The changes to those members of the object that are `compared`, in the order of the JSON. `None` if the two
/// have other keys. An object that repeats a key, as a RawExtension may, differs from every tree.
pub(crate) fn changes<'v>(
    json: &[u8],
    value: &'v Value,
    compared: impl Fn(&str) -> bool,
) -> Option<Vec<Change<'v>>> {
    let (mut reader, mut found) = (Reader::new(json), Vec::new());
    let members = value.as_object().filter(|_| reader.cursor.peek() == Kind::Object)?;
    reader.compare_members(members, compared, MAX_DEPTH - 1, &mut found).then_some(found)
}

/// Whether [`parse`](super::parse) would give `value`, and meet no repeated key.
pub(crate) fn parses_as(json: &[u8], value: &Value) -> bool {
    let mut found = Vec::new();
    Reader::new(json).compare(value, MAX_DEPTH, &mut found) && found.is_empty()
}

/// Each method consumes a value, and tells whether it has the tree's shape. For a scalar that is its value.
impl Reader<'_> {
    #[inline(always)]
    fn compare<'v>(&mut self, value: &'v Value, levels_left: usize, found: &mut Vec<Change<'v>>) -> bool {
        match (self.cursor.peek(), value) {
            (Kind::String, Value::String(text)) => self.cursor.string().is(text),
            (Kind::Object, Value::Object(members)) if levels_left > 0 => {
                self.compare_members(members, any_member, levels_left - 1, found)
            }
            (Kind::Array, Value::Array(elements)) if levels_left > 0 => {
                self.compare_elements(elements, levels_left - 1, found)
            }
            (Kind::Object | Kind::Array | Kind::String, _) => {
                self.cursor.value();
                false
            }
            _ => self.read(0).is_ok_and(|scalar| scalar == *value),
        }
    }

    fn compare_members<'v>(
        &mut self,
        members: &'v Map<String, Value>,
        compared: impl Fn(&str) -> bool,
        levels_left: usize,
        found: &mut Vec<Change<'v>>,
    ) -> bool {
        let (mut count, first_matched) = (0, self.matched.len());
        self.cursor.enter();
        while let Some(key) = self.cursor.next_key() {
            let twin = members.get_key_value(&*self.text(key));
            if let Some((_, member)) = twin {
                self.matched.push(std::ptr::from_ref(member).addr());
            }
            match twin {
                Some((name, member)) if compared(name) => {
                    self.compare_part(name, count, member, levels_left, found);
                }
                _ => _ = self.cursor.value(),
            }
            count += 1;
        }
        // By the count alone, a repeated key would pass for a member that only the tree has.
        let matched = &mut self.matched[first_matched..];
        matched.sort_unstable();
        let matches_each_once = matched.len() == members.len() && matched.is_sorted_by(|a, b| a < b);
        self.matched.truncate(first_matched);
        matches_each_once && count == members.len()
    }

    fn compare_elements<'v>(
        &mut self,
        elements: &'v [Value],
        levels_left: usize,
        found: &mut Vec<Change<'v>>,
    ) -> bool {
        let mut count = 0;
        self.cursor.enter();
        while self.cursor.next_element() {
            match elements.get(count) {
                Some(element) => self.compare_part("", count, element, levels_left, found),
                None => _ = self.cursor.value(),
            }
            count += 1;
        }
        count == elements.len()
    }

    #[inline(always)]
    fn compare_part<'v>(
        &mut self,
        name: &'v str,
        index: usize,
        value: &'v Value,
        levels_left: usize,
        found: &mut Vec<Change<'v>>,
    ) {
        let (start, first_within) = (self.cursor.position(), found.len());
        let has_same_shape = self.compare(value, levels_left, found);
        if !has_same_shape {
            found.truncate(first_within);
        }
        if !has_same_shape || found.len() > first_within {
            let within = found.drain(first_within..).collect();
            found.push(Change { name, index, range: start..self.cursor.position(), value, within });
        }
    }
}

fn any_member(_: &str) -> bool {
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::format::json::compact;
    use crate::format::json::tree::{parse, to_vec};
    use crate::limits::Limits;
    use crate::testing::{any_json, seeded};

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn comparing_in_place_is_as_parsing_and_comparing(
            value in any_json(),
            (place, byte) in (any::<prop::sample::Index>(), b'0'..=b'z'),
        ) {
            let (mut json, mut compacted) = (to_vec(&value), Vec::new());
            let value = parse(&json).unwrap();
            assert!(parses_as(&json, &value));
            for longer in [json!([value, 1]), json!({"a": value, "b": 1})] {
                let shorter = [json!([value]), json!({"a": value})];
                assert!(shorter.iter().all(|shorter| {
                    !parses_as(&to_vec(shorter), &longer) && !parses_as(&to_vec(&longer), shorter)
                }));
            }
            *place.get_mut(&mut json) = byte;
            if compact(&json, &Limits::new(), &mut compacted).is_ok() {
                assert_eq!(parses_as(&compacted, &value), parse(&compacted).is_ok_and(|other| other == value));
            }
        }
    }
}
