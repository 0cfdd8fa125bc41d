//! A watch, rewritten one event at a time.

use bytes::Bytes;
use kubecodec_negotiation::{Format, Representation};

use super::Transformer;
use super::remaining_filter::RemainingFilter;
use super::rewriter::{Output, Rewriter};
use crate::encode::EventEncoder;
use crate::endpoint::fallback::CleanEnd;
use crate::error::Result;
use crate::object::read::EventReader;
use crate::object::status::Status;
use crate::object::{Event, EventType};

pub(super) struct Watch {
    transformer: Transformer,
    /// Gone once upstream has ended.
    reader: Option<EventReader>,
    /// Made for the first event, which shows the view that upstream chose.
    writer: Option<Writer>,
    clean_end: Option<CleanEnd>,
}

struct Writer {
    /// As the client put it, with the view that upstream has already applied.
    asked: Representation,
    remaining: RemainingFilter,
    filtering: EventEncoder,
    passing: EventEncoder,
}

impl Watch {
    pub(super) fn new(transformer: Transformer, format: Format) -> Result<Self> {
        let clean_end = transformer.fallback.clone().map(CleanEnd::new);
        Ok(Self {
            clean_end,
            reader: Some(transformer.codec.event_reader(format)?),
            transformer,
            writer: None,
        })
    }
}

impl Rewriter for Watch {
    fn push(&mut self, chunk: Bytes, output: &mut Output) -> Result<()> {
        let Some(reader) = &mut self.reader else { return Ok(()) };
        output.bytes.reserve(chunk.len());
        reader.push(chunk);
        while !output.is_complete
            && let Some(event) = reader.next_event()?
        {
            let writer = match &mut self.writer {
                Some(writer) => writer,
                none => none.insert(Writer::new(&self.transformer, &event)?),
            };
            writer.write(&event, self.clean_end.as_mut(), output)?;
        }
        Ok(())
    }

    fn finish(&mut self, _: &mut Output) -> Result<()> {
        self.reader.take().map_or(Ok(()), EventReader::finish)
    }
}

impl Writer {
    fn new(transformer: &Transformer, first: &Event) -> Result<Self> {
        let sent = first.object().type_meta();
        let remaining = RemainingFilter::new(transformer, transformer.candidates(sent).swap_remove(0));
        Ok(Self {
            asked: transformer.served(sent).clone(),
            filtering: remaining.filtering.events()?,
            passing: remaining.passing.events()?,
            remaining,
        })
    }

    /// An event that has no form in the format ends the watch: cleanly if the client can resume it in another,
    /// and otherwise as an `ERROR` event.
    fn write(&mut self, event: &Event, clean_end: Option<&mut CleanEnd>, output: &mut Output) -> Result<()> {
        let is_change = !matches!(event.event_type(), EventType::Bookmark | EventType::Error);
        let is_filtered = is_change && self.remaining.is_filtered(event.object())?;
        let encoder = if is_filtered { &mut self.passing } else { &mut self.filtering };
        let pieces = encoder.pieces(event);
        if let Some(clean_end) = clean_end {
            if let Err(error) = &pieces
                && event.event_type() != EventType::Error
                && let Some(delay) = clean_end.after(&self.asked, error)
            {
                output.not_before = Some(delay);
                output.is_complete = true;
                return Ok(());
            }
            clean_end.has_sent_event = true;
        }
        let (first, second) = pieces.or_else(|error| {
            output.is_complete = true;
            encoder.pieces(&Event::error(&Status::internal(error)))
        })?;
        output.bytes.extend_from_slice(&first);
        output.bytes.extend_from_slice(&second.unwrap_or_default());
        Ok(())
    }
}
