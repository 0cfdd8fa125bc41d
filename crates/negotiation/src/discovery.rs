//! Whether a client asks for aggregated discovery.

use crate::accept::{self, AcceptLimits};
use crate::request::{Hints, accept_lines};
use crate::{Representation, RequestHead};

/// The version of `apidiscovery.k8s.io` (`v2` or `v2beta1`) and the representation in which `request` asks
/// for aggregated discovery. `None` if it prefers the classic documents, or accepts neither.
///
/// ```
/// let accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList, application/json";
/// let request = http::Request::get("/apis").header("accept", accept).body(())?;
/// let (version, _) = kubecodec_negotiation::negotiate_aggregated_discovery(&request).unwrap();
/// assert_eq!(version, "v2");
/// # Ok::<(), http::Error>(())
/// ```
pub fn negotiate_aggregated_discovery(request: &impl RequestHead) -> Option<(&'static str, Representation)> {
    for clause in accept::parse(accept_lines(request), AcceptLimits::DEFAULT).ok()?? {
        let Some(format) = clause.formats().next() else { continue };
        if clause.names_server_version().is_err() || clause.is_stream().is_err() {
            continue;
        }
        let version = match (clause.group.as_deref(), clause.version.as_deref(), clause.kind.as_deref()) {
            (None, None, None) => return None,
            (Some(b"apidiscovery.k8s.io"), Some(b"v2"), Some(b"APIGroupDiscoveryList")) => "v2",
            (Some(b"apidiscovery.k8s.io"), Some(b"v2beta1"), Some(b"APIGroupDiscoveryList")) => "v2beta1",
            _ => continue,
        };
        let pretty = clause.is_pretty() || Hints::of(request).pretty;
        return Some((version, Representation::new(format).with_pretty(pretty)));
    }
    None
}
