//! The group `certificates.k8s.io`.

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[];
