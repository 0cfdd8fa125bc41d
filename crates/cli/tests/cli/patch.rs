use serde_json::{Value, json};

use crate::support::*;

const PAINT: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: paint}\ndata: {hue: teal, tone: x}";
const GEAR: &str =
    "{apiVersion: example.com/v1, kind: Gear, metadata: {name: g}, spec: {tags: [a], size: 1}}";
const DEFINITIONS: &str = "
kind: Namespace
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gear, plural: gears}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, additionalProperties: {type: string}}
            spec:
              type: object
              properties:
                size: {type: integer, maximum: 9}
                tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
";

fn arguments<'a>(manager: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["patch", "--field-manager", manager, "-"], more].concat()
}

fn written(manager: &str, more: &[&str], input: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(&bytes(&arguments(manager, &[more, &["-o", "json"]].concat()), input)).unwrap()
}

#[test]
fn conflicts_are_listed_and_can_be_forced() {
    // No write could add such a key, but a stored object may have it.
    let live = file(written("the \"first\"", &[], PAINT).to_string().replace("tone", r"a\nb"));
    let changed = PAINT.replace("teal", "red").replace("tone: x", r#""a\nb": z"#);
    let output = run(&arguments("second", &["--live", path(&live)]), &changed);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    let said = String::from_utf8(output.stderr).unwrap();
    let expected = [r#"conflict: .data.a\nb (the "first")"#, r#"conflict: .data.hue (the "first")"#];
    assert_eq!(said.lines().take(2).collect::<Vec<_>>(), expected);

    let forced = written("second", &["--live", path(&live), "--force-conflicts"], &changed);
    assert_eq!(forced["data"]["hue"], "red");
    assert_eq!(forced["metadata"]["managedFields"][0]["manager"], "second");
}

#[test]
fn a_patch_may_be_saved_in_any_way() {
    let live = file(bytes(&arguments("first", &["--type", "update", "-o", "protobuf"]), PAINT));
    let operations = "[\r\n  {\"op\": \"replace\", \"path\": \"/data/hue\", \"value\": \"réd\"}\r\n]\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{operations}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (patch_type, patch) in [
        ("json", operations.as_bytes()),
        ("json", &utf16),
        ("json", "\u{feff}- {op: replace, path: /data/hue, value: réd}".as_bytes()),
        ("merge", "---\ndata:\n  hue: réd\n".as_bytes()),
        ("strategic", "{data: {hue: réd}}".as_bytes()),
    ] {
        let patched = written("second", &["--type", patch_type, "--live", path(&live)], patch);
        assert_eq!(patched["data"], json!({"hue": "réd", "tone": "x"}));
        assert_eq!(patched["metadata"]["managedFields"][1]["fieldsV1"], json!({"f:data": {"f:hue": {}}}));
    }
}

#[test]
fn a_definition_gives_merge_rules_subresources_and_validation() {
    let crd = file(DEFINITIONS);
    let live = file(written("first", &["--crd", path(&crd)], GEAR).to_string());
    let known = ["--crd", path(&crd), "--live", path(&live)];
    assert_eq!(written("second", &known, GEAR.replace("[a]", "[b]"))["spec"]["tags"], json!(["a", "b"]));

    let to_status = [&known[..], &["--type", "merge", "--subresource", "status"]].concat();
    let with_status = written("second", &to_status, "{spec: {size: 2}, status: {phase: Up}}");
    assert_eq!((&with_status["spec"]["size"], &with_status["status"]["phase"]), (&json!(1), &json!("Up")));

    assert_fails(&arguments("first", &known), GEAR.replace("size: 1", "size: 10"), 1, "spec.size");
    assert_fails(&arguments("first", &known), GEAR.replace("[a]", "[a, a]"), 1, ".spec.tags: duplicate");
    assert_fails(&arguments("first", &["--crd", path(&crd)]), PAINT, 1, "no CustomResourceDefinition");
    assert_fails(&arguments("second", &known[2..]), GEAR.replace("size: 1", "size: 2"), 1, "without --crd");
}

fn live_gear(owned: &str) -> String {
    format!(
        "{{apiVersion: example.com/v1, kind: Gear, metadata: {{name: g, uid: u, finalizers: [a.b/c], managedFields: [{{
            manager: first, operation: Apply, fieldsType: FieldsV1, {owned}}}]}},
          spec: {{ports: [{{id: 1}}], tags: [a], whole: {{a: 1}}, plain: [1], unowned: [1], size: 1}}}}"
    )
}

