//! Files, folders and archives. The files within the last two are read on every core, and may be skipped.

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, anyhow, ensure};
use kubecodec::Codec;
use rayon::prelude::*;

use super::archive::{self, Opened};
use super::file::{Input, Located, objects, read_documents};
use super::folder::{self, Member};
use super::logs::LogFile;
use super::member::{self, Unusable};
use super::progress::Progress;
use crate::output::{counted, one_line, warn};

/// So many files, or so many bytes of an archive, are read at once.
const BATCH_FILES: usize = 512;
const BATCH_BYTES: u64 = 32 << 20;

#[derive(clap::Args)]
#[group(id = "reading")]
pub struct Arguments {
    /// Fail on a file in a folder or an archive that cannot be used, instead of skipping it with a warning
    #[arg(long)]
    pub strict: bool,
}

#[derive(Default)]
pub struct Summary {
    pub files: usize,
    pub skipped: usize,
    /// The skipped files that are manifests.
    pub broken: usize,
    pub logs: Vec<LogFile>,
    /// Whether there was a folder or an archive.
    pub has_members: bool,
    documents: usize,
}

pub struct Reader<'a> {
    pub codec: &'a Codec,
    pub is_strict: bool,
    pub keeps_logs: bool,
    /// Whether results are written meanwhile, so that progress on the same terminal would garble them.
    pub is_writing: bool,
}

struct Run<'a, P, T> {
    reader: &'a Reader<'a>,
    prepare: P,
    take: T,
    summary: Summary,
    progress: Progress,
}

impl Reader<'_> {
    /// Gives each document to `prepare`, on any thread, and the results to `take`, in order. A file in a folder or
    /// an archive counts only if all of it could be read and prepared. No paths mean standard input.
    pub fn read<R: Send>(
        &self,
        paths: &[PathBuf],
        prepare: impl Fn(Located) -> Result<R> + Sync,
        take: impl FnMut(R) -> Result<()>,
    ) -> Result<Summary> {
        let progress = Progress::new(!(self.is_writing && stdout().is_terminal()));
        let mut run = Run { reader: self, prepare, take, summary: Summary::default(), progress };
        let standard_input = [PathBuf::from("-")];
        for path in if paths.is_empty() { &standard_input } else { paths } {
            run.path(path)?;
        }
        let Run { summary, .. } = run;
        ensure!(summary.documents > 0, "{}: the input is empty: it holds no object or list", name(paths));
        Ok(summary)
    }
}

/// For a report on all of them.
pub fn name(paths: &[PathBuf]) -> String {
    match paths {
        [] | [_] => Input::new(paths.first().map(PathBuf::as_path)).to_string(),
        [first, rest @ ..] => format!("{} and {} more", Input::new(Some(first)), rest.len()),
    }
}

impl<R: Send, P: Fn(Located) -> Result<R> + Sync, T: FnMut(R) -> Result<()>> Run<'_, P, T> {
    fn path(&mut self, path: &Path) -> Result<()> {
        let input = Input::new(Some(path));
        let limits = self.reader.codec.limits();
        if path != "-" && path.is_dir() {
            return self.members(usize::MAX, |found| folder::walk(path, found));
        }
        match archive::open(&input).with_context(|| input.to_string())? {
            Opened::Archive(archive) => {
                self.members(limits.gzip_items(), |found| archive.walk(&input.to_string(), &limits, found))
            }
            Opened::File(source) => {
                self.summary.files += 1;
                for located in
                    read_documents(self.reader.codec, self.progress.counting(source), input.to_string())?
                {
                    self.summary.documents += 1;
                    (self.take)((self.prepare)(located?)?)?;
                }
                Ok(())
            }
        }
    }

    fn members(
        &mut self,
        most_objects: usize,
        walk: impl FnOnce(&mut dyn FnMut(Member) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        self.summary.has_members = true;
        let mut batch = Vec::new();
        let mut bytes = 0;
        let count = AtomicUsize::new(0);
        walk(&mut |member| {
            if let Some(log) = LogFile::of(&member) {
                self.summary.logs.extend(self.reader.keeps_logs.then_some(log));
                return Ok(());
            }
            bytes += batch.push_mut(member).size;
            if batch.len() < BATCH_FILES && bytes < BATCH_BYTES {
                return Ok(());
            }
            bytes = 0;
            self.batch(std::mem::take(&mut batch), &count, most_objects)
        })?;
        self.batch(batch, &count, most_objects)
    }

    fn batch(&mut self, members: Vec<Member>, count: &AtomicUsize, most_objects: usize) -> Result<()> {
        let codec = self.reader.codec;
        let prepare = &self.prepare;
        let progress = &self.progress;
        let read = |member: Member| {
            let name = member.name.clone();
            member::read(member, codec, progress, |located| {
                let more = objects(&located.document).len().max(1);
                ensure!(
                    count.fetch_add(more, Relaxed) + more <= most_objects,
                    "{name}: the archive has over {most_objects} documents and items (--max-gzip-items)"
                );
                prepare(located)
            })
        };
        for outcome in members.into_par_iter().map(read).collect::<Vec<_>>() {
            match outcome {
                Ok(results) => {
                    self.summary.files += 1;
                    self.summary.documents += results.len();
                    results.into_iter().try_for_each(&mut self.take)?;
                }
                Err(Unusable { error, .. })
                    if self.reader.is_strict || count.load(Relaxed) > most_objects =>
                {
                    return Err(anyhow!(one_line(&format!("{error:#}"))));
                }
                Err(Unusable { error, is_manifest }) => {
                    self.summary.skipped += 1;
                    self.summary.broken += usize::from(is_manifest);
                    self.progress.suspend(|| warn(format_args!("skipped {error:#}")));
                }
            }
        }
        Ok(())
    }
}

impl Summary {
    /// Such as `3 files (1 more skipped)`.
    pub fn describe(&self) -> String {
        let skipped =
            if self.skipped == 0 { String::new() } else { format!(" ({} more skipped)", self.skipped) };
        counted(self.files, "file") + &skipped
    }
}
