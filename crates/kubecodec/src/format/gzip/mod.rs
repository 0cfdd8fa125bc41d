//! gzip and its headers. Both directions work in steps, whose input and output are bounded.

mod blocks;
mod members;

use std::io::{self, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

pub(crate) use blocks::{Blocks, Compressor, Joiner};
use bytes::{Buf, Bytes};
use flate2::write::GzEncoder;
use flate2::{Compression, Decompress, FlushDecompress, Status};
use http::header::CONTENT_ENCODING;
use http::{HeaderMap, HeaderValue};
use http_body::{Body, Frame};
pub(crate) use members::GzipMembers;

use crate::error::{Error, ErrorKind, Result};
use crate::steps::Pace;

/// kube-apiserver compresses bodies that are longer than this.
pub(crate) const THRESHOLD: usize = 128 << 10;
pub(crate) const CODING: HeaderValue = HeaderValue::from_static("gzip");
const INFLATE_STEP: usize = 64 << 10;
const DEFLATE_STEP: usize = 64 << 10;
const WINDOW_BITS: u8 = 15;

/// Whether `bytes` start as gzip does.
pub(crate) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// Whether Content-Encoding says gzip. Any other coding, or a second layer, is an error.
pub(crate) fn is_declared(headers: &HeaderMap) -> Result<bool> {
    let lines = headers.get_all(CONTENT_ENCODING).iter();
    let codings = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b',')).map(<[u8]>::trim_ascii);
    let mut found = false;
    for coding in codings.filter(|coding| !coding.is_empty() && !coding.eq_ignore_ascii_case(b"identity")) {
        if found || !(coding.eq_ignore_ascii_case(b"gzip") || coding.eq_ignore_ascii_case(b"x-gzip")) {
            return Err(Error::invalid(format!(
                "Content-Encoding {:?} is not supported: send the body as it is, or with one layer of gzip",
                String::from_utf8_lossy(coding)
            )));
        }
        found = true;
    }
    Ok(found)
}

/// Inflates all of `input`. Gives `None` as soon as the output passes `max` bytes.
pub(crate) fn gunzip(mut input: Bytes, max: usize) -> Result<Option<Vec<u8>>> {
    let mut inflater = Inflater::default();
    let mut out = Vec::new();
    while !input.is_empty() || inflater.has_output() {
        out.extend_from_slice(&inflater.step(&mut input)?);
        if out.len() > max {
            return Ok(None);
        }
    }
    inflater.finish().map(|()| Some(out))
}

/// Inflates any number of members.
#[derive(Default)]
pub(crate) struct Inflater {
    /// `None` between members.
    member: Option<Decompress>,
    is_full: bool,
    consumed: usize,
}

impl Inflater {
    /// Whether the last step filled its buffer, so that there may be more output without more input.
    pub(crate) fn has_output(&self) -> bool {
        self.is_full
    }

    /// How many compressed bytes have been read.
    pub(crate) fn consumed(&self) -> usize {
        self.consumed
    }

    /// Inflates from the start of `input`, up to the end of a member at most.
    pub(crate) fn step(&mut self, input: &mut Bytes) -> Result<Bytes> {
        let member = self.member.get_or_insert_with(|| Decompress::new_gzip(WINDOW_BITS));
        let before = member.total_in();
        let mut out = Vec::with_capacity(INFLATE_STEP);
        let status =
            member.decompress_vec(&input[..input.len().min(INFLATE_STEP)], &mut out, FlushDecompress::None);
        let read = (member.total_in() - before) as usize;
        input.advance(read);
        self.consumed += read;
        let invalid = |error| Error::syntax(format!("invalid gzip data: {error}")).at_byte(self.consumed);
        if status.map_err(invalid)? == Status::StreamEnd {
            self.member = None;
        }
        self.is_full = self.member.is_some() && out.len() == out.capacity();
        // Whoever keeps a few bytes must not keep a whole step with them.
        Ok(out.into_boxed_slice().into())
    }

    pub(crate) fn finish(&self) -> Result<()> {
        match self.member {
            Some(_) => Err(Error::truncated("the gzip data ends early").at_byte(self.consumed)),
            None => Ok(()),
        }
    }
}

