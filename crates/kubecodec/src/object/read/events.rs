//! Watch events from a stream that arrives in chunks.

use std::collections::VecDeque;

use bytes::{Buf, Bytes};
use kubecodec_negotiation::Format;
use kubecodec_schema::Schema;

use crate::codec::Codec;
use crate::error::{Error, ErrorKind, Result};
use crate::format::json::compact::{Kind, Value};
use crate::format::json::{self, Indexed, skip_space};
use crate::format::protobuf::wire::Fields;
use crate::format::{Known, cbor};
use crate::limits::Limits;
use crate::object::{Event, EventType, Object, TypeMeta};

const LENGTH_PREFIX: usize = 4;

/// Reads a watch body. Push chunks as they come, and take events until there are none.
///
/// ```
/// use kubecodec::object::EventType;
/// use kubecodec::{Codec, Format};
///
/// let mut reader = Codec::new().event_reader(Format::Json)?;
/// reader.push(r#"{"type":"ADDED","object":{"kind":"Wid"#);
/// assert!(reader.next_event()?.is_none());
/// reader.push("get\"}}\n");
/// assert_eq!(reader.next_event()?.unwrap().event_type(), EventType::Added);
/// reader.finish()?;
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Debug)]
pub struct EventReader {
    framer: Framer,
    schema: Schema,
    limits: Limits,
    chunks: VecDeque<Bytes>,
    /// The start of an event that spans chunks.
    partial: Vec<u8>,
    /// Where the current event starts in the stream.
    offset: usize,
}

#[derive(Debug)]
enum Framer {
    Json(json::Splitter),
    Protobuf,
    Cbor(cbor::Splitter),
}

impl Codec {
    /// A reader for a watch body in `format`.
    ///
    /// # Errors
    /// For YAML, which has no watch form.
    pub fn event_reader(&self, format: Format) -> Result<EventReader> {
        let framer = match Known::from(format) {
            Known::Json => Framer::Json(json::Splitter::default()),
            Known::Protobuf => Framer::Protobuf,
            Known::Cbor => Framer::Cbor(cbor::Splitter::default()),
            Known::Yaml => {
                return Err(Error::unsupported(format!("{} has no watch form", format.media_type())));
            }
        };
        Ok(EventReader {
            framer,
            schema: self.schema.clone(),
            limits: self.limits,
            chunks: VecDeque::new(),
            partial: Vec::new(),
            offset: 0,
        })
    }
}

impl EventReader {
    /// The format that is being read.
    pub fn format(&self) -> Format {
        match self.framer {
            Framer::Json(_) => Format::Json,
            Framer::Protobuf => Format::Protobuf,
            Framer::Cbor(_) => Format::Cbor,
        }
    }

    /// Adds the next bytes of the stream.
    pub fn push(&mut self, chunk: impl Into<Bytes>) {
        self.chunks.push_back(chunk.into());
    }

    /// The next whole event, or `None` until more is pushed.
    ///
    /// # Errors
    /// If the event is malformed or passes a limit. The stream cannot be read further.
    pub fn next_event(&mut self) -> Result<Option<Event>> {
        while let Some(mut chunk) = self.chunks.pop_front() {
            let event = self.read(&mut chunk).map_err(|error| error.shifted(self.offset))?;
            if !chunk.is_empty() {
                self.chunks.push_front(chunk);
            }
            if event.is_some() {
                return Ok(event);
            }
        }
        Ok(None)
    }

    /// Says that the stream has ended, after [`next_event`](Self::next_event) gave `None`.
    ///
    /// # Errors
    /// If it ended in the middle of an event.
    pub fn finish(self) -> Result<()> {
        if self.partial.is_empty() {
            return Ok(());
        }
        let error = match self.parse(self.partial.clone().into()) {
            Err(error) if error.kind() == ErrorKind::Syntax => error,
            _ => Error::truncated("truncated watch: the last event is cut short").at_byte(self.partial.len()),
        };
        Err(error.shifted(self.offset))
    }

    /// Consumes `chunk` up to the end of the next event.
    fn read(&mut self, chunk: &mut Bytes) -> Result<Option<Event>> {
        if matches!(self.framer, Framer::Json(_)) && self.partial.is_empty() {
            self.skip(chunk, skip_space(chunk, 0));
            if let Some((event, length)) = json_event_in_go_order(chunk, &self.limits) {
                self.skip(chunk, length);
                return Ok(Some(event));
            }
        }
        let end = match &mut self.framer {
            Framer::Json(splitter) => splitter.feed(chunk),
            Framer::Cbor(splitter) => splitter.feed(chunk)?,
            Framer::Protobuf => self.protobuf_end(chunk)?,
        };
        let mut frame = chunk.split_to(end.unwrap_or(chunk.len()));
        self.check_size(self.partial.len() + frame.len())?;
        if end.is_none() || !self.partial.is_empty() {
            self.partial.extend_from_slice(&frame);
            if end.is_none() {
                return Ok(None);
            }
            frame = std::mem::take(&mut self.partial).into();
        }
        let length = frame.len();
        let event = self.parse(frame)?;
        self.offset += length;
        Ok(Some(event))
    }

