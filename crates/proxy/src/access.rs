//! What a caller may do with a lent identity.

use http::StatusCode;
use http::request::Parts;
use kubecodec::object::Reason;
use kubecodec::{ResourcePath, Status, Verb};
use percent_encoding::percent_decode_str;

use kubecodec_apiserver::listen::loopback;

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
        let why = if loopback::hosts(head).next().is_none() {
            "the request has no Host"
        } else if let Some(why) = loopback::refusal(head, &[]) {
            why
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
