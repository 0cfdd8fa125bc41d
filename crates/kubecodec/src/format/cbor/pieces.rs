//! CBOR that arrives in chunks, one list entry or document at a time.

use bytes::Bytes;
use minicbor::Decoder;
use minicbor::data::Type;

use super::SELF_DESCRIBE;
use super::read::{Fault, read};
use crate::error::{Error, ErrorKind, Result};
use crate::format::json::compact::Value;
use crate::format::json::reorder::Draft;
use crate::format::pieces::{ByKey, EntriesKey, Piece, ReadPieces};
use crate::format::window::Window;
use crate::limits::Limits;

const BREAK: u8 = 0xff;

pub(crate) struct PieceReader {
    window: Window,
    limits: Limits,
    /// The window must grow before it is read again.
    is_short: bool,
    root: Option<Root>,
}

/// A document that is a map, as far as it has been read.
#[derive(Default)]
struct Root {
    /// The members still to come, or `None` if a break ends them.
    left: Option<u64>,
    draft: Draft,
    size: usize,
    has_gap: ByKey<bool>,
    /// The open array, and its elements still to come.
    entries: Option<(EntriesKey, Option<u64>)>,
}

impl PieceReader {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { window: Window::default(), limits, is_short: true, root: None }
    }

    /// Reads a piece from the start of the window, and gives its length. If it is cut short, nothing changes.
    fn step(&mut self, bytes: &[u8]) -> Result<(Piece, usize)> {
        let offset = self.window.offset();
        let placed = |error: Error| error.shifted(offset);
        let Some(root) = &mut self.root else { return self.start(bytes).map_err(placed) };
        if let Some((key, left)) = &mut root.entries {
            if let Some(length) = closing(*left, bytes) {
                root.entries = None;
                return Ok((Piece::Nothing, length));
            }
            let (json, length) = item(bytes, 0, &self.limits).map_err(placed)?;
            *left = left.map(|left| left - 1);
            return Ok((Piece::Entry(*key, json.into()), length));
        }
        let Some(length) = closing(root.left, bytes) else {
            return root.member(bytes, offset, &self.limits).map_err(placed);
        };
        let mut outline = Vec::new();
        let mut repeat = None;
        if let Some(part) = root.draft.close(|name, at| _ = repeat.get_or_insert((name.to_owned(), at))) {
            root.draft.write(part, &mut outline);
        }
        if let Some((name, at)) = repeat {
            return Err(Error::invalid(format!("duplicate key {name:?}")).at_byte(at));
        }
        let has_gap = root.has_gap;
        self.root = None;
        Ok((Piece::Document { outline, has_gap }, length))
    }

    fn start(&mut self, bytes: &[u8]) -> Result<(Piece, usize)> {
        let at = if bytes.starts_with(&SELF_DESCRIBE) { SELF_DESCRIBE.len() } else { 0 };
        let Some((left, end)) = opening(bytes, at, [Type::Map, Type::MapIndef])? else {
            let (outline, length) = item(bytes, 0, &self.limits)?;
            return Ok((Piece::Document { outline, has_gap: ByKey::default() }, length));
        };
        self.root.insert(Root { left, ..Root::default() }).draft.open_map();
        Ok((Piece::Nothing, end))
    }
}

impl Root {
    fn member(&mut self, bytes: &[u8], offset: usize, limits: &Limits) -> Result<(Piece, usize)> {
        let (key, at) = item(bytes, 0, limits)?;
        let name = Value::new(&key).as_text();
        let name = name.ok_or_else(|| Error::invalid("a CBOR key is not a string").at_byte(0))?;
        let array = opening(bytes, at, [Type::Array, Type::ArrayIndef])?;
        let (piece, (json, end)) = match (EntriesKey::named(&name), array) {
            (Some(key), Some((left, end))) => {
                (self.entries, self.has_gap[key]) = (Some((key, left)), true);
                (Piece::Opened(key), (b"[]".to_vec(), end))
            }
            _ => (Piece::Nothing, item(bytes, at, limits)?),
        };
        self.size += key.len() + json.len();
        limits.check_object_size(self.size).map_err(|error| error.at_byte(0))?;
        self.draft.key(&name, offset);
        let value = self.draft.scalar(|out| out.extend_from_slice(&json));
        self.draft.add(value);
        self.left = self.left.map(|left| left - 1);
        Ok((piece, end))
    }
}

/// The JSON of the item at `at`, and where the item ends.
fn item(bytes: &[u8], at: usize, limits: &Limits) -> Result<(Vec<u8>, usize)> {
    let mut json = Vec::new();
    let length = read(&bytes[at..], limits, &mut json).map_err(|error| error.shifted(at))?;
    Ok((json, at + length))
}

/// The count and the end of the head at `at`, if it has one of these types of collection.
fn opening(bytes: &[u8], at: usize, types: [Type; 2]) -> Result<Option<(Option<u64>, usize)>> {
    let mut decoder = Decoder::new(&bytes[at..]);
    let count = match decoder.datatype() {
        Ok(found) if !types.contains(&found) => return Ok(None),
        Ok(Type::Map | Type::MapIndef) => decoder.map(),
        _ => decoder.array(),
    };
    let count = count.map_err(|error| Fault::from(error).0.at_byte(at))?;
    Ok(Some((count, at + decoder.position())))
}

/// The length of a collection's end, if that comes next.
fn closing(left: Option<u64>, bytes: &[u8]) -> Option<usize> {
    match left {
        Some(left) => (left == 0).then_some(0),
        None => bytes.starts_with(&[BREAK]).then_some(1),
    }
}

impl ReadPieces for PieceReader {
    fn push(&mut self, chunk: Bytes) {
        self.window.push(chunk);
    }

    fn end(&mut self) {
        self.window.end();
    }

    fn next(&mut self) -> Result<Option<Piece>> {
        // A float takes up to three times as much as its JSON.
        let most = self.limits.object_size().saturating_mul(3).saturating_add(1024);
        while !self.is_short || self.window.grow(most.saturating_add(1)) {
            let (bytes, offset) = (self.window.bytes().clone(), self.window.offset());
            if self.root.is_none() && bytes.is_empty() && self.window.is_last() {
                break;
            }
            self.is_short = false;
            match self.step(&bytes[..bytes.len().min(most)]) {
                Ok((piece, length)) => {
                    self.window.advance(length);
                    return Ok(Some(piece));
                }
                Err(error) if error.kind() != ErrorKind::Truncated => return Err(error),
                Err(_) if bytes.len() > most => return Err(self.limits.object_too_large().at_byte(offset)),
                Err(error) if self.window.is_last() => return Err(error),
                Err(_) => self.is_short = true,
            }
        }
        Ok(None)
    }
}
