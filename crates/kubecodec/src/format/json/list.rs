//! Takes a JSON list apart into its items and the outline around them, from whole or partial input.

use bytes::Bytes;

use super::indexed::Indexed;
use super::token::skip_space;
use super::validate::{compact_member_value, compact_value, unexpected};
use crate::error::{Error, Result};
use crate::format::json::compact::Value;
use crate::limits::Limits;

#[derive(Debug)]
pub(crate) enum ListEvent {
    /// The array begins: the outline so far is all that precedes the first item.
    Opened,
    Item(Indexed),
    /// The list has ended, and the outline is whole.
    Closed,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Start,
    Member,
    FirstItem,
    AfterItem,
    AfterMember,
}

#[derive(Debug)]
pub(crate) struct ListScanner {
    key: &'static str,
    limits: Limits,
    state: State,
    outline: Vec<u8>,
    gap: Option<usize>,
    has_key: bool,
    count: usize,
}

impl ListScanner {
    /// The items are the elements of the root's member `key`.
    pub(crate) fn new(key: &'static str, limits: Limits) -> Self {
        Self { key, limits, state: State::Start, outline: Vec::new(), gap: None, has_key: false, count: 0 }
    }

    /// The list without its items, compact, as far as it has been read.
    pub(crate) fn outline(&self) -> &[u8] {
        &self.outline
    }

    /// Where in the outline the items belong, once the array has begun.
    pub(crate) fn gap(&self) -> Option<usize> {
        self.gap
    }

    /// Reads on from `at`. After `ErrorKind::Truncated`, call again with more input from the new `at`.
    pub(crate) fn next(&mut self, input: &Bytes, at: &mut usize) -> Result<ListEvent> {
        loop {
            let outline_length = self.outline.len();
            let (end, step) =
                self.advance(input, *at).inspect_err(|_| self.outline.truncate(outline_length))?;
            self.limits.check_object_size(self.outline.len()).map_err(|error| error.at_byte(*at))?;
            *at = end;
            if let Some(step) = step {
                return Ok(step);
            }
        }
    }

    /// Takes one step, or changes nothing but the outline.
    fn advance(&mut self, input: &Bytes, at: usize) -> Result<(usize, Option<ListEvent>)> {
        let at = skip_space(input, at);
        let (state, step) = match (self.state, input.get(at)) {
            (State::Start, Some(b'{')) | (State::AfterMember, Some(b',')) => (State::Member, None),
            (State::Start, _) => return Err(unexpected(input, at, "an object")),
            (State::Member, Some(b'}')) if self.outline == b"{" => (State::Start, Some(ListEvent::Closed)),
            (State::Member, Some(b'"')) => return self.member(input, at),
            (State::Member, _) => return Err(unexpected(input, at, "a key in double quotes")),
            (State::FirstItem | State::AfterItem, Some(b']')) => (State::AfterMember, None),
            (State::FirstItem, _) => return self.item(input, at),
            (State::AfterItem, Some(b',')) => return self.item(input, at + 1),
            (State::AfterItem, _) => return Err(unexpected(input, at, "`,` or `]`")),
            (State::AfterMember, Some(b'}')) => (State::Start, Some(ListEvent::Closed)),
            (State::AfterMember, _) => return Err(unexpected(input, at, "`,` or `}`")),
        };
        self.outline.push(input[at]);
        self.state = state;
        Ok((at + 1, step))
    }

    fn member(&mut self, input: &Bytes, start: usize) -> Result<(usize, Option<ListEvent>)> {
        let key_start = self.outline.len();
        let colon = skip_space(input, compact_value(input, start, &self.limits, &mut self.outline)?);
        if input.get(colon) != Some(&b':') {
            return Err(unexpected(input, colon, "`:`"));
        }
        let is_key = Value::new(&self.outline[key_start..]).as_str().is_some_and(|key| key.is(self.key));
        if is_key && self.has_key {
            return Err(Error::invalid(format!("the key `{}` is repeated", self.key)).at_byte(start));
        }
        self.outline.push(b':');
        let value = skip_space(input, colon + 1);
        if is_key && input.get(value) == Some(&b'[') {
            self.outline.push(b'[');
            (self.state, self.gap, self.has_key) = (State::FirstItem, Some(self.outline.len()), true);
            return Ok((value + 1, Some(ListEvent::Opened)));
        }
        let end = compact_member_value(input, value, &self.limits, &mut self.outline)?;
        if end == input.len() {
            // A number may go on in the input that is yet to come.
            return Err(unexpected(input, end, "`,` or `}`"));
        }
        if is_key && input[value] != b'n' {
            return Err(Error::invalid("expected an array").in_field(self.key).at_byte(value));
        }
        self.has_key |= is_key;
        self.state = State::AfterMember;
        Ok((end, None))
    }

    fn item(&mut self, input: &Bytes, start: usize) -> Result<(usize, Option<ListEvent>)> {
        let (item, end) = Indexed::read(input, start, &self.limits)
            .map_err(|error| error.in_element(self.count).in_field(self.key))?;
        self.count += 1;
        self.state = State::AfterItem;
        Ok((end, Some(ListEvent::Item(item))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    #[test]
    fn gives_the_same_parts_however_the_input_is_split() {
        let text = br#"{ "n": 120, "it\u0065ms" : [ {"a": 1}, {} ,{"items":[2]} ], "kind":"AList" }"#;
        for size in 1..=text.len() {
            let (mut scanner, mut items) = (ListScanner::new("items", Limits::new()), Vec::new());
            let (mut at, mut available) = (0, size);
            loop {
                match scanner.next(&Bytes::from_static(&text[..available]), &mut at) {
                    Ok(ListEvent::Opened) => {}
                    Ok(ListEvent::Item(item)) => items.push(item.bytes),
                    Ok(ListEvent::Closed) => break,
                    Err(error) => {
                        assert_eq!(error.kind(), ErrorKind::Truncated);
                        available = text.len().min(available + size);
                    }
                }
            }
            assert_eq!(items, [r#"{"a":1}"#, "{}", r#"{"items":[2]}"#]);
            assert_eq!(scanner.outline(), br#"{"n":120,"it\u0065ms":[],"kind":"AList"}"#);
            assert_eq!(scanner.gap(), Some(23));
        }
    }
}
