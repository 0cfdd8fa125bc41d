//! Standard output, for results of any size.

use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::{Error, Result};
use kubecodec::Format;

use crate::BadUsage;

/// The chunks of a list are at least this long, so they pass the buffer by.
const BUFFER: usize = 32 << 10;

/// The values of `--output`.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum OutputFormat {
    Json,
    Yaml,
    Protobuf,
    Cbor,
}

impl From<OutputFormat> for Format {
    fn from(format: OutputFormat) -> Self {
        match format {
            OutputFormat::Json => Self::Json,
            OutputFormat::Yaml => Self::Yaml,
            OutputFormat::Protobuf => Self::Protobuf,
            OutputFormat::Cbor => Self::Cbor,
        }
    }
}

/// The reader has gone, as `head` does once it has enough. That is no failure.
#[derive(Debug)]
pub struct ClosedPipe;

impl fmt::Display for ClosedPipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output was closed")
    }
}

impl std::error::Error for ClosedPipe {}

/// Unlike `io::stdout`, it does not search what it writes for line ends.
pub struct Output(BufWriter<File>);

impl Output {
    pub fn new() -> Result<Self> {
        #[cfg(unix)]
        let handle = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
        #[cfg(windows)]
        let handle = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
        Ok(Self(BufWriter::with_capacity(BUFFER, handle.map_err(failure)?.into())))
    }

    /// Writes a whole result.
    pub fn print(bytes: &[u8]) -> Result<()> {
        let mut output = Self::new()?;
        output.write(bytes)?;
        output.flush()
    }

    /// Refuses a binary format on a terminal, which it would garble.
    pub fn check_format(&self, format: Format) -> Result<()> {
        if matches!(format, Format::Json | Format::Yaml) || !self.0.get_ref().is_terminal() {
            return Ok(());
        }
        let advice = "redirect it to a file or a pipe, or read it with -o json or -o yaml";
        Err(BadUsage(format!("the result is binary ({}): {advice}", format.media_type())).into())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.write_all(bytes).map_err(failure)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.0.flush().map_err(failure)
    }
}

fn failure(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => Error::new(error).context("cannot write to standard output"),
    }
}

/// Such as `1 file` or `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn warn(message: impl fmt::Display) {
    _ = writeln!(io::stderr(), "kubecodec: warning: {}", one_line(&message.to_string()));
}

/// Names and keys come from the input, and must not pass for lines of our own.
pub fn one_line(text: &str) -> String {
    let escaped = |character: char| {
        if character.is_control() { character.escape_debug().to_string() } else { character.into() }
    };
    text.chars().map(escaped).collect()
}
