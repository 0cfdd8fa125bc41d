//! JSON patches. The first line is the patch, and the rest, if any, is the live object.

use kubecodec::negotiation::PatchType;

use crate::patch::{CUSTOM, Case, POD, apply, assert_settled};

pub fn check(input: &[u8]) {
    let Some(case) = Case::read(input) else { return };
    for writer in [&*POD, &*CUSTOM] {
        if let Some(result) = apply(writer, &case.live, PatchType::Json, case.patch) {
            assert_settled(writer, &result, PatchType::Json, b"[]");
        }
    }
}
