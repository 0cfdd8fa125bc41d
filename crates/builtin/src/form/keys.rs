//! Which fields a struct may have. Most lines of a table are about fields that it lacks, and this spares their search.

use serde_json::Value;

/// A bit for each name, which several names share.
#[derive(Clone, Copy)]
pub(super) struct Keys(u128);

impl Keys {
    /// Of the first name in a path. The empty path needs no key.
    pub(super) const fn of_path(path: &str) -> Self {
        let (bytes, mut length) = (path.as_bytes(), 0);
        while length < bytes.len() && bytes[length] != b'.' {
            length += 1;
        }
        Self(bit(bytes.split_at(length).0))
    }

    pub(super) fn of_struct(value: &Value) -> Self {
        let Value::Object(members) = value else { return Self(0) };
        Self(members.keys().fold(0, |bits, name| bits | bit(name.as_bytes())))
    }

    pub(super) fn may_have(self, wanted: Self) -> bool {
        self.0 & wanted.0 == wanted.0
    }
}

const fn bit(name: &[u8]) -> u128 {
    match name {
        [] => 0,
        [first, ..] => 1 << ((name.len() * 29 + *first as usize * 7 + name[name.len() - 1] as usize) % 128),
    }
}