#[test]
fn a_write_that_depends_on_the_schema_asks_for_it() {
    let live = file(live_gear(
        r#"apiVersion: example.com/v1, fieldsV1: {f:metadata: {f:finalizers: {'v:"a.b/c"': {}}}, f:spec: {
            f:ports: {'k:{"id":1}': {.: {}, f:id: {}}}, f:tags: {'v:"a"': {}}, f:whole: {}, f:plain: {}}}"#,
    ));
    let gear =
        |spec| format!("{{apiVersion: example.com/v1, kind: Gear, metadata: {{name: g}}, spec: {spec}}}");
    for (manager, write_type, patch, field) in [
        ("second", "apply", gear("{ports: [{id: 2}]}"), Some(".spec.ports is a keyed")),
        ("second", "apply", gear("{tags: [a]}"), Some(".spec.tags is a keyed")),
        ("second", "apply", gear("{whole: {b: 2}}"), Some(".spec.whole is owned as a whole")),
        ("second", "apply", gear("{unowned: [2]}"), Some(".spec.unowned may be")),
        ("first", "apply", gear("{size: 1}"), Some(".spec.")),
        ("second", "update", gear("{size: 1}"), Some(".spec.")),
        ("second", "merge", "spec: {whole: {a: 2}}".into(), Some(".spec.whole")),
        ("second", "json", "[{op: add, path: /spec/tags/-, value: b}]".into(), Some(".spec.tags")),
        ("second", "apply", gear("{size: 2, plain: [1]}"), None),
        ("second", "merge", "{metadata: {finalizers: []}, spec: {plain: [2], unowned: [2]}}".into(), None),
    ] {
        let output = run(&arguments(manager, &["--live", path(&live), "--type", write_type]), &patch);
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.success(), field.is_none(), "{patch}: {said}");
        assert!(field.is_none_or(|field| said.contains(field) && said.ends_with("with --crd\n")), "{said}");
    }
}

#[test]
fn fields_of_another_version_must_have_a_place() {
    for (field, code) in [("size", 0), ("width", 1)] {
        let live = file(live_gear(&format!(
            "apiVersion: example.com/v2, fieldsV1: {{f:spec: {{f:{field}: {{}}}}}}"
        )));
        let output = run(&arguments("me", &["--type=merge", "--live", path(&live)]), "spec: {size: 2}");
        assert_eq!(output.status.code(), Some(code), "{output:?}");
    }
}

#[test]
fn a_near_miss_of_a_built_in_kind_is_no_custom_kind() {
    let object =
        |api_version, kind| format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: a}}}}");
    for (api_version, kind, advice) in [
        ("v1", "SECRET", "did you mean Secret in v1?"),
        ("v1", "Deployment", "Deployment in apps/v1?"),
        ("app/v1", "Deploymnet", "Deployment in apps/v1?"),
        ("batch/v3", "CronJob", "CronJob in batch/v1?"),
        ("rbac.k8s.io/v1", "Role", "Role in rbac.authorization.k8s.io/v1?"),
        ("networking.k8s.io/v1", "ingresses", "Ingress in networking.k8s.io/v1?"),
        ("v1", "Whatchamacallit", "add --crd"),
    ] {
        assert_fails(&arguments("me", &[]), object(api_version, kind), 1, advice);
    }
    assert!(run(&arguments("me", &[]), object("serving.example.com/v1", "Service")).status.success());
}

#[test]
fn says_what_would_be_surprising() {
    let live = file(PAINT);
    let output = run(&arguments("me", &["--type", "merge", "--live", path(&live)]), "{hue: red}");
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && output.stdout.starts_with(b"apiVersion: v1\n"));
    assert!(said.contains("--show-managed-fields") && said.contains(r#"unknown field "hue""#), "{said}");
}

#[test]
fn bad_input_and_bad_usage_are_told_apart() {
    let live = file(written("me", &[], PAINT).to_string());
    let json_patch = arguments("me", &["--type", "json", "--live", path(&live)]);
    assert_fails(&json_patch, r#"[{"op":"test","path":"/data/hue","value":"red"}]"#, 1, "/data/hue");
    assert_fails(&json_patch, r#"[{"op":"#, 1, "standard input");
    assert_fails(&json_patch, "", 1, "expected one document, found 0");
    assert_fails(&arguments("me", &[]), format!("{PAINT}\n---\n{PAINT}"), 1, "found 2");
    assert_fails(&arguments("me", &[]), "data: {}", 1, "apiVersion and a kind");
    assert_fails(
        &arguments("me", &["--live", path(&live)]),
        PAINT.replace("paint", "ink"),
        1,
        "metadata.name",
    );
    assert_fails(&arguments("m\u{7}e", &[]), PAINT, 1, "not printable");

    assert_fails(&arguments("me", &["--type", "merge"]), "{}", 2, "needs --live");
    assert_fails(
        &arguments("me", &["--type", "update", "--force-conflicts"]),
        PAINT,
        2,
        "only for --type apply",
    );
    assert_fails(&arguments("me", &["--live", "-"]), PAINT, 2, "standard input");
}
