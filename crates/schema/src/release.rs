//! The Kubernetes releases that the table covers.

use std::fmt;
use std::str::FromStr;

include!(concat!(env!("OUT_DIR"), "/releases.rs"));

/// A minor release of Kubernetes that the table covers. Older ones compare as less.
///
/// It parses from `1.36`, and from a full version such as `v1.36.2`.
///
/// ```
/// use kubecodec_schema::Release;
///
/// let release: Release = "v1.36.2".parse()?;
/// assert_eq!(release.as_str(), "1.36");
/// assert!("1.12".parse::<Release>().is_err());
/// # Ok::<(), kubecodec_schema::UnknownRelease>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(pub(crate) u8);

/// A set of releases, with one bit for each.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Releases(pub(crate) u32);

/// The text is not a [`Release`] that the table covers. The message lists those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownRelease(String);

impl Release {
    /// Every release, the oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        (0..RELEASES.len() as u8).map(Self)
    }

    /// Such as `1.36`.
    pub fn as_str(self) -> &'static str {
        RELEASES[usize::from(self.0)]
    }
}

/// The release whose bytes [`Schema::builtin`](crate::Schema::builtin) writes, which is 1.34.
impl Default for Release {
    fn default() -> Self {
        BASELINE
    }
}

impl Releases {
    pub(crate) const ALL: Self = Self(u32::MAX);

    pub(crate) fn has(self, release: Release) -> bool {
        self.0 & (1 << release.0) != 0
    }
}

impl FromStr for Release {
    type Err = UnknownRelease;

    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        let version = text.strip_prefix('v').unwrap_or(text);
        let is_patch = |rest: &str| matches!(rest.as_bytes(), [] | [b'.', b'0'..=b'9', ..]);
        let found = Self::all().find(|release| version.strip_prefix(release.as_str()).is_some_and(is_patch));
        found.ok_or_else(|| UnknownRelease(text.to_owned()))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Release({self})")
    }
}

impl fmt::Display for UnknownRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown Kubernetes release {:?}; the known ones are {}", self.0, RELEASES.join(", "))
    }
}

impl std::error::Error for UnknownRelease {}
