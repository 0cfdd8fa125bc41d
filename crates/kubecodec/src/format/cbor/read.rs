//! CBOR to compact JSON.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use minicbor::Decoder;
use minicbor::data::{IanaTag, Type};

use super::fast;
use super::rules::{cut_short, max_depth, write_float};
use crate::error::{Error, Result};
use crate::format::json::reorder::{Draft, Part};
use crate::limits::Limits;

/// Appends the first item of `bytes` as JSON with sorted keys, and returns the item's length.
///
/// On an error, `out` is unchanged.
pub(crate) fn read(bytes: &[u8], limits: &Limits, out: &mut Vec<u8>) -> Result<usize> {
    fast::read(bytes, limits, out).unwrap_or_else(|| read_any(bytes, limits, out))
}

/// The general reader, for what the fast one declines.
pub(super) fn read_any(bytes: &[u8], limits: &Limits, out: &mut Vec<u8>) -> Result<usize> {
    let mut reader =
        Reader { decoder: Decoder::new(bytes), limits, draft: Draft::default(), open: Vec::new() };
    loop {
        let start = reader.decoder.position();
        let step = reader.step().map_err(|Fault(error)| match error.offset() {
            Some(_) => error,
            None => error.at_byte(start),
        });
        if let Some(root) = step? {
            reader.draft.write(root, out);
            return Ok(reader.decoder.position());
        }
    }
}

/// Lets `?` convert the decoder's errors, without a public `From` that names its type.
pub(super) struct Fault(pub Error);

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<minicbor::decode::Error> for Fault {
    fn from(error: minicbor::decode::Error) -> Self {
        Self(if error.is_end_of_input() {
            cut_short()
        } else {
            Error::syntax(format!("invalid CBOR ({error})"))
        })
    }
}

struct Reader<'a> {
    decoder: Decoder<'a>,
    limits: &'a Limits,
    draft: Draft,
    open: Vec<Open>,
}

struct Open {
    /// The elements or members still to come, or `None` if a break ends them.
    left: Option<u64>,
    is_map: bool,
    has_key: bool,
}

impl<'a> Reader<'a> {
    /// Reads one key, scalar, opening or end. Gives the root once that is complete.
    fn step(&mut self) -> Result<Option<Part>, Fault> {
        let part = match self.open.last() {
            Some(Open { left: Some(0), .. }) => self.close()?,
            Some(Open { left: None, has_key: false, .. }) if self.decoder.datatype()? == Type::Break => {
                self.decoder.set_position(self.decoder.position() + 1);
                self.close()?
            }
            Some(Open { is_map: true, has_key: false, .. }) => return self.key().map(|()| None),
            _ => self.value()?,
        };
        let (Some(part), Some(open)) = (part, self.open.last_mut()) else { return Ok(part) };
        open.left = open.left.map(|left| left - 1);
        open.has_key = false;
        self.draft.add(part);
        Ok(None)
    }

    fn key(&mut self) -> Result<(), Fault> {
        let start = self.decoder.position();
        let tag = self.tags()?;
        let Some(key) = self.string(tag)? else {
            return Err(Error::invalid("a CBOR key is not a string").into());
        };
        self.draft.key(&key, start);
        if let Some(open) = self.open.last_mut() {
            open.has_key = true;
        }
        Ok(())
    }

    /// Reads a scalar, or opens a collection.
    fn value(&mut self) -> Result<Option<Part>, Fault> {
        let tag = self.tags()?;
        if let Some(text) = self.string(tag)? {
            return Ok(Some(self.draft.string(&text)));
        }
        let Self { decoder, draft, .. } = self;
        let part = match decoder.datatype()? {
            Type::Array | Type::ArrayIndef => return self.open(false).map(|()| None),
            Type::Map | Type::MapIndef => return self.open(true).map(|()| None),
            Type::Null => decoder.null().map(|()| draft.literal("null"))?,
            Type::Bool => draft.literal(if decoder.bool()? { "true" } else { "false" }),
            Type::F16 | Type::F32 | Type::F64 => {
                let value = decoder.f64()?;
                let mut outcome = Ok(());
                let part = draft.scalar(|out| outcome = write_float(out, value));
                outcome.map(|()| part)?
            }
            Type::Undefined | Type::Simple => {
                return Err(Error::invalid("JSON has no such simple value").into());
            }
            Type::Break | Type::Unknown(_) => {
                return Err(Error::syntax("invalid CBOR: this byte cannot start an item").into());
            }
            _ => draft.literal(itoa::Buffer::new().format(i128::from(decoder.int()?))),
        };
        Ok(Some(part))
    }

