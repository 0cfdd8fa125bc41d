//! Where a member listens.

use std::fmt;
use std::path::PathBuf;

use http::Uri;

use crate::storage::{Error, ErrorKind};

#[derive(Clone)]
pub(super) enum Endpoint {
    Tcp { origin: String, host: String, port: u16, has_tls: bool },
    Unix(PathBuf),
}

impl Endpoint {
    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        if let Some(path) = text.strip_prefix("unix://").filter(|path| !path.is_empty()) {
            return Ok(Self::Unix(path.into()));
        }
        let url = text.parse::<Uri>().unwrap_or_default();
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (url.scheme_str(), url.authority()) else {
            let why =
                format!("etcd's endpoint {text:?} is not a URL such as http://127.0.0.1:2379 or unix://PATH");
            return Err(Error::new(ErrorKind::Other, why));
        };
        Ok(Self::Tcp {
            origin: format!("{scheme}://{authority}"),
            host: authority.host().trim_matches(['[', ']']).to_owned(),
            port: authority.port_u16().unwrap_or(2379),
            has_tls: scheme == "https",
        })
    }

    /// The scheme and the authority of its requests.
    pub(super) fn origin(&self) -> &str {
        match self {
            Self::Tcp { origin, .. } => origin,
            Self::Unix(_) => "http://localhost",
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { origin, .. } => f.write_str(origin),
            Self::Unix(path) => write!(f, "unix://{}", path.display()),
        }
    }
}
