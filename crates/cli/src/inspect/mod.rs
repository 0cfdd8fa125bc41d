//! `kubecodec inspect`: where the bytes of a file go, and what each modifier would save.

mod parts;
mod report;
mod savings;
mod split;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use kubecodec::{Cache, Codec, Document, Format, Representation};
use parts::Parts;

use crate::input::{self, Input};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Arguments {
    /// Objects and lists in any format [default: standard input, also spelled -]
    file: Option<PathBuf>,
    #[command(flatten)]
    limits: crate::limits::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let codec =
        Codec::new().with_limits(arguments.limits.limits()).with_cache(Cache::new(0)).with_write_guard(false);
    let input = Input::new(arguments.file.as_deref());
    let (_, documents) = input.documents(&codec)?;
    let measure = || {
        let is_table =
            |document: &Document| matches!(document, Document::List(list) if list.kind() == Some("Table"));
        ensure!(!documents.iter().any(is_table), "a Table is only a view: save the whole objects instead");
        let (encoder, mut parts) = (codec.encoder(Representation::new(Format::Json)), Parts::default());
        for object in documents.iter().flat_map(input::objects) {
            parts.add(object, &encoder.object(object)?)?;
        }
        Ok((parts, savings::measure(&codec, &documents)?))
    };
    let (parts, savings) = measure().with_context(|| input.to_string())?;
    Output::print(report::render(&input.to_string(), &parts, &savings).as_bytes())
}
