//! The CEL rules of CRDs, through the public API.

mod admission;
mod sample;

use std::time::{Duration, SystemTime};

use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::negotiation::PatchType;
use kubecodec::patch::{Write, Writer, Written};
use kubecodec::{Error, Object, Status};
use serde_json::{Value, json};

const GROUP: &str = "example.com";

fn definition(rule: Value) -> Object {
    Object::from_serde(&sample::definition(GROUP, &sample::schema(json!([rule])))).unwrap()
}

fn writer(definition: Result<CustomResourceDefinition, Error>) -> Result<Writer, Error> {
    Ok(definition?.builder("v1")?.build().writer())
}

fn stored() -> Object {
    let mut bell = sample::bell(GROUP, &json!({"n": 3}));
    bell["metadata"]["finalizers"] = json!(["example.com/keep"]);
    Object::from_serde(&bell).unwrap()
}

fn patch(writer: &Writer, patch: Value) -> Result<Written, Status> {
    writer.write(Some(&stored()), &Write::patch(PatchType::Merge, patch.to_string()), SystemTime::now())
}

fn verdict(rule: &str) -> &'static str {
    let Ok(writer) = writer(CustomResourceDefinition::from_object(&definition(json!({"rule": rule})))) else {
        return "invalid";
    };
    let bell = Object::from_serde(&sample::bell(GROUP, &sample::spec())).unwrap();
    match writer.write(None, &Write::create(bell), SystemTime::now()) {
        Ok(_) => "holds",
        Err(status) if status.message().contains("failed rule") => "false",
        Err(status) if status.message().contains("cost") => "costly",
        Err(_) => "error",
    }
}

#[test]
fn each_library_gives_its_verdicts() {
    for (expected, rule) in sample::verdicts() {
        assert_eq!(verdict(rule), expected, "{rule}");
    }
}

/// Kubernetes 1.34 runs these only in rules that are already stored, so they are not among the shared verdicts.
#[test]
fn the_lists_extension_works() {
    for rule in [
        "[2, 1, 2].distinct().sort() == [1, 2] && [1, 2].sortBy(i, -i) == [2, 1]",
        "[[1], [2]].flatten().reverse() == [2, 1] && lists.range(4).slice(1, 3) == [1, 2]",
    ] {
        assert_eq!(verdict(rule), "holds", "{rule}");
    }
}

#[test]
fn a_bad_rule_is_named_with_its_place() {
    for (rule, field, mention) in [
        (json!({"rule": "self.map.v > 0 && self.v > 0"}), "rule", "1:24: undefined field 'v'"),
        (json!({"rule": "true", "messageExpression": "1"}), "messageExpression", "string"),
        (json!({"rule": "true", "fieldPath": ".list[0]"}), "fieldPath", "path"),
        (json!({"rule": "true", "reason": "Other"}), "reason", "Other"),
        (json!({"rule": "true", "message": "a\nb"}), "message", "line"),
        (json!({"rule": "true", "optionalOldSelf": true}), "optionalOldSelf", "oldSelf"),
    ] {
        let error = CustomResourceDefinition::from_object(&definition(rule)).unwrap_err();
        assert!(error.path().unwrap().ends_with(&format!("x-kubernetes-validations[0].{field}")), "{error}");
        assert!(error.to_string().contains(mention), "{error}");
    }
}

