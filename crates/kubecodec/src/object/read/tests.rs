//! Reading in pieces, against the readers of whole documents.

use bytes::Bytes;
use kubecodec_negotiation::Format;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::json;
use crate::codec::Codec;
use crate::error::Result;
use crate::format::json::skip_space;
use crate::limits::Limits;
use crate::object::{Document, Head, Object};
use crate::testing::{any_json, any_text, seeded};

/// All that a document holds.
fn shown(document: &Document) -> String {
    let object = |object: &Object| format!("{} {:?}", object.type_meta(), object.bytes());
    match document {
        Document::Object(one) => object(one),
        Document::List(list) => {
            let Head::Json(outline) = &*list.head else { panic!("not read through JSON") };
            format!("{:?} {:?}", outline.split(), Vec::from_iter(list.entries.iter().map(object)))
        }
    }
}

fn whole(codec: &Codec, bytes: &Bytes, format: Format) -> Result<Vec<String>> {
    let mut documents = Vec::new();
    for text in codec.json_documents(bytes.clone(), format)? {
        let mut at = skip_space(&text, 0);
        while at < text.len() {
            let may_be_yaml = format == Format::Json && documents.len() < 2 && text[at] == b'{';
            let (document, end) = match json::document(&text, at, &codec.limits) {
                Err(error) if may_be_yaml && error.kind() == crate::error::ErrorKind::Syntax => {
                    let yaml = super::lines::Lines::mend(text.slice(at..));
                    documents.extend(yaml.and_then(|yaml| whole(codec, &yaml, Format::Yaml)).or(Err(error))?);
                    break;
                }
                read => read?,
            };
            documents.push(shown(&document));
            at = skip_space(&text, end);
        }
    }
    Ok(documents)
}

/// Fails unless chunks of `size` give what the whole does, and gives that.
#[track_caller]
fn compare(codec: &Codec, bytes: impl Into<Bytes>, size: usize) -> Option<Vec<String>> {
    let bytes = bytes.into();
    let reader = codec.file_reader(bytes.chunks(size).map(|chunk| Ok(bytes.slice_ref(chunk)))).ok()?;
    let format = reader.format();
    let found: Result<Vec<_>> = reader.map(|document| Ok(shown(&document?))).collect();
    let expected = whole(codec, &bytes, format);
    assert_eq!(found.as_ref().ok(), expected.as_ref().ok(), "{bytes:?} {found:?} {expected:?}");
    if format == Format::Json {
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{bytes:?}");
    }
    let list = codec.json_documents(bytes.clone(), format).and_then(super::only);
    let list = list.and_then(|text| json::list(&text, &codec.limits));
    let [list, in_pieces] =
        [list, codec.read_list(bytes.clone(), format)].map(|list| Some(shown(&Document::List(list.ok()?))));
    assert_eq!(in_pieces, list, "{bytes:?}");
    found.ok()
}

/// The members of a root, in any order and perhaps repeated.
fn members() -> impl Strategy<Value = Vec<(&'static str, Value)>> {
    let item = prop_oneof![12 => (any_text(), any_json()).prop_map(|(key, value)| json!({key: value})), 1 => any_json()];
    let entries = prop_oneof![9 => prop::collection::vec(item, 0..4).prop_map(Value::from), 1 => any_json()];
    let member = prop_oneof![
        4 => (prop::sample::select(&["items", "items", "rows"][..]), entries),
        3 => prop::sample::select(&["PodList", "List", "Table", "Widget"][..]).prop_map(|kind| ("kind", json!(kind))),
        2 => prop::sample::select(&["v1", "meta.k8s.io/v1"][..]).prop_map(|version| ("apiVersion", json!(version))),
        1 => any_json().prop_map(|value| ("metadata", value)),
    ];
    prop::collection::vec(member, 0..5)
}

fn write(members: &[(&str, Value)], format: Format, is_other_style: bool) -> Vec<u8> {
    let mut out = Vec::new();
    if format == Format::Cbor {
        out.push(if is_other_style { 0xbf } else { 0xa0 + members.len() as u8 });
        for (key, value) in members {
            out.extend([0x60 + key.len() as u8].iter().chain(key.as_bytes()));
            let start = out.len();
            cbor(value, &mut out);
            if is_other_style && value.is_array() {
                out[start] = 0x9f;
                out.push(0xff);
            }
        }
        out.extend(is_other_style.then_some(0xff));
    } else if format == Format::Yaml && !is_other_style {
        out.extend(b"---\n");
        members
            .iter()
            .for_each(|(key, value)| serde_yaml::to_writer(&mut out, &json!({*key: value})).unwrap());
    } else {
        let member = |(key, value): &(&str, Value)| match is_other_style {
            true => format!("\"{key}\": {value:#}"),
            false => format!("\"{key}\":{value}"),
        };
        let lead = if format == Format::Yaml { "--- " } else { "" };
        out.extend(format!("{lead}{{{}}}\n", Vec::from_iter(members.iter().map(member)).join(",")).bytes());
    }
    out
}

fn cbor(value: &Value, out: &mut Vec<u8>) {
    let object = Object::from_serde(&json!({"": value})).unwrap();
    let body = Codec::new().encoder(kubecodec_negotiation::Representation::new(Format::Cbor)).object(&object);
    // The tag, the map's head and the empty key.
    out.extend_from_slice(&body.unwrap()[5..]);
}

