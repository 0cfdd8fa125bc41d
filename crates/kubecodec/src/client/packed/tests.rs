use kube_core::{DynamicObject, ObjectList, PartialObjectMeta, ResourceExt, WatchEvent};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Packed, Resource};
use crate::client::drop_managed_fields;
use crate::testing::{any_json, any_text, seeded};
use crate::{Codec, Object, WithoutManagedFields};

type Dynamic = Packed<DynamicObject>;

fn pack(object: &Value) -> Dynamic {
    serde_json::from_str(&object.to_string()).unwrap()
}

fn owner(uid: &str, unknown: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Axle", "name": "front", "uid": uid, "x-unknown": unknown})
}

/// With something that `ObjectMeta` lacks, or would alter, at each level.
fn gear(unknown: &Value) -> Value {
    let entry = json!({"manager": "mill", "fieldsV1": {"f:spec": unknown}, "x-unknown": unknown});
    let metadata = json!({
        "name": "gear",
        "resourceVersion": "30",
        "creationTimestamp": "2026-01-02T03:04:05.678+01:00",
        "deletionTimestamp": null,
        "labels": {"hue": "teal"},
        "ownerReferences": [owner("a", unknown), owner("b", &json!(2)), {"uid": "c"}],
        "managedFields": [entry],
        "x-unknown": unknown,
    });
    json!({"apiVersion": "example.com/v1", "kind": "Gear", "metadata": metadata, "spec": unknown})
}

fn any_gear() -> impl Strategy<Value = Value> {
    let number = prop_oneof![any::<u64>().prop_map(Value::from), any::<f64>().prop_map(Value::from)];
    (any_json(), any_text(), any_text(), number).prop_map(|(unknown, key, text, number)| {
        let mut gear = gear(&json!([unknown, number]));
        gear["metadata"]["annotations"] = json!({&key: text});
        gear[format!("x-{key}")] = number;
        gear
    })
}

