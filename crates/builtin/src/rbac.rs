//! The group `rbac.authorization.k8s.io`.

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[];
