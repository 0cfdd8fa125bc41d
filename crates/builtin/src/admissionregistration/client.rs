//! Where a webhook is.

use crate::form::*;
use crate::shared::*;

pub(super) const CLIENT_CONFIG: &[Rule] = &[
    exactly_one(&["url", "service"]).as_a_whole().reason(Reason::Required),
    pointer("url").is(URL).reason(Reason::Required),
    pointer("url").is(PLAIN_HTTPS),
    pointer("service").fields(SERVICE),
];

const SERVICE: &[Rule] = &[
    check(has_namespace_and_name),
    pointer("path").is(SERVICE_PATH),
    pointer("port").default_number(443).range(1, 65535),
];

const SERVICE_PATH: Format =
    Format::new("a path that starts with '/', with a DNS subdomain in lower case for each step", |path| {
        path.is_empty()
            || path.strip_prefix('/').is_some_and(|steps| steps.split_terminator('/').all(DNS_SUBDOMAIN.test))
    });

/// What Go's `url.Parse` takes, which is more than a browser does.
const URL: Format = Format::new("a URL", |url| {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let host = authority(url).rsplit('@').next().unwrap_or_default();
    let port = host.rsplit_once(':').filter(|_| !host.ends_with(']')).map_or("", |(_, port)| port);
    !url.contains(|symbol: char| symbol.is_ascii_control())
        && url.split('%').skip(1).all(is_escape)
        && !host.contains([' ', '\\', '^', '`', '{', '|', '}'])
        && host.starts_with('[') == host.contains(']')
        && port.bytes().all(|byte| byte.is_ascii_digit())
});

const PLAIN_HTTPS: Format = Format::new("https://HOST[/PATH], with no user, query or fragment", |url| {
    let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
    let (url, query) = url.split_once('?').unwrap_or((url, ""));
    let is_https = url.split_once("://").is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("https"));
    let host = authority(url);
    is_https && !host.is_empty() && !host.contains('@') && query.is_empty() && fragment.is_empty()
});

/// Go reports each at the path of the other.
fn has_namespace_and_name(service: At<'_>) {
    for (name, reported_at) in [("namespace", "name"), ("name", "namespace")] {
        if service.get(name).is_zero() {
            service.get(reported_at).required(format_args!("the service needs a {name}"));
        }
    }
}

fn authority(url: &str) -> &str {
    url.split_once("://").and_then(|(_, rest)| rest.split(['/', '?', '#']).next()).unwrap_or_default()
}
