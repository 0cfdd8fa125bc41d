//! The group `admissionregistration.k8s.io`.

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[];
