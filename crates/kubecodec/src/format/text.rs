//! Text as editors save it.

use bytes::Bytes;
use encoding_rs::{DecoderResult, Encoding, UTF_8};

use crate::error::{Error, Result};

/// Whether `bytes` start with the mark of UTF-16.
pub(crate) fn is_wide(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// UTF-8 without a byte-order mark. As in kubectl, only a mark tells of UTF-16, and nothing is guessed.
pub(crate) fn to_utf8(bytes: Bytes) -> Result<Bytes> {
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
    if encoding == UTF_8 {
        return Ok(bytes.slice(mark..));
    }
    let mut decoder = encoding.new_decoder_with_bom_removal();
    let most = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(most.unwrap_or_default());
    let offset = match decoder.decode_to_string_without_replacement(&bytes, &mut text, true) {
        (DecoderResult::InputEmpty, _) => return Ok(text.into_boxed_str().into_boxed_bytes().into()),
        (DecoderResult::Malformed(length, after), read) => read - usize::from(length + after),
        (DecoderResult::OutputFull, read) => read,
    };
    Err(Error::syntax(format!("invalid {}", encoding.name())).at_byte(offset))
}

pub(crate) fn count_line_ends(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::Codec;

    fn utf16(text: &str) -> [Vec<u8>; 2] {
        [u16::to_le_bytes, u16::to_be_bytes].map(|unit| text.encode_utf16().flat_map(unit).collect())
    }

    #[test]
    fn goes_by_the_mark() {
        let marked = "\u{feff}a: é🦀\r\n";
        for bytes in utf16(marked).into_iter().chain([marked.into()]) {
            assert_eq!(to_utf8(bytes.into()).unwrap(), marked[3..]);
        }
    }

    #[test]
    fn wide_text_without_a_mark_is_an_error() {
        for bytes in ["kind: Widget\n", "{}"].into_iter().flat_map(utf16) {
            assert_eq!(to_utf8(bytes.clone().into()).unwrap(), bytes);
            assert!(Codec::new().read_file(bytes.clone()).is_err(), "{bytes:?}");
        }
    }

    #[test]
    fn damaged_text_is_an_error_with_an_offset() {
        for bytes in [&b"\xff\xfea\0\0\xd8a\0"[..], b"\xff\xfea\0b"] {
            let error = to_utf8(Bytes::from_static(bytes)).unwrap_err();
            assert_eq!(error.to_string(), "invalid UTF-16LE at byte offset 4");
        }
    }
}
