//! Why the cache leaves a request to the cluster.

/// Why a list or a watch of a cached resource was passed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// The cache has not loaded yet, or is loading again.
    Loading,
    /// The objects do not fit in the memory budget.
    OverBudget,
    /// The cluster does not answer the cache.
    Disconnected,
    /// It has a parameter, a selector or a header that the cache does not understand.
    Unsupported,
    /// The cache cannot give the format or the view as the cluster would.
    Representation,
    /// It asks for an exact version, or for a later page.
    Exact,
    /// It is a watch from before the cache's history.
    TooOld,
    /// The cache has not reached the version that it names.
    TooNew,
    /// The cache could not show in time that it has every write.
    Barrier,
    /// The caller asks to act as another.
    Impersonation,
    /// The cluster does not allow it to the caller.
    Denied,
    /// The cluster did not say whether the caller may.
    ReviewFailed,
    /// The caller has no token.
    Anonymous,
    /// So many reviews have allowed nothing of late that this caller got none.
    Unreviewed,
}

impl Pass {
    /// Its name in metrics and logs.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Loading => "loading",
            Self::OverBudget => "over_budget",
            Self::Disconnected => "disconnected",
            Self::Unsupported => "unsupported",
            Self::Representation => "representation",
            Self::Exact => "exact",
            Self::TooOld => "too_old",
            Self::TooNew => "too_new",
            Self::Barrier => "barrier",
            Self::Impersonation => "impersonation",
            Self::Denied => "denied",
            Self::ReviewFailed => "review_failed",
            Self::Anonymous => "anonymous",
            Self::Unreviewed => "unreviewed",
        }
    }
}
