//! The headers that do not cross the proxy.

use http::header::{
    AUTHORIZATION, CONNECTION, EXPECT, HOST, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION, TE, TRAILER,
    TRANSFER_ENCODING, UPGRADE,
};
use http::{HeaderMap, HeaderName, HeaderValue};

const HOP_BY_HOP: [HeaderName; 9] = [
    CONNECTION,
    HeaderName::from_static("keep-alive"),
    HeaderName::from_static("proxy-connection"),
    PROXY_AUTHENTICATE,
    PROXY_AUTHORIZATION,
    TE,
    TRAILER,
    TRANSFER_ENCODING,
    UPGRADE,
];

/// The protocol to which the sender wants to switch. An offer of HTTP/2 is for this hop alone.
pub fn upgrade(headers: &HeaderMap) -> Option<HeaderValue> {
    let protocol = headers.get(UPGRADE).filter(|protocol| !protocol.as_bytes().eq_ignore_ascii_case(b"h2c"));
    protocol.filter(|_| connection_options(headers).any(|name| name == UPGRADE)).cloned()
}

pub fn set_upgrade(headers: &mut HeaderMap, protocol: HeaderValue) {
    headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
    headers.insert(UPGRADE, protocol);
}

pub fn remove_hop_by_hop(headers: &mut HeaderMap) {
    for name in connection_options(headers).chain(HOP_BY_HOP).collect::<Vec<_>>() {
        headers.remove(name);
    }
}

/// Also removes whatever could pass for an identity that the proxy vouches for.
pub fn clean_request(headers: &mut HeaderMap, lends_identity: bool) {
    remove_hop_by_hop(headers);
    let claims = headers.keys().filter(|name| name.as_str().starts_with("x-remote-")).cloned();
    for name in
        claims.chain([HOST, EXPECT]).chain(lends_identity.then_some(AUTHORIZATION)).collect::<Vec<_>>()
    {
        headers.remove(name);
    }
}

fn connection_options(headers: &HeaderMap) -> impl Iterator<Item = HeaderName> {
    let options =
        headers.get_all(CONNECTION).iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
    options.filter_map(|option| HeaderName::from_bytes(option.trim_ascii()).ok())
}
