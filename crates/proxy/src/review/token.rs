//! The credential with which a caller is reviewed.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use kubecodec_apiserver::listen::websocket::{self, BEARER_PROTOCOL};

use crate::cache::Pass;
use crate::headers;

/// The `Authorization` by which the cluster takes a review to be from the same user as the request. With a lent
/// identity there is none. Wherever that user is in doubt, the cluster is left to answer.
pub(super) fn authorization(headers: &HeaderMap, lends_identity: bool) -> Result<Option<HeaderValue>, Pass> {
    if headers.keys().any(|name| name.as_str().starts_with("impersonate-")) {
        return Err(Pass::Impersonation);
    }
    let stated = Vec::from_iter(headers.get_all(AUTHORIZATION));
    let offered =
        Vec::from_iter(websocket::protocols(headers).filter_map(|name| name.strip_prefix(BEARER_PROTOCOL)));
    let mut authorization = match (&stated[..], &offered[..]) {
        (_, []) if lends_identity => return Ok(None),
        _ if lends_identity => return Err(Pass::Unsupported),
        ([], []) => return Err(Pass::Anonymous),
        ([stated], []) => HeaderValue::clone(stated),
        ([], [offered]) => from_protocol(offered, headers).ok_or(Pass::Unsupported)?,
        _ => return Err(Pass::Unsupported),
    };
    authorization.set_sensitive(true);
    Ok(Some(authorization))
}

/// kube-apiserver takes such a token only from a WebSocket that offers another protocol too.
fn from_protocol(encoded: &str, headers: &HeaderMap) -> Option<HeaderValue> {
    let is_websocket = headers::upgrade(headers).is_some() && websocket::is_asked(headers);
    let has_other = websocket::protocols(headers).count() > 1;
    let token = BASE64_URL_SAFE_NO_PAD.decode(encoded).ok()?;
    // In a header, a space would end the token.
    let is_one_word = !token.is_empty() && token.iter().all(u8::is_ascii_graphic);
    if !(is_websocket && has_other && is_one_word) {
        return None;
    }
    HeaderValue::from_bytes(&[b"Bearer ", &token[..]].concat()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: (&str, &str) = ("authorization", "Bearer abc");
    const CONNECTION: (&str, &str) = ("connection", "Upgrade");
    const UPGRADE: (&str, &str) = ("upgrade", "websocket");
    const OTHER: (&str, &str) = ("sec-websocket-protocol", "base64.binary.k8s.io");
    const OFFERED: (&str, &str) = ("sec-websocket-protocol", "base64url.bearer.authorization.k8s.io.YWJj");
    /// Of `abc d`.
    const TWO_WORDS: (&str, &str) =
        ("sec-websocket-protocol", "base64url.bearer.authorization.k8s.io.YWJjIGQ");

    fn read(lines: &[(&str, &str)], lends_identity: bool) -> Result<Option<HeaderValue>, Pass> {
        let headers = lines.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        authorization(&headers.collect(), lends_identity)
    }

    #[test]
    fn only_one_plain_token_is_reviewed() {
        let token = Ok(Some(HeaderValue::from_static("Bearer abc")));
        assert_eq!(read(&[HEADER], false), token);
        assert_eq!(read(&[CONNECTION, UPGRADE, OFFERED, OTHER], false), token);
        assert_eq!(read(&[], false), Err(Pass::Anonymous));
        assert_eq!(read(&[HEADER, ("impersonate-group", "x")], false), Err(Pass::Impersonation));
        for doubtful in [
            &[HEADER, HEADER][..],
            &[OFFERED, OTHER],
            &[UPGRADE, OFFERED, OTHER],
            &[CONNECTION, UPGRADE, OFFERED],
            &[CONNECTION, UPGRADE, OFFERED, OFFERED],
            &[CONNECTION, UPGRADE, TWO_WORDS, OTHER],
            &[CONNECTION, UPGRADE, OFFERED, OTHER, HEADER],
        ] {
            assert_eq!(read(doubtful, false), Err(Pass::Unsupported), "{doubtful:?}");
        }
    }

    #[test]
    fn a_lent_identity_ignores_the_header() {
        assert_eq!(read(&[HEADER], true), Ok(None));
        assert_eq!(read(&[CONNECTION, UPGRADE, OFFERED, OTHER], true), Err(Pass::Unsupported));
    }
}
