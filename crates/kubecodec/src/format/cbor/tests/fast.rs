//! The fast reader, against the general one.

use proptest::prelude::*;
use serde_json::json;

use super::{hex, written, written_as};
use crate::error::Result;
use crate::format::cbor::read::read_any;
use crate::format::cbor::{SELF_DESCRIBE, fast};
use crate::limits::Limits;
use crate::testing::{any_json, seeded};

/// Whether the fast reader takes it. If so, the general one has to agree.
#[track_caller]
fn is_taken(cbor: &[u8], limits: &Limits) -> bool {
    let (mut found, mut expected) = (Vec::new(), Vec::new());
    let Some(outcome) = fast::read(cbor, limits, &mut found) else { return false };
    let shown = |outcome: Result<usize>| outcome.map_err(|error| (error.kind(), error.to_string()));
    assert_eq!(shown(outcome), shown(read_any(cbor, limits, &mut expected)), "{cbor:02x?}");
    assert_eq!(found.escape_ascii().to_string(), expected.escape_ascii().to_string());
    true
}

/// Keys in any order, which are alike in their first bytes and sometimes repeated.
fn any_map() -> impl Strategy<Value = Vec<u8>> {
    let member = ("(f:abcde)?[ab\0\"é]{0,3}", any_json())
        .prop_map(|(key, value)| [written(&json!(key).to_string()), written(&value.to_string())].concat());
    prop::collection::vec(member, 0..6).prop_map(|all| [vec![0xa0 + all.len() as u8], all.concat()].concat())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn what_is_taken_reads_as_in_the_general_reader(
        cbor in any_map(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..5, any::<u8>()), 20),
        levels in 0..4usize,
    ) {
        is_taken(&cbor, &Limits::new());
        is_taken(&cbor, &Limits::new().with_nesting(levels));
        for (place, action, byte) in edits {
            let (mut damaged, at) = (cbor.clone(), place.index(cbor.len()));
            match action {
                0 => damaged[at] = byte,
                1 => damaged.insert(at, byte),
                2 => damaged.insert(at, 0xd6),
                3 => _ = damaged.remove(at),
                _ => damaged.truncate(at),
            }
            is_taken(&damaged, &Limits::new());
        }
    }
}

#[test]
fn what_kubernetes_writes_is_taken_even_if_cut_short() {
    let numbers = json!([0, -1, 300, -70_000, u64::MAX, i64::MIN, 1.5, 0.1, true, null, [], {}]);
    let secret = json!({"data": {"a": "/w=="}, "kind": "Secret", "b": numbers, "é": "<é>".repeat(99)});
    let cbor = [&SELF_DESCRIBE[..], &written_as("v1", "Secret", &secret)].concat();
    let declined = (4..=cbor.len()).filter(|&end| !is_taken(&cbor[..end], &Limits::new()));
    // Only the general reader knows what a tag at the very end may stand before.
    assert_eq!(Vec::from_iter(declined.map(|end| cbor[end - 1])), [0xd6]);
}

#[test]
fn other_forms_are_declined() {
    for cbor in ["9f ff", "7f ff", "c1 00", "a1 01 01", "a2 4161 01 6161 02", "41 ff", "f7", "f9 7c00"] {
        assert!(!is_taken(&hex(cbor), &Limits::new()), "{cbor}");
    }
}
