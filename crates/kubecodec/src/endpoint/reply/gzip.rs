//! Compresses a body as it is read.

use std::io::{self, Write};
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_core::Stream;

use crate::encode::{Chunks, MIN_CHUNK};
use crate::error::{Error, ErrorKind, Result};

/// kube-apiserver compresses bodies that are longer than this.
pub(crate) const GZIP_THRESHOLD: usize = 128 << 10;

pub(super) struct Compressed {
    chunks: Chunks,
    /// Gone once the body has ended or failed, so that a failed body gets no gzip trailer.
    encoder: Option<GzEncoder<Vec<u8>>>,
}

impl Compressed {
    pub(super) fn new(chunks: Chunks) -> Self {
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

impl Stream for Compressed {
    type Item = Result<Bytes>;

    fn poll_next(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        Poll::Ready(self.encoder.take().map(|encoder| self.compress(encoder).map(Bytes::from)))
    }
}
