//! Undoes what happens to bytes on their way into a file or a request: gzip and text encodings.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;

use crate::error::{Error, Result};

/// Whether `bytes` start as gzip does.
pub(crate) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// Inflates every member of a gzip file. Gives `None` as soon as the output passes `max` bytes.
pub(crate) fn gunzip(bytes: &[u8], max: usize) -> Result<Option<Vec<u8>>> {
    let mut rest = bytes;
    let mut out = Vec::new();
    let result = MultiGzDecoder::new(&mut rest).take((max as u64).saturating_add(1)).read_to_end(&mut out);
    let offset = bytes.len() - rest.len();
    match result {
        Ok(len) => Ok((len <= max).then_some(out)),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Err(Error::truncated("the gzip data ends early").at_byte(offset))
        }
        Err(error) => Err(Error::syntax(format!("invalid gzip data: {error}")).at_byte(offset)),
    }
}

/// Drops a UTF-8 byte-order mark, and decodes UTF-16 and UTF-32. Anything else is returned as it is.
///
/// Without a mark, the zeros in the first two characters tell the encoding. Those must be ASCII.
pub(crate) fn to_utf8(bytes: Bytes) -> Result<Bytes> {
    let text = match bytes[..] {
        [0xef, 0xbb, 0xbf, ..] => return Ok(bytes.slice(3..)),
        [0, 0, 0xfe, 0xff, ..] | [0, 0, 0, 1..0x80, 0, 0, 0, 1..0x80, ..] if !is_frame(&bytes) => {
            from_utf32(&bytes, u32::from_be_bytes)
        }
        [0xff, 0xfe, 0, 0, ..] | [1..0x80, 0, 0, 0, 1..0x80, 0, 0, 0, ..] => {
            from_utf32(&bytes, u32::from_le_bytes)
        }
        [0xfe, 0xff, ..] | [0, 1..0x80, 0, 1..0x80, ..] if !is_frame(&bytes) => {
            from_utf16(&bytes, u16::from_be_bytes)
        }
        [0xff, 0xfe, ..] | [1..0x80, 0, 1..0x80, 0, ..] => from_utf16(&bytes, u16::from_le_bytes),
        _ => return Ok(bytes),
    }?;
    let mark = if text.starts_with('\u{feff}') { 3 } else { 0 };
    Ok(Bytes::from(text).slice(mark..))
}

/// A protobuf watch starts with a big-endian length, which can look like text, and then an event's type.
fn is_frame(bytes: &[u8]) -> bool {
    matches!(bytes, [0, _, _, _, 0x0a, 5..=8, b'A'..=b'Z', ..])
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (units, rest) = bytes.as_chunks();
    let mut text = String::with_capacity(units.len());
    let mut offset = 0;
    for decoded in char::decode_utf16(units.iter().copied().map(unit)) {
        let character =
            decoded.map_err(|_| Error::syntax("invalid UTF-16: a lone surrogate").at_byte(offset))?;
        text.push(character);
        offset += 2 * character.len_utf16();
    }
    if rest.is_empty() {
        Ok(text)
    } else {
        Err(Error::truncated("UTF-16 ends inside a character").at_byte(offset))
    }
}

fn from_utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String> {
    let (units, rest) = bytes.as_chunks();
    if !rest.is_empty() {
        return Err(Error::truncated("UTF-32 ends inside a character").at_byte(4 * units.len()));
    }
    let decode = |(at, &bytes)| {
        char::from_u32(unit(bytes)).ok_or_else(|| Error::syntax("invalid UTF-32").at_byte(4 * at))
    };
    units.iter().enumerate().map(decode).collect()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::error::ErrorKind;

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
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
        for len in 0..file.len() {
            assert_eq!(gunzip(&file[..len], 100).unwrap_err().kind(), ErrorKind::Truncated, "{len}");
        }
        assert!(gunzip(&[&file[..], b"trailing garbage"].concat(), 100).is_err());
        let checksum = file.len() - 8;
        file[checksum] ^= 1;
        assert_eq!(gunzip(&file, 100).unwrap_err().kind(), ErrorKind::Syntax);
    }

    #[test]
    fn decodes_each_encoding_with_and_without_a_mark() {
        let expected = "a: é🦀\r\n";
        for text in [expected.to_owned(), format!("\u{feff}{expected}")] {
            let encodings: [Vec<u8>; 5] = [
                text.bytes().collect(),
                text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
                text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
            ];
            for bytes in encodings {
                assert_eq!(to_utf8(bytes.into()).unwrap(), expected);
            }
        }
    }

    #[test]
    fn leaves_other_bytes_uncopied() {
        let protobuf_watches: [&[u8]; 3] =
            [b"\0\0\0\x7b\x0a\x05ADDED", b"\0\0\xfe\xff\x0a\x05ADDED", b"\0\x20\0\x41\x0a\x05ADDED"];
        for bytes in [&b""[..], b"{}", b"k8s\0\x0a\0", b"\xd9\xd9\xf7\xa0", b"\xff"]
            .into_iter()
            .chain(protobuf_watches)
        {
            assert!(
                std::ptr::eq(&to_utf8(Bytes::from_static(bytes)).unwrap()[..], bytes) || bytes.is_empty()
            );
        }
    }

    #[test]
    fn damaged_text_is_an_error_with_an_offset() {
        let cases: [(&[u8], _, _); 4] = [
            (b"\xff\xfea\0\0\xd8a\0", ErrorKind::Syntax, 4),
            (b"\xff\xfea\0b", ErrorKind::Truncated, 4),
            (b"\xff\xfe\0\0\0\0\x11\0", ErrorKind::Syntax, 4),
            (b"\0\0\xfe\xff\0", ErrorKind::Truncated, 4),
        ];
        for (bytes, kind, offset) in cases {
            let error = to_utf8(Bytes::from_static(bytes)).unwrap_err();
            assert_eq!((error.kind(), error.offset()), (kind, Some(offset)));
        }
    }
}
