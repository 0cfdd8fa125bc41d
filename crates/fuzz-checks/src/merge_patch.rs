//! Merge patches. The first line is the patch, and the rest, if any, is the live object.

use kubecodec::negotiation::PatchType;

use crate::patch::{CUSTOM, Case, POD, apply, assert_settled, content};

pub fn check(input: &[u8]) {
    let Some(case) = Case::read(input) else { return };
    for writer in [&*POD, &*CUSTOM] {
        let Some(once) = apply(writer, &case.live, PatchType::Merge, case.patch) else { continue };
        assert_settled(writer, &once, PatchType::Merge, b"{}");
        // Nulls inside an array that replaces an object last only until the second time.
        let has_null = case.patch.windows(4).any(|word| word == b"null");
        if let Some(twice) = apply(writer, &once, PatchType::Merge, case.patch).filter(|_| !has_null) {
            assert_eq!(content(&twice), content(&once));
        }
    }
}
