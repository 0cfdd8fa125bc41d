//! The group `resource.k8s.io`.

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[];
