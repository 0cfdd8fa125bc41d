//! Copies of a few bytes, which are most of the work in both directions.

/// Most keys and values fit.
pub(super) const WINDOW: usize = 32;

/// Appends the first `length` bytes of `source`. Copying a fixed amount and cutting it back takes two
/// instructions, where an exact copy is a call that branches on the length.
#[inline(always)]
pub(super) fn append(out: &mut Vec<u8>, source: &[u8], length: usize) {
    match source.first_chunk::<WINDOW>() {
        Some(window) if length <= WINDOW => append_window(out, window, length),
        _ => out.extend_from_slice(&source[..length]),
    }
}

#[inline(always)]
pub(super) fn append_window(out: &mut Vec<u8>, window: &[u8; WINDOW], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(window);
    out.truncate(end);
}

/// Pieces of text laid end to end, so that any run of them is one copy.
pub(super) struct Snippets {
    /// Ends in a window of padding.
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Default for Snippets {
    fn default() -> Self {
        Self { bytes: vec![0; WINDOW], starts: vec![0] }
    }
}

impl Snippets {
    pub(super) fn push(&mut self, snippet: &[u8]) {
        let end = self.all().len();
        self.bytes.splice(end..end, snippet.iter().copied());
        self.starts.push(end + snippet.len());
    }

    #[inline]
    pub(super) fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The size of those from `first` up to `end`.
    #[inline]
    pub(super) fn length(&self, first: usize, end: usize) -> usize {
        self.starts[end].saturating_sub(self.starts[first])
    }

    /// Appends those from `first` up to `end`.
    #[inline(always)]
    pub(super) fn write(&self, first: usize, end: usize, out: &mut Vec<u8>) {
        if first < end {
            let (end, start) = (self.starts[end], self.starts[first]);
            if start < end {
                append(out, &self.bytes[start..], end - start);
            }
        }
    }

    #[inline]
    pub(super) fn all(&self) -> &[u8] {
        &self.bytes[..self.bytes.len() - WINDOW]
    }
}
