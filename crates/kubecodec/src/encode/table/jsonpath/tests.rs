//! Limits and errors. What paths match is checked against kube-apiserver's Tables in `table::tests`.

use proptest::prelude::*;

use super::{Document, JsonPath};
use crate::error::{ErrorKind, Result};
use crate::format::json::compact::Value;
use crate::testing::{any_json, seeded};

fn text(json: &str, path: &str) -> Result<Option<String>> {
    let path = JsonPath::parse(path)?;
    let document = Document::new(Value::new(json.as_bytes()));
    let text = path.first(&document)?.map(|found| found.into_text(&document));
    Ok(text.map(|text| String::from_utf8_lossy(&text).into_owned()))
}

#[test]
fn errors_name_the_place() {
    for (path, cause, offset) in [
        (".a[1", "an unclosed `[`", 2),
        (".a[0, x]", "expected an index, a slice, `*` or a name in single quotes", 6),
        (".a[\"b\"]", "expected an index, a slice, `*` or a name in single quotes", 3),
        (".a['b{']", "unexpected '{'", 5),
        (".a[?(@.b==\"c)]", "an unclosed filter", 5),
        (".a[?(@.b)", "expected `)]`", 8),
        (".a[?(@.b==1.2.3)]", "a malformed number", 10),
        (r".a[?(@.b=='\q')]", "a bad escape", 10),
        (".a[?(==1)]", "an operator without a value on each side", 5),
        (".a....b", "`..` follows `..`", 4),
        (".a\\", "nothing follows `\\`", 3),
        (".a}{.b", "unexpected '}'", 2),
    ] {
        let error = JsonPath::parse(path).unwrap_err();
        assert_eq!(error.to_string(), format!("{cause} in the JSONPath at byte offset {offset}"), "{path}");
    }
}

#[test]
fn containers_are_printed_as_go_would_after_decoding_them() {
    let json = r#"{"a":{"z":[1.50,1E3,-0,{},[]],"b":0,"\u0062":"\/<:","c":1e999}}"#;
    assert_eq!(text(json, ".a").unwrap().unwrap(), r#"{"b":"/\u003c:","c":1e999,"z":[1.5,1000,0,{},[]]}"#);
}

#[test]
fn deep_objects_need_no_stack() {
    let json = r#"{"a":["#.repeat(5_000) + r#"{"b":7}"# + &"]}".repeat(5_000);
    assert_eq!(text(&json, "..b").unwrap().unwrap(), "7");
    assert_eq!(text(&json, "@").unwrap().unwrap(), json);
}

#[test]
fn long_and_explosive_paths_meet_a_limit() {
    let nested = "[".repeat(60) + &"]".repeat(60);
    for path in [".a".repeat(3_000), "[0,0]".repeat(50), "..[*]".repeat(20)] {
        assert_eq!(text(&nested, &path).unwrap_err().kind(), ErrorKind::Limit, "{path}");
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn the_index_finds_what_skipping_finds(tree in any_json()) {
        let json = tree.to_string();
        let document = Document::new(Value::new(json.as_bytes()));
        let walk = || {
            let mut values = vec![document.root()];
            let mut next = 0;
            while let Some(&parent) = values.get(next) {
                values.extend(document.children(parent).map(|child| child.value));
                next += 1;
            }
            values
        };
        let skipped = walk();
        for _ in 0..100 {
            prop_assert_eq!(&walk(), &skipped);
        }
    }

    #[test]
    fn any_path_gives_an_answer_or_a_place_inside_it(
        path in r#"(\.|\.\.|a|é|\*|\[|\]|\[\?\(|\)\]|'|"|\\|@|==|<|,|:|-|1| |\\u){1,12}"#,
    ) {
        if let Err(error) = text(r#"{"a":[1,"é",{"a":[[],null]}]}"#, &path) {
            prop_assert!(error.offset().is_some_and(|offset| offset <= path.len()), "{error}");
        }
    }
}
