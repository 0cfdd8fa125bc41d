//! What a check found.

/// The result of a check or of a step in it.
pub type Checked<T = ()> = Result<T, Miss>;

/// Why a check did not pass.
#[derive(Clone, Debug)]
pub enum Miss {
    /// The server lacks the feature, or has no object to show it on.
    NotOffered(String),
    Failed {
        request: String,
        problem: String,
    },
}

impl Miss {
    pub fn not_offered(why: impl Into<String>) -> Self {
        Self::NotOffered(why.into())
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed { .. })
    }
}

/// One line of the report.
pub struct Line {
    pub resource: String,
    pub check: String,
    pub outcome: Checked,
}

impl Line {
    pub fn new(resource: impl ToString, check: impl Into<String>, outcome: Checked) -> Self {
        Self { resource: resource.to_string(), check: check.into(), outcome }
    }
}
