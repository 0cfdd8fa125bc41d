//! The fast reader, against the general one.

use bytes::Bytes;
use proptest::prelude::*;
use serde_json::json;

use super::sample::any_yaml;
use super::written;
use crate::error::Result;
use crate::format::pieces::{EntriesKey, Piece, ReadPieces};
use crate::format::yaml::fast::{self, Continuation};
use crate::format::yaml::general::GeneralReader;
use crate::format::yaml::read::read_any;
use crate::format::yaml::{PieceReader, as_text};
use crate::limits::Limits;
use crate::testing::{any_json, seeded};

/// Whether the fast reader takes it. If so, the general one has to agree.
#[track_caller]
fn is_taken_whole(yaml: &[u8], limits: &Limits) -> bool {
    let Some(found) = fast::read_whole(yaml, limits) else { return false };
    let shown = |all: Vec<Vec<u8>>| Vec::from_iter(all.iter().map(|json| json.escape_ascii().to_string()));
    let mut duplicates = Vec::new();
    let expected = as_text(yaml).and_then(|text| read_any(text, limits, &mut duplicates));
    let expected = expected.map(shown).map_err(|error| error.to_string());
    assert_eq!((Ok(shown(found)), Vec::new()), (expected, duplicates), "{}", yaml.escape_ascii());
    true
}

/// Adds the pieces that are at hand, and then any error. False after an error.
fn drain(mut next: impl FnMut() -> Result<Option<Piece>>, seen: &mut Vec<String>) -> bool {
    loop {
        match next() {
            Ok(None) => return true,
            Ok(Some(Piece::Nothing)) => {}
            Ok(Some(Piece::Opened(key))) => seen.push(format!("{key:?}")),
            Ok(Some(Piece::Entry(key, json))) => seen.push(format!("{key:?} {json:?}")),
            Ok(Some(Piece::Document { outline, has_gap })) => {
                seen.push(format!(
                    "{} {:?}",
                    outline.escape_ascii(),
                    EntriesKey::ALL.map(|key| has_gap[key])
                ));
            }
            Err(error) => {
                // What was given out of a document that fails is never used.
                while seen.pop_if(|piece| piece.starts_with(['I', 'R'])).is_some() {}
                seen.push(format!("{:?}: {error}", error.kind()));
                return false;
            }
        }
    }
}

#[track_caller]
fn compare_pieces(yaml: &[u8], size: usize, limits: Limits) {
    let (mut general, mut expected) = (GeneralReader::new(limits), Vec::new());
    general.restart(&[], 0, 0);
    general.add_input(yaml.len());
    general.feed(Bytes::copy_from_slice(yaml));
    general.end();
    drain(|| general.next(), &mut expected);

    let (mut reader, mut found) = (PieceReader::new(limits), Vec::new());
    let is_sound = yaml.chunks(size).all(|chunk| {
        reader.push(Bytes::copy_from_slice(chunk));
        drain(|| reader.next(), &mut found)
    });
    if is_sound {
        reader.end();
        drain(|| reader.next(), &mut found);
    }
    // The general reader checks the encoding far ahead.
    if as_text(yaml).is_err() {
        return assert!(found.last().is_some_and(|last| last.contains(" at ")), "{}", yaml.escape_ascii());
    }
    assert_eq!(found, expected, "{}", yaml.escape_ascii());
}

/// How many steps the fast reader takes, if it reads all in pieces.
fn fast_steps(mut yaml: &[u8]) -> Option<usize> {
    let (mut list, mut steps) = (None, 0);
    while !yaml.is_empty() {
        let step = fast::step(yaml, list.as_ref(), &Limits::new()).0?;
        (yaml, steps) = (&yaml[step.length..], steps + 1);
        list = match step.then {
            Continuation::Same => list,
            Continuation::Entries(opened) => Some(opened),
            Continuation::Document(_) => None,
        };
    }
    Some(steps)
}

