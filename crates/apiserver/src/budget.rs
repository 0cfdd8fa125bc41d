//! The memory that requests may make the server hold.

use rlimit::Resource;

const DEFAULT: usize = 2 << 30;
/// Where Linux tells a container its limit, with cgroups v2 and v1.
const CONTAINER_LIMITS: [&str; 2] =
    ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];

/// One number of bytes, in fixed shares, so that no kind of load can starve another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget(pub usize);

impl Budget {
    pub(crate) fn large_writes(self) -> usize {
        self.0 / 2
    }

    pub(crate) fn small_writes(self) -> usize {
        self.0 / 16
    }

    /// For the large bodies of requests.
    pub(crate) fn bodies(self) -> usize {
        self.0 / 16
    }

    /// For the recent changes of all kinds together.
    pub(crate) fn histories(self) -> usize {
        self.0 / 8
    }

    /// For the events that wait for watchers, and those that watchers who are behind have read from the storage.
    pub(crate) fn watches(self) -> usize {
        self.0 / 4
    }
}

/// At most half of what the process may take, since objects and their encodings need room too.
impl Default for Budget {
    fn default() -> Self {
        let of_process = [Resource::DATA, Resource::AS].map(|resource| resource.get_soft().ok());
        let of_container =
            CONTAINER_LIMITS.map(|path| std::fs::read_to_string(path).ok()?.trim().parse().ok());
        let limits = of_process.into_iter().chain(of_container).flatten();
        Self(limits.map(|limit| usize::try_from(limit / 2).unwrap_or(DEFAULT)).fold(DEFAULT, usize::min))
    }
}
