//! Reads a watch, and insists on its framing.

use kubecodec::Format;
use kubecodec::object::EventReader;
use serde_json::Value;

use crate::client::{Incoming, Request};
use crate::decode::{codec, parse, text, to_value, unreadable};
use crate::outcome::Checked;

pub struct Events<'a> {
    incoming: Incoming<'a>,
    framing: Framing,
}

enum Framing {
    /// Stricter than an [`EventReader`], because kube-rs and others split JSON at line ends.
    Lines {
        buffer: Vec<u8>,
        start: usize,
        searched: usize,
    },
    Binary(EventReader),
    Ended,
}

impl<'a> Events<'a> {
    pub fn new(incoming: Incoming<'a>, format: Format) -> Checked<Self> {
        let expected = format.watch_media_type();
        let got = incoming.content_type();
        if !got.replace(' ', "").starts_with(expected) {
            return Err(incoming.request.fail(format!("expected Content-Type {expected}, got {got:?}")));
        }
        let framing = match format {
            Format::Json => Framing::Lines { buffer: Vec::new(), start: 0, searched: 0 },
            _ => Framing::Binary(codec().event_reader(format).map_err(|error| incoming.request.fail(error))?),
        };
        Ok(Self { incoming, framing })
    }

    /// The type and the object of the next event, or `None` at a clean end.
    pub async fn next(&mut self) -> Checked<Option<(String, Value)>> {
        loop {
            if let Some(event) = self.framing.take(&self.incoming.request)? {
                return Ok(Some(event));
            }
            match (self.incoming.chunk().await?, &mut self.framing) {
                (Some(chunk), Framing::Lines { buffer, .. }) => buffer.extend_from_slice(&chunk),
                (Some(chunk), Framing::Binary(reader)) => reader.push(chunk),
                _ => return self.finish().map(|()| None),
            }
        }
    }

    fn finish(&mut self) -> Checked {
        let request = &self.incoming.request;
        match std::mem::replace(&mut self.framing, Framing::Ended) {
            Framing::Lines { buffer, start, .. } if start < buffer.len() => {
                Err(request.fail("the last event does not end in a newline"))
            }
            Framing::Binary(reader) => reader.finish().map_err(|error| unreadable(request, &error)),
            _ => Ok(()),
        }
    }
}

impl Framing {
    fn take(&mut self, request: &Request) -> Checked<Option<(String, Value)>> {
        match self {
            Self::Lines { buffer, start, searched } => {
                let Some(length) = buffer[*searched..].iter().position(|&byte| byte == b'\n') else {
                    *searched = buffer.len();
                    return Ok(None);
                };
                *searched += length + 1;
                let line = &buffer[std::mem::replace(start, *searched)..*searched];
                json_event(request, line).map(Some)
            }
            Self::Binary(reader) => match reader.next_event().map_err(|error| unreadable(request, &error))? {
                Some(event) => {
                    Ok(Some((event.event_type().as_str().to_owned(), to_value(request, event.object())?)))
                }
                None => Ok(None),
            },
            Self::Ended => Ok(None),
        }
    }
}

fn json_event(request: &Request, line: &[u8]) -> Checked<(String, Value)> {
    let not_an_event = || request.fail("a line is not one whole event, with a type and an object");
    let mut event = parse(request, line)
        .map_err(|not_passed| if not_passed.is_failure() { not_an_event() } else { not_passed })?;
    let event_type = text(&event["type"]).to_owned();
    let is_known = ["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"].contains(&event_type.as_str());
    if is_known && event["object"].is_object() {
        Ok((event_type, event["object"].take()))
    } else {
        Err(not_an_event())
    }
}
