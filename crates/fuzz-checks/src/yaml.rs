//! YAML in, then out and back in, with serde_yaml as a second reader of what was written.

use kubecodec::Format;
use kubecodec::object::Document;
use serde_json::Value;

use crate::encode::{self, codec};
use crate::tree;

/// The fast reader declines a byte-order mark, even in a comment, and leaves its document to the general one.
const DECLINED: &str = "# \u{feff}\n";

pub fn check(input: &[u8]) {
    let declined = [DECLINED.as_bytes(), input].concat();
    assert_eq!(encode::readings(input, Format::Yaml), encode::readings(&declined, Format::Yaml));
    for format in [Format::Yaml, Format::Json] {
        if let Ok(object) = codec().read_object(input.to_vec(), format) {
            check_out_and_back(&Document::Object(object));
        }
    }
}

fn check_out_and_back(document: &Document) {
    let json = encode::plain(document, Format::Json).unwrap();
    tree::assert_well_formed(&json);
    let (Some(expected), Ok(yaml)) = (tree::parse(&json), encode::plain(document, Format::Yaml)) else {
        return;
    };
    let back = encode::read_like(document, yaml.clone(), Format::Yaml).unwrap();
    tree::assert_same(&tree::parse(&encode::plain(&back, Format::Json).unwrap()).unwrap(), &expected);

    if means_the_same_in_yaml_1_2(&expected) {
        tree::assert_same(&serde_yaml::from_slice(&yaml).unwrap(), &expected);
    }
}

/// The two versions differ in which plain scalars are numbers.
fn means_the_same_in_yaml_1_2(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
        }
        Value::Array(elements) => elements.iter().all(means_the_same_in_yaml_1_2),
        Value::Object(members) => members.values().all(means_the_same_in_yaml_1_2),
        _ => true,
    }
}
