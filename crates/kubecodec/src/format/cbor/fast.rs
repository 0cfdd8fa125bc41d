//! The CBOR that Kubernetes writes, straight to JSON. All else is declined, and `read.rs` takes over.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minicbor::Decoder;

use super::SELF_DESCRIBE;
use super::rules::{cut_short, max_depth, write_float};
use crate::error::Result;
use crate::format::scratch;
use crate::format::sorted::SortedJson;
use crate::limits::Limits;

/// What [`read`](super::read()) gives, or `None`. The only error is that of an item that is cut short, since
/// that is usual where input comes in chunks.
pub(super) fn read(bytes: &[u8], limits: &Limits, out: &mut Vec<u8>) -> Option<Result<usize>> {
    scratch::with(|buffer| {
        let mut reader = Reader { json: SortedJson::new(buffer, max_depth(limits)), missing: None };
        let Some(rest) = reader.value(bytes) else {
            return reader.missing.map(|left| Err(cut_short().at_byte(bytes.len() - left)));
        };
        out.extend_from_slice(reader.json.written());
        Some(Ok(bytes.len() - rest.len()))
    })
}

/// Each method takes the input from an item on, and gives what follows the item.
struct Reader<'a> {
    json: SortedJson<'a>,
    /// How much there is of the key or value that the input ends in.
    missing: Option<usize>,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn value(&mut self, item: &'a [u8]) -> Option<&'a [u8]> {
        match item.first() {
            Some(0x40..0x80) => {
                let (text, length) = self.string(item)?;
                self.json.string(text, length).map(|()| &text[length..])
            }
            Some(0xa0) => self.json.empty_map().map(|()| &item[1..]),
            Some(0xa1..0xc0) => self.map(item),
            _ => self.other_value(item),
        }
    }

    fn map(&mut self, item: &'a [u8]) -> Option<&'a [u8]> {
        let map = self.json.open_map()?;
        let (count, mut rest) = self.head(item)?;
        for _ in 0..count {
            if !matches!(rest, [] | [0x40..0x80, ..]) {
                return None;
            }
            let (name, length) = self.string(rest)?;
            self.json.key(name, length)?;
            rest = self.value(&name[length..])?;
        }
        self.json.close_map(map).map(|()| rest)
    }

    fn array(&mut self, item: &'a [u8]) -> Option<&'a [u8]> {
        self.json.open_array()?;
        let (count, mut rest) = self.head(item)?;
        for _ in 0..count {
            rest = self.value(rest)?;
        }
        self.json.close_array();
        Some(rest)
    }

    fn other_value(&mut self, item: &'a [u8]) -> Option<&'a [u8]> {
        match *item {
            [] => self.ends_in(item),
            [first @ ..0x40, ..] => {
                let (argument, rest) = self.head(item)?;
                let mut digits = itoa::Buffer::new();
                let is_negative = first >= 0x20;
                self.json.literal(if is_negative {
                    digits.format(-1 - i128::from(argument))
                } else {
                    digits.format(argument)
                });
                Some(rest)
            }
            [0x80..0xa0, ..] => self.array(item),
            [first @ 0xf4..=0xf6, ref rest @ ..] => {
                self.json.literal(["false", "true", "null"][usize::from(first - 0xf4)]);
                Some(rest)
            }
            [0xf9..=0xfb, ..] => {
                let (_, rest) = self.head(item)?;
                let value = Decoder::new(item).f64().ok()?;
                self.json.scalar(|out| write_float(out, value)).ok().map(|()| rest)
            }
            // Bytes that are to be shown in base64.
            [0xd6, 0x40..0x60, ..] => {
                let found = self.string(&item[1..]);
                self.missing = self.missing.map(|_| item.len());
                let (bytes, length) = found?;
                let text = STANDARD.encode(&bytes[..length]);
                self.json.string(text.as_bytes(), text.len()).map(|()| &bytes[length..])
            }
            _ => match item.strip_prefix(&SELF_DESCRIBE)? {
                map @ [0xa0..0xb8, ..] => self.map(map),
                _ => None,
            },
        }
    }

    /// The input from a string's content on, and the length of that content.
    #[inline(always)]
    fn string(&mut self, item: &'a [u8]) -> Option<(&'a [u8], usize)> {
        let (length, rest) = self.head(item)?;
        if length <= rest.len() as u64 { Some((rest, length as usize)) } else { self.ends_in(item) }
    }

    /// The argument of an item of definite length, and what follows it.
    #[inline(always)]
    fn head(&mut self, item: &'a [u8]) -> Option<(u64, &'a [u8])> {
        let Some((first, rest)) = item.split_first() else { return self.ends_in(item) };
        let size = match first & 0x1f {
            small @ ..24 => return Some((u64::from(small), rest)),
            size @ 24..28 => 1 << (size - 24),
            _ => return None,
        };
        let Some((argument, rest)) = rest.split_at_checked(size) else { return self.ends_in(item) };
        Some((argument.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)), rest))
    }

    #[cold]
    fn ends_in<T>(&mut self, item: &[u8]) -> Option<T> {
        self.missing = Some(item.len());
        None
    }
}