/// Read in each way that kube-rs reads, and from other deserializers.
fn packed_every_way(object: &Value) -> Vec<Dynamic> {
    let of_event = |text: String| match serde_json::from_str(&text).unwrap() {
        WatchEvent::Added(packed) => packed,
        other => panic!("{other:?}"),
    };
    let list: ObjectList<Dynamic> =
        serde_json::from_str(&format!(r#"{{"metadata":{{}},"items":[{object:#}]}}"#)).unwrap();
    let mut all = vec![
        pack(object),
        of_event(format!(r#"{{"type":"ADDED","object":{object}}}"#)),
        of_event(format!(r#"{{"object":{object},"type":"ADDED"}}"#)),
        serde_json::from_value(object.clone()).unwrap(),
        serde_json::from_reader(object.to_string().as_bytes()).unwrap(),
        serde_yaml::from_value(serde_yaml::to_value(object).unwrap()).unwrap(),
    ];
    all.extend(list.items);
    all
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn gives_back_the_value_however_it_was_read(object in any_gear()) {
        for packed in packed_every_way(&object) {
            prop_assert_eq!(&json!(packed), &object);
            prop_assert_eq!(packed.decode_as::<Value>().unwrap(), object.clone());
        }
        let packed = pack(&object);
        let text = serde_json::to_string(&packed).unwrap();
        prop_assert_eq!(&serde_json::from_str::<Value>(&text).unwrap(), &object);
        let typed: DynamicObject = serde_json::from_value(object).unwrap();
        prop_assert_eq!(packed.meta(), typed.meta());
        prop_assert_eq!(packed.decode().unwrap(), typed);
    }

    #[test]
    fn changes_to_metadata_change_nothing_else(
        mut object in any_gear(),
        changes in prop::collection::vec((0..8, any_text()), 0..6),
    ) {
        let mut packed = pack(&object);
        for (change, text) in changes {
            change_both(change, text, &mut packed, &mut object["metadata"]);
        }
        prop_assert_eq!(json!(packed), object);
    }
}

fn change_both(change: i32, text: String, packed: &mut Dynamic, model: &mut Value) {
    let owners = model["ownerReferences"].as_array_mut().unwrap();
    match change {
        0 => {
            model["labels"][&text] = json!("set");
            packed.labels_mut().insert(text, "set".into());
        }
        1 => {
            model["finalizers"] = json!([text]);
            packed.meta_mut().finalizers = Some(vec![text]);
        }
        2 => {
            model.as_object_mut().unwrap().remove("resourceVersion");
            packed.meta_mut().resource_version = None;
        }
        3 => {
            model.as_object_mut().unwrap().remove("managedFields");
            drop_managed_fields(packed);
        }
        4 => {
            owners.reverse();
            packed.owner_references_mut().reverse();
        }
        5 => {
            owners.pop();
            packed.owner_references_mut().pop();
        }
        6 => {
            owners.iter_mut().for_each(|owner| owner["controller"] = json!(true));
            packed.owner_references_mut().iter_mut().for_each(|owner| owner.controller = Some(true));
        }
        _ => {
            let new =
                json!({"apiVersion": "v1", "kind": "Axle", "name": "front", "uid": format!("new-{text}")});
            owners.insert(0, new.clone());
            packed.owner_references_mut().insert(0, serde_json::from_value(new).unwrap());
        }
    }
}

#[test]
fn numbers_at_the_edges_keep_their_values() {
    let numbers =
        "[9007199254740993,-9223372036854775808,18446744073709551615,1.0,-0.0,5e-324,0.30000000000000004]";
    let text = format!(r#"{{"metadata":{{"x":{numbers}}},"spec":{numbers}}}"#);
    assert_eq!(serde_json::to_string(&serde_json::from_str::<Dynamic>(&text).unwrap()).unwrap(), text);

    let wide: Dynamic = serde_yaml::from_str(&format!("a: [{}, {}]", i128::MIN, u128::MAX)).unwrap();
    assert_eq!(serde_json::to_string(&wide).unwrap(), format!(r#"{{"a":[{},{}]}}"#, i128::MIN, u128::MAX));
}

#[test]
fn a_key_that_looks_like_serde_jsons_own_is_data() {
    let text = r#"{"spec":{"$serde_json::private::Number":"1"}}"#;
    assert_eq!(serde_json::to_string(&serde_json::from_str::<Dynamic>(text).unwrap()).unwrap(), text);
}

#[test]
fn absent_metadata_stays_absent_until_it_is_set() {
    for object in [json!({}), json!({"metadata": null}), json!({"metadata": {}})] {
        let mut packed = pack(&object);
        assert_eq!(json!(packed), object);
        packed.meta_mut().name = Some("gear".into());
        assert_eq!(json!(packed), json!({"metadata": {"name": "gear"}}));
    }
}

#[test]
fn a_time_that_was_null_or_had_a_fraction_can_be_set() {
    let (mut object, time) = (gear(&json!(1)), json!("2027-01-01T00:00:00Z"));
    let mut packed = pack(&object);
    packed.meta_mut().creation_timestamp = serde_json::from_value(time.clone()).unwrap();
    packed.meta_mut().deletion_timestamp = serde_json::from_value(time.clone()).unwrap();
    object["metadata"]["creationTimestamp"] = time.clone();
    object["metadata"]["deletionTimestamp"] = time;
    assert_eq!(json!(packed), object);
}

#[test]
fn metadata_from_a_real_server_is_held_only_once() {
    let pod = crate::stream::testing::recorded("pod.json");
    let packed: Dynamic = serde_json::from_slice(&pod).unwrap();
    assert!(!packed.managed_fields().is_empty());
    assert_eq!(serde_json::from_slice::<Value>(&packed.json).unwrap()["metadata"], json!({}));
    assert_eq!(json!(packed), serde_json::from_slice::<Value>(&pod).unwrap());
}

#[test]
fn bad_input_is_an_error_that_says_where() {
    let error = |value: Value| serde_json::from_value::<Dynamic>(value).unwrap_err().to_string();
    assert_eq!(error(json!([])), "expected an object, found an array");
    let wrong_label = error(json!({"metadata": {"labels": {"hue": 1}}}));
    assert!(wrong_label.contains("metadata.labels.hue"), "{wrong_label}");
    let infinite = serde_yaml::from_str::<Dynamic>("a: .inf").unwrap_err().to_string();
    assert!(infinite.contains("JSON has no inf"), "{infinite}");

    let nested = |levels| (0..levels).fold(json!(1), |inner, _| json!({"a": inner}));
    assert_eq!(pack(&nested(127)).decode_as::<Value>().unwrap(), nested(127));
    assert_eq!(error(nested(128)), "over the nesting limit of 127 levels");

    let unfit = pack(&json!({"spec": {"teeth": "many"}})).decode_as::<Counts>().unwrap_err();
    assert_eq!(unfit.path().as_deref(), Some("spec.teeth"));
}

type Counts = std::collections::BTreeMap<String, std::collections::BTreeMap<String, u32>>;

#[test]
fn without_managed_fields_and_the_write_guard_see_inside() {
    let mut object = gear(&json!(1));
    object["metadata"]["annotations"] = json!({Object::WRITE_GUARD: "true"});
    let packed = pack(&object);
    object["metadata"].as_object_mut().unwrap().remove("managedFields");
    assert_eq!(json!(WithoutManagedFields::object(&packed)), object);

    let request = http::Request::put("/apis/example.com/v1/gears/gear").body(()).unwrap();
    let refusal = Codec::new().check_write_guard(&request, serde_json::to_vec(&packed).unwrap()).unwrap_err();
    assert_eq!(refusal.code(), 422);
}

#[test]
fn asks_for_what_the_wrapped_type_would() {
    let gears =
        kube_core::ApiResource::from_gvk(&kube_core::GroupVersionKind::gvk("example.com", "v1", "Gear"));
    assert_eq!(Dynamic::url_path(&gears, Some("shop")), "/apis/example.com/v1/namespaces/shop/gears");
    assert_eq!(pack(&gear(&json!(1))).object_ref(&gears).kind.as_deref(), Some("Gear"));
    assert!(Packed::<PartialObjectMeta>::metadata_api() && !Dynamic::metadata_api());
}