    /// Skips tags, and gives the last that changes how the item is read. Go ignores the others too.
    fn tags(&mut self) -> Result<Option<IanaTag>, Fault> {
        let mut last = None;
        while self.decoder.datatype()? == Type::Tag {
            match IanaTag::try_from(self.decoder.tag()?) {
                Ok(IanaTag::PosBignum | IanaTag::NegBignum) => {
                    return Err(Error::invalid("CBOR bignums are not allowed").into());
                }
                Ok(
                    tag @ (IanaTag::Timestamp | IanaTag::ToBase64Url | IanaTag::ToBase64 | IanaTag::ToBase16),
                ) => {
                    last = Some(tag);
                }
                _ => {}
            }
        }
        Ok(last)
    }

    /// Reads the next item if it is a string in JSON.
    fn string(&mut self, tag: Option<IanaTag>) -> Result<Option<Cow<'a, str>>, Fault> {
        if tag == Some(IanaTag::Timestamp) {
            return Ok(Some(self.timestamp()?.into()));
        }
        let decoder = &mut self.decoder;
        let bytes = match decoder.datatype()? {
            Type::String => return Ok(Some(decoder.str()?.into())),
            Type::StringIndef => return Ok(Some(decoder.str_iter()?.collect::<Result<String, _>>()?.into())),
            Type::Bytes => Cow::Borrowed(decoder.bytes()?),
            Type::BytesIndef => {
                let mut joined = Vec::new();
                decoder
                    .bytes_iter()?
                    .try_for_each(|piece| piece.map(|piece| joined.extend_from_slice(piece)))?;
                Cow::Owned(joined)
            }
            Type::Array | Type::ArrayIndef | Type::Map | Type::MapIndef if tag.is_some() => {
                return Err(Error::invalid("a CBOR tag for bytes is on a map or an array").into());
            }
            _ => return Ok(None),
        };
        let text = match (tag, bytes) {
            (Some(IanaTag::ToBase64), bytes) => Some(STANDARD.encode(bytes).into()),
            (Some(IanaTag::ToBase64Url), bytes) => Some(URL_SAFE_NO_PAD.encode(bytes).into()),
            (Some(_), bytes) => Some(bytes.iter().map(|byte| format!("{byte:02x}")).collect()),
            (None, Cow::Borrowed(bytes)) => str::from_utf8(bytes).ok().map(Cow::Borrowed),
            (None, Cow::Owned(bytes)) => String::from_utf8(bytes).ok().map(Cow::Owned),
        };
        Ok(Some(text.ok_or_else(|| Error::syntax("invalid UTF-8 in a CBOR string"))?))
    }

    /// Seconds since 1970, which Go turns into RFC 3339.
    fn timestamp(&mut self) -> Result<String, Fault> {
        let since_epoch = match self.decoder.datatype()? {
            Type::F16 | Type::F32 | Type::F64 => jiff::SignedDuration::try_from_secs_f64(self.decoder.f64()?),
            _ => Ok(jiff::SignedDuration::from_secs(self.decoder.i64()?)),
        };
        let time = since_epoch.and_then(jiff::Timestamp::from_duration);
        Ok(time.map_err(|_| Error::invalid("a CBOR time is out of range"))?.to_string())
    }

    fn open(&mut self, is_map: bool) -> Result<(), Fault> {
        if self.open.len() >= max_depth(self.limits) {
            return Err(self.limits.too_deep().into());
        }
        let left = if is_map { self.decoder.map()? } else { self.decoder.array()? };
        if is_map {
            self.draft.open_map()
        } else {
            self.draft.open_array()
        }
        self.open.push(Open { left, is_map, has_key: false });
        Ok(())
    }

    fn close(&mut self) -> Result<Option<Part>> {
        self.open.pop();
        let mut repeat = None;
        let part = self.draft.close(|name, offset| {
            repeat.get_or_insert_with(|| Error::invalid(format!("duplicate key {name:?}")).at_byte(offset));
        });
        repeat.map_or(Ok(part), Err)
    }
}
