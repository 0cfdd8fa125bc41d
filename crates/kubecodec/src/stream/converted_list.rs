//! A list in YAML or CBOR, whose items become JSON as they arrive. They are held, since what is to be
//! done with them depends on a kind that may come last.

use bytes::Bytes;
use kubecodec_negotiation::{Filter, Format, Representation};

use super::Transformer;
use super::buffered_list::{BufferedList, Encoded, OVERHEAD};
use super::remaining_filter::RemainingFilter;
use super::rewriter::{Output, Rewriter, encode_object, is_status};
use crate::error::{Error, Result};
use crate::format::json::Indexed;
use crate::format::pieces::{EntriesKey, Piece, ReadPieces};
use crate::object::read::gathered::{Gathered, Gatherer};
use crate::object::{Object, TypeMeta};
use crate::steps::{HANDLING, Pace};

/// Parsing YAML or CBOR takes about this many times as long as other conversions do.
const PARSING: usize = 2;

/// Empty once upstream has ended.
pub(super) struct ConvertedList(Option<Reading>);

struct Reading {
    transformer: Transformer,
    reader: Box<dyn ReadPieces>,
    /// Removes what no choice has a use for.
    trimmer: Option<RemainingFilter>,
    gatherer: Gatherer,
    size: usize,
    document: Option<Gathered>,
}

impl ConvertedList {
    pub(super) fn new(transformer: Transformer, reader: impl ReadPieces + 'static) -> Self {
        let trimmer = early_filter(&transformer).map(|filter| {
            RemainingFilter::new(&transformer, Representation::new(Format::Json).with_filter(filter))
        });
        let (reader, gatherer) = (Box::new(reader), Gatherer::default());
        Self(Some(Reading { transformer, reader, trimmer, gatherer, size: 0, document: None }))
    }
}

/// As much of the filter as does not depend on the list's type.
fn early_filter(
    Transformer { codec, choices, converts, requires_filtered, .. }: &Transformer,
) -> Option<Filter> {
    let filter = choices[0].filter();
    if *requires_filtered {
        return None;
    } else if !converts && filter.manager().is_none() && choices.iter().all(|asked| asked.filter() == filter)
    {
        return Some(filter.clone());
    }
    let is_unused = choices.iter().all(|asked| codec.encoder(asked.clone()).never_reads_managed_fields());
    is_unused.then(Filter::without_managed_fields)
}

impl Rewriter for ConvertedList {
    fn push(&mut self, chunk: Bytes, _: &mut Output) -> Result<()> {
        if let Some(reading) = &mut self.0 {
            reading.reader.push(chunk);
        }
        Ok(())
    }

    fn catch_up(&mut self) -> Result<Option<usize>> {
        self.0.as_mut().map_or(Ok(None), Reading::step)
    }

    fn finish(&mut self, output: &mut Output) -> Result<()> {
        self.0.take().into_iter().for_each(|reading| output.end_with(reading.finish()));
        Ok(())
    }

    fn buffered(&self) -> usize {
        self.0.as_ref().map_or(0, |reading| reading.size)
    }
}

impl Reading {
    /// Reads one piece if it has arrived, and tells how much work that was.
    fn step(&mut self) -> Result<Option<usize>> {
        let Some(mut piece) = self.reader.next()? else { return Ok(None) };
        let mut length = 0;
        if let Piece::Entry(key, json) = &mut piece {
            length = json.len();
            if *key == EntriesKey::Items
                && let Some(trimmed) = self.trimmed(json)
            {
                *json = trimmed;
            }
            self.size += json.len() + OVERHEAD;
            self.transformer.codec.limits.check_held_list(self.size)?;
        }
        if let Some(document) = self.gatherer.add(piece)
            && self.document.replace(document).is_some()
        {
            return Err(Error::invalid("expected one document, found more"));
        }
        Ok(Some(PARSING * (length + HANDLING)))
    }

    /// An item that cannot be read stays as it is, to be refused once the list's type is known.
    fn trimmed(&self, json: &Bytes) -> Option<Bytes> {
        let trimmer = self.trimmer.as_ref()?;
        let (indexed, _) = Indexed::read(json, 0, &self.transformer.codec.limits).ok()?;
        let item = Object::from_indexed(indexed, &TypeMeta::default()).ok()?;
        Some(trimmer.encoder_for(&item).ok()?.trimmed(&item).ok()?.bytes().clone())
    }

    async fn finish(mut self) -> Result<Encoded> {
        let mut pace = Pace::for_stream();
        self.reader.end();
        while let Some(work) = self.step()? {
            pace.before(work).await;
        }
        let Self { transformer, document, .. } = self;
        let document = document.ok_or_else(|| Error::invalid("expected one document, found 0"))?;
        let limits = transformer.codec.limits.uncompressed();
        if is_status(&document.type_meta()) {
            return encode_object(&transformer, &document.into_object(&limits)?);
        }
        let (list, entries) = document.into_parts(&limits)?;
        let mut buffered = BufferedList::new(&transformer, &list.type_meta);
        buffered.add_all(entries, list.key(), &mut pace).await?;
        buffered.finish(list, pace).await
    }
}
