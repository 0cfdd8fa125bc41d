//! Entity tags.

use std::fmt;

use http::header::IF_NONE_MATCH;
use http::{HeaderMap, HeaderValue};
use siphasher::sip128::SipHasher24;

/// 128-bit SipHash-2-4, which unlike std's hashers is the same in every replica and release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Hash(u128);

impl Hash {
    pub(super) fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(0).and(bytes)
    }

    /// A hash of this one and of `bytes`.
    pub(super) fn and(self, bytes: impl AsRef<[u8]>) -> Self {
        Self(SipHasher24::new_with_key(&self.0.to_le_bytes()).hash(bytes.as_ref()).as_u128())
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

#[cfg(test)]
mod tests {
    use super::Hash;

    #[test]
    fn the_hash_is_that_of_the_reference_and_keeps_parts_apart() {
        let key = Hash(u128::from_le_bytes(std::array::from_fn(|index| index as u8)));
        assert_eq!(key.and("").etag(), r#""930255C71472F66DE6A825BA047F81A3""#);
        assert_ne!(Hash::of("ab").and("c"), Hash::of("a").and("bc"));
    }
}
