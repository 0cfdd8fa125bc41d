//! What a caller may do with a lent identity.

use http::header::{HOST, ORIGIN};
use http::request::Parts;
use http::uri::Authority;
use http::{StatusCode, Uri};
use kubecodec::{Reason, ResourcePath, Status, Verb};
use percent_encoding::percent_decode_str;

use super::exposure::is_loopback;

const SESSIONS: [&str; 3] = ["attach", "exec", "portforward"];
/// The kubelet's paths that lead into a container.
const KUBELET_SESSIONS: [&str; 5] = ["attach", "cri", "exec", "portforward", "run"];
/// Each server on the way may decode a path once more: a gateway, kube-apiserver and the kubelet.
const DECODINGS: usize = 3;

pub struct LentIdentity {
    pub allows_exec: bool,
}

impl LentIdentity {
    pub fn check(&self, head: &Parts, is_upgrade: bool) -> Result<(), Status> {
        let path = (0..DECODINGS)
            .fold(head.uri.path().to_owned(), |path, _| percent_decode_str(&path).decode_utf8_lossy().into());
        let steps: Vec<_> = path.split('/').filter(|step| !matches!(*step, "" | ".")).collect();
        let why = if !has_own_host(head) {
            "the Host is not this machine"
        } else if !has_own_origin(head) {
            "the request comes from another site's page"
        } else if head.headers.keys().any(|name| name.as_str().starts_with("impersonate-")) {
            // Dropping the header instead would give the caller more rights than they asked for.
            "a lent identity cannot impersonate"
        } else if steps.contains(&"..") {
            "the path has a `..`"
        } else if !self.allows_exec && opens_session(head, &steps, is_upgrade) {
            "exec, attach, port-forward and their like need --allow-exec"
        } else {
            return Ok(());
        };
        Err(Status::new(StatusCode::FORBIDDEN, Reason::Forbidden, format!("refused by the proxy: {why}")))
    }
}

/// A page can make its own name resolve to loopback, but its requests still carry that name.
fn has_own_host(head: &Parts) -> bool {
    let mut hosts = hosts(head).peekable();
    hosts.peek().is_some() && hosts.all(|host| host.is_some_and(|host| is_loopback(host.host())))
}

fn hosts(head: &Parts) -> impl Iterator<Item = Option<Authority>> {
    let stated = head.headers.get_all(HOST).iter().map(|host| Authority::try_from(host.as_bytes()).ok());
    stated.chain(head.uri.authority().cloned().map(Some))
}

/// A page on another port of this machine is another site too.
fn has_own_origin(head: &Parts) -> bool {
    let port = hosts(head).flatten().next().and_then(|host| host.port_u16());
    let is_own = |origin: Uri| origin.host().is_some_and(is_loopback) && origin.port_u16() == port;
    // Browsers send no Origin when a page embeds or links to a URL.
    let site = head.headers.get("sec-fetch-site");
    site.is_none_or(|site| site == "none" || site == "same-origin")
        && head
            .headers
            .get_all(ORIGIN)
            .iter()
            .all(|origin| Uri::try_from(origin.as_bytes()).is_ok_and(is_own))
}

/// Judges the path both as kube-apiserver reads it and as a server that tidies it would.
fn opens_session(head: &Parts, steps: &[&str], is_upgrade: bool) -> bool {
    let tidied = steps.join("/").to_ascii_lowercase();
    [head.uri.path(), &tidied].into_iter().any(|path| {
        let Some(path) = ResourcePath::parse(path) else { return is_upgrade };
        let is_proxy =
            path.subresource() == Some("proxy") || path.verb(&head.method, None) == Some(Verb::Proxy);
        match (path.resource(), path.subresource()) {
            (_, Some(name)) if SESSIONS.contains(&name) => true,
            ("nodes", _) if is_proxy => is_upgrade || reaches_kubelet_session(&tidied),
            // Watches, logs and an application's own WebSockets. Any other upgrade could be a console.
            (_, None | Some("log")) | ("pods" | "services", Some("proxy")) => false,
            _ => is_upgrade,
        }
    })
}

fn reaches_kubelet_session(path: &str) -> bool {
    let mut from_node = path.split('/').skip_while(|step| *step != "nodes").skip(2);
    from_node.find(|step| *step != "proxy").is_some_and(|first| KUBELET_SESSIONS.contains(&first))
}
