//! Why a proxy cannot start.

use std::fmt;

/// Why a proxy cannot start. It never quotes a credential, and names settings by the command's flags.
#[derive(Debug)]
pub struct Error(pub(crate) anyhow::Error);

/// Settings that are missing, malformed or unsafe.
#[derive(Debug)]
pub(crate) struct BadUsage(pub String);

impl Error {
    pub(crate) fn bad_usage(message: impl Into<String>) -> Self {
        Self(BadUsage(message.into()).into())
    }

    /// Whether the settings are missing, malformed or unsafe, rather than a file or a program at fault.
    pub fn is_bad_usage(&self) -> bool {
        self.0.is::<BadUsage>()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source()
    }
}

impl fmt::Display for BadUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadUsage {}
