//! Random filters on random objects, against the oracle.

use proptest::prelude::*;
use serde_json::{Map, json};

use kubecodec_negotiation::{FieldPath, Filter, View};

use super::*;
use crate::format::protobuf::envelope;
use crate::format::transcode::tests::sample::Generator;
use crate::testing::{any_json, seeded};

/// Kinds with inline structs, unions, maps of messages and embedded JSON. Half of the cases take any kind.
const AWKWARD_KINDS: [(&str, &str); 5] = [
    ("v1", "Pod"),
    ("apps/v1", "StatefulSet"),
    ("apps/v1", "ControllerRevision"),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
    ("certificates.k8s.io/v1", "CertificateSigningRequest"),
];

/// Mostly a path that `value` has, and sometimes one that goes on past its end.
fn any_path(random: &mut Generator, mut value: &Value) -> Option<FieldPath> {
    let mut names = Vec::new();
    while names.is_empty() || random.below(6) > 0 {
        match value {
            Value::Array(elements) if !elements.is_empty() => value = &elements[random.below(elements.len())],
            Value::Object(members) if !members.is_empty() => {
                let mut pick = || members.iter().nth(random.below(members.len())).unwrap();
                let (name, inner) =
                    [pick(), pick()].into_iter().max_by_key(|(_, inner)| inner.is_object()).unwrap();
                names.push(name.as_str());
                value = inner;
            }
            _ => {
                names.extend((random.below(3) == 0).then_some("a"));
                break;
            }
        }
    }
    FieldPath::new(names).ok()
}

fn any_filter(random: &mut Generator, object: &Value) -> Filter {
    let mut filter = if random.below(4) == 0 { Filter::without_managed_fields() } else { Filter::new() };
    for _ in 0..random.below(2) * random.below(6) {
        filter = any_path(random, object).into_iter().fold(filter, Filter::keep);
    }
    for _ in 0..random.below(5) {
        let omitting = any_path(random, object).and_then(|path| filter.clone().omit(path).ok());
        filter = omitting.unwrap_or(filter);
    }
    if random.below(3) == 0 { filter.with_manager("me") } else { filter }
}

/// FieldsV1 for a random part of `value`.
fn any_fields(random: &mut Generator, value: &Value) -> Value {
    let mut fields = Map::new();
    if random.below(5) == 0 {
        fields.insert(".".into(), json!({}));
    }
    let is_leaf = random.below(8) == 0;
    for (name, inner) in value.as_object().into_iter().flatten().filter(|_| !is_leaf) {
        if random.below(3) > 0 {
            fields.insert(format!("f:{name}"), any_fields(random, inner));
        }
    }
    let elements = value.as_array().filter(|_| !is_leaf).map_or(&[][..], Vec::as_slice);
    let key_names = elements.iter().find_map(Value::as_object).into_iter().flat_map(Map::keys);
    let key_names: Vec<_> = key_names.take(1 + random.below(2)).collect();
    for (index, element) in elements.iter().enumerate() {
        let key: Value =
            key_names.iter().filter_map(|&name| Some((name, element.get(name)?.clone()))).collect();
        match random.below(6) {
            0 => fields.insert(format!("i:{index}"), any_fields(random, element)),
            1 => fields.insert(format!("v:{element:#}"), json!({})),
            2..5 if key != json!({}) => fields.insert(format!("k:{key}"), any_fields(random, element)),
            _ => None,
        };
    }
    fields.into()
}

fn with_managers(random: &mut Generator, mut object: Value) -> Value {
    let version = object["apiVersion"].clone();
    let entries = [("me", &version), ("other", &version), ("me", &json!("v0")), ("me", &version)].map(
        |(manager, version)| json!({"manager": manager, "apiVersion": version, "fieldsV1": any_fields(random, &object)}),
    );
    object["metadata"]["managedFields"] = entries.into_iter().collect();
    object
}

fn representations(with_protobuf: bool) -> impl Iterator<Item = Representation> {
    let views = [View::Full, View::Metadata(MetaVersion::V1), View::Table(MetaVersion::V1)];
    let formats = [Format::Json, Format::Yaml, Format::Cbor, Format::Protobuf];
    let all = views
        .into_iter()
        .flat_map(move |view| formats.map(|format| Representation::new(format).with_view(view)));
    all.map(|asked| asked.with_include_object(IncludeObject::Object)).filter(move |asked| {
        asked.format() != Format::Protobuf || (with_protobuf && !matches!(asked.view(), View::Table(_)))
    })
}

/// The object in a body, in whatever order its keys are.
fn meaning(codec: &Codec, asked: &Representation, body: Bytes) -> Value {
    let read: Value = codec.deserialize(&codec.read_object(body, asked.format()).unwrap()).unwrap();
    if matches!(asked.view(), View::Table(_)) { read["rows"][0]["object"].clone() } else { read }
}

