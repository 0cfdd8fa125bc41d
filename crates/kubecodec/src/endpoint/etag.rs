//! Entity tags.

use std::fmt;

use http::header::IF_NONE_MATCH;
use http::{HeaderMap, HeaderValue};

/// 128-bit FNV-1a, which unlike std's hashers is the same in every replica and release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Hash(u128);

impl Hash {
    pub(super) fn of(bytes: impl AsRef<[u8]>) -> Self {
        const BASIS: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
        Self(BASIS).and(bytes)
    }

    /// The hash of what came so far, followed by `bytes`.
    pub(super) fn and(self, bytes: impl AsRef<[u8]>) -> Self {
        const PRIME: u128 = 0x0100_0000_0000_0000_0000_013b;
        Self(bytes.as_ref().iter().fold(self.0, |hash, &byte| (hash ^ u128::from(byte)).wrapping_mul(PRIME)))
    }

    pub(super) fn etag(self) -> HeaderValue {
        format!("\"{self}\"").try_into().expect("quoted hex digits are a header value")
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032X}", self.0)
    }
}

/// Whether the client with these request headers has that version already.
pub(super) fn is_held(headers: &HeaderMap, etag: &HeaderValue) -> bool {
    let lines = headers.get_all(IF_NONE_MATCH).iter().filter_map(|line| line.to_str().ok());
    let mut tags = lines.flat_map(|line| line.split(',')).map(|tag| tag.trim().trim_start_matches("W/"));
    tags.any(|tag| tag == "*" || tag == etag)
}
