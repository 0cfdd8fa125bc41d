//! Deflate blocks that refer to nothing before them, and one gzip member that is joined from such blocks.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use flate2::{Compress, Compression, Crc, FlushCompress};

use super::failed;
use crate::error::Result;
use crate::steps::{self, Pace};

/// On pods, lower levels save a third of the time at most, and need longer runs for the same size.
static THOROUGH: Level = Level { number: 6, spare: Mutex::new(None) };
static FAST: Level = Level { number: 1, spare: Mutex::new(None) };
const SLICE: usize = 16 << 10;
/// The bytes that precede a stored block.
const STORED_HEAD: usize = 5;
/// Deflate, no name and no time, from an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

/// They end on a byte boundary, and none is the last of its stream.
pub(crate) struct Blocks {
    bytes: Box<[u8]>,
    plain: Crc,
}

impl Blocks {
    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }
}

/// Makes [`Blocks`]. It holds some hundred KiB from its first use on.
pub(crate) struct Compressor {
    level: &'static Level,
    state: Option<Compress>,
}

struct Level {
    number: u32,
    /// The state that was last used. To page a new one in takes nearly as long as to compress a run.
    spare: Mutex<Option<Compress>>,
}

impl Level {
    fn spare(&self) -> MutexGuard<'_, Option<Compress>> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take_state(&self) -> Compress {
        let spare = self.spare().take();
        spare.unwrap_or_else(|| Compress::new(Compression::new(self.number), false))
    }
}

impl Default for Compressor {
    fn default() -> Self {
        Self { level: &THOROUGH, state: None }
    }
}

impl Drop for Compressor {
    fn drop(&mut self) {
        if self.state.is_some() {
            *self.level.spare() = self.state.take();
        }
    }
}

impl Compressor {
    /// For blocks that are sent only once.
    pub(crate) fn fast() -> Self {
        Self { level: &FAST, state: None }
    }

    /// Pauses only within text that is long or compresses badly. Lists that pause together would
    /// otherwise all compress the same text side by side.
    pub(crate) async fn compress(&mut self, plain: &[u8], pace: &mut Pace) -> Result<Blocks> {
        let state = self.state.get_or_insert_with(|| self.level.take_state());
        state.reset();
        let mut out = Vec::with_capacity(2 * SLICE);
        let mut crc = Crc::new();
        let mut work = 0;
        for slice in plain.chunks(SLICE) {
            if work > 3 * steps::STEP {
                pace.spend(std::mem::take(&mut work));
                pace.before(0).await;
            }
            let before = out.len();
            deflate(state, slice, FlushCompress::None, &mut out)?;
            crc.update(slice);
            work += slice.len() / 4 + 2 * (out.len() - before);
        }
        deflate(state, &[], FlushCompress::Sync, &mut out)?;
        pace.spend(work);
        Ok(Blocks { bytes: out.as_slice().into(), plain: crc })
    }
}

fn deflate(state: &mut Compress, mut input: &[u8], flush: FlushCompress, out: &mut Vec<u8>) -> Result<()> {
    loop {
        out.reserve(SLICE);
        let before = state.total_in();
        state.compress_vec(input, out, flush).map_err(|error| failed(io::Error::from(error)))?;
        input = &input[(state.total_in() - before) as usize..];
        if input.is_empty() && out.len() < out.capacity() {
            return Ok(());
        }
    }
}

/// A gzip member in the making.
pub(crate) struct Joiner {
    ready: Vec<u8>,
    plain: Crc,
}

impl Joiner {
    pub(crate) fn new() -> Self {
        Self { ready: HEADER.to_vec(), plain: Crc::new() }
    }

    pub(crate) fn push(&mut self, blocks: &Blocks) {
        self.ready.extend_from_slice(&blocks.bytes);
        self.plain.combine(&blocks.plain);
    }

    /// For text that is too short to gain from compression.
    pub(crate) fn push_stored(&mut self, plain: &[u8]) {
        plain.chunks(u16::MAX.into()).for_each(|block| self.store(block, false));
        self.plain.update(plain);
    }

    /// Stores text, and ends it as [`Blocks`] end: with the empty block at which Go's reader hands over what it has.
    pub(crate) fn push_stored_and_flush(&mut self, plain: &[u8]) {
        self.ready.reserve(plain.len() + 2 * STORED_HEAD);
        self.push_stored(plain);
        self.store(&[], false);
    }

    /// Nothing may be pushed after this.
    pub(crate) fn finish(&mut self) {
        self.store(&[], true);
        self.ready.extend([self.plain.sum(), self.plain.amount()].map(u32::to_le_bytes).as_flattened());
    }

    pub(crate) fn ready(&self) -> usize {
        self.ready.len()
    }

    pub(crate) fn take(&mut self) -> Bytes {
        std::mem::take(&mut self.ready).into()
    }

    /// RFC 1951, section 3.2.4.
    fn store(&mut self, block: &[u8], is_last: bool) {
        let length = block.len() as u16;
        self.ready.push(is_last.into());
        self.ready.extend([length, !length].map(u16::to_le_bytes).as_flattened());
        self.ready.extend_from_slice(block);
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Waker};

    use proptest::prelude::*;

    use super::*;
    use crate::format::gzip::gunzip;
    use crate::steps::without_pauses;
    use crate::testing::seeded;

    /// Bytes from an alphabet of this size, in no pattern.
    fn noise(length: usize, alphabet: u64) -> Vec<u8> {
        let states = std::iter::successors(Some(alphabet), |state| {
            Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
        });
        states.map(|state| ((state >> 40) % alphabet) as u8).take(length).collect()
    }

    proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn parts_join_in_any_order(
            parts in prop::collection::vec((prop_oneof![0..9usize, 0..140_000usize], 1..257u64, any::<bool>()), 0..4),
        ) {
            let (mut compressor, mut made) = (Compressor::default(), Vec::new());
            for (length, alphabet, is_stored) in parts {
                let plain = noise(length, alphabet);
                let blocks = without_pauses(compressor.compress(&plain, &mut Pace::default())).unwrap();
                made.push((plain, (!is_stored).then_some(blocks)));
            }
            let (mut joiner, mut expected) = (Joiner::new(), Vec::new());
            for (plain, blocks) in made.iter().rev() {
                match blocks {
                    Some(blocks) => joiner.push(blocks),
                    None => joiner.push_stored(plain),
                }
                expected.extend_from_slice(plain);
            }
            joiner.finish();
            prop_assert!(gunzip(joiner.take(), usize::MAX).unwrap().unwrap() == expected);
        }
    }

    #[test]
    fn only_long_or_noisy_text_pauses() {
        let pauses = |plain: &[u8]| {
            let (mut compressor, mut pace) = (Compressor::default(), Pace::default());
            pace.spend(usize::MAX);
            let mut work = pin!(compressor.compress(plain, &mut pace));
            let context = &mut Context::from_waker(Waker::noop());
            (0..).take_while(|_| work.as_mut().poll(context).is_pending()).count()
        };
        assert_eq!(pauses(&noise(4000, 64).repeat(40)), 0);
        assert!(pauses(&noise(1 << 20, 256)) >= 16);
        assert!(pauses(&vec![0; 4 << 20]) >= 10);
    }
}
