//! Varints and fields.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use crate::error::{Error, Result};

const VARINT: u64 = 0;
const FIXED64: u64 = 1;
const DELIMITED: u64 = 2;
const FIXED32: u64 = 5;
const MAX_FIELD_NUMBER: u64 = (1 << 29) - 1;

/// One field. Offsets count from the start of the input that [`Fields`] was given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field<'a> {
    pub number: u32,
    pub payload: Payload<'a>,
    /// Where the tag starts.
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Payload<'a> {
    Varint(u64),
    Fixed64(u64),
    Bytes(&'a [u8]),
    Fixed32(u32),
}

impl<'a> Field<'a> {
    /// The content of a string, bytes or message field.
    #[inline]
    pub(crate) fn bytes(&self) -> Result<&'a [u8]> {
        match self.payload {
            Payload::Bytes(bytes) => Ok(bytes),
            _ => Err(self.wrong_type("a string or message")),
        }
    }

    /// Where [`bytes`](Self::bytes) lies.
    #[inline]
    pub(crate) fn content(&self) -> Result<Range<usize>> {
        Ok(self.end - self.bytes()?.len()..self.end)
    }

    #[inline]
    pub(crate) fn text(&self) -> Result<&'a str> {
        let bytes = self.bytes()?;
        std::str::from_utf8(bytes).map_err(|error| {
            Error::syntax("invalid UTF-8 in a protobuf string")
                .at_byte(self.end - bytes.len() + error.valid_up_to())
        })
    }

    #[inline]
    pub(crate) fn varint(&self) -> Result<u64> {
        match self.payload {
            Payload::Varint(value) => Ok(value),
            _ => Err(self.wrong_type("a varint")),
        }
    }

    #[cold]
    pub(crate) fn wrong_type(&self, expected: &str) -> Error {
        Error::syntax(format!("invalid protobuf: field {} should be {expected}", self.number))
            .at_byte(self.start)
    }
}

/// The fields of a message, checked as they are read. An error ends the iteration.
#[derive(Clone, Debug)]
pub(crate) struct Fields<'a> {
    /// The input, up to the end of the message.
    input: &'a [u8],
    at: usize,
}

impl<'a> Fields<'a> {
    #[inline]
    pub(crate) fn new(message: &'a [u8]) -> Self {
        Self { input: message, at: 0 }
    }

    /// The fields of the message at `range`, with offsets that count from the start of `input`.
    #[inline]
    pub(crate) fn within(input: &'a [u8], range: Range<usize>) -> Self {
        Self { input: &input[..range.end], at: range.start }
    }

    #[inline(always)]
    fn read(&mut self) -> Result<Field<'a>> {
        let start = self.at;
        let tag = read_varint(self.input, &mut self.at)?;
        if !(1..=MAX_FIELD_NUMBER).contains(&(tag >> 3)) {
            return Err(invalid_tag(tag, start));
        }
        let payload = match tag & 7 {
            DELIMITED => {
                let length = read_varint(self.input, &mut self.at)?;
                Payload::Bytes(self.take(length, start)?)
            }
            VARINT => Payload::Varint(read_varint(self.input, &mut self.at)?),
            FIXED64 => Payload::Fixed64(little_endian(self.take(8, start)?)),
            FIXED32 => Payload::Fixed32(little_endian(self.take(4, start)?) as u32),
            _ => return Err(invalid_tag(tag, start)),
        };
        Ok(Field { number: (tag >> 3) as u32, payload, start, end: self.at })
    }

    #[inline(always)]
    fn take(&mut self, length: u64, field_start: usize) -> Result<&'a [u8]> {
        let rest = &self.input[self.at..];
        let Some(taken) = usize::try_from(length).ok().and_then(|length| rest.get(..length)) else {
            return Err(overlong(length, rest.len(), field_start));
        };
        self.at += taken.len();
        Ok(taken)
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Result<Field<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.at >= self.input.len() {
            return None;
        }
        let field = self.read();
        if field.is_err() {
            self.at = self.input.len();
        }
        Some(field)
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

#[cold]
fn invalid_tag(tag: u64, at: usize) -> Error {
    Error::syntax(format!("invalid protobuf: field {} with wire type {}", tag >> 3, tag & 7)).at_byte(at)
}

#[cold]
fn overlong(length: u64, left: usize, at: usize) -> Error {
    Error::truncated(format!("truncated protobuf: a field of {length} bytes has only {left} left"))
        .at_byte(at)
}

