use serde_json::json;

use super::written;
use crate::format::yaml::{write_around, write_item};
use crate::limits::Limits;

fn scalar(text: &str) -> String {
    written(&json!({"k": text}).to_string()).strip_prefix("k: ").unwrap().to_owned()
}

fn keys(names: &[&str]) -> Vec<String> {
    let members: Vec<_> = names.iter().map(|name| format!("{}:0", json!(name))).collect();
    let yaml = written(&format!("{{{}}}", members.join(",")));
    yaml.lines().map(|line| line.strip_suffix(": 0").unwrap().trim_matches(['"', '\'']).to_owned()).collect()
}

#[test]
fn collections_are_laid_out_as_in_go() {
    let json = r#"{"b":[[1,[]],{"z":null,"l":[true]},{}],"a":{"c":{"d":[false]}}}"#;
    assert_eq!(
        written(json),
        "a:\n  c:\n    d:\n    - false\nb:\n- - 1\n  - []\n- l:\n  - true\n  z: null\n- {}\n"
    );
}

#[test]
fn any_value_can_be_the_root() {
    assert_eq!(["{}", "[1,2]", "7", r#""a b""#].map(written), ["{}\n", "- 1\n- 2\n", "7\n", "a b\n"]);
}

#[test]
fn strings_that_look_like_other_types_get_double_quotes() {
    let typed = "~ Null Y off FALSE -7 +0x_f 0o17 0b-1 0999 1__2 6. -.5e3 .1_1 -.INF 4:05:59.5 2024-2-29";
    for text in typed.split(' ').chain(["", "2031-07-09t1:2:3,5+02:00", "2031-07-09  10:00:00"]) {
        assert_eq!(scalar(text), format!("\"{text}\"\n"));
    }
}

#[test]
fn near_misses_stay_plain() {
    let plain =
        "oN nil 0x 0x1p3 1e400 . +inf ._1 4:60 2023-2-29 2031-07-09T10:00:00 10.0.0.1 -x ?x :x a#b << ü";
    for text in plain.split(' ').chain(["0x10000000000000000", "+0xffffffffffffffff", r#"a "b" \c"#]) {
        assert_eq!(scalar(text), format!("{text}\n"));
    }
}

#[test]
fn syntax_gets_single_quotes() {
    for text in ["-", "- a", "? a", ":", "a:", "a: b", "a #b", " a", "a ", "*", "[a", "---a", "...", "'a'"] {
        assert_eq!(scalar(text), format!("'{}'\n", text.replace('\'', "''")));
    }
}

#[test]
fn what_cannot_be_printed_is_escaped() {
    let text = "\0\x07\t\r\x1b\x01\x7f\u{85}\u{9f}\u{a0}\u{2028}\u{2029}\u{feff}\u{ffff}🦀\"\\\n";
    let expected =
        concat!(r#""\0\a\t\r\e\x01\x7F\N\x9F"#, "\u{a0}", r#"\L\P\uFEFF\uFFFF\U0001F980\"\\\n""#, "\n");
    assert_eq!(scalar(text), expected);
}

#[test]
fn a_leading_byte_order_mark_escapes_everything() {
    assert_eq!(scalar("\u{feff}a \u{a0}"), "\"\\uFEFF\\x61\\x20\\_\"\n");
}

#[test]
fn lines_become_literal_blocks() {
    assert_eq!(scalar("a\n\n b"), "|-\n  a\n\n   b\n");
    assert_eq!(scalar(" a\n"), "|2\n   a\n");
    assert_eq!(scalar("a\n\n"), "|+\n  a\n\n");
    assert_eq!(scalar("\n"), "|2+\n\n");
    assert_eq!(scalar("a \nb"), "\"a \\nb\"\n");
    assert_eq!(scalar("a\nb "), "\"a\\nb \"\n");
}

#[test]
fn folds_after_eighty_characters() {
    let [fits, over] = [77, 78].map(|count| "é".repeat(count));
    assert_eq!(scalar(&format!("{fits} a b")), format!("{fits} a\n  b\n"));
    assert_eq!(scalar(&format!("{over} a b")), format!("{over}\n  a b\n"));
    assert_eq!(scalar(&format!("{over}  a b")), format!("{over}  a\n  b\n"));
    assert_eq!(scalar(&format!("{over} a ")), format!("'{over}\n  a '\n"));
    assert_eq!(scalar(&format!("{over}  a\t")), format!("\"{over}\n  \\ a\\t\"\n"));
}

#[test]
fn long_keys_and_keys_with_breaks_are_explicit() {
    let [fits, over] = [128, 129].map(|count| "k".repeat(count));
    assert_eq!(written(&format!(r#"{{"{fits}":[1]}}"#)), format!("{fits}:\n- 1\n"));
    assert_eq!(written(&format!(r#"{{"{over}":[1,2]}}"#)), format!("? {over}\n: - 1\n  - 2\n"));
    assert_eq!(
        written(r#"{"a\nb":{"c":1,"d":2},"e\r":3}"#),
        "? |-\n  a\n  b\n: c: 1\n  d: 2\n? \"e\\r\"\n: 3\n"
    );
}

#[test]
fn a_merge_key_is_quoted() {
    assert_eq!(written(r#"{"<<":1,"a":{"\u003c\u003c":2}}"#), "\"<<\": 1\na:\n  \"<<\": 2\n");
}

#[test]
fn numbers_are_spelled_as_in_go() {
    let cases = [
        ("-0", "0"),
        ("-0.0", "-0"),
        ("2.50", "2.5"),
        ("999999.5", "999999.5"),
        ("1000000.0", "1e+06"),
        ("0.0001", "0.0001"),
        ("0.000025", "2.5e-05"),
        ("18446744073709551615", "18446744073709551615"),
        ("18446744073709551616", "1.8446744073709552e+19"),
        ("-9223372036854775809", "-9.223372036854776e+18"),
        ("562949953421312.25", "5.629499534213122e+14"),
        ("1E300", "1e+300"),
        ("1e400", "1e400"),
    ];
    for (json, yaml) in cases {
        assert_eq!(written(json), format!("{yaml}\n"));
    }
}

#[test]
fn keys_are_in_natural_order() {
    let sorted = ["/", "_", "Ⅳ", "3", "03", "20", "B", "b", "b.c", "b9", "b19", "b100", "b101", "bC", "é"];
    let mut reversed = sorted;
    reversed.reverse();
    assert_eq!(keys(&reversed), sorted);
}

#[test]
fn a_cycle_comes_out_in_one_order() {
    let mut cycle = ["1", "01", "0a"];
    let first = keys(&cycle);
    for step in 0..6 {
        cycle.swap(step % 2, 2);
        assert_eq!(keys(&cycle), first);
    }
}

#[test]
fn the_last_of_repeated_keys_wins() {
    assert_eq!(written(r#"{"a":[1],"b":2,"\u0061":3}"#), "a: 3\nb: 2\n");
}

#[test]
fn an_item_counts_columns_from_its_own_start() {
    let mut out = vec![b'x'; 100];
    write_item(br#"{"a":"b c"}"#, &Limits::new(), &mut out).unwrap();
    assert_eq!(&out[100..], b"- a: b c\n");
}

#[test]
fn a_missing_placeholder_is_an_error() {
    for json in [r#"{"a":{"items":0}}"#, "[0]", "0"] {
        assert_eq!(
            write_around(json.as_bytes(), "items", &Limits::new()).unwrap_err().to_string(),
            "items: missing field"
        );
    }
}
