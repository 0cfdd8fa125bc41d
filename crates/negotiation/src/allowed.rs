//! The filters that a server lets its clients ask for.

use std::sync::Arc;

use crate::ask::Skip;
use crate::refusal::Excerpt;
use crate::{FieldPath, Filter};

/// The filters that a server lets its clients ask for. A clause that asks for another is skipped.
///
/// Omitting `metadata.managedFields` is always allowed, and by default nothing else is: it is the only field
/// that survives when a client writes back an object that lacks it.
///
/// ```
/// use kubecodec_negotiation::{AllowedFilters, FieldPath, Offer, Shape};
///
/// let offer = Offer::new().with_filters(AllowedFilters::paths([FieldPath::last_applied()]));
/// assert!(offer.negotiate_accept("application/json;omit=lastApplied", Shape::List).is_ok());
/// assert!(offer.negotiate_accept("application/json;omit=status", Shape::List).is_err());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AllowedFilters(Policy);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
enum Policy {
    #[default]
    ManagedFields,
    Paths(Arc<[FieldPath]>),
    Any,
}

impl AllowedFilters {
    /// Allows only omitting `metadata.managedFields`.
    pub const fn managed_fields() -> Self {
        Self(Policy::ManagedFields)
    }

    /// Also allows these paths, and the paths below them, in `omit=` and `keep=`. `manager=` stays refused.
    pub fn paths(paths: impl IntoIterator<Item = FieldPath>) -> Self {
        Self(Policy::Paths(paths.into_iter().collect()))
    }

    /// Allows every filter, `manager=` included.
    pub const fn any() -> Self {
        Self(Policy::Any)
    }

    pub(crate) fn check(&self, filter: &Filter) -> Result<(), Skip> {
        let allowed: &[FieldPath] = match &self.0 {
            Policy::ManagedFields => &[],
            Policy::Paths(paths) => paths,
            Policy::Any => return Ok(()),
        };
        for (verb, paths) in [("omitting", filter.omitted()), ("keeping only", filter.kept())] {
            if let Some(path) = paths.iter().find(|path| !allowed.iter().any(|parent| parent.covers(path))) {
                let path = path.to_string();
                return Err(format!("this server does not allow {verb} {}", Excerpt(path.as_bytes())).into());
            }
        }
        match filter.manager() {
            Some(_) => Err("this server does not allow manager=".into()),
            None => Ok(()),
        }
    }
}
