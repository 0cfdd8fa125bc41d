//! Reads a source in blocks, each of which is given back once nothing refers to it. For a large source, page
//! faults cost more than parsing does, so the blocks are huge pages where the system has them.

use std::io::{self, Read};

use bytes::Bytes;
use memmap2::{MmapMut, MmapOptions};

/// Up to this size, a `Vec` is as fast.
const FIRST: usize = 2 << 20;
const BLOCK: usize = 4 << 20;
/// Address space only: memory is taken as it is filled, so a pipe of unknown length needs no regrowth.
const RESERVED: usize = 1 << (usize::BITS / 2 + 2);

pub fn read(source: impl Read) -> impl Iterator<Item = io::Result<Bytes>> {
    read_in(source, FIRST, BLOCK, RESERVED)
}

fn read_in(
    mut source: impl Read,
    first: usize,
    block: usize,
    reserved: usize,
) -> impl Iterator<Item = io::Result<Bytes>> {
    let mut is_first = true;
    let mut has_ended = false;
    let mut next = move || {
        let mut start = Vec::new();
        let pages = if std::mem::take(&mut is_first) {
            has_ended = source.by_ref().take(first as u64).read_to_end(&mut start)? < first;
            // Protobuf is read in one piece, and joining blocks would copy it.
            let is_long_protobuf = !has_ended && start.starts_with(b"k8s\0");
            is_long_protobuf.then(|| reserve(reserved).ok()).flatten()
        } else if has_ended {
            None
        } else {
            Some(reserve(block)?)
        };
        let Some(mut pages) = pages else { return Ok(Bytes::from(start)) };
        let length = fill(&mut pages, start.as_slice().chain(&mut source))?;
        has_ended = length < pages.len();
        Ok(Bytes::from_owner(pages).slice(..length))
    };
    std::iter::from_fn(move || Some(next()).filter(|block| !block.as_ref().is_ok_and(Bytes::is_empty)))
}

fn reserve(length: usize) -> io::Result<MmapMut> {
    let pages = MmapOptions::new().len(length).no_reserve_swap().map_anon()?;
    #[cfg(target_os = "linux")]
    let _ = pages.advise(memmap2::Advice::HugePage);
    Ok(pages)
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
        for start in [b"k8s\0", b"text"] {
            let source: Vec<u8> = start.iter().copied().chain(1..=60).collect();
            for length in 0..source.len() {
                // The last reservation fails.
                for reserved in [32, usize::MAX] {
                    let blocks = super::read_in(&source[..length], 8, 16, reserved);
                    assert_eq!(Vec::from_iter(blocks.flat_map(Result::unwrap)), source[..length]);
                }
            }
        }
    }
}
