//! Compresses a body as it is read.

use std::io::{self, Write};

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::error::{Error, ErrorKind, Result};

/// kube-apiserver compresses bodies that are longer than this.
pub(super) const THRESHOLD: usize = 128 << 10;
const MIN_CHUNK: usize = 32 << 10;

pub(super) struct Compressed<I> {
    chunks: I,
    /// Gone once the body has ended or failed, so that a failed body gets no gzip trailer.
    encoder: Option<GzEncoder<Vec<u8>>>,
}

impl<I: Iterator<Item = Result<Bytes>>> Compressed<I> {
    pub(super) fn new(chunks: I) -> Self {
        Self { chunks, encoder: Some(GzEncoder::new(Vec::new(), Compression::fast())) }
    }

    fn compress(&mut self, mut encoder: GzEncoder<Vec<u8>>) -> Result<Vec<u8>> {
        let failed = |error: io::Error| Error::new(ErrorKind::Source, format!("gzip failed: {error}"));
        while encoder.get_ref().len() < MIN_CHUNK {
            let Some(chunk) = self.chunks.next() else { return encoder.finish().map_err(failed) };
            encoder.write_all(&chunk?).map_err(failed)?;
        }
        Ok(std::mem::take(self.encoder.insert(encoder).get_mut()))
    }
}

impl<I: Iterator<Item = Result<Bytes>>> Iterator for Compressed<I> {
    type Item = Result<Bytes>;

    fn next(&mut self) -> Option<Self::Item> {
        let encoder = self.encoder.take()?;
        Some(self.compress(encoder).map(Bytes::from))
    }
}
