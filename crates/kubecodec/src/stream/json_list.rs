//! A JSON list or Table, taken apart as it arrives.

use std::mem::take;
use std::sync::Arc;

use bytes::Bytes;
use kubecodec_negotiation::{Format, View};

use super::Transformer;
use super::buffered_list::{BufferedList, can_filter};
use super::remaining_filter::RemainingFilter;
use super::rewriter::{self, Output, Rewriter};
use crate::encode::ListFrame;
use crate::error::{Error, ErrorKind, Result};
use crate::format::json::compact::Value;
use crate::format::json::{Indexed, ListEvent, ListScanner, Splitter, expect_end, skip_space};
use crate::object::{Head, ItemTypes, List, Object, Outline, TypeMeta};
use crate::steps::STEP;

/// A head up to this size is looked at after every chunk, and a longer one whenever it has doubled.
const SHORT_HEAD: usize = 1024;
/// Items of this size cost little more than their bytes do.
const USUAL_ITEM: usize = 512;

pub(super) struct JsonList {
    transformer: Transformer,
    /// Input that does not yet amount to a step of the scanner.
    partial: Vec<u8>,
    /// Where `partial` starts in the body.
    offset: usize,
    awaited: Awaited,
    open: Option<OpenList>,
}

/// What is worth scanning `partial` for.
enum Awaited {
    /// So many bytes, in which the array may have begun.
    Head(usize),
    /// The end of an item.
    Item(Splitter),
    /// The end of the body.
    End,
}

struct OpenList {
    scanner: ListScanner,
    key: &'static str,
    implied: TypeMeta,
    count: usize,
    sink: Sink,
}

enum Sink {
    Stream { remaining: RemainingFilter, frame: ListFrame, head: Vec<u8> },
    Buffer(BufferedList),
}

impl JsonList {
    pub(super) fn new(transformer: Transformer) -> Self {
        Self { transformer, partial: Vec::new(), offset: 0, awaited: Awaited::Head(0), open: None }
    }

    /// Writes the whole items in `input`, and keeps the rest of it.
    fn scan(&mut self, input: Bytes, output: &mut Output) -> Result<()> {
        let mut at = 0;
        if self.open.is_none() {
            self.open = OpenList::find(&self.transformer, &input, &mut at)?;
        }
        self.awaited = match &mut self.open {
            None if input.len() < SHORT_HEAD => Awaited::Head(0),
            None => Awaited::Head((2 * input.len()).min(self.transformer.codec.limits.object_size())),
            Some(open) => {
                open.read_items(&input, &mut at, output).map_err(|error| error.shifted(self.offset))?
            }
        };
        self.partial.extend_from_slice(&input[at..]);
        self.offset += at;
        self.transformer
            .codec
            .limits
            .check_framed_size(self.partial.len())
            .map_err(|error| error.at_byte(self.offset))
    }
}

impl Rewriter for JsonList {
    fn push(&mut self, mut chunk: Bytes, output: &mut Output) -> Result<()> {
        if let Some(OpenList { sink: Sink::Stream { .. }, .. }) = self.open {
            output.bytes.reserve(chunk.len());
        }
        while !chunk.is_empty() {
            // Only the item that spans chunks is copied. The others are read where they lie.
            let end = match &mut self.awaited {
                Awaited::Head(_) | Awaited::Item(_) if self.partial.is_empty() => {
                    return self.scan(chunk, output);
                }
                Awaited::Head(length) => (self.partial.len() + chunk.len() >= *length).then_some(chunk.len()),
                Awaited::Item(splitter) => splitter.feed(&chunk),
                Awaited::End => None,
            };
            self.partial.extend_from_slice(&chunk.split_to(end.unwrap_or(chunk.len())));
            if end.is_some() {
                let input = take(&mut self.partial).into();
                self.scan(input, output)?;
            }
        }
        self.transformer
            .codec
            .limits
            .check_framed_size(self.partial.len())
            .map_err(|error| error.at_byte(self.offset))
    }

    fn finish(&mut self, output: &mut Output) -> Result<()> {
        let input = Bytes::from(take(&mut self.partial));
        let mut at = 0;
        // A long head may not have been looked at since its last chunk.
        let open = match self.open.take() {
            None => OpenList::find(&self.transformer, &input, &mut at)?,
            open => open,
        };
        let Some(open) = open else {
            return rewriter::write_list(&self.transformer, input, Format::Json, output);
        };
        open.close(&self.transformer, &input.slice(at..), output)
            .map_err(|error| error.shifted(self.offset + at))
    }

    /// Cutting a field out is far quicker than converting, and an item that spans steps is read twice.
    fn step_length(&self) -> usize {
        let Some(OpenList { sink: Sink::Stream { remaining, .. }, count, .. }) = &self.open else {
            return STEP;
        };
        let asked = remaining.filtering.representation();
        let only_cuts = asked.view() == View::Full && !asked.is_pretty() && !asked.filter().is_free_form();
        if only_cuts && self.offset / USUAL_ITEM > *count { 8 * STEP } else { STEP }
    }

    fn buffered(&self) -> usize {
        match &self.open {
            Some(OpenList { sink: Sink::Buffer(buffered), .. }) => buffered.size(),
            _ => 0,
        }
    }
}

