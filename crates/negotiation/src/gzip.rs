//! Accept-Encoding.

use http::HeaderMap;
use http::header::ACCEPT_ENCODING;

use crate::syntax;

/// Whether Accept-Encoding names gzip, in any case, and does not refuse it with `q=0`.
///
/// As in kube-apiserver, `*` is not taken as a wish for gzip.
///
/// ```
/// let request = http::Request::get("/").header("accept-encoding", "br, gzip;q=0.5").body(())?;
/// assert!(kubecodec_negotiation::accepts_gzip(request.headers()));
/// # Ok::<(), http::Error>(())
/// ```
pub fn accepts_gzip(headers: &HeaderMap) -> bool {
    let codings = headers.get_all(ACCEPT_ENCODING).iter().flat_map(|line| syntax::items(line.as_bytes()));
    let mut gzips = codings.filter(|coding| syntax::essence(coding).eq_ignore_ascii_case(b"gzip")).peekable();
    gzips.peek().is_some() && gzips.all(has_weight)
}

fn has_weight(coding: &[u8]) -> bool {
    let mut weights = syntax::parameters(coding).filter(|parameter| parameter.is("q"));
    weights.all(|weight| weight.number().is_some_and(|weight| weight > 0.0))
}
