//! Strategic merge patches of a pod. The first line is the patch, and the rest, if any, is the live object.

use kubecodec::negotiation::PatchType;

use crate::patch::{Case, POD, apply, assert_settled, content};

pub fn check(input: &[u8]) {
    let Some(case) = Case::read(input) else { return };
    let Some(result) = apply(&POD, &case.live, PatchType::Strategic, case.patch) else { return };
    assert_settled(&POD, &result, PatchType::Strategic, b"{}");
    // With no list and no directive, which an escape could hide, it is a merge patch.
    if !case.patch.iter().any(|byte| b"[$\\".contains(byte)) {
        let merged = apply(&POD, &case.live, PatchType::Merge, case.patch).expect("it is a merge patch");
        assert_eq!(content(&merged), content(&result));
    }
}
