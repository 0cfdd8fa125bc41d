//! What a check found.

/// The result of a check or of a step in it.
pub type Checked<T = ()> = Result<T, NotPassed>;

/// Why a check did not pass.
#[derive(Clone, Debug)]
pub enum NotPassed {
    /// The server lacks the feature, or has no object to show it on.
    NotOffered(String),
    Failed {
        request: String,
        problem: String,
    },
}

impl NotPassed {
    pub fn not_offered(why: impl Into<String>) -> Self {
        Self::NotOffered(why.into())
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed { .. })
    }
}

/// How one check ended, before credentials are taken out for the report.
pub struct Finding {
    pub resource: String,
    pub check: String,
    pub outcome: Checked,
}

impl Finding {
    pub fn new(resource: impl ToString, check: impl Into<String>, outcome: Checked) -> Self {
        Self { resource: resource.to_string(), check: check.into(), outcome }
    }
}
