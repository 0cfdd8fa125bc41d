use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use kubecodec_negotiation::{Format, Representation};
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::codec::Codec;
use crate::error::ErrorKind;
use crate::object::Object;
use crate::testing::{any_json, any_text, seeded};

#[test]
fn writes_members_in_gos_order_with_gos_escapes() {
    let list = || Path::new().field("l");
    let set = FieldSet::from_iter([
        list().index(2),
        list().value(true),
        list().value("a<b\u{8}"),
        list().value(1e-7),
        list().key([("port", 443)]),
        list().key([("protocol", json!("TCP")), ("port", json!(80))]),
        list(),
        Path::new().field("a<b\n"),
    ]);
    let expected = concat!(
        r#"{"f:a<b\n":{},"f:l":{".":{},"k:{\"port\":80,\"protocol\":\"TCP\"}":{},"k:{\"port\":443}":{},"#,
        r#""v:1e-07":{},"v:\"a\\u003cb\\u0008\"":{},"v:true":{},"i:2":{}}}"#
    );
    assert_eq!(set.to_json(), expected);
    assert_eq!(FieldSet::from_json(expected).unwrap(), set);
}

#[test]
fn paths_display_as_in_conflicts() {
    let key = [("id", json!(1_000_000)), ("name", json!("é\"\u{1}\t\u{a0}")), ("on", json!(true))];
    let path = Path::new().field("a.b").key(key).value(0.5).index(3);
    assert_eq!(path.to_string(), r#".a.b[id=1e+06,name="é\"\x01\t\u00a0",on=true][=0.5][3]"#);
}

#[test]
fn reads_what_go_reads() {
    let set =
        FieldSet::from_json(r#"{".":{}, "f:a":null, "f:b":{"x:later":1}, "k:{ \"n\": 1.0 }":{".":{}}}"#);
    assert_eq!(set.unwrap().to_json(), r#"{"f:a":{},"f:b":{},"k:{\"n\":1}":{}}"#);
    for bad in ["[]", "{", r#"{"f:a":1}"#, r#"{"a":{}}"#, r#"{"k:1":{}}"#, r#"{"v:":{}}"#, r#"{"i:x":{}}"#] {
        assert!(FieldSet::from_json(bad).is_err(), "{bad}");
    }
    let deep = [r#"{"f:a":"#.repeat(9_000), "{}".into(), "}".repeat(9_000)].concat();
    assert_eq!(FieldSet::from_json(deep).unwrap_err().kind(), ErrorKind::Limit);
}

fn owned(api_version: &str, kind: &str) -> Object {
    let entry = |manager, spec| {
        json!({"manager": manager, "operation": "Update", "apiVersion": api_version, "fieldsType": "FieldsV1",
            "time": "1970-01-01T00:01:00Z", "fieldsV1": {"f:spec": spec}})
    };
    let entries = [
        entry("a", json!({"f:replicas": {}, "f:selector": {}, "f:strategy": {}, "f:template": {}})),
        entry("b", json!({"f:replicas": {}, "f:template": {"f:spec": {}}})),
    ];
    Object::from_serde(
        &json!({"apiVersion": api_version, "kind": kind, "metadata": {"managedFields": entries}}),
    )
    .unwrap()
}

fn owners(object: &Object, path: &str) -> String {
    let managed = ManagedFields::of(object).unwrap();
    managed.owners(&path.split('.').collect()).map(Entry::manager).collect()
}

#[test]
fn owners_include_those_of_an_atomic_value_around_the_path() {
    let deployment = owned("apps/v1", "Deployment");
    let protobuf = Codec::new().encoder(Representation::new(Format::Protobuf)).object(&deployment).unwrap();
    for deployment in [deployment, Object::from_protobuf(protobuf).unwrap()] {
        assert_eq!(owners(&deployment, "spec.replicas"), "ab");
        assert_eq!(owners(&deployment, "spec.selector.matchLabels.app"), "a");
        assert_eq!(owners(&deployment, "spec.strategy.type"), "");
        assert_eq!(owners(&deployment, "spec"), "");
        let time = ManagedFields::of(&deployment).unwrap().entries()[0].time();
        assert_eq!(time, Some(SystemTime::UNIX_EPOCH + Duration::from_secs(60)));
    }
    let widget = owned("example.com/v1", "Widget");
    assert_eq!(owners(&widget, "spec.selector.app"), "a");
    assert_eq!(owners(&widget, "spec.template.metadata"), "");
}

#[test]
fn a_broken_entry_is_named() {
    let object = Object::from_json(r#"{"metadata":{"managedFields":[{"operation":"Patch"}]}}"#).unwrap();
    assert_eq!(
        ManagedFields::of(&object).unwrap_err().path().unwrap(),
        "metadata.managedFields[0].operation"
    );
}

/// Few distinct steps, so that sets overlap.
fn overlapping_paths() -> impl Strategy<Value = BTreeSet<Path>> {
    let step = |path: Path, choice| match choice {
        0 | 1 => path.field(["a", "b"][choice]),
        2 => path.key([("k", 1)]),
        _ => path.value("v"),
    };
    let path = prop::collection::vec(0..4_usize, 1..4)
        .prop_map(move |steps| steps.into_iter().fold(Path::new(), step));
    prop::collection::btree_set(path, 0..20)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn operations_agree_with_a_plain_set(left in overlapping_paths(), right in overlapping_paths()) {
        let set = |paths: &BTreeSet<Path>| paths.iter().cloned().collect::<FieldSet>();
        let (ours, theirs) = (set(&left), set(&right));
        prop_assert_eq!(ours.union(&theirs), set(&(&left | &right)));
        prop_assert_eq!(ours.difference(&theirs), set(&(&left - &right)));
        prop_assert_eq!(ours.intersection(&theirs), set(&(&left & &right)));
        prop_assert_eq!(&ours.paths().collect::<BTreeSet<_>>(), &left);
        prop_assert_eq!(ours.len(), left.len());
        prop_assert!(right.iter().all(|path| ours.contains(path) == left.contains(path)));
    }

    #[test]
    fn any_set_reads_back(parts in prop::collection::vec((any_text(), any_json(), any_json()), 0..4)) {
        let paths = parts.into_iter().map(|(name, key, value)| Path::new().field(&name).key([(name, key)]).value(value));
        let set: FieldSet = paths.collect();
        prop_assert_eq!(FieldSet::from_json(set.to_json()).unwrap(), set);
    }
}