/// `forms` hold the same object. Gives the bodies that each made in the text formats.
fn check(random: &mut Generator, forms: &[Object], with_protobuf: bool) -> Vec<Vec<Bytes>> {
    let guard = random.below(2) == 0;
    let codec = unguarded().with_write_guard(guard);
    let whole: Value = codec.deserialize(&forms[0]).unwrap();
    let filter = any_filter(random, &whole);
    let expected = object(&oracle::apply(&whole, &filter, guard).to_string());
    let mut texts = vec![Vec::new(); forms.len()];
    for asked in representations(with_protobuf) {
        let expected = meaning(&codec, &asked, codec.encoder(asked.clone()).object(&expected).unwrap());
        let encoder = codec.encoder(asked.clone().with_filter(filter.clone()));
        for (form, texts) in forms.iter().zip(&mut texts) {
            let body = encoder.object(form).unwrap();
            assert_eq!(meaning(&codec, &asked, body.clone()), expected, "{filter:?} {asked:?} {form:?}");
            texts.extend((asked.format() != Format::Protobuf).then_some(body));
        }
    }
    texts
}

fn any_kind(random: &mut Generator) -> (&'static str, &'static str) {
    if random.below(2) == 0 {
        return AWKWARD_KINDS[random.below(AWKWARD_KINDS.len())];
    }
    let kinds =
        SCHEMA.kinds().filter(|kind| SCHEMA[kind.2].has_object_meta() && kind.1 != "PartialObjectMetadata");
    let kinds: Vec<_> = kinds.map(|kind| (kind.0, kind.1)).collect();
    kinds[random.below(kinds.len())]
}

/// A random object of a built-in kind, with its fields shuffled and its messages in pieces.
fn any_message(random: &mut Generator) -> Object {
    let (api_version, kind) = any_kind(random);
    let message = random.message(&SCHEMA[SCHEMA.kind(api_version, kind).unwrap()]).shuffled_protobuf;
    let mut body = Vec::new();
    envelope::write_head(&mut body, api_version, kind, message.len());
    Object::from_protobuf([&body, &message, envelope::TAIL].concat()).unwrap()
}

fn check_both_forms(random: &mut Generator, protobuf: Object) {
    let json = object(&text(&unguarded(), &protobuf, ""));
    let texts = check(random, &[json, protobuf], true);
    assert_eq!(texts[0], texts[1]);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn custom_resources_equal_the_oracle(spec in any_json(), status in any_json(), seed: u64) {
        let random = &mut Generator::new(seed);
        let metadata = json!({"name": "a", "uid": "b", "labels": {"c": "d"}});
        let widget = json!({"apiVersion": "x/v1", "kind": "Widget", "metadata": metadata, "spec": spec, "status": status});
        let widget = object(&with_managers(random, widget).to_string());
        check(random, &[widget], false);
    }

    /// The filters and the oracle could agree by both leaving too little.
    #[test]
    fn what_is_kept_or_owned_is_all_there(wanted in any_json(), other in any_json()) {
        let claim = |manager, name: &str| json!({"manager": manager, "apiVersion": "x/v1", "fieldsV1": {"f:spec": {name: {}}}});
        let widget = |metadata, spec| json!({"apiVersion": "x/v1", "kind": "Widget", "metadata": metadata, "spec": spec});
        let metadata = json!({"name": "a", "managedFields": [claim("me", "f:wanted"), claim("you", "f:other")]});
        let whole = widget(metadata, json!({"wanted": wanted, "other": other}));
        let expected = widget(json!({"name": "a"}), json!({"wanted": wanted}));
        for parameter in ["keep=spec.wanted", "manager=me"] {
            prop_assert_eq!(&tree(filtered(&whole.to_string(), parameter)), &expected);
            let asked = asked(&format!("{JSON};{parameter}"), Shape::Object);
            prop_assert_eq!(&oracle::apply(&whole, asked.filter(), false), &expected);
        }
    }

    #[test]
    fn built_in_kinds_equal_the_oracle_from_both_stored_forms(seed: u64) {
        let random = &mut Generator::new(seed);
        let message = any_message(random);
        check_both_forms(random, message);
    }

    #[test]
    fn managed_built_in_kinds_equal_the_oracle_from_both_stored_forms(seed: u64) {
        let random = &mut Generator::new(seed);
        let whole = unguarded().deserialize(&any_message(random)).unwrap();
        let managed = as_protobuf(&object(&with_managers(random, whole).to_string()));
        check_both_forms(random, managed);
    }
}
