//! The group `autoscaling`.

mod conversion;

use conversion::{annotation_is_convertible, convert};

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("autoscaling/v1", "HorizontalPodAutoscaler", &[check(annotation_is_convertible)])
        .conversion(convert),
    kind("autoscaling/v2", "HorizontalPodAutoscaler", &[check(annotation_is_convertible)])
        .conversion(convert),
];
