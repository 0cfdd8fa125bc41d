//! What a caller shows to say who they are.

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::header::{AUTHORIZATION, SEC_WEBSOCKET_PROTOCOL};
use http::request::Parts;
use http::{HeaderMap, HeaderValue};

use crate::listen::Peer;
use crate::listen::websocket::{BEARER_PROTOCOL, protocols};

pub(super) const IMPERSONATION: &str = "impersonate-";
/// Clusters give the aggregator's headers this prefix, unless they choose other names.
const FRONT_PROXY: &str = "x-remote-";

/// What an [`Authenticator`](crate::Authenticator) gets of a request.
#[derive(Clone)]
pub struct Credentials {
    bearer_token: Option<String>,
    headers: HeaderMap,
    extensions: http::Extensions,
}

impl Credentials {
    pub(super) fn of(head: &Parts) -> Self {
        let (headers, extensions) = (head.headers.clone(), head.extensions.clone());
        Self { bearer_token: bearer_token(&headers), headers, extensions }
    }

    /// The token in `Authorization`, or among the protocols of a WebSocket.
    pub fn bearer_token(&self) -> Option<&str> {
        self.bearer_token.as_deref()
    }

    /// The chain that the client showed, in DER, its own certificate first. The handshake has proved that it has
    /// the key of that one. **Nobody has checked who signed them**, or whether they have expired.
    pub fn unverified_certificates(&self) -> &[Vec<u8>] {
        self.extensions.get().map(Peer::certificates).unwrap_or_default()
    }

    /// The headers as they were sent.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The extensions, which have the [`Peer`] and what layers have added. No client can set them.
    pub fn extensions(&self) -> &http::Extensions {
        &self.extensions
    }
}

/// Shows nothing, since all of it may be secret.
impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

pub(super) fn bearer_token(headers: &HeaderMap) -> Option<String> {
    let stated = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.trim().split_once(' '));
    let stated = stated.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let offered = || {
        let encoded = protocols(headers).find_map(|protocol| protocol.strip_prefix(BEARER_PROTOCOL))?;
        String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(encoded).ok()?).ok()
    };
    stated.map(|(_, token)| token.trim().to_owned()).or_else(offered).filter(|token| !token.is_empty())
}

pub(crate) fn text(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into()
}

pub(super) fn remove(headers: &mut HeaderMap) {
    remove_where(headers, |name| {
        name == AUTHORIZATION || name.starts_with(IMPERSONATION) || name.starts_with(FRONT_PROXY)
    });
    let others = protocols(headers).filter(|protocol| !protocol.starts_with(BEARER_PROTOCOL));
    match HeaderValue::try_from(Vec::from_iter(others).join(", ")) {
        Ok(others) if !others.is_empty() => headers.insert(SEC_WEBSOCKET_PROTOCOL, others),
        _ => headers.remove(SEC_WEBSOCKET_PROTOCOL),
    };
}

/// Names are in lower case.
pub(super) fn remove_where(headers: &mut HeaderMap, is_credential: impl Fn(&str) -> bool) {
    for name in Vec::from_iter(headers.keys().filter(|name| is_credential(name.as_str())).cloned()) {
        headers.remove(name);
    }
}