#[test]
fn no_rule_exhausts_the_stack_or_the_memory() {
    let nested =
        |open: &str, close: &str, depth| format!("{}true{}", open.repeat(depth), close.repeat(depth));
    let grown = |start: &str, step: &str| format!("size({start}{}) > 0", step.repeat(60));
    let cases = [
        ("holds", format!("self.n{} > 0", " + self.n".repeat(240))),
        ("holds", format!("true{}", " && true".repeat(5000))),
        ("holds", nested("[1].all(i, ", ")", 240)),
        ("holds", nested("dyn(", ")", 240)),
        ("invalid", format!("1{} > 0", "+1".repeat(40_000))),
        ("invalid", nested("(", ")", 40_000)),
        ("invalid", nested("true?true:", "", 9000)),
        ("costly", grown("'aa'", ".replace('a', 'aaaa')")),
        ("costly", grown("[[1]]", ".map(a, a + a)")),
        ("costly", grown("[1]", ".map(a, [[[[[[a]]]]]])")),
        ("costly", "size(lists.range(9000000000)) > 0".to_owned()),
        ("costly", "sign(quantity('1e2000000000').add(1)) > 0".to_owned()),
        ("costly", nested("self.list.all(i, ", ")", 30)),
    ];
    let check = move || {
        for (expected, rule) in cases {
            assert_eq!(verdict(&rule), expected, "{rule:.60}");
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_stored_object_that_breaks_a_rule_can_be_deleted() {
    for (rule, allows_labels) in [("self.n > 5", true), ("self.map.z > 0", false), ("self.nope", true)] {
        let writer =
            writer(CustomResourceDefinition::from_stored(&definition(json!({"rule": rule})))).unwrap();
        assert_eq!(patch(&writer, json!({"spec": {"n": 4}})).unwrap_err().code(), 422, "{rule}");
        assert_eq!(
            patch(&writer, json!({"metadata": {"labels": {"a": "b"}}})).is_ok(),
            allows_labels,
            "{rule}"
        );
        patch(&writer, json!({"metadata": {"finalizers": null}})).unwrap();
        writer.write(Some(&stored()), &Write::delete(Vec::new(), Duration::ZERO), SystemTime::now()).unwrap();
    }
}

#[test]
fn a_rule_that_an_unchanged_value_breaks_is_a_warning() {
    let writer =
        writer(CustomResourceDefinition::from_object(&definition(json!({"rule": "self.n > 5"})))).unwrap();
    let written = patch(&writer, json!({"metadata": {"labels": {"a": "b"}}})).unwrap();
    let warning = r#"spec: Invalid value: "object": failed rule: self.n > 5"#;
    assert_eq!(Vec::from_iter(written.warnings()), [warning]);
}

/// The causes of refusing a bell with this spec, whose schema has these properties.
fn causes(properties: Value, spec: Value) -> Vec<String> {
    let schema =
        json!({"type": "object", "properties": {"spec": {"type": "object", "properties": properties}}});
    let writer = writer(CustomResourceDefinition::from_serde(&sample::definition(GROUP, &schema))).unwrap();
    let bell = Object::from_serde(&sample::bell(GROUP, &spec)).unwrap();
    let refusal = writer.write(None, &Write::create(bell), SystemTime::now()).err();
    refusal.iter().flat_map(Status::causes).map(ToString::to_string).collect()
}

#[test]
fn one_source_sums_empty_lists_of_different_types() {
    let list = |items: Value| {
        let rules = json!([{"rule": "self.sum() == self.map(x, x + x).sum()"}, {"rule": "string(self.sum()) != '0'"}]);
        json!({"type": "array", "items": items, "x-kubernetes-validations": rules})
    };
    let (counts, spans) =
        (list(json!({"type": "integer"})), list(json!({"type": "string", "format": "duration"})));
    assert_eq!(
        causes(json!({"counts": counts, "spans": spans}), json!({"counts": [], "spans": []})),
        [r#"spec.counts: Invalid value: "array": failed rule: string(self.sum()) != '0'"#]
    );
}

#[test]
fn each_broken_rule_is_a_cause_and_no_message_has_an_optional_old_self() {
    let rule = json!({
        "rule": "oldSelf.hasValue()", "optionalOldSelf": true,
        "message": "plain", "messageExpression": "string(oldSelf.hasValue())",
    });
    let n = json!({"type": "integer", "x-kubernetes-validations": [rule, rule]});
    assert_eq!(causes(json!({"n": n}), json!({"n": 1})), [r#"spec.n: Invalid value: "integer": plain"#; 2]);
}

#[test]
fn bytes_may_have_bits_left_over() {
    let data =
        json!({"type": "string", "format": "byte", "x-kubernetes-validations": [{"rule": "self == b'a'"}]});
    assert_eq!(causes(json!({"data": data}), json!({"data": "YR=="})), [""; 0]);
}

fn definition_with_status(status: Value) -> Result<CustomResourceDefinition, Error> {
    let mut schema = sample::schema(json!([]));
    schema["properties"]["status"] = status;
    let mut definition = sample::definition(GROUP, &schema);
    definition["spec"]["versions"][0]["subresources"] = json!({"status": {}});
    CustomResourceDefinition::from_serde(&definition)
}

#[test]
fn rules_hold_for_the_status_and_for_defaults() {
    let status = |default: i64| {
        let rings = json!({"type": "integer", "default": default, "x-kubernetes-validations": [{"rule": "self < 9"}]});
        json!({"type": "object", "properties": {"rings": rings}})
    };
    let error = definition_with_status(status(9)).unwrap_err();
    assert!(error.path().unwrap().ends_with("rings.default"), "{error}");

    let writer = writer(definition_with_status(status(0))).unwrap();
    let ring = |rings: i64| {
        let patch = Write::patch(PatchType::Merge, json!({"status": {"rings": rings}}).to_string());
        writer.write(Some(&stored()), &patch.with_subresource("status"), SystemTime::now())
    };
    ring(8).unwrap();
    assert_eq!(ring(9).unwrap_err().causes()[0].field(), "status.rings");
}
