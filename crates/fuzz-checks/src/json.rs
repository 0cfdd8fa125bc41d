//! JSON objects, lists and files, against serde_json.

use kubecodec::object::Document;
use kubecodec::{Error, ErrorKind, Format};
use serde_json::Value;

use crate::encode::{self, codec};
use crate::tree;

pub fn check(input: &[u8]) {
    let expected = tree::parse(input).filter(Value::is_object);
    let object = codec().read_object(input.to_vec(), Format::Json).map(Document::Object);
    let list = codec().read_list(input.to_vec(), Format::Json).map(Document::List);
    for read in [object, list] {
        compare(input, read, expected.as_ref());
    }
    if let Ok((Format::Json, documents)) = codec().read_file(input.to_vec()) {
        assert!(expected.is_none() || documents.len() == 1);
        for document in &documents {
            encode::check_a_representation(document, input.len());
            if let Ok(protobuf) = encode::plain(document, Format::Protobuf) {
                encode::read_like(document, protobuf, Format::Protobuf).unwrap();
            }
        }
    }
}

fn compare(input: &[u8], read: Result<Document, Error>, expected: Option<&Value>) {
    let document = match read {
        Ok(document) => document,
        Err(error) => {
            let is_malformed = matches!(error.kind(), ErrorKind::Syntax | ErrorKind::Truncated);
            assert!(!is_malformed || expected.is_none(), "{error}");
            assert!(error.offset().is_none_or(|offset| offset <= input.len()), "{error}");
            return;
        }
    };
    tree::assert_well_formed(input);
    let json = encode::plain(&document, Format::Json).unwrap();
    tree::assert_well_formed(&json);
    if let Some(expected) = expected {
        let mut pair = [tree::parse(&json).unwrap(), expected.clone()];
        if matches!(document, Document::List(_)) {
            pair.iter_mut().for_each(remove_item_types);
        }
        tree::assert_same(&pair[0], &pair[1]);
    }
}

/// An item may gain the type that its list implies.
fn remove_item_types(list: &mut Value) {
    let items = list.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten();
    for item in items.filter_map(Value::as_object_mut) {
        item.retain(|key, _| key != "kind" && key != "apiVersion");
    }
}
