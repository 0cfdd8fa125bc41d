//! The files in a tar, tar.gz or zip archive, which is told by its content and never unpacked to disk.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use kubecodec::Limits;

use super::file::Input;
use super::folder::{Content, Member, is_litter};

/// Enough compressed bytes to hold a tar header.
const SNIFFED: u64 = 8 << 10;
const TAR_MAGIC: std::ops::Range<usize> = 257..263;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

pub enum Opened {
    File(Box<dyn Read>),
    Archive(Archive),
}

pub struct Archive {
    source: Box<dyn Source>,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Tar,
    TarGz,
    Zip,
}

pub fn open(input: &Input) -> Result<Opened> {
    let mut source = input.open()?;
    let mut start = Vec::new();
    let mut inflated = [0; TAR_MAGIC.end];
    source.by_ref().take(SNIFFED).read_to_end(&mut start)?;
    // The name that starts a header is padded with zeros, which no text has.
    let is_tar = |header: &[u8]| {
        matches!(header.get(TAR_MAGIC), Some(b"ustar\0" | b"ustar ")) && header[TAR_MAGIC.start - 1] == 0
    };
    let kind = if start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06") {
        Kind::Zip
    } else if is_tar(&start) && !start.starts_with(b"k8s\0") {
        Kind::Tar
    } else if MultiGzDecoder::new(&start[..]).read_exact(&mut inflated).is_ok() && is_tar(&inflated) {
        Kind::TarGz
    } else {
        return Ok(Opened::File(Box::new(Cursor::new(start).chain(source))));
    };
    let source: Box<dyn Source> = match input.path().filter(|path| path.is_file()) {
        Some(path) => Box::new(BufReader::new(std::fs::File::open(path)?)),
        None => Box::new(source.read_to_end(&mut start).map(|_| Cursor::new(start))?),
    };
    Ok(Opened::Archive(Archive { source, kind }))
}

/// One archive's way through its limits.
struct Walk<'a> {
    name: &'a str,
    limits: &'a Limits,
    /// How much more it may inflate to.
    bytes_left: u64,
    members: usize,
    found: &'a mut dyn FnMut(Member) -> Result<()>,
}

impl Archive {
    pub fn walk(
        mut self,
        name: &str,
        limits: &Limits,
        found: &mut dyn FnMut(Member) -> Result<()>,
    ) -> Result<()> {
        let size = self.source.seek(SeekFrom::End(0)).and_then(|size| self.source.rewind().map(|()| size))?;
        let bytes_left = size.saturating_mul(limits.gzip_ratio() as u64).max(limits.object_size() as u64);
        let mut walk = Walk { name, limits, bytes_left, members: 0, found };
        match self.kind {
            Kind::Tar => walk.tar(self.source),
            Kind::TarGz => walk.tar(MultiGzDecoder::new(self.source)),
            Kind::Zip => walk.zip(self.source),
        }
    }
}

impl Walk<'_> {
    fn tar(&mut self, source: impl Read) -> Result<()> {
        // This also bounds the long names and the headers, which `member` never sees.
        let mut source = source.take(self.bytes_left.saturating_add(1));
        let name = self.name;
        let damaged = || format!("{name}: the archive is damaged or cut short");
        let mut read = || {
            for entry in tar::Archive::new(&mut source).entries().with_context(damaged)? {
                let mut entry = entry.with_context(damaged)?;
                let kind = entry.header().entry_type();
                let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                if !kind.is_dir() && !kind.is_pax_global_extensions() {
                    let size = entry.size();
                    let mut bytes = Vec::new();
                    self.take(&mut entry, &mut bytes)?.with_context(damaged)?;
                    ensure!(bytes.len() as u64 == size, damaged());
                    self.member(&path, (kind.is_file() || kind.is_gnu_sparse()).then_some(Ok(bytes)))?;
                }
            }
            // gzip's checksum comes last.
            io::copy(&mut source, &mut io::sink()).with_context(damaged)
        };
        let outcome = read();
        ensure!(source.limit() > 0, self.too_large());
        outcome.map(drop)
    }

    fn zip(&mut self, source: impl Read + Seek) -> Result<()> {
        let mut archive = zip::ZipArchive::new(source).with_context(|| self.name.to_owned())?;
        for index in 0..archive.len() {
            let path = archive.name_for_index(index).unwrap_or_default().replace('\\', "/");
            let mut bytes = Vec::new();
            let content = match archive.by_index(index) {
                Ok(entry) if entry.is_dir() => continue,
                Ok(entry) if entry.is_symlink() => None,
                Ok(entry) => Some(self.take(entry, &mut bytes)?.map(|()| bytes)),
                Err(error) => Some(Err(error.into())),
            };
            self.member(&path, content)?;
        }
        Ok(())
    }

    /// Without `content`, it is no plain file.
    fn member(&mut self, path: &str, mut content: Option<io::Result<Vec<u8>>>) -> Result<()> {
        let name = format!("{}/{}", self.name, path.trim_start_matches("./"));
        let most = self.limits.gzip_items();
        self.members += 1;
        ensure!(self.members <= most, "{}: it has over {most} files (--max-gzip-items)", self.name);
        if path.split('/').any(is_litter) {
            return Ok(());
        }
        // A file that is compressed once more counts against the archive, and gets no allowance of its own.
        while let Some(Ok(compressed)) =
            content.take_if(|bytes| bytes.as_ref().is_ok_and(|bytes| bytes.starts_with(GZIP_MAGIC)))
        {
            let mut bytes = Vec::new();
            content = Some(self.take(MultiGzDecoder::new(&compressed[..]), &mut bytes)?.map(|()| bytes));
        }
        (self.found)(match content {
            Some(Ok(bytes)) => {
                Member { name, size: bytes.len() as u64, content: Ok(Content::Held(bytes.into())) }
            }
            Some(Err(error)) => Member::unusable(name, error),
            None => Member::special(name),
        })
    }

    /// The outer error is that of the limit.
    fn take(&mut self, source: impl Read, bytes: &mut Vec<u8>) -> Result<io::Result<()>> {
        let read = source.take(self.bytes_left.saturating_add(1)).read_to_end(bytes);
        self.bytes_left =
            self.bytes_left.checked_sub(bytes.len() as u64).with_context(|| self.too_large())?;
        Ok(read.map(drop))
    }

    fn too_large(&self) -> String {
        format!(
            "{}: it inflates to over {} times its size (--max-gzip-ratio)",
            self.name,
            self.limits.gzip_ratio()
        )
    }
}
