//! The output limit, as writers check it while they write.

use crate::error::Result;
use crate::limits::Limits;

/// Room for what is usually written between two checks.
const SLACK: usize = 64 << 10;

/// How far a buffer may grow for one object.
#[derive(Clone, Copy)]
pub(crate) struct OutputLimit {
    start: usize,
    halfway: usize,
    limits: Limits,
}

impl OutputLimit {
    /// For what is appended to `out` from now on.
    #[inline]
    pub(crate) fn after(out: &[u8], limits: &Limits) -> Self {
        Self { start: out.len(), halfway: out.len() + limits.output_size() / 2, limits: *limits }
    }

    #[inline(always)]
    pub(crate) fn check(&self, out: &mut Vec<u8>) -> Result<()> {
        self.check_with(0, out)
    }

    /// Counts bytes that were moved `aside` too.
    #[inline(always)]
    pub(crate) fn check_with(&self, aside: usize, out: &mut Vec<u8>) -> Result<()> {
        if out.len() + aside > self.halfway { self.check_closely(aside, out) } else { Ok(()) }
    }

    #[cold]
    fn check_closely(&self, aside: usize, out: &mut Vec<u8>) -> Result<()> {
        let written = out.len() + aside - self.start;
        self.limits.check_output_size(written)?;
        // Left to itself the buffer would double, to twice the limit at worst.
        if out.capacity() - out.len() < SLACK {
            out.reserve_exact(self.limits.output_size() - written + 2 * SLACK);
        }
        Ok(())
    }
}
