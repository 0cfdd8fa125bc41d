//! Input so deep or long that recursion or quadratic work would not get through it.

use super::*;
use kubecodec_negotiation::{FieldPath, Filter};

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

fn nest(open: &str, depth: usize, core: &str, close: &str) -> String {
    [&open.repeat(depth), core, &close.repeat(depth)].concat()
}

fn assert_owned(fields: &str, spec: &str, expected: &str) {
    let entry = format!(r#"{{"manager":"me","fieldsV1":{{"f:spec":{fields}}}}}"#);
    let json = format!(r#"{{"metadata":{{"managedFields":[{entry}]}},"spec":{spec}}}"#);
    assert!(filtered(&json, "manager=me") == format!(r#"{{"metadata":{{}},"spec":{expected}}}"#));
}

#[test]
fn a_path_passes_through_deep_arrays() {
    on_a_small_stack(|| {
        let json = |core| format!(r#"{{"a":{}}}"#, nest("[", 9_998, core, "]"));
        assert!(filtered(&json(r#"{"b":1,"c":2}"#), "keep=a.b") == json(r#"{"b":1}"#));
    });
}

#[test]
fn a_long_path_passes_through_deep_messages() {
    on_a_small_stack(|| {
        let probe = |core| {
            let child = nest(r#"{"child":"#, 9_998, core, "}");
            object(&format!(r#"{{"kind":"Probe","apiVersion":"example.com/v1","child":{child}}}"#))
        };
        let path = FieldPath::new(std::iter::repeat_n("child", 9_999).chain(["text"])).unwrap();
        let (whole, expected) = (probe(r#"{"text":"a","int32":1}"#), probe(r#"{"int32":1}"#));
        for format in [Format::Json, Format::Protobuf] {
            let plain = Representation::new(format);
            let encoder =
                unguarded().encoder(plain.clone().with_filter(Filter::new().omit(path.clone()).unwrap()));
            let expected = unguarded().encoder(plain).object(&expected).unwrap();
            assert!(encoder.object(&whole).unwrap() == expected);
            assert!(encoder.object(&as_protobuf(&whole)).unwrap() == expected);
        }
    });
}

#[test]
fn field_sets_may_be_deep() {
    on_a_small_stack(|| {
        let spec = |core| nest(r#"{"a":"#, 9_990, core, "}");
        assert_owned(
            &nest(r#"{"f:a":"#, 9_990, r#"{"f:b":{}}"#, "}"),
            &spec(r#"{"b":1,"c":2}"#),
            &spec(r#"{"b":1}"#),
        );

        let fields = nest(r#"{"k:{\"id\":1}":{"f:a":"#, 4_995, "{}", "}}");
        let spec = nest(r#"[{"id":2},{"a":"#, 4_995, "0", r#","b":["]"],"id":1}]"#);
        assert_owned(&fields, &spec, &nest(r#"[{"a":"#, 4_995, "0", r#","id":1}]"#));

        let value = |core| nest("[", 9_990, core, "]");
        let spec = format!("[{},{}]", value("2"), value("1"));
        assert_owned(&format!(r#"{{"v:{}":{{}}}}"#, value("1.0")), &spec, &format!("[{}]", value("1")));
    });
}

#[test]
fn keyed_lists_may_be_long() {
    let list =
        |step, part: fn(usize) -> String| (0..100_000).step_by(step).map(part).collect::<Vec<_>>().join(",");
    let fields = format!("{{{}}}", list(2, |id| format!(r#""k:{{\"id\":{id}}}":{{}}"#)));
    let spec = |step| format!("[{}]", list(step, |id| format!(r#"{{"id":{id}}}"#)));
    assert_owned(&fields, &spec(1), &spec(2));
}
