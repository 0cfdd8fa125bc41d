//! `kubecodec convert`.

use std::io::{Read, Write};
use std::path::PathBuf;

use anyhow::Result;
use kubecodec::{Cache, Codec, Document, Filter, Format, Offer, Representation, Shape};

#[derive(clap::Args)]
pub struct Arguments {
    /// The Accept header [default: the input's format, without managedFields]
    #[arg(long)]
    accept: Option<String>,
    /// Read a stream of watch events
    #[arg(long)]
    watch: bool,
    /// The input [default: standard input]
    file: Option<PathBuf>,
}

impl Arguments {
    fn representation(&self, input: Format, shape: Shape) -> Result<Representation> {
        Ok(match &self.accept {
            Some(accept) => Offer::new().negotiate_accept(accept, shape)?.best().clone(),
            None => Representation::new(input).with_filter(Filter::without_managed_fields()),
        })
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut input = Vec::new();
    match &arguments.file {
        Some(path) => input = std::fs::read(path)?,
        None => _ = std::io::stdin().read_to_end(&mut input)?,
    }
    let (codec, mut out) = (Codec::new().with_cache(Cache::new(0)), std::io::stdout().lock());
    if arguments.watch {
        let mut reader = codec.read_watch_file(input)?;
        let mut encoder = codec.encoder(arguments.representation(reader.format(), Shape::Watch)?).events()?;
        while let Some(event) = reader.next_event()? {
            encoder.encode(&event)?.try_for_each(|piece| out.write_all(&piece))?;
        }
        reader.finish()?;
    } else {
        let (format, documents) = codec.read_file(input)?;
        for document in documents {
            let shape = if matches!(document, Document::List(_)) { Shape::List } else { Shape::Object };
            for chunk in codec.encoder(arguments.representation(format, shape)?).document(&document)? {
                out.write_all(&chunk?)?;
            }
        }
    }
    Ok(out.flush()?)
}
