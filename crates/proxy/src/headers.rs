//! The headers that the proxy removes and adds.

use http::header::{
    AUTHORIZATION, CONNECTION, COOKIE, EXPECT, HOST, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION, TE, TRAILER,
    TRANSFER_ENCODING, UPGRADE, VIA,
};
use http::request::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Version};
use kubecodec_apiserver::listen::Peer;

const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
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
pub fn prepare_request(head: &mut Parts, lends_identity: bool) {
    let headers = &mut head.headers;
    remove_hop_by_hop(headers);
    let claims = headers.keys().filter(|name| name.as_str().starts_with("x-remote-")).cloned();
    for name in
        claims.chain([HOST, EXPECT]).chain(lends_identity.then_some(AUTHORIZATION)).collect::<Vec<_>>()
    {
        headers.remove(name);
    }
    // HTTP/2 lets a client split its cookies, and HTTP/1.1 does not.
    join(headers, COOKIE, "; ", None);
    let peer = head.extensions.get().map(|peer: &Peer| peer.address().ip().to_canonical().to_string());
    join(headers, FORWARDED_FOR, ", ", peer.as_deref());
    let version = std::mem::replace(&mut head.version, Version::HTTP_11);
    join(headers, VIA, ", ", Some(if version == Version::HTTP_2 { "2 kubecodec" } else { "1.1 kubecodec" }));
}

/// Makes one line of all with this name, and of `last`.
fn join(headers: &mut HeaderMap, name: HeaderName, separator: &str, last: Option<&str>) {
    let lines = Vec::from_iter(
        headers.get_all(&name).iter().map(HeaderValue::as_bytes).chain(last.map(str::as_bytes)),
    );
    if let Some(line) =
        HeaderValue::from_bytes(&lines.join(separator.as_bytes())).ok().filter(|_| !lines.is_empty())
    {
        headers.insert(name, line);
    }
}

fn connection_options(headers: &HeaderMap) -> impl Iterator<Item = HeaderName> {
    let options =
        headers.get_all(CONNECTION).iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
    options.filter_map(|option| HeaderName::from_bytes(option.trim_ascii()).ok())
}