/// Reads the varint at `at` and moves past it.
#[inline(always)]
pub(crate) fn read_varint(input: &[u8], at: &mut usize) -> Result<u64> {
    let (value, length) = match input[*at..] {
        [low @ ..0x80, ..] => (u64::from(low), 1),
        [low, high @ ..0x80, ..] => (u64::from(low & 0x7f) | u64::from(high) << 7, 2),
        _ => long_varint(input, *at)?,
    };
    *at += length;
    Ok(value)
}

fn long_varint(input: &[u8], start: usize) -> Result<(u64, usize)> {
    let mut value = 0;
    for (index, &byte) in input[start..].iter().enumerate() {
        if index == 9 && byte > 1 {
            return Err(Error::syntax("invalid protobuf: a varint is over 64 bits").at_byte(start));
        }
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Ok((value, index + 1));
        }
    }
    Err(Error::truncated("truncated protobuf: a varint is cut short").at_byte(start))
}

#[inline]
pub(crate) fn varint_length(value: u64) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

#[inline]
pub(crate) fn write_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline]
pub(crate) fn write_varint_field(out: &mut Vec<u8>, number: u32, value: u64) {
    write_varint(out, u64::from(number) << 3 | VARINT);
    write_varint(out, value);
}

/// The tag and length of a string, bytes or message field, whose content the caller writes next.
#[inline]
pub(crate) fn write_header(out: &mut Vec<u8>, number: u32, length: usize) {
    write_varint(out, u64::from(number) << 3 | DELIMITED);
    write_varint(out, length as u64);
}

#[inline]
pub(crate) fn write_bytes_field(out: &mut Vec<u8>, number: u32, content: &[u8]) {
    write_header(out, number, content.len());
    out.extend_from_slice(content);
}

/// Replaces all pieces of a field with what `change` makes of them, after the fields with lower numbers.
pub(crate) fn with_field(
    message: &[u8],
    number: u32,
    change: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let content = change(&content_of(&fields_numbered(message, number)?)?)?;
    let mut field = Vec::with_capacity(field_length(number, content.len()));
    write_bytes_field(&mut field, number, &content);
    replace_fields(message, number, &field)
}

pub(crate) fn fields_numbered(message: &[u8], number: u32) -> Result<Vec<Field<'_>>> {
    Fields::new(message).filter(|field| !field.as_ref().is_ok_and(|field| field.number != number)).collect()
}

/// A message may come in pieces, which are one when they are joined.
pub(crate) fn content_of<'a>(pieces: &[Field<'a>]) -> Result<Cow<'a, [u8]>> {
    Ok(match pieces {
        [only] => only.bytes()?.into(),
        _ => pieces.iter().map(Field::bytes).collect::<Result<Vec<_>>>()?.concat().into(),
    })
}

/// Puts `fields` in the place of all that have this number, after those with lower numbers.
pub(crate) fn replace_fields(message: &[u8], number: u32, fields: &[u8]) -> Result<Vec<u8>> {
    let (mut replaced, mut higher) =
        (Vec::with_capacity(message.len() + fields.len()), Vec::<Range<_>>::new());
    for field in Fields::new(message) {
        let field = field?;
        match (field.number.cmp(&number), higher.last_mut()) {
            (Ordering::Less, _) => replaced.extend_from_slice(&message[field.start..field.end]),
            (Ordering::Equal, _) => {}
            (Ordering::Greater, Some(last)) if last.end == field.start => last.end = field.end,
            (Ordering::Greater, _) => higher.push(field.start..field.end),
        }
    }
    replaced.extend_from_slice(fields);
    higher.into_iter().for_each(|range| replaced.extend_from_slice(&message[range]));
    replaced.shrink_to_fit();
    Ok(replaced)
}

/// The size of a field with `length` bytes of content, tag and length included.
#[inline]
pub(crate) fn field_length(number: u32, length: usize) -> usize {
    varint_length(u64::from(number) << 3) + varint_length(length as u64) + length
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::error::ErrorKind;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn varints_equal_prosts(value in any::<u64>(), shift in 0..64) {
            let (value, mut ours, mut theirs) = (value >> shift, Vec::new(), Vec::new());
            write_varint(&mut ours, value);
            prost::encoding::encode_varint(value, &mut theirs);
            prop_assert_eq!(&ours, &theirs);
            prop_assert_eq!(varint_length(value), ours.len());
            prop_assert_eq!(read_varint(&ours, &mut 0).unwrap(), value);
        }
    }

    #[test]
    fn a_length_that_lies_is_an_error_at_its_field() {
        let fields: Vec<_> = Fields::new(b"\x08\x01\x12\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01a").collect();
        let [Ok(_), Err(error)] = &fields[..] else { panic!("{fields:?}") };
        assert_eq!((error.kind(), error.offset()), (ErrorKind::Truncated, Some(2)));
    }
}
