//! A watch, rewritten one event at a time.

use bytes::Bytes;
use kubecodec_negotiation::Format;

use super::Transformer;
use super::sieve::Sieve;
use super::stage::{Output, Stage};
use crate::encode::EventEncoder;
use crate::error::Result;
use crate::object::read::EventReader;
use crate::object::status::Status;
use crate::object::{Event, EventType};

pub(super) struct Watch {
    plan: Transformer,
    /// Gone once upstream has ended.
    reader: Option<EventReader>,
    /// Made for the first event, which shows the view that upstream chose.
    writer: Option<Writer>,
}

struct Writer {
    sieve: Sieve,
    filtering: EventEncoder,
    passing: EventEncoder,
}

impl Watch {
    pub(super) fn new(plan: Transformer, format: Format) -> Result<Self> {
        Ok(Self { reader: Some(plan.codec.event_reader(format)?), plan, writer: None })
    }
}

impl Stage for Watch {
    fn push(&mut self, chunk: Bytes, output: &mut Output) -> Result<()> {
        let Some(reader) = &mut self.reader else { return Ok(()) };
        output.bytes.reserve(chunk.len());
        reader.push(chunk);
        while !output.is_complete
            && let Some(event) = reader.next_event()?
        {
            let writer = match &mut self.writer {
                Some(writer) => writer,
                none => none.insert(Writer::new(&self.plan, &event)?),
            };
            writer.write(&event, output)?;
        }
        Ok(())
    }

    fn finish(&mut self, _: &mut Output) -> Result<()> {
        self.reader.take().map_or(Ok(()), EventReader::finish)
    }
}

impl Writer {
    fn new(plan: &Transformer, first: &Event) -> Result<Self> {
        let sieve = Sieve::new(plan, plan.candidates(first.object().type_meta()).swap_remove(0));
        Ok(Self { filtering: sieve.filtering.events()?, passing: sieve.passing.events()?, sieve })
    }

    /// An event that has no form in the format becomes an `ERROR` event, which ends the watch.
    fn write(&mut self, event: &Event, output: &mut Output) -> Result<()> {
        let is_change = !matches!(event.event_type(), EventType::Bookmark | EventType::Error);
        let is_filtered = is_change && self.sieve.is_filtered(event.object())?;
        let encoder = if is_filtered { &mut self.passing } else { &mut self.filtering };
        let (first, second) = encoder.pieces(event).or_else(|error| {
            output.is_complete = true;
            encoder.pieces(&Event::error(&Status::internal(error)))
        })?;
        output.bytes.extend_from_slice(&first);
        output.bytes.extend_from_slice(&second.unwrap_or_default());
        Ok(())
    }
}