/// Flow YAML that is rich in anchors, aliases, merges and what is masked.
fn aliased_node() -> impl Strategy<Value = String> {
    let leaf = r#"(&[ab] )?(1|x|-|y:|"it\\'s"|"\\ufdd0"|\u{fdd1}é)|\*[abc] |\*[abc] "#;
    leaf.prop_recursive(3, 12, 3, |inner| {
        let member = prop_oneof![
            4 => ("[kl]", inner.clone()).prop_map(|(key, value)| format!("{key}: {value}")),
            1 => r"<<: (\*c |\[\*c , \{l: 2\}\])",
        ];
        prop_oneof![
            ("(&[ab] )?", prop::collection::vec(inner, 0..3))
                .prop_map(|(a, all)| format!("{a}[{}]", all.join(","))),
            ("(&[abc] )?", prop::collection::vec(member, 0..3))
                .prop_map(|(a, all)| format!("{a}{{{}}}", all.join(","))),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_documents_read_the_same_in_any_chunks(
        documents in prop::collection::vec(members(), 1..3),
        format in prop::sample::select(&[Format::Json, Format::Yaml, Format::Cbor][..]),
        is_other_style in any::<bool>(),
        size in prop_oneof![1..20usize, 1..9000usize],
        damage in prop::option::weighted(0.3, (any::<prop::sample::Index>(), any::<Option<u8>>())),
    ) {
        let mut bytes: Vec<_> = documents.iter().flat_map(|members| write(members, format, is_other_style)).collect();
        match damage.map(|(place, byte)| (1 + place.index(bytes.len()), byte)) {
            Some((at, Some(byte))) => bytes.insert(at, byte),
            Some((at, None)) => bytes.truncate(at),
            None => {}
        }
        compare(&Codec::new(), bytes, size);
    }

    #[test]
    fn aliases_reach_across_items(
        items in prop::collection::vec(("(&c )?", aliased_node()), 1..6),
        after in prop_oneof![3 => Just("z: *a"), 1 => Just("<<: {items: [*c ]}"), 1 => Just("items: [*c ]")],
        kind in "PodList|Widget",
        size in 1..50usize,
    ) {
        let items = String::from_iter(items.iter().map(|(anchor, node)| format!("- {anchor}{{v: {node}}}\n")));
        let yaml = format!("a: [&a 0, &b [], &c {{k: 0}}]\nitems:\n{items}{after}\nkind: {kind}\n");
        compare(&Codec::new(), yaml, size);
    }
}

#[test]
fn a_list_far_past_the_object_limit_is_read_while_it_arrives() {
    let codec = Codec::new().with_limits(Limits::new().with_object_size(2000));
    let items =
        Value::from_iter((0..600).map(|index| json!({"name": index, "text": "é, -]\n".repeat(index % 50)})));
    for (key, kind) in [("items", "PodList"), ("rows", "Table")] {
        let members = [(key, items.clone()), ("kind", json!(kind)), ("apiVersion", json!("meta.k8s.io/v1"))];
        for format in [Format::Json, Format::Yaml] {
            for is_other_style in [false, true] {
                let read = compare(&codec, write(&members, format, is_other_style), 5000).unwrap();
                assert!(read[0].contains("599"));
            }
        }
        let list = codec.read_list(write(&members, Format::Json, false), Format::Json).unwrap();
        let encoder = codec.encoder(kubecodec_negotiation::Representation::new(Format::Cbor));
        let cbor = Vec::from_iter(encoder.list(&list).unwrap().flat_map(Result::unwrap));
        assert!(compare(&codec, cbor, 5000).unwrap()[0].contains("599"));
    }
}

#[test]
fn what_is_no_list_keeps_the_object_limit() {
    let codec = Codec::new().with_limits(Limits::new().with_object_size(100));
    let members = [("items", json!(vec![json!({"a": "0123456789"}); 20])), ("kind", json!("Widget"))];
    for format in [Format::Json, Format::Yaml, Format::Cbor] {
        let error = codec.read_file(write(&members, format, false)).unwrap_err();
        assert!(error.to_string().contains("object size limit of 100"), "{format}: {error}");
    }
}

#[test]
fn deeply_nested_anchors_stay_usable() {
    let nested = (0..200).fold("x".to_owned(), |inner, level| format!("&n{level} {{a: {inner}}}"));
    let yaml = format!("items:\n- {nested}\n- {{b: 1}}\n- *n0\n- {{<<: *n1, c: 2}}\nkind: List\n");
    assert!(
        compare(&Codec::new(), yaml, 64).unwrap()[0].contains(r#"{\\\"a\\\":{\\\"a\\\":\\\"x\\\"},\\\"c"#)
    );
}

#[test]
fn a_failed_read_is_the_last_word() {
    for start in ["{}{\"a\":", "a: 1\n---\nb: "] {
        let start = format!("{start}{:32}", "");
        let chunks = [Ok(start.into()), Err(std::io::Error::other("lost")), Ok("1}".into())];
        let last = Codec::new().file_reader(chunks).unwrap().last().unwrap().unwrap_err();
        assert_eq!((last.kind(), last.to_string()), (crate::error::ErrorKind::Source, "lost".into()));
    }
}

#[test]
fn a_fault_after_a_document_that_only_yaml_could_read_is_its_own() {
    let file = Bytes::from_static(b"{\"kind\": \"A\", b: 1}\n---\nkind: B\nc: *missing\n");
    let error = Codec::new().read_file(file).unwrap_err().to_string();
    assert!(error.contains("line 4"), "{error}");
}
