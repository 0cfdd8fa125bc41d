//! Look-ups in compact JSON.

use std::borrow::Cow;

use super::{Cursor, Kind, Str};

/// Exactly one value. A look-up passes over the value, so descending level by level through deep
/// input is quadratic: use a [`Cursor`] for that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value<'a>(&'a [u8]);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member<'a> {
    pub key: Str<'a>,
    pub value: Value<'a>,
    /// `"key":value`.
    pub text: &'a [u8],
}

impl<'a> Value<'a> {
    #[inline]
    pub(crate) const fn new(json: &'a [u8]) -> Self {
        Self(json)
    }

    #[inline]
    pub(crate) fn bytes(self) -> &'a [u8] {
        self.0
    }

    #[inline]
    pub(crate) fn kind(self) -> Kind {
        Kind::of(self.0[0])
    }

    /// The members of an object; none for any other value.
    pub(crate) fn members(self) -> impl Iterator<Item = Member<'a>> + Clone {
        self.children(Kind::Object, move |cursor| {
            let start = cursor.position();
            let key = cursor.string();
            cursor.enter();
            let value = cursor.value();
            Member { key, value, text: &self.0[start..cursor.position()] }
        })
    }

    /// The elements of an array; none for any other value.
    pub(crate) fn elements(self) -> impl Iterator<Item = Value<'a>> + Clone {
        self.children(Kind::Array, Cursor::value)
    }

    #[inline]
    fn children<T>(
        self,
        kind: Kind,
        read: impl Fn(&mut Cursor<'a>) -> T + Clone,
    ) -> impl Iterator<Item = T> + Clone {
        let mut cursor = Cursor::new(self.0);
        cursor.enter();
        let mut open = self.kind() == kind;
        std::iter::from_fn(move || {
            open = open && cursor.next_element();
            open.then(|| read(&mut cursor))
        })
    }

    /// The member called `name`; of repeats the last, as in Go.
    pub(crate) fn get(self, name: &str) -> Option<Value<'a>> {
        self.members().filter(|member| member.key.is(name)).last().map(|member| member.value)
    }

    pub(crate) fn as_str(self) -> Option<Str<'a>> {
        (self.kind() == Kind::String).then(|| Cursor::new(self.0).string())
    }

    pub(crate) fn as_text(self) -> Option<Cow<'a, str>> {
        self.as_str().map(Str::text)
    }

    pub(crate) fn as_bool(self) -> Option<bool> {
        (self.kind() == Kind::Bool).then(|| self.0[0] == b't')
    }

    /// A number written without fraction or exponent, if it fits.
    pub(crate) fn as_i64(self) -> Option<i64> {
        self.number_text()?.parse().ok()
    }

    /// Any number; infinite if it is out of range.
    pub(crate) fn as_f64(self) -> Option<f64> {
        self.number_text()?.parse().ok()
    }

    fn number_text(self) -> Option<&'a str> {
        std::str::from_utf8(self.0).ok().filter(|_| self.kind() == Kind::Number)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value as Tree;

    use super::*;
    use crate::testing::{any_json, seeded};

    fn tree(value: Value<'_>) -> Tree {
        match value.kind() {
            Kind::Object => value.members().map(|member| (member.key.text(), tree(member.value))).collect(),
            Kind::Array => value.elements().map(tree).collect(),
            Kind::String => value.as_text().unwrap().into(),
            Kind::Bool => value.as_bool().into(),
            Kind::Number | Kind::Null => serde_json::from_slice(value.bytes()).unwrap(),
        }
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn reads_what_serde_json_reads(expected in any_json()) {
            prop_assert_eq!(tree(Value::new(expected.to_string().as_bytes())), expected);
        }
    }

    #[test]
    fn the_last_of_repeated_keys_wins_however_it_is_spelled() {
        assert_eq!(Value::new(br#"{"a":1,"\u0061":2}"#).get("a").and_then(Value::as_i64), Some(2));
    }
}