/// One whole member of a stream that goes on.
pub(crate) fn member(plain: &[u8]) -> Result<Bytes> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    // Without the flush, Go's reader holds the last bytes back until it has read the next member's header.
    encoder.write_all(plain).and_then(|()| encoder.flush()).map_err(failed)?;
    encoder.finish().map(Bytes::from).map_err(failed)
}

fn failed(error: io::Error) -> Error {
    Error::new(ErrorKind::Source, format!("gzip failed: {error}"))
}

/// Compresses a body as it is polled.
pub(crate) struct Deflater<B> {
    body: B,
    input: Bytes,
    pace: Pace,
    /// Gone once the body has ended or failed, so that a failed body gets no gzip trailer.
    encoder: Option<GzEncoder<Vec<u8>>>,
}

impl<B> Deflater<B> {
    pub(crate) fn new(body: B) -> Self {
        let encoder = Some(GzEncoder::new(Vec::new(), Compression::fast()));
        Self { body, input: Bytes::new(), pace: Pace::default(), encoder }
    }
}

impl<B: Body<Data = Bytes, Error: From<Error>> + Unpin> Body for Deflater<B> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        let Self { body, input, pace, encoder: slot } = self.get_mut();
        let Some(encoder) = slot else { return Poll::Ready(None) };
        while encoder.get_ref().is_empty() {
            if !input.is_empty() {
                ready!(pace.poll(context));
                let part = input.split_to(input.len().min(DEFLATE_STEP));
                encoder.write_all(&part).map_err(failed)?;
                // Compressing is about twice as quick as converting.
                pace.spend(part.len() / 2);
            } else if let Some(frame) = ready!(Pin::new(&mut *body).poll_frame(context)) {
                match frame {
                    Ok(frame) => *input = frame.into_data().unwrap_or_default(),
                    Err(error) => return Poll::Ready(slot.take().map(|_| Err(error))),
                }
            } else {
                let last = slot.take().map(GzEncoder::finish).transpose().map_err(failed)?;
                return Poll::Ready(last.map(|last| Ok(Frame::data(last.into()))));
            }
        }
        Poll::Ready(Some(Ok(Frame::data(std::mem::take(encoder.get_mut()).into()))))
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::{BodyExt, Full};

    use super::*;
    use crate::steps::without_pauses;

    fn gunzip(file: &[u8], max: usize) -> Result<Option<Vec<u8>>> {
        super::gunzip(Bytes::copy_from_slice(file), max)
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn joins_members_up_to_the_limit() {
        let file = [gzip(b"abc"), gzip(b"de")].concat();
        assert!(is_gzip(&file) && !is_gzip(b"\x1f"));
        assert_eq!(gunzip(&file, usize::MAX).unwrap().unwrap(), b"abcde");
        assert_eq!(gunzip(&file, 5).unwrap().unwrap(), b"abcde");
        assert_eq!(gunzip(&file, 4).unwrap(), None);
    }

    #[test]
    fn stops_at_the_limit_without_reaching_the_end() {
        let file = gzip(&vec![0; 1 << 20]);
        assert_eq!(gunzip(&file[..file.len() / 2], 1000).unwrap(), None);
    }

    #[test]
    fn damaged_gzip_is_an_error() {
        let mut file = gzip(b"some text");
        for len in 1..file.len() {
            assert_eq!(gunzip(&file[..len], 100).unwrap_err().kind(), ErrorKind::Truncated, "{len}");
        }
        assert!(gunzip(&[&file[..], b"trailing garbage"].concat(), 100).is_err());
        let checksum = file.len() - 8;
        file[checksum] ^= 1;
        assert_eq!(gunzip(&file, 100).unwrap_err().kind(), ErrorKind::Syntax);
    }

    #[test]
    fn each_step_is_bounded_however_well_the_text_compresses() {
        let plain = vec![b'a'; 64 * DEFLATE_STEP];
        let body = Deflater::new(Full::new(Bytes::from(plain.clone())).map_err(|_| Error::invalid("")));
        let (mut collect, mut polls) = (body.collect(), 0);
        let counted = std::future::poll_fn(|context| {
            polls += 1;
            Pin::new(&mut collect).poll(context)
        });
        let mut file = without_pauses(counted).unwrap().to_bytes();
        assert!(polls > 40, "{polls}");
        assert!(gunzip(&file, usize::MAX).unwrap().unwrap() == plain);
        assert_eq!(Inflater::default().step(&mut file).unwrap().len(), INFLATE_STEP);
    }
}