    fn skip(&mut self, chunk: &mut Bytes, length: usize) {
        chunk.advance(length);
        self.offset += length;
    }

    fn check_size(&self, frame_length: usize) -> Result<()> {
        self.limits.check_framed_size(frame_length).map_err(|error| error.at_byte(0))
    }

    fn protobuf_end(&self, chunk: &[u8]) -> Result<Option<usize>> {
        let Ok(length) = Buf::chain(&self.partial[..], chunk).try_get_u32() else { return Ok(None) };
        self.check_size(length as usize)?;
        Ok(Some(LENGTH_PREFIX + length as usize - self.partial.len()).filter(|&end| end <= chunk.len()))
    }

    fn parse(&self, frame: Bytes) -> Result<Event> {
        let framed =
            self.limits.with_nesting(self.limits.nesting().saturating_add(1)).with_object_size(usize::MAX);
        let mut text = Vec::new();
        let read = match self.framer {
            Framer::Protobuf => return protobuf_event(&frame, &self.schema, &self.limits),
            Framer::Json(_) => json::compact(&frame, &framed, &mut text),
            Framer::Cbor(_) => cbor::read(&frame, &framed, &mut text).map(drop),
        };
        // Name the limit that was set, not the one that leaves room for the event.
        read.map_err(|error| match error.kind() {
            ErrorKind::Limit => self.limits.too_deep().at_byte(error.offset().unwrap_or(0)),
            _ => error,
        })?;
        json_event(&text.into(), &self.limits).map_err(|error| error.at_byte(0))
    }
}

/// The fast path: one whole valid event, as Go writes it, at the start of `chunk`.
fn json_event_in_go_order(chunk: &Bytes, limits: &Limits) -> Option<(Event, usize)> {
    let rest = chunk.strip_prefix(br#"{"type":""#)?;
    let (event_type, rest) = EventType::ALL.into_iter().find_map(|event_type| {
        Some((
            event_type,
            rest.strip_prefix(event_type.as_str().as_bytes())?.strip_prefix(br#"","object":"#)?,
        ))
    })?;
    let (json, end) = Indexed::read(chunk, chunk.len() - rest.len(), limits).ok()?;
    let object = Object::from_indexed(json, &TypeMeta::default()).ok()?;
    (chunk.get(end) == Some(&b'}')).then(|| (Event::new(event_type, object), end + 1))
}

fn json_event(compact: &Bytes, limits: &Limits) -> Result<Event> {
    let (mut event_type, mut object) = (None, None);
    for member in Value::new(compact).members() {
        match &*member.key.text() {
            "type" => event_type = member.value.as_text(),
            "object" => object = Some(member.value).filter(|value| value.kind() == Kind::Object),
            _ => {}
        }
    }
    let (Some(event_type), Some(object)) = (event_type, object) else { return Err(incomplete()) };
    let object = super::json::object(&compact.slice_ref(object.bytes()), limits);
    Ok(Event::new(parse_type(&event_type)?, object.map_err(|error| error.in_field("object"))?))
}

fn protobuf_event(frame: &Bytes, schema: &Schema, limits: &Limits) -> Result<Event> {
    let (mut event_type, mut object) = (None, None);
    for field in Fields::within(frame, LENGTH_PREFIX..frame.len()) {
        let field = field?;
        match field.number {
            1 => event_type = Some(parse_type(field.text()?).map_err(|error| error.at_byte(field.start))?),
            2 => object = Some(field.content()?),
            _ => {}
        }
    }
    let (Some(event_type), Some(object)) = (event_type, object) else { return Err(incomplete().at_byte(0)) };
    let object = super::protobuf::extension(frame, object, schema, limits)
        .map_err(|error| error.in_field("object"))?;
    Ok(Event::new(event_type, object))
}

fn parse_type(name: &str) -> Result<EventType> {
    let unknown = || Error::invalid(format!("{name:?} is not a type of watch event")).in_field("type");
    EventType::ALL.into_iter().find(|event_type| event_type.as_str() == name).ok_or_else(unknown)
}

fn incomplete() -> Error {
    Error::invalid("expected a watch event, with a `type` and an `object`")
}
