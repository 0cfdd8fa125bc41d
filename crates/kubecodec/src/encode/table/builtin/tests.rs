use std::time::{Duration, SystemTime};

use kubecodec_schema::{BuiltinResource, Schema};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::kinds;
use crate::codec::Codec;
use crate::encode::table::{Columns, undated};
use crate::format::transcode::tests::sample::Generator;
use crate::object::{Object, TypeMeta};
use crate::testing::seeded;

/// Blocks of a line `RELEASE CELLS` for each release to be tried, and then an object in YAML.
const CASES: &str = include_str!("cases.txt");

/// `cells`, and `conditions` if there are any, at 2030-01-01T00:00:00Z.
fn row(schema: &Schema, object: &Object) -> Value {
    let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1_893_456_000);
    let columns = Columns::builtin(object.type_meta(), schema).unwrap();
    let (codec, mut out) = (Codec::new().with_schema(schema.clone()), br#"{"cells":"#.to_vec());
    let mut cells = Vec::new();
    columns.builtin_printer().unwrap().write_undated(&codec, object, object.type_meta(), &mut cells).unwrap();
    undated::fill_gaps(&cells, now, &mut out);
    out.push(b'}');
    let row: Value = serde_json::from_slice(&out).unwrap();

    let mut headings = Vec::new();
    columns.write_definitions(&mut headings);
    let headings = serde_json::from_slice::<Vec<Value>>(&headings).unwrap().len();
    let extra = usize::from(object.kind() == Some("IPAddress"));
    assert_eq!(row["cells"].as_array().unwrap().len(), headings + extra, "{row}");
    row
}

fn as_protobuf(object: &Object) -> Option<Object> {
    let encoder = Codec::new().encoder(crate::Representation::new(crate::Format::Protobuf));
    Object::from_protobuf(encoder.object(object).ok()?).ok()
}

/// Every version of every kind that has columns in the schema's release.
fn printed_kinds(schema: &Schema) -> Vec<TypeMeta> {
    let all = schema.kinds().map(|(api_version, kind, _)| TypeMeta::new(api_version, kind));
    all.filter(|kind| Columns::builtin(kind, schema).is_some()).collect()
}

#[test]
fn cells_are_the_same_from_both_stored_forms() {
    for case in CASES.split("\n\n") {
        let lines = case.lines().filter(|line| !line.starts_with('#'));
        let (expected, yaml): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("1."));
        let json = Codec::new().read_object(yaml.join("\n"), crate::Format::Yaml).unwrap();
        let is_ill_typed = case.contains("# Of the wrong type");
        let protobuf = as_protobuf(&json);
        assert!(!expected.is_empty() && protobuf.is_none() == is_ill_typed, "{case}");
        for (release, cells) in expected.iter().map(|line| line.split_once(' ').unwrap()) {
            let schema = Schema::release(release.parse().unwrap());
            for object in protobuf.iter().chain([&json]) {
                assert_eq!(
                    row(&schema, object)["cells"].to_string(),
                    cells,
                    "{}\n{case}",
                    object.stored_format()
                );
            }
        }
    }
}

#[test]
fn only_a_pod_that_has_ended_has_a_row_condition() {
    for (phase, is_completed) in [("Succeeded", true), ("Failed", true), ("Running", false)] {
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "status": {"phase": phase}});
        let condition = &row(&Schema::builtin(), &Object::from_serde(&pod).unwrap())["conditions"][0];
        let found = [&condition["type"], &condition["status"], &condition["reason"]];
        assert_eq!(found == ["Completed", "True", phase], is_completed, "{condition}");
    }
}

#[test]
fn kept_cells_grow_older_and_belong_to_one_release() {
    let metadata =
        json!({"name": "a\0b", "creationTimestamp": "1970-01-01T00:00:00Z", "uid": "0".repeat(1024)});
    let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata});
    let (account, cache) = (Object::from_serde(&account).unwrap(), crate::Cache::new(1 << 20));
    for (release, seconds, expected, misses) in [
        ("1.34", 5, json!(["a\0b", 0, "5s"]), 2),
        ("1.34", 600, json!(["a\0b", 0, "10m"]), 2),
        ("1.35", 7, json!(["a\0b", "7s"]), 4),
    ] {
        let codec =
            Codec::new().with_schema(Schema::release(release.parse().unwrap())).with_cache(cache.clone());
        let encoder = codec.encoder(crate::Representation::new(crate::Format::Json));
        let mut table = encoder.table(kubecodec_negotiation::MetaVersion::V1, account.type_meta());
        table.now = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        let (mut cells, mut row) = (Vec::new(), Vec::new());
        encoder.write_cells(&table, &account, &mut cells).unwrap();
        encoder.write_row(&table, &account, &cells, &mut row).unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&row).unwrap()["cells"], expected);
        assert_eq!(cache.misses(), misses);
    }
}

#[test]
fn every_declared_kind_exists() {
    for kind in kinds::ALL.iter().filter(|kind| kind.name != "Scale") {
        let mut resources = BuiltinResource::all().iter();
        assert!(resources.any(|it| it.kind() == kind.name && it.group() == kind.groups[0]), "{}", kind.name);
    }
    for (api_version, kind) in [("example.com/v1", "Pod"), ("example.com", "Pod"), ("v1", "LimitRange")] {
        assert!(Columns::builtin(&TypeMeta::new(api_version, kind), &Schema::builtin()).is_none());
    }
}

#[test]
fn parts_of_the_wrong_type_count_as_absent() {
    for schema in kubecodec_schema::Release::all().map(Schema::release) {
        for kind in printed_kinds(&schema) {
            let print = |value: Value| {
                let mut object = json!({"apiVersion": kind.api_version(), "kind": kind.kind()});
                for name in ["metadata", "spec", "status", "data", "subsets", "webhooks", "series"] {
                    object[name] = value.clone();
                }
                row(&schema, &Object::from_serde(&object).unwrap())
            };
            for odd in [json!("text"), json!(1.5), json!(true), json!([])] {
                assert_eq!(print(odd), print(Value::Null), "{kind}");
            }
        }
    }
}

#[test]
fn a_message_in_pieces_is_merged_and_unknown_fields_are_passed_over() {
    let pod = |status| {
        as_protobuf(
            &Object::from_serde(&json!({"apiVersion": "v1", "kind": "Pod", "status": status})).unwrap(),
        )
    };
    let first = pod(json!({"containerStatuses": [{"restartCount": 2}]})).unwrap();
    let second = pod(json!({"phase": "Running", "containerStatuses": [{"restartCount": 3}]})).unwrap();
    let message = [first.bytes(), second.bytes(), &b"\xf8\x07\x01"[..]].concat();
    let merged = Object::from_message(message.into(), first.type_meta().clone(), 0).unwrap();
    let cells = &row(&Schema::builtin(), &merged)["cells"];
    assert_eq!([&cells[2], &cells[3]], ["Running", "5"]);
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(8) })]

    #[test]
    fn protobuf_read_in_place_gives_the_row_of_the_whole_json(seed: u64) {
        let (schema, mut random) = (Schema::builtin(), Generator::new(seed));
        for kind in printed_kinds(&schema) {
            let id = schema.kind(kind.api_version(), kind.kind()).unwrap();
            let sample = random.message(&schema[id]);
            let expected = row(&schema, &Object::from_compact(sample.json.clone(), &kind)?);
            for message in [sample.protobuf, sample.shuffled_protobuf] {
                let object = Object::from_message(message.into(), kind.clone(), 0)?;
                prop_assert_eq!(&row(&schema, &object), &expected, "{} {}", kind, sample.json);
            }
        }
    }
}
