//! The headers by which a caller says who they are.

use http::header::{AUTHORIZATION, SEC_WEBSOCKET_PROTOCOL};
use http::{HeaderMap, HeaderValue};

use crate::listen::websocket::{BEARER_PROTOCOL, protocols};

pub(super) const IMPERSONATION: &str = "impersonate-";
/// Clusters give the aggregator's headers this prefix, unless they choose other names.
const FRONT_PROXY: &str = "x-remote-";

/// So that no handler logs a token, passes it on, or trusts a header that anyone can send.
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
