//! The group `policy`.

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[];
