//! Whether a user may do something.

use kubecodec::Status;

use super::Attributes;

/// Decides what users may do. An async closure that takes [`Attributes`] is one.
pub trait Authorizer: Send + Sync + 'static {
    /// An error refuses the request, and is its answer.
    fn authorize(&self, attributes: Attributes) -> impl Future<Output = Result<Decision, Status>> + Send;
}

impl<F, A> Authorizer for F
where
    F: Fn(Attributes) -> A + Send + Sync + 'static,
    A: Future<Output = Result<Decision, Status>> + Send,
{
    fn authorize(&self, attributes: Attributes) -> impl Future<Output = Result<Decision, Status>> + Send {
        self(attributes)
    }
}

/// What an [`Authorizer`] says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    is_allowed: Option<bool>,
    reason: String,
}

impl Decision {
    /// The user may. No later authorizer is asked.
    pub fn allow() -> Self {
        Self { is_allowed: Some(true), reason: String::new() }
    }

    /// The user may not. No later authorizer is asked.
    pub fn deny() -> Self {
        Self { is_allowed: Some(false), reason: String::new() }
    }

    /// Leaves it to the next authorizer. What none allows is refused.
    pub fn no_opinion() -> Self {
        Self { is_allowed: None, reason: String::new() }
    }

    /// Sets the reason, which the audit record has, and a user who is refused sees.
    #[must_use]
    pub fn with_reason(self, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), ..self }
    }

    /// Whether it is [`allow`](Self::allow).
    pub fn is_allowed(&self) -> bool {
        self.is_allowed == Some(true)
    }

    /// Whether it is [`deny`](Self::deny).
    pub fn is_denied(&self) -> bool {
        self.is_allowed == Some(false)
    }

    /// It may be empty.
    pub fn reason(&self) -> &str {
        &self.reason
    }

    /// 403 unless it allows what was asked.
    pub(crate) fn enforce(&self, asked: &Attributes) -> Result<(), Status> {
        if self.is_allowed() { Ok(()) } else { Err(asked.refusal(&self.reason)) }
    }
}