impl OpenList {
    /// Moves `at` into the array of entries, if `input` reaches that far. That is `rows` if what precedes it
    /// says that this is a Table, and otherwise `items`. Nothing later counts, as it may not have arrived.
    fn find(transformer: &Transformer, input: &Bytes, at: &mut usize) -> Result<Option<Self>> {
        let open = |key, input: &Bytes, end: &mut usize| -> Result<_> {
            let mut scanner = ListScanner::new(key, transformer.codec.limits);
            let ListEvent::Opened = scanner.next(input, end)? else { return Ok(None) };
            let head = Outline { json: [scanner.outline(), b"]}"].concat(), gap: scanner.gap() };
            let list_type = type_of(&head)?;
            Ok((key_of(&list_type) == key).then_some((scanner, head, list_type)))
        };
        let (mut items_at, mut rows_at) = (0, 0);
        let items = match open("items", input, &mut items_at) {
            Err(error) if matches!(error.kind(), ErrorKind::Truncated | ErrorKind::Limit) => Ok(None),
            items => items,
        };
        let before_items = if matches!(items, Ok(None)) { input.clone() } else { input.slice(..items_at) };
        let (found, end) = match open("rows", &before_items, &mut rows_at) {
            Ok(Some(rows)) => (Some(rows), rows_at),
            _ => (items?, items_at),
        };
        let Some((scanner, head, list_type)) = found else { return Ok(None) };
        *at = end;
        Self::new(transformer, scanner, head, list_type).map(Some)
    }

    fn new(
        transformer: &Transformer,
        scanner: ListScanner,
        head: Outline,
        list_type: TypeMeta,
    ) -> Result<Self> {
        let key = key_of(&list_type);
        let implied = match list_type.kind() {
            "" => list_type.clone(),
            _ => list_type.of_items(),
        };
        let best = transformer.candidates(&list_type).swap_remove(0);
        let streams = can_filter(best.filter(), &list_type);
        let remaining = RemainingFilter::new(transformer, best);
        let sink = match remaining.filtering.list_frame(&head, &list_type)?.filter(|_| streams) {
            Some(frame) => {
                Sink::Stream { head: remaining.filtering.list_ends(&frame, &head)?.0, remaining, frame }
            }
            None => Sink::Buffer(BufferedList::new(transformer, &list_type)),
        };
        Ok(Self { scanner, key, implied, count: 0, sink })
    }

    /// Reads items while they are whole. What follows the last is left for [`close`](Self::close).
    fn read_items(&mut self, input: &Bytes, at: &mut usize, output: &mut Output) -> Result<Awaited> {
        loop {
            let next = skip_space(input, *at);
            let start = if input.get(next) == Some(&b',') { skip_space(input, next + 1) } else { next };
            match input.get(start) {
                Some(b'{') => {}
                Some(_) => return Ok(Awaited::End),
                None => return Ok(Awaited::Item(Splitter::default())),
            }
            match self.scanner.next(input, at) {
                Ok(ListEvent::Item(json)) => self.add(json, output)?,
                Ok(ListEvent::Opened | ListEvent::Closed) => return Ok(Awaited::End),
                Err(error) if error.kind() == ErrorKind::Truncated => {
                    let mut splitter = Splitter::default();
                    return splitter
                        .feed(&input[start..])
                        .map_or(Ok(Awaited::Item(splitter)), |_| Err(error));
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn add(&mut self, json: Indexed, output: &mut Output) -> Result<()> {
        let entry = match self.key {
            "rows" => Object::from_row(json.bytes),
            _ => Object::from_indexed(json, &self.implied),
        };
        let added = entry.and_then(|entry| match &mut self.sink {
            Sink::Buffer(buffered) => buffered.add(&entry),
            Sink::Stream { remaining, frame, head } => {
                let encoder = remaining.encoder_for(&entry)?;
                output.bytes.extend_from_slice(if self.count == 0 {
                    head
                } else {
                    encoder.entry_separator()
                });
                encoder.write_entry(frame, &entry, &mut output.bytes)
            }
        });
        added.map_err(|error| error.in_element(self.count).in_field(self.key))?;
        self.count += 1;
        Ok(())
    }

    fn close(mut self, transformer: &Transformer, input: &Bytes, output: &mut Output) -> Result<()> {
        let mut at = 0;
        while let ListEvent::Item(json) = self.scanner.next(input, &mut at)? {
            self.add(json, output)?;
        }
        expect_end(input, at)?;
        let outline = Outline { json: self.scanner.outline().to_vec(), gap: self.scanner.gap() };
        let type_meta = type_of(&outline)?;
        if key_of(&type_meta) != self.key {
            if self.count == 0 {
                return rewriter::write_list(transformer, outline.json.into(), Format::Json, output);
            }
            let cause = format!("{type_meta} has its entries in `{}`", key_of(&type_meta));
            return Err(Error::invalid(cause).in_field(self.key));
        }
        let buffered = match self.sink {
            Sink::Stream { remaining, frame, .. } if self.count > 0 => {
                output.bytes.extend_from_slice(&remaining.filtering.list_ends(&frame, &outline)?.1);
                return Ok(());
            }
            Sink::Stream { .. } => BufferedList::new(transformer, &type_meta),
            Sink::Buffer(buffered) => buffered,
        };
        let head = Arc::new(Head::Json(outline));
        let list = List { type_meta, head, entries: Arc::new([]), item_types: ItemTypes::AsStored };
        output.end_list(buffered, list);
        Ok(())
    }
}

fn key_of(list_type: &TypeMeta) -> &'static str {
    if list_type.is_table() { "rows" } else { "items" }
}

fn type_of(outline: &Outline) -> Result<TypeMeta> {
    let root = Value::new(&outline.json);
    TypeMeta::from_json(root.get("apiVersion"), root.get("kind"))
}