fn any_limits() -> impl Strategy<Value = Limits> {
    prop_oneof![
        8 => Just(Limits::new()),
        1 => (0..5usize).prop_map(|levels| Limits::new().with_nesting(levels)),
        1 => (1..200usize).prop_map(|bytes| Limits::new().with_object_size(bytes)),
    ]
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn what_is_taken_reads_as_in_the_general_reader(yaml in any_yaml(), limits in any_limits()) {
        is_taken_whole(&yaml, &limits);
    }

    #[test]
    fn pieces_and_errors_are_those_of_the_general_reader(
        yaml in any_yaml(),
        size in prop_oneof![1..40usize, Just(usize::MAX)],
        limits in any_limits(),
    ) {
        compare_pieces(&yaml, size, limits);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn what_we_write_reads_as_in_the_general_reader(value in any_json()) {
        is_taken_whole(written(&json!({"a": value}).to_string()).as_bytes(), &Limits::new());
    }
}

#[test]
fn a_list_as_kubectl_writes_it_is_taken() {
    let long_key = format!(r#"k:{{"name":"{}"}}"#, "x".repeat(130));
    let item = json!({
        "metadata": {
            "annotations": {"script": "set -e\n\n\tls <a> é\n", "lead": "  a\nb", "tail": "a \n".repeat(40)},
            "managedFields": [{"fieldsV1": {".": {}, "f:a10": {}, "f:a9": {}, long_key: {".": {}, "f:b": {}}}}],
        },
        "spec": {"args": ["--a=b", "", "1", "*", [], [[1.5]]], "on": null, "y z": true},
        "status": {"message": "some words ".repeat(30).trim(), "quoted": "it's: so ".repeat(30)},
    });
    let list = json!({"apiVersion": "v1", "items": [item, item, item], "kind": "List", "metadata": {}});
    let yaml = written(&list.to_string());
    for yaml in [yaml.replace('\n', "\r\n"), yaml] {
        assert!(is_taken_whole(yaml.as_bytes(), &Limits::new()));
        assert_eq!(fast_steps(yaml.as_bytes()), Some(4));
        compare_pieces(yaml.as_bytes(), 100, Limits::new());
    }
}

#[test]
fn manifests_and_json_are_taken() {
    let manifest = "# Source: a\n---\nkind: Pod # b\nspec:\n  containers:\n    - name: 'a'\n\n      \
                    args: [\"-c\", a b,\n        3]\n      env: {a: b}\n      text: >-\n        a\n        b\n---\n";
    let value = json!({"kind": "Pod", "spec": {"b": [1, -2.5, null, {}], "a": "\"é\"\n"}});
    for yaml in [manifest.to_owned(), format!("{value}"), format!("{value:#}\n")] {
        assert!(is_taken_whole(yaml.as_bytes(), &Limits::new()), "{yaml}");
        assert!(fast_steps(yaml.as_bytes()).is_some(), "{yaml}");
    }
}

#[test]
fn the_fast_reader_goes_on_after_a_document_that_it_declined() {
    let mut reader = PieceReader::new(Limits::new().with_object_size(100));
    reader.push(format!("a: &x 1\n{}", "---\nb: 2\n".repeat(10_000)).into());
    let mut seen = Vec::new();
    drain(|| reader.next(), &mut seen);
    // The general reader would hold back thousands.
    assert!(seen.len() > 9_990, "{}", seen.len());
}

#[test]
fn a_directive_stays_with_its_document() {
    let yaml = "a: 1\n...\n%TAG !k! tag:yaml.org,2002:\n---\nb: !k!str 2\n---\nc: 3\n---\nd: !k!str 4\n";
    (1..yaml.len()).for_each(|size| compare_pieces(yaml.as_bytes(), size, Limits::new()));
}

#[test]
fn a_bad_byte_in_a_late_entry_has_its_own_offset() {
    let mut reader = PieceReader::new(Limits::new());
    reader.push(Bytes::from_static(b"a: 1\n---\nitems:\n- 1\n- 2\n- \xff\n"));
    reader.end();
    let mut seen = Vec::new();
    drain(|| reader.next(), &mut seen);
    assert_eq!(seen[1], "Syntax: invalid UTF-8 in YAML at byte offset 26");
}
