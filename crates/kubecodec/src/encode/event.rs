//! Watch events in their framing.

use bytes::Bytes;
use kubecodec_negotiation::{Filter, Format, IncludeObject, Representation, View};

use super::{Choices, Encoder, is_resource};
use crate::error::{Error, Result};
use crate::format::protobuf::wire::{field_length, write_bytes_field, write_header};
use crate::format::{Known, cbor, scratch};
use crate::object::{Enclosure, Event, EventType, Form, Frame, FrameKey, Layout, Object};

/// Frames the events of one watch. Made by [`Encoder::events`].
///
/// ```
/// use kubecodec::{Codec, Event, Format, Object, Representation};
///
/// let mut watch = Codec::new().encoder(Representation::new(Format::Json)).events()?;
/// let event = Event::added(Object::from_json(r#"{"kind":"Widget"}"#)?);
/// let frame: Vec<u8> = watch.encode(&event)?.flatten().collect();
/// assert_eq!(frame, b"{\"type\":\"ADDED\",\"object\":{\"kind\":\"Widget\"}}\n");
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Debug)]
pub struct EventEncoder {
    /// Boxed, since most watchers find their frames made and never touch it.
    encoder: Box<Encoder>,
    frame_key: FrameKey,
}

impl Encoder {
    /// An encoder for one watch in this representation.
    ///
    /// # Errors
    /// For YAML, which has no watch form.
    pub fn events(&self) -> Result<EventEncoder> {
        let (format, view) = (self.asked.format(), self.asked.view());
        if format == Format::Yaml {
            return Err(Error::unsupported("YAML has no watch form"));
        }
        let is_table = matches!(view, View::Table(_));
        let asked = Representation::new(format)
            .with_view(view)
            .with_filter(self.asked.filter().clone())
            .with_include_object(if is_table {
                self.asked.include_object()
            } else {
                IncludeObject::Metadata
            });
        let served = self.served.as_ref();
        let codec = &self.codec;
        let settings = (
            asked,
            (codec.schema.id(), codec.drop_unknown_fields, codec.write_guard, codec.apply_configuration),
            codec.limits,
            served.map(|served| (&served.type_meta, served.layout, is_table.then(|| served.columns.id()))),
        );
        Ok(EventEncoder { encoder: Box::new(self.clone()), frame_key: FrameKey::new(settings, is_table) })
    }

    fn frame(&self, event: &Event, frame_key: &FrameKey) -> Result<Frame> {
        let format = self.asked.format();
        let mut head_length = 0;
        let bytes = scratch::with(|object| {
            self.write_event_object(event, frame_key, object)?;
            if format == Format::Json {
                object.extend_from_slice(b"}\n");
            }
            let head = head(format, event.event_type(), object.len());
            head_length = head.len();
            Ok::<_, Error>([&head[..], object].concat())
        })?;
        Ok(Frame {
            event_type: event.event_type(),
            bytes: bytes.into(),
            head_length,
            other_heads: Default::default(),
        })
    }

    fn write_event_object(&self, event: &Event, frame_key: &FrameKey, out: &mut Vec<u8>) -> Result<()> {
        if !frame_key.is_filtered && self.asked.filter().is_free_form() {
            let omits = self.asked.filter().omits_managed_fields();
            let filter = if omits { Filter::without_managed_fields() } else { Filter::new() };
            let unfiltered =
                Self::new(self.codec.clone(), self.asked.clone().with_filter(filter), self.served.clone());
            return unfiltered.write_event_object(event, frame_key, out);
        }
        let filled = if event.is_blank() { self.with_zero_values(event.object())? } else { None };
        let object = filled.as_ref().unwrap_or(event.object());
        let form = self.form(object, Enclosure::Embedded);
        match self.asked.view() {
            View::Table(version) if is_resource(object) => self.write_text(form, None, out, |json| {
                self.write_table(object, version, frame_key.wants_columns, json)
            }),
            _ => self.write(object, form, Choices::USUAL, out),
        }
    }

    /// A bookmark as Go's empty struct of the watched kind, by way of protobuf, which holds every zero.
    fn with_zero_values(&self, blank: &Object) -> Result<Option<Object>> {
        let Some(served) = &self.served else { return Ok(None) };
        if self.asked.format() != Format::Protobuf && served.layout == Layout::Custom {
            return Ok(None);
        }
        let described = self.codec.find_message(&served.type_meta).is_some();
        if !described && self.asked.format() != Format::Protobuf {
            return Ok(None);
        }
        let metadata_only = (!described).then_some(kubecodec_negotiation::MetaVersion::V1);
        let message =
            scratch::collect(|out| self.write_message(blank, Form { metadata_only, ..Form::JSON }, out))?;
        Object::from_message(message, served.type_meta.clone(), 0).map(Some)
    }
}

impl EventEncoder {
    pub(crate) fn representation(&self) -> &Representation {
        &self.encoder.asked
    }

    /// The event's bytes, in one or two pieces that all who ask the same thing share.
    ///
    /// # Errors
    /// If the object has no form in this format or view, or a field of it does not convert.
    #[inline]
    pub fn encode(&mut self, event: &Event) -> Result<impl Iterator<Item = Bytes> + use<>> {
        let (first, second) = self.pieces(event)?;
        Ok(std::iter::once(first).chain(second))
    }

    #[inline(always)]
    pub(crate) fn pieces(&mut self, event: &Event) -> Result<(Bytes, Option<Bytes>)> {
        let event_type = event.event_type();
        self.frame_key.is_filtered = !matches!(event_type, EventType::Bookmark | EventType::Error);
        let pieces = match event.made_frame(&self.frame_key) {
            // All but the first of many watchers get no further than this.
            Some(frame) if frame.event_type == event_type => (frame.bytes.clone(), None),
            _ => self.make_pieces(event)?,
        };
        self.frame_key.wants_columns &= event_type == EventType::Error;
        Ok(pieces)
    }

    #[inline(never)]
    fn make_pieces(&self, event: &Event) -> Result<(Bytes, Option<Bytes>)> {
        let event_type = event.event_type();
        let read = |frame: &Frame| {
            if frame.event_type == event_type {
                return (frame.bytes.clone(), None);
            }
            let rest = frame.bytes.slice(frame.head_length..);
            let make = || head(self.encoder.asked.format(), event_type, rest.len()).into();
            (frame.other_heads[event_type as usize].get_or_init(make).clone(), Some(rest))
        };
        event.with_frame(&self.frame_key, || self.encoder.frame(event, &self.frame_key), read)
    }
}

/// What precedes the `length` bytes that start with an event's object.
fn head(format: Format, event_type: EventType, length: usize) -> Vec<u8> {
    let name = event_type.as_str();
    let mut head = Vec::new();
    match Known::from(format) {
        Known::Protobuf => {
            let extension = field_length(1, length);
            let event = field_length(1, name.len()) + field_length(2, extension);
            head.extend_from_slice(&(event as u32).to_be_bytes());
            write_bytes_field(&mut head, 1, name.as_bytes());
            write_header(&mut head, 2, extension);
            write_header(&mut head, 1, length);
        }
        Known::Cbor => cbor::write_event_head(name, &mut head),
        Known::Json | Known::Yaml => head = format!(r#"{{"type":"{name}","object":"#).into_bytes(),
    }
    head
}
