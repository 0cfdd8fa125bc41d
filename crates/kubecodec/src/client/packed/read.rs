//! From any self-describing deserializer to compact JSON, with no tree between.
//!
//! serde_json's `RawValue` would be faster, but fails wherever serde has buffered the input, as it does for a
//! watch event whose `type` comes last. Its feature also changes how every `Value` in the program is read.

use std::fmt;

use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::Number;

use crate::format::json::edit::close;

/// What serde_json reads, and so what can be decoded again.
const MAX_DEPTH: usize = 127;
/// With its feature `arbitrary_precision`, serde_json hands over a number as a map with this one key.
const NUMBER_KEY: &[u8] = br#""$serde_json::private::Number""#;

pub(super) fn to_json<'de, D: Deserializer<'de>>(deserializer: D, out: &mut Vec<u8>) -> Result<(), D::Error> {
    AnyValue { out, levels_left: MAX_DEPTH }.deserialize(deserializer)
}

fn write<E: Error>(scalar: impl Serialize, out: &mut Vec<u8>) -> Result<(), E> {
    serde_json::to_writer(out, &scalar).map_err(E::custom)
}

fn has_arbitrary_precision() -> bool {
    "1e999".parse::<Number>().is_ok()
}

struct AnyValue<'a> {
    out: &'a mut Vec<u8>,
    levels_left: usize,
}

impl AnyValue<'_> {
    /// Gives the levels that are left inside.
    fn open<E: Error>(&mut self, bracket: u8) -> Result<usize, E> {
        self.out.push(bracket);
        let too_deep = || E::custom(format_args!("over the nesting limit of {MAX_DEPTH} levels"));
        self.levels_left.checked_sub(1).ok_or_else(too_deep)
    }
}

impl<'de> DeserializeSeed<'de> for AnyValue<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! write_scalars {
    ($($method:ident($type:ty))*) => {
        $(fn $method<E: Error>(self, value: $type) -> Result<(), E> {
            write(value, self.out)
        })*
    };
}

impl<'de> Visitor<'de> for AnyValue<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    write_scalars! {
        visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_i128(i128) visit_u128(u128) visit_str(&str)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        let number = Number::from_f64(value).ok_or_else(|| E::custom(format_args!("JSON has no {value}")))?;
        write(number, self.out)
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        write((), self.out)
    }

    fn visit_none<E: Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.deserialize(deserializer)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.deserialize(deserializer)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<(), A::Error> {
        let levels_left = self.open(b'[')?;
        while elements.next_element_seed(AnyValue { out: self.out, levels_left })?.is_some() {
            self.out.push(b',');
        }
        close(self.out, b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        let start = self.out.len();
        let levels_left = self.open(b'{')?;
        while members.next_key_seed(Key(self.out))?.is_some() {
            if self.out[start + 1..] == *NUMBER_KEY && has_arbitrary_precision() {
                self.out.truncate(start);
                let number: Number = members.next_value::<String>()?.parse().map_err(A::Error::custom)?;
                return write(number, self.out);
            }
            self.out.push(b':');
            members.next_value_seed(AnyValue { out: self.out, levels_left })?;
            self.out.push(b',');
        }
        close(self.out, b'}');
        Ok(())
    }
}

struct Key<'a>(&'a mut Vec<u8>);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string as a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<(), E> {
        write(key, self.0)
    }
}
