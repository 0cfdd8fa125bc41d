//! A watch: events are written as they arrive.

use std::io::{self, Read};

use anyhow::{Context, Result, ensure};
use kubecodec::encode::EventEncoder;
use kubecodec::object::EventReader;
use kubecodec::{Codec, Event, Format, Shape};

use super::documents::advise;
use super::hints::FilterHints;
use super::wanted::{Subject, Wanted};
use crate::input::Input;
use crate::output::Output;

/// Enough to tell the format and the text encoding, and shorter than any event.
const SIGNATURE: u64 = 8;
const READ_SIZE: usize = 256 << 10;

pub fn convert(
    codec: &Codec,
    wanted: &Wanted,
    input: &Input,
    output: &mut Output,
    hints: &mut FilterHints,
) -> Result<()> {
    let mut source = input.open()?;
    let mut reader = start(codec, &mut source)?;
    let mut encoder = None;
    let mut count = 0_u64;
    let mut buffer = vec![0; READ_SIZE];
    loop {
        while let Some(event) = reader.next_event().with_context(|| format!("event {}", count + 1))? {
            count += 1;
            hints.see(event.object());
            let encoder = match &mut encoder {
                Some(encoder) => encoder,
                None => encoder.insert(negotiate(codec, wanted, reader.format(), &event, output)?),
            };
            let mut pieces =
                encoder.encode(&event).map_err(advise).with_context(|| format!("event {count}"))?;
            pieces.try_for_each(|piece| output.write(&piece))?;
        }
        output.flush()?;
        match source.read(&mut buffer) {
            Ok(0) => break,
            Ok(length) => reader.push(buffer[..length].to_vec()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
    }
    reader.finish().with_context(|| format!("event {}", count + 1))?;
    ensure!(count > 0, "the input is empty: it holds no watch event");
    Ok(())
}

/// A reader for the stream's format. Gzip and wide text are only found in saved files, and are read whole.
fn start(codec: &Codec, source: &mut dyn Read) -> Result<EventReader> {
    let mut bytes = Vec::new();
    source.take(SIGNATURE).read_to_end(&mut bytes)?;
    let is_binary = codec.read_watch_file(bytes.clone()).is_ok_and(|reader| reader.format() != Format::Json);
    if bytes.starts_with(b"\x1f\x8b") || (!is_binary && bytes.contains(&0)) {
        source.read_to_end(&mut bytes)?;
    }
    Ok(codec.read_watch_file(bytes)?)
}

/// The first event tells the kind, and with it whether there is a protobuf form.
fn negotiate(
    codec: &Codec,
    wanted: &Wanted,
    format: Format,
    first: &Event,
    output: &Output,
) -> Result<EventEncoder> {
    let (api_version, kind) = (first.object().api_version(), first.object().kind());
    let subject = Subject { format, shape: Shape::Watch, api_version, kind };
    let asked = wanted.choices(&subject, codec.schema())?.swap_remove(0);
    output.check_format(asked.format())?;
    Ok(codec.encoder(asked).events()?)
}
