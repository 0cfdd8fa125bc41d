//! Files as people and their tools write them.

use bytes::Bytes;
use kubecodec::object::Document;
use kubecodec::{Codec, Filter, Format, Representation};

/// Each document as JSON without managedFields, whatever the chunks in which the file arrives.
fn read(file: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
    let codec = Codec::new();
    let encoder =
        codec.encoder(Representation::new(Format::Json).with_filter(Filter::without_managed_fields()));
    let show = |document: Document| {
        let json = encoder.document(&document).unwrap().map(Result::unwrap).collect::<Vec<_>>().concat();
        let shape = if matches!(document, Document::List(_)) { "list " } else { "" };
        format!("{shape}{}", String::from_utf8(json).unwrap().trim_end())
    };
    let [first, others @ ..] = [usize::MAX, 1, 2, 3, 7].map(|size| {
        let reader =
            codec.file_reader(file.as_ref().chunks(size).map(|chunk| Ok(Bytes::copy_from_slice(chunk))));
        reader
            .and_then(|reader| reader.map(|document| document.map(show)).collect())
            .map_err(|error| error.to_string())
    });
    others.iter().for_each(|other| assert_eq!(other, &first));
    first
}

#[test]
fn documents_are_split_as_kubectl_splits_them() {
    for file in [
        "a: 1\n---# Source: b.yaml\nb: 2",
        "---\r\na: 1\r\n---\t# two\r\n\r\n---\r\nb: 2\r\n---",
        "a: 1\n---\nnull\n---\n~\n---\n# nothing\n---\nb: 2\n",
        "{a: 1}\n---\n{b: 2}",
        "\n {\n  'a': 1 }\n---\nb: 2",
        "{\"a\":1}\n---\n{\"b\":2}",
        "{\"a\":1}\n# the next\n---#\nb: 2",
        "{\"a\":1,}\n---\n{\"b\":2}",
        "{\"a\":1}\n{\n\t\"b\": 2, # two\n}",
        "# first\n{\"a\":1}\n---\n{\"b\":2}",
    ] {
        assert_eq!(read(file).unwrap(), [r#"{"a":1}"#, r#"{"b":2}"#], "{file:?}");
    }
}

#[test]
fn a_block_at_the_end_of_a_file_ends_in_a_newline() {
    for (style, text) in [("|", r"one\n"), (">", r"one\n"), ("|-", "one"), ("|+", r"one\n")] {
        let (file, json) = (format!("a: {style}\n  one"), format!(r#"{{"a":"{text}"}}"#));
        assert_eq!(Codec::new().read_patch_file(file.clone()).unwrap().1, json);
        assert_eq!(read(file).unwrap(), [json]);
    }
    assert_eq!(read("a: |\n  ---# text\n").unwrap(), [r#"{"a":"---# text\n"}"#]);
}

#[test]
fn a_patch_is_read_as_other_files_are() {
    let read = |file: &'static str| Codec::new().read_patch_file(file).map_err(|error| error.to_string());
    assert_eq!(read(r#"[{"op": "remove",},]"#), Ok((Format::Json, r#"[{"op":"remove"}]"#.into())));
    assert!(read(r#"{"a": 1,,}"#).unwrap_err().contains("invalid JSON"));
    assert!(read("```\na: 1\n```").unwrap_err().contains("Markdown code fence"));
}

#[test]
fn errors_name_the_cause_and_the_line() {
    for (file, said) in [
        (&b"a: 1\n\n---b: 2\n"[..], "separator --- at line 3"),
        (b"a: 1\n-----\nb: 2\n", "separator --- at line 2"),
        (b"{\n\"a\":1\n}\n---\nb: [\n", "line 5"),
        (b"{\"a\": 1,, \"b\": 2}", "invalid JSON"),
        (b"{\"a\": 1,} {\"b\": 2}", "invalid JSON"),
        (b"{} {} {\"a\": 1,}", "invalid JSON"),
        (b"[{\"a\":1} {}]", "invalid JSON"),
        (b"[{\"a\":1},", "[1]: truncated JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not JSON, YAML, protobuf or CBOR"),
        (b"\0\0\0\0\0\0\0\0\x04\0\0\0\0\0\0\0\xed\xda\x0c\xed", "not JSON, YAML, protobuf or CBOR"),
    ] {
        let message = read(file).unwrap_err();
        assert!(message.contains(said), "{message}");
    }
}

#[test]
fn a_list_may_lack_its_kind_its_items_or_all_but_them() {
    let (item, trimmed) =
        (r#"{"metadata":{"managedFields":[{}],"name":"a"}}"#, r#"{"metadata":{"name":"a"}}"#);
    for (file, expected) in [
        (format!(r#"{{"items":[{item}]}}"#), format!(r#"list {{"items":[{trimmed}]}}"#)),
        (
            format!("apiVersion: v1\nitems:\n- {item}"),
            format!(r#"list {{"apiVersion":"v1","items":[{trimmed}]}}"#),
        ),
        (
            format!("[\n  {item} ,\n{item}\n]"),
            format!(r#"list {{"apiVersion":"v1","items":[{trimmed},{trimmed}],"kind":"List"}}"#),
        ),
        (" [ ] ".into(), r#"list {"apiVersion":"v1","items":[],"kind":"List"}"#.into()),
        (r#"{"kind":"PodList","metadata":{}}"#.into(), r#"list {"kind":"PodList","metadata":{}}"#.into()),
    ] {
        assert_eq!(read(file).unwrap(), [expected]);
    }
    for object in [
        r#"{"items":[1,2]}"#,
        r#"{"items":[{}],"metadata":{"name":"a"}}"#,
        r#"{"kind":"GuestList","metadata":{"name":"a"}}"#,
        r#"{"kind":"GuestList","spec":{}}"#,
    ] {
        assert_eq!([read(object).unwrap(), read(format!("---\n{object}")).unwrap()], [[object]; 2]);
    }
}

#[test]
fn the_newline_that_etcdctl_adds_to_a_value_is_ignored() {
    let json = r#"{"apiVersion":"v1","data":{"a":"b\n"},"kind":"ConfigMap"}"#;
    for format in [Format::Protobuf, Format::Cbor] {
        let object = kubecodec::Object::from_json(json).unwrap();
        let value = Codec::new().encoder(Representation::new(format)).object(&object).unwrap();
        assert_eq!(read([&value[..], b"\n"].concat()).unwrap(), read(&value).unwrap());
        assert!(read(&value[..value.len() - 1]).is_err());
    }
}
