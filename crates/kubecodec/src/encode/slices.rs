//! A chunk of a body as slices of the bytes that objects hold, for vectored writes.

use std::io::IoSlice;
use std::ops::Range;

use bytes::{Buf, Bytes};

pub(crate) const MIN_CHUNK: usize = 32 << 10;
/// Shorter slices are cheaper to copy than to give an entry in a vectored write.
const MIN_SHARED: usize = 256;

/// Where an object is written. A `Vec` copies what it is given to share.
pub(super) trait Sink {
    fn buffer(&mut self) -> &mut Vec<u8>;

    #[inline]
    fn share(&mut self, bytes: &Bytes, range: Range<usize>) {
        self.buffer().extend_from_slice(&bytes[range]);
    }

    /// Notes that this many bytes had to be converted.
    #[inline]
    fn converted(&mut self, _bytes: usize) {}

    /// Notes the cells of the row that comes next.
    #[inline]
    fn note_cells(&mut self, _cells: &[u8]) {}
}

impl Sink for Vec<u8> {
    #[inline]
    fn buffer(&mut self) -> &mut Vec<u8> {
        self
    }
}

/// Where a chunk is written: a buffer, between whose bytes shared ones may stand.
pub(super) struct Output {
    pub buffer: Vec<u8>,
    /// Each with the length that the buffer had. `None` if everything is to be copied.
    shared: Option<Vec<(usize, Bytes)>>,
    shared_length: usize,
    /// Since it was last taken.
    pub work: usize,
    /// Those of all rows so far, if they are wanted.
    pub cells: Option<Vec<u8>>,
}

impl Output {
    pub(super) fn contiguous(capacity: usize) -> Self {
        Self { buffer: Vec::with_capacity(capacity), shared: None, shared_length: 0, work: 0, cells: None }
    }

    pub(super) fn vectored() -> Self {
        Self {
            buffer: Vec::with_capacity(MIN_SHARED),
            shared: Some(Vec::with_capacity(32)),
            shared_length: 0,
            work: 0,
            cells: None,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.buffer.len() + self.shared_length
    }

    pub(super) fn into_slices(self) -> Slices {
        let (remaining, shared) = (self.len(), self.shared.unwrap_or_default().into_iter());
        Slices { own: self.buffer.into(), position: 0, shared, remaining }
    }
}

impl Sink for Output {
    #[inline]
    fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.buffer
    }

    #[inline]
    fn converted(&mut self, bytes: usize) {
        self.work += bytes;
    }

    #[inline]
    fn note_cells(&mut self, cells: &[u8]) {
        if let Some(all) = &mut self.cells {
            all.extend_from_slice(cells);
        }
    }

    #[inline]
    fn share(&mut self, bytes: &Bytes, range: Range<usize>) {
        match &mut self.shared {
            Some(shared) if range.len() >= MIN_SHARED => {
                self.shared_length += range.len();
                shared.push((self.buffer.len(), bytes.slice(range)));
            }
            _ => self.buffer.extend_from_slice(&bytes[range]),
        }
    }
}

/// A chunk of a body that need not be contiguous: a [`Buf`] over slices of the objects' own bytes.
/// [`VectoredBody`](crate::endpoint::VectoredBody) gives these.
#[derive(Debug)]
pub struct Slices {
    own: Bytes,
    position: usize,
    /// Each stands before the byte of `own` at its offset.
    shared: std::vec::IntoIter<(usize, Bytes)>,
    remaining: usize,
}

impl From<Bytes> for Slices {
    fn from(own: Bytes) -> Self {
        Self { remaining: own.len(), own, position: 0, shared: Default::default() }
    }
}

impl Buf for Slices {
    #[inline]
    fn remaining(&self) -> usize {
        self.remaining
    }

    #[inline]
    fn chunk(&self) -> &[u8] {
        match self.shared.as_slice().first() {
            Some((offset, bytes)) if *offset == self.position => bytes,
            Some((offset, _)) => &self.own[self.position..*offset],
            None => &self.own[self.position..],
        }
    }

    fn chunks_vectored<'a>(&'a self, slots: &mut [IoSlice<'a>]) -> usize {
        let mut from = self.position;
        let shared = self.shared.as_slice().iter().map(|(offset, bytes)| (*offset, &bytes[..]));
        let parts = shared
            .chain([(self.own.len(), &[][..])])
            .flat_map(|(offset, bytes)| [&self.own[std::mem::replace(&mut from, offset)..offset], bytes]);
        let parts = parts.filter(|part| !part.is_empty());
        slots.iter_mut().zip(parts).map(|(slot, part)| *slot = IoSlice::new(part)).count()
    }

    #[inline]
    fn advance(&mut self, mut count: usize) {
        assert!(count <= self.remaining, "cannot advance past the end of a Buf");
        self.remaining -= count;
        while count > 0 {
            let step = count.min(self.chunk().len());
            match self.shared.as_mut_slice().first_mut().filter(|(offset, _)| *offset == self.position) {
                Some((_, bytes)) if step < bytes.len() => bytes.advance(step),
                Some(_) => _ = self.shared.next(),
                None => self.position += step,
            }
            count -= step;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn reads_as_the_copied_bytes_do(
            parts in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..2 * MIN_SHARED), 0..8),
            step in 1..3 * MIN_SHARED,
        ) {
            let mut output = Output::vectored();
            parts.iter().for_each(|part| output.share(&part.clone().into(), 0..part.len()));
            let (mut slices, whole) = (output.into_slices(), parts.concat());
            for start in (0..whole.len()).step_by(step) {
                let mut slots = [IoSlice::new(&[]); 20];
                let filled = slices.chunks_vectored(&mut slots);
                let gathered: Vec<u8> = slots[..filled].iter().flat_map(|slot| slot.to_vec()).collect();
                prop_assert_eq!((&gathered[..], slices.chunk()), (&whole[start..], &*slots[0]));
                slices.advance(step.min(slices.remaining()));
            }
            prop_assert!(!slices.has_remaining() && slices.chunk().is_empty());
        }
    }
}
