//! Watch framing: any chunking gives the same events, and they survive being written again.

use kubecodec::object::EventType;
use kubecodec::{Event, Format, Representation};

use crate::encode::{self, codec};

pub fn check(input: &[u8]) {
    for format in [Format::Json, Format::Protobuf, Format::Cbor] {
        let (events, is_whole) = read([input], format);
        let expected = (describe(&events, format), is_whole);
        let (head, tail) = input.split_at(input.len() / 2);
        for (events, is_whole) in
            [read(input.chunks(1 + input.len() % 67), format), read([head, &[], tail], format)]
        {
            assert_eq!((describe(&events, format), is_whole), expected, "{format}");
        }
        let mut encoder = codec().encoder(Representation::new(format)).events().unwrap();
        for event in &events {
            let Ok(frame) = encoder.encode(event) else { break };
            let (again, is_whole) = read([&frame.collect::<Vec<_>>().concat()[..]], format);
            assert!(is_whole && again.iter().map(Event::event_type).eq([event.event_type()]), "{format}");
        }
    }
}

/// The events before any fault, and whether there was none.
fn read<'a>(chunks: impl IntoIterator<Item = &'a [u8]>, format: Format) -> (Vec<Event>, bool) {
    let (mut reader, mut events) = (codec().event_reader(format).unwrap(), Vec::new());
    for chunk in chunks {
        reader.push(chunk.to_vec());
        loop {
            match reader.next_event() {
                Ok(Some(event)) => events.push(event),
                Ok(None) => break,
                Err(_) => return (events, false),
            }
        }
    }
    (events, reader.finish().is_ok())
}

fn describe(events: &[Event], format: Format) -> Vec<(EventType, Option<String>)> {
    let body = |event: &Event| encode::object(event.object(), Representation::new(format)).ok();
    let text = |body: Vec<u8>| String::from_utf8_lossy(&body).into_owned();
    events.iter().map(|event| (event.event_type(), body(event).map(text))).collect()
}
