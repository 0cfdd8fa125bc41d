//! The group `batch`.

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[];
