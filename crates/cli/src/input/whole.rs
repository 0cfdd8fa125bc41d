//! Reads all of a source into memory. For a large one, page faults cost more than parsing does, so it goes
//! into huge pages where the system has them.

use std::io::{self, Read};

use bytes::Bytes;
use memmap2::{MmapMut, MmapOptions};

/// Up to this size, a `Vec` is as fast.
const SMALL: usize = 2 << 20;
/// Address space only: memory is taken as it is filled, so a pipe of unknown length needs no regrowth.
const RESERVED: usize = 1 << (usize::BITS / 2 + 2);

pub fn read(source: impl Read) -> io::Result<Bytes> {
    read_within(source, SMALL, RESERVED)
}

fn read_within(mut source: impl Read, small: usize, reserved: usize) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    if source.by_ref().take(small as u64).read_to_end(&mut bytes)? < small {
        return Ok(bytes.into());
    }
    if let Some(mut pages) = reserve(reserved) {
        let length = fill(&mut pages, bytes.as_slice().chain(&mut source))?;
        if length < reserved {
            return Ok(Bytes::from_owner(pages).slice(..length));
        }
        bytes = pages.to_vec();
    }
    source.read_to_end(&mut bytes)?;
    Ok(bytes.into())
}

fn reserve(length: usize) -> Option<MmapMut> {
    let pages = MmapOptions::new().len(length).no_reserve_swap().map_anon().ok()?;
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::HugePage);
    Some(pages)
}

/// Reads until `buffer` is full or `source` ends, and tells how much.
fn fill(buffer: &mut [u8], mut source: impl Read) -> io::Result<usize> {
    let mut length = 0;
    while length < buffer.len() {
        match source.read(&mut buffer[length..]) {
            Ok(0) => break,
            Ok(count) => length += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(length)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_is_read_whole() {
        let source: Vec<u8> = (1..=40).collect();
        for length in 0..source.len() {
            // The last reservation fails.
            for reserved in [32, usize::MAX] {
                assert_eq!(super::read_within(&source[..length], 8, reserved).unwrap(), source[..length]);
            }
        }
    }
}
