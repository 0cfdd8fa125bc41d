//! Falls back on a client's later choices.

use kubecodec_negotiation::Representation;

use crate::error::{Error, Result};

/// What `encode` makes of the first of `choices` for which it succeeds.
///
/// # Errors
/// If it fails for all of them, the error of the first, which is what the client wanted most.
pub fn first_that_encodes<'a, T>(
    choices: impl IntoIterator<Item = &'a Representation>,
    encode: impl FnMut(&'a Representation) -> Result<T>,
) -> Result<T> {
    let mut attempts = choices.into_iter().map(encode);
    let best = attempts.next().unwrap_or_else(|| Err(nothing_asked()));
    best.or_else(|error| attempts.find_map(Result::ok).ok_or(error))
}

/// [`first_that_encodes`] for work that pauses.
pub(crate) async fn first_that_encodes_async<'a, T, F: Future<Output = Result<T>>>(
    choices: impl Iterator<Item = &'a Representation>,
    mut encode: impl FnMut(&'a Representation) -> F,
) -> Result<T> {
    let mut best = None;
    for asked in choices {
        match encode(asked).await {
            Ok(encoded) => return Ok(encoded),
            Err(error) => _ = best.get_or_insert(error),
        }
    }
    Err(best.unwrap_or_else(nothing_asked))
}

fn nothing_asked() -> Error {
    Error::unsupported("nothing was asked for")
}
