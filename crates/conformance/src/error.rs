//! Why a server could not be checked, or does not conform.

use std::fmt;

/// Why a server could not be checked, or does not conform. It never quotes a credential.
#[derive(Debug)]
pub struct Error(pub(crate) String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
