//! kubectl splits a YAML file into documents line by line, before any parser sees it. So a comment may touch
//! a `---`, nothing else may, and the last line always has an end.

use bytes::Bytes;

use crate::error::{Error, Result};

/// Mends a file's chunks so that a parser finds the documents that kubectl finds.
pub(super) struct Lines {
    /// How many dashes the current line has, while it has nothing else.
    dashes: Option<u8>,
    number: usize,
}

impl Lines {
    pub(super) fn new() -> Self {
        Self { dashes: Some(0), number: 1 }
    }

    /// On an error, `out` has had all that came before it.
    pub(super) fn push(&mut self, mut chunk: Bytes, mut out: impl FnMut(Bytes)) -> Result<()> {
        let mut at = 0;
        while let Some(&byte) = chunk.get(at) {
            match (self.dashes, byte) {
                (None, _) => {
                    let Some(length) = memchr::memchr(b'\n', &chunk[at..]) else { break };
                    (at, self.dashes, self.number) = (at + length + 1, Some(0), self.number + 1);
                }
                (Some(count @ ..3), b'-') => (at, self.dashes) = (at + 1, Some(count + 1)),
                (Some(3), b'#') => {
                    [chunk.split_to(std::mem::take(&mut at)), " ".into()].into_iter().for_each(&mut out);
                    self.dashes = None;
                }
                (Some(..3), _) | (_, b' ' | b'\t' | b'\r' | b'\n') => self.dashes = None,
                _ => {
                    out(chunk.split_to(at));
                    let cause = "invalid YAML: only a space or a comment may follow the separator ---";
                    return Err(Error::syntax(cause).at_line(self.number, 4));
                }
            }
        }
        out(chunk);
        Ok(())
    }

    /// What the file lacks at its end.
    pub(super) fn end(&self) -> Bytes {
        if self.dashes == Some(0) { "" } else { "\n" }.into()
    }

    pub(super) fn mend(text: Bytes) -> Result<Bytes> {
        let mut lines = Self::new();
        let mut mended = Vec::new();
        lines.push(text, |chunk| mended.extend_from_slice(&chunk))?;
        mended.extend_from_slice(&lines.end());
        Ok(mended.into())
    }
}
