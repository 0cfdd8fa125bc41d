//! What an expression asks of the authorizer, and what it is told.

use std::collections::HashMap;
use std::sync::Arc;

/// Whether somebody may do something. A field that the expression has not set is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Question {
    /// The namespace and the name of the service account that is asked about, in place of the request's user.
    pub service_account: Option<(String, String)>,
    /// Such as `update`, or an HTTP method for a path.
    pub verb: String,
    /// The path of a URL. If it is empty, the question is about a resource.
    pub path: String,
    /// The API group.
    pub group: String,
    /// The plural.
    pub resource: String,
    /// Such as `status`.
    pub subresource: String,
    /// The object's namespace.
    pub namespace: String,
    /// The object's name.
    pub name: String,
    /// As in a URL. It may be malformed.
    pub field_selector: String,
    /// As in a URL. It may be malformed.
    pub label_selector: String,
}

/// What the authorizer says to a [`Question`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// With the reason, which may be empty.
    Allowed(String),
    /// With the reason, which may be empty.
    Refused(String),
    /// It could not decide, for this cause.
    Failed(String),
}

/// What the authorizer has said so far in one request. Clones are cheap.
#[derive(Clone, Debug, Default)]
pub struct Answers(Arc<HashMap<Question, Answer>>);

impl Answers {
    /// Remembers an answer for later evaluations.
    pub fn insert(&mut self, question: Question, answer: Answer) {
        Arc::make_mut(&mut self.0).insert(question, answer);
    }

    pub(super) fn get(&self, question: &Question) -> Option<&Answer> {
        self.0.get(question)
    }
}
