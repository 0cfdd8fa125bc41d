//! The group `scheduling.k8s.io`.

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[];
