use super::{read, read_within, written};
use crate::error::{Error, ErrorKind};
use crate::format::yaml::read_reporting;
use crate::limits::Limits;

fn failure(yaml: &str) -> Error {
    read_within(yaml, Limits::new()).unwrap_err()
}

#[test]
fn plain_scalars_are_those_of_yaml_1_1() {
    assert_eq!(read("[y, On, NO, oFF, 'yes', ~, Null]"), r#"[true,true,false,"oFF","yes",null,null]"#);
    assert_eq!(read("[0644, 0o17, 0x1f, -0b11, 1_000, +7, 098]"), "[420,15,31,-3,1000,7,98]");
    assert_eq!(read("[1.0, .5, 2e3, 1e21, 18446744073709551615]"), "[1,0.5,2000,1e+21,18446744073709551615]");
    assert_eq!(read("[2030-01-02, 1:30, 1e400, <<]"), r#"["2030-01-02","1:30","1e400","\u003c\u003c"]"#);
    assert_eq!(read("a:\nb: ''"), r#"{"a":null,"b":""}"#);
}

#[test]
fn dashes_colons_and_escapes_that_yaml_1_2_reads_otherwise() {
    assert_eq!(read(r#"[-, a:, {b: -}, {"c":}, -]"#), r#"["-","a:",{"b":"-"},{"c":null},"-"]"#);
    assert_eq!(read(r#"["a\'b", "\\'", 'c\', d\'e]"#), r#"["a'b","\\'","c\\","d\\'e"]"#);
    assert_eq!(read("a: |-\n  [-, b:] \\'"), r#"{"a":"[-, b:] \\'"}"#);
}

#[test]
fn stand_ins_in_the_input_are_kept() {
    for text in ["\u{fdd0}", r"\uFDD0", r"\U0000fdd0"] {
        assert_eq!(read(&format!(r#"["[-]", "{text}"]"#)), "[\"[-]\",\"\u{fdd0}\"]");
    }
}

#[test]
fn tags_decide_the_type() {
    assert_eq!(read("[!!str 1, !!int '2', !!float 3, !!bool 'on', !x 4, ! 5]"), r#"["1",2,3,true,"4","5"]"#);
    assert_eq!(read("a: !!str\nb: !!binary |\n  aG\n  k=\nc: !!null ''"), r#"{"a":"","b":"hi","c":null}"#);
}

#[test]
fn keys_become_sorted_strings() {
    assert_eq!(
        read("{z: 0, on: 1, 0x10: 2, 1.50: 3, .inf: 4}"),
        r#"{".inf":4,"1.5":3,"16":2,"true":1,"z":0}"#
    );
}

#[test]
fn aliases_repeat_scalars_keys_and_collections() {
    assert_eq!(read("a: &s 1\n&k b: &c [*s, *k]\n*s : *c"), r#"{"1":[1,"b"],"a":1,"b":[1,"b"]}"#);
}

#[test]
fn merges_apply_where_they_stand() {
    assert_eq!(read("[&m {a: 1, b: 1}, {a: 2, <<: *m, b: 2}]"), r#"[{"a":1,"b":1},{"a":1,"b":2}]"#);
    assert_eq!(read("<<: [{a: 1}, {a: 2, b: 2}]"), r#"{"a":1,"b":2}"#);
    assert_eq!(read("'<<': {a: 1}"), r#"{"\u003c\u003c":{"a":1}}"#);
}

#[test]
fn blank_documents_are_skipped() {
    assert_eq!(
        read("# a\r\n---\r\na: |\r\n  b\r\n---\r\n# c\r\n---\r\n- 1 # d\r\n...\r\n"),
        r#"{"a":"b\n"} [1]"#
    );
    assert_eq!(read(""), "");
}

#[test]
fn a_block_at_the_very_end_gains_no_newline() {
    assert_eq!(read("a: |\n  b"), r#"{"a":"b"}"#);
}

#[test]
fn repeated_keys_are_reported() {
    let yaml = "a: 1\nb:\n- 0\n- {c: 1, c: 2, c: 3, <<: {d: 1}, d: 2}\na: 2";
    let mut duplicates = Vec::new();
    let documents = read_reporting(yaml, &Limits::new(), &mut duplicates).unwrap();
    assert_eq!(documents, [br#"{"a":2,"b":[0,{"c":3,"d":2}]}"#]);
    assert_eq!(duplicates, ["b[1].c", "a"]);
    read_reporting(&"- {a: 1, a: 1}\n".repeat(500), &Limits::new(), &mut duplicates).unwrap();
    assert_eq!(duplicates.len(), 100);
}

#[test]
fn errors_name_the_cause_and_the_place() {
    let cases = [
        ("a: 1\nb: .nan", "JSON has no infinity or NaN at line 2, column 4"),
        ("a: !!int x", "the value does not fit its tag !!int at line 1, column 10"),
        ("a: !!binary /w==", "the !!binary value is not UTF-8 at line 1, column 13"),
        ("~: 1", "a key cannot be null at line 1, column 1"),
        ("[a]: 1", "a key cannot be a map or a sequence at line 1, column 1"),
        ("<<: 1", "`<<` needs a map or a sequence of maps at line 1, column 5"),
        ("&a [*a]", "an alias refers to a value that contains it at line 1, column 5"),
    ];
    for (yaml, message) in cases {
        assert_eq!(failure(yaml).to_string(), message);
    }
    for yaml in ["a: 1\n  b: 2", "a: 1\nb: *c", "a: 1\nb: \"c"] {
        let error = failure(yaml);
        assert!(error.kind() == ErrorKind::Syntax && error.to_string().contains("line 2"), "{error}");
    }
}

#[test]
fn alias_bombs_stop_at_the_object_limit() {
    for level in ["l{n}: &l{n} [*l{p}, *l{p}, *l{p}]\n", "l{n}: &l{n} {<<: *l{p}, k{n}: *l{p}}\n"] {
        let levels =
            (1..200).map(|n| level.replace("{n}", &n.to_string()).replace("{p}", &(n - 1).to_string()));
        let error = failure(&format!("l0: &l0 {{a: b}}\n{}", String::from_iter(levels)));
        assert!(error.to_string().starts_with("over the object size limit"), "{error}");
    }
}

#[test]
fn only_aliases_count_against_the_object_limit() {
    let within = |yaml: &str, bytes| read_within(yaml, Limits::new().with_object_size(bytes));
    assert!(within(&"- item\n".repeat(1000), 10).is_ok());
    assert!(within("[&a [1, 2], *a, *a]", 10).is_ok());
    assert_eq!(within("[&a [1, 2], *a, *a]", 9).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(within("[&a abcd, *a, *a]", 11).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn many_documents_cannot_each_expand_to_the_limit() {
    let document = format!("---\n[&a {}, {}]\n", "x".repeat(200), "*a,".repeat(200));
    let limits = Limits::new().with_object_size(50_000);
    assert!(read_within(&document, limits).is_ok());
    assert_eq!(read_within(&document.repeat(10), limits).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn nested_merges_are_bounded() {
    let members = String::from_iter((0..100).map(|n| format!("k{n}: 0,")));
    let yaml = format!("{}{{{members}}}{}", "{<<: ".repeat(100), "}".repeat(100));
    assert_eq!(
        read_within(&yaml, Limits::new().with_object_size(10_000)).unwrap_err().kind(),
        ErrorKind::Limit
    );
}

#[test]
fn nesting_stops_two_levels_past_the_limit() {
    let limits = Limits::new().with_nesting(1);
    for (fits, over) in
        [("[[[]]]", "[[[[]]]]"), ("a:\n- - 1", "a:\n- - - 1"), ("[&a [[]], *a]", "[&a [[]], [*a]]")]
    {
        assert!(read_within(fits, limits).is_ok());
        assert!(
            read_within(over, limits).unwrap_err().to_string().starts_with("over the nesting limit of 1 ")
        );
    }
}

#[test]
fn ten_thousand_levels_fit_a_small_stack() {
    let run = || {
        let arrays = format!("{}1{}", "[".repeat(10_000), "]".repeat(10_000));
        assert!(read(&written(&arrays)) == arrays);
        let maps = format!("{}1{}", r#"{"a":"#.repeat(10_000), "}".repeat(10_000));
        assert!(read(&maps) == maps);
        assert!(written(&maps).ends_with(&format!(":\n{}a: 1\n", "  ".repeat(9_999))));
        assert_eq!(failure(&"[".repeat(10_003)).kind(), ErrorKind::Limit);
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_hundred_thousand_keys_go_out_and_back() {
    let json = serde_json::Value::from_iter((0..100_000).map(|n| (format!("k{n}"), n))).to_string();
    let yaml = written(&json);
    assert!(yaml.lines().enumerate().all(|(n, line)| line == format!("k{n}: {n}")));
    assert!(read(&yaml) == json);
}
