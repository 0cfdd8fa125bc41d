//! Keeps the pages in a browser on this machine away from a server that trusts whoever reaches it.

use std::net::IpAddr;

use http::Uri;
use http::header::{HOST, ORIGIN};
use http::request::Parts;
use http::uri::Authority;

/// Whether the host of a URL is this machine, whatever DNS says.
pub fn is_loopback(host: &str) -> bool {
    let address = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    host.eq_ignore_ascii_case("localhost")
        || address.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
}

/// Why a request looks like another site's. The `names` count as this machine's.
pub fn refusal(head: &Parts, names: &[String]) -> Option<&'static str> {
    let is_own = |host: &str| is_loopback(host) || names.iter().any(|name| name.eq_ignore_ascii_case(host));
    // A page can make its own name resolve to loopback, but its requests still carry that name.
    if !hosts(head).all(|host| host.is_some_and(|host| is_own(host.host()))) {
        return Some("the Host is not this machine");
    }
    // A page on another port of this machine is another site too.
    let port = hosts(head).flatten().next().and_then(|host| host.port_u16());
    let is_own_page = |origin: Uri| origin.host().is_some_and(is_own) && origin.port_u16() == port;
    let mut origins = head.headers.get_all(ORIGIN).iter().map(|origin| Uri::try_from(origin.as_bytes()));
    // Browsers send no Origin when a page embeds or links to a URL.
    let is_own_site =
        head.headers.get("sec-fetch-site").is_none_or(|site| site == "none" || site == "same-origin");
    (!is_own_site || !origins.all(|origin| origin.is_ok_and(is_own_page)))
        .then_some("the request comes from another site's page")
}

/// Each host that the request names, or `None` for one that is malformed.
pub fn hosts(head: &Parts) -> impl Iterator<Item = Option<Authority>> {
    let stated = head.headers.get_all(HOST).iter().map(|host| Authority::try_from(host.as_bytes()).ok());
    stated.chain(head.uri.authority().cloned().map(Some))
}
