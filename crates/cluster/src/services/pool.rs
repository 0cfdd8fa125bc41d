//! The values that a Service can be given.

use std::collections::HashSet;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::net::Ipv4Addr;
use std::ops::Range;

/// What only one Service can have. It displays as the name of its claim, which is a stored format.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Held {
    Address(Ipv4Addr),
    Port(i64),
}

impl fmt::Display for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(address) => write!(f, "clusterips/{address}"),
            Self::Port(port) => write!(f, "nodeports/{port}"),
        }
    }
}

pub(super) struct Pool {
    /// What the Service has already, and may keep even if that is out of range or another's too.
    pub kept: HashSet<Held>,
    pub taken: HashSet<Held>,
}

impl Pool {
    pub(super) fn is_free(&self, value: Held) -> bool {
        !self.kept.contains(&value) && !self.taken.contains(&value)
    }
}

/// All of `range`, from a random place on. Its first `reserved` values come last, since people choose those.
pub(super) fn candidates(range: Range<u32>, reserved: u32) -> impl Iterator<Item = u32> {
    let first = range.start.saturating_add(reserved).min(range.end);
    let random = RandomState::new().hash_one(()) as u32;
    let start = first + random.checked_rem(range.end - first).unwrap_or(0);
    (start..range.end).chain(first..start).chain(range.start..first)
}
