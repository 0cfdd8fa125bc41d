//! The outcome of a negotiation.

use crate::Representation;

/// Every representation that the client accepts and the server offers, best first. There is at least one.
///
/// ```
/// use kubecodec_negotiation::{Format, Offer, Shape};
///
/// let accept = "application/vnd.kubernetes.protobuf, text/html, application/json";
/// let choices = Offer::new().negotiate_accept(accept, Shape::Object)?;
/// let formats: Vec<_> = choices.iter().map(|choice| choice.format()).collect();
/// assert_eq!(formats, [Format::Protobuf, Format::Json]);
/// # Ok::<(), kubecodec_negotiation::Refusal>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choices {
    best: Representation,
    rest: Vec<Representation>,
}

impl Choices {
    /// The representation to send.
    pub fn best(&self) -> &Representation {
        &self.best
    }

    /// [`best`](Self::best), then the ones to fall back on if an object has no such form. None is repeated.
    pub fn iter(&self) -> impl Iterator<Item = &Representation> + Clone {
        std::iter::once(&self.best).chain(&self.rest)
    }

    /// Adds `choice` as the last resort of `choices`, unless it is there already.
    pub(crate) fn push(choices: &mut Option<Self>, choice: Representation) {
        match choices {
            None => *choices = Some(choice.into()),
            Some(choices) if choices.iter().any(|earlier| *earlier == choice) => {}
            Some(choices) => choices.rest.push(choice),
        }
    }
}

/// A choice of one, for a caller that has no header to negotiate.
impl From<Representation> for Choices {
    fn from(best: Representation) -> Self {
        Self { best, rest: Vec::new() }
    }
}
