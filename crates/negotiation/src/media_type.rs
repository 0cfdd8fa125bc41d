//! Choosing among media types that are not those of objects, such as OpenAPI's.

use crate::accept::{self, AcceptLimits};
use crate::refusal::Refusal;
use crate::request::{RequestHead, accept_lines};

/// The one of the `offered` media types that `request` likes best, or `None` if it accepts none. A wildcard or an
/// absent header takes the first that fits.
///
/// # Errors
///
/// A 406 if the header is over the default limits.
pub fn negotiate_media_type<'a>(
    request: &impl RequestHead,
    offered: &[&'a str],
) -> Result<Option<&'a str>, Refusal> {
    let Some(clauses) = accept::parse(accept_lines(request), AcceptLimits::DEFAULT)? else {
        return Ok(offered.first().copied());
    };
    Ok(clauses.iter().find_map(|clause| offered.iter().copied().find(|media_type| clause.covers(media_type))))
}
