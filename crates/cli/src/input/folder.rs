//! The files below a folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use bytes::{Buf, Bytes};
use walkdir::WalkDir;

/// A file in a folder or an archive.
pub struct Member {
    pub name: String,
    pub size: u64,
    pub content: Result<Content>,
}

#[derive(Clone)]
pub enum Content {
    OnDisk(PathBuf),
    Held(Bytes),
}

impl Content {
    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::OnDisk(path) => Box::new(File::open(path)?),
            Self::Held(bytes) => Box::new(bytes.clone().reader()),
        })
    }
}

impl Member {
    pub fn unusable(name: String, why: impl Into<anyhow::Error>) -> Self {
        Self { name, size: 0, content: Err(why.into()) }
    }

    /// A dump from elsewhere could name any file of this machine by a link.
    pub fn special(name: String) -> Self {
        Self::unusable(name, anyhow!("it is a link or a device, and those are not followed"))
    }
}

/// What git and macOS leave among people's files.
pub fn is_litter(name: &str) -> bool {
    matches!(name, ".git" | ".DS_Store" | "__MACOSX") || name.starts_with("._")
}

/// In the order of their names.
pub fn walk(folder: &Path, found: &mut dyn FnMut(Member) -> Result<()>) -> Result<()> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy())) {
        found(match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) if entry.file_type().is_file() => Member {
                name: entry.path().display().to_string(),
                size: entry.metadata().map_or(0, |metadata| metadata.len()),
                content: Ok(Content::OnDisk(entry.into_path())),
            },
            Ok(entry) => Member::special(entry.path().display().to_string()),
            Err(error) => {
                Member::unusable(error.path().unwrap_or(folder).display().to_string(), io::Error::from(error))
            }
        })?;
    }
    Ok(())
}
