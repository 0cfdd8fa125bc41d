//! Typed values to JSON, with Go's escapes and floats.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::error::{Error, Result};
use crate::format::json::compact::{write_float, write_string};
use crate::format::json::simd::find_escapable;

pub(crate) fn serialize(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) -> Result<()> {
    value
        .serialize(&mut serde_json::Serializer::with_formatter(out, GoFormatter))
        .map_err(|error| Error::invalid(format!("cannot be serialized as JSON: {error}")))
}

/// For this crate's own structs, which hold nothing that JSON cannot.
pub(crate) fn own_to_vec(value: &impl Serialize) -> Vec<u8> {
    let mut json = Vec::new();
    serialize(value, &mut json).expect("our own structs serialize");
    json
}

struct GoFormatter;

impl Formatter for GoFormatter {
    #[inline]
    fn write_string_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, text: &str) -> io::Result<()> {
        if find_escapable(text.as_bytes()) == text.len() {
            return writer.write_all(text.as_bytes());
        }
        let mut quoted = Vec::new();
        write_string(&mut quoted, text.as_bytes());
        writer.write_all(&quoted[1..quoted.len() - 1])
    }

    fn write_f64<W: Write + ?Sized>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        let mut text = Vec::new();
        write_float(&mut text, value);
        writer.write_all(&text)
    }
}
