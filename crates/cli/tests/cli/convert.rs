use std::io::{Read, Write};

use serde_json::{Value, json};

use crate::support::*;

const FORMATS: [&str; 4] = ["json", "yaml", "protobuf", "cbor"];

fn value(arguments: &[&str], input: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(&bytes(&[&["convert", "-o", "json"], arguments].concat(), input)).unwrap()
}

#[test]
fn by_default_keeps_the_format_and_omits_managed_fields() {
    assert_eq!(text(&["convert"], SECRET), TRIMMED_SECRET);
    assert_eq!(text(&["convert", "-"], SECRET), TRIMMED_SECRET);
    assert_eq!(text(&["convert", path(&file(SECRET))], ""), TRIMMED_SECRET);
    for format in FORMATS {
        let whole = bytes(&["convert", "-o", format, "--show-managed-fields=v1"], SECRET);
        assert_eq!(
            value(&["--show-managed-fields=v1"], &whole),
            serde_json::from_str::<Value>(SECRET).unwrap()
        );
        assert_eq!(bytes(&["convert"], whole), bytes(&["convert", "-o", format], TRIMMED_SECRET), "{format}");
    }
}

#[test]
fn an_accept_header_omits_only_what_it_names() {
    assert_eq!(text(&["convert", "--accept", "application/json"], SECRET), SECRET);
    assert_eq!(text(&["convert", "--accept", "*/*;drop=metadata.managedFields"], SECRET), TRIMMED_SECRET);
}

#[test]
fn filters_need_no_permission_and_add_no_guard() {
    let widget = json!({
        "apiVersion": "example.com/v1", "kind": "Widget", "spec": {"a": 1, "b": 2}, "status": {},
        "metadata": {"name": "gear", "uid": "7", "managedFields": [
            {"manager": "me", "operation": "Apply", "apiVersion": "example.com/v1", "fieldsV1": {"f:spec": {"f:b": {}}}},
        ]},
    })
    .to_string();
    let with = |metadata: Value, spec: Value| json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": spec});
    let identity = json!({"name": "gear", "uid": "7"});
    assert_eq!(value(&["--omit", "status+spec.a"], &widget), with(identity.clone(), json!({"b": 2})));
    assert_eq!(
        value(&["--omit", "status", "--omit", "spec.b"], &widget),
        with(identity.clone(), json!({"a": 1}))
    );
    assert_eq!(value(&["--keep", "spec.a"], &widget), with(identity, json!({"a": 1})));
    assert_eq!(value(&["--manager", "me"], &widget), with(json!({"name": "gear"}), json!({"b": 2})));
    let managers = value(&["--keep", "metadata.managedFields.manager"], &widget);
    assert_eq!(managers["metadata"]["managedFields"], json!([{"manager": "me"}]));
}

#[test]
fn a_bad_path_is_named_with_the_reason() {
    assert_fails(
        &["convert", "--omit", "spec+a..b"],
        SECRET,
        1,
        r#"--omit: path "a..b" has an empty field name"#,
    );
    assert_fails(&["convert", "--omit", "metadata"], SECRET, 1, r#""metadata" cannot be omitted"#);
    assert_fails(
        &["convert", "--accept", "application/json;omit=kind"],
        SECRET,
        1,
        r#""kind" cannot be omitted"#,
    );
}

#[test]
fn flags_that_contradict_are_bad_usage() {
    assert_fails(&["convert", "--accept", "*/*", "-o", "yaml"], SECRET, 2, "cannot be used with");
    let both = ["convert", "--omit", "metadata.managedFields", "--show-managed-fields=v1"];
    assert_fails(&both, SECRET, 2, "contradicts");
}

#[test]
fn several_documents_give_one_result_each() {
    let two = "a: 1\n---\n# nothing\n---\nb: 2\n";
    assert_eq!(text(&["convert"], two), "a: 1\n---\nb: 2\n");
    assert_eq!(text(&["convert", "-o", "json"], two), "{\"a\":1}\n{\"b\":2}\n");
    assert_eq!(text(&["convert", "-o", "json", "--pretty"], two), "{\n  \"a\": 1\n}\n{\n  \"b\": 2\n}");
    assert_eq!(text(&["convert", "-o", "yaml"], bytes(&["convert", "-o", "cbor"], two)), "a: 1\n---\nb: 2\n");
}

#[test]
fn results_that_could_not_be_told_apart_are_refused() {
    assert_fails(&["convert", "-o", "protobuf"], SECRET.repeat(2), 1, "a protobuf body holds only one");
    let accept = format!("{PROTOBUF},application/json");
    assert_fails(&["convert", "--accept", &accept], [WIDGET, SECRET].concat(), 1, "some documents would be");
}

#[test]
fn a_kind_without_protobuf_takes_the_next_clause_or_lists_its_formats() {
    assert_eq!(text(&["convert", "--accept", &format!("{PROTOBUF},application/json")], WIDGET), WIDGET);
    let offered = "accepted: application/json, application/yaml, application/cbor";
    assert_fails(&["convert", "--accept", PROTOBUF], WIDGET, 1, offered);
    assert_fails(&["convert", "-o", "protobuf"], WIDGET, 1, r#"406 Not Acceptable for kind "Widget""#);
}

#[test]
fn an_unknown_field_is_an_error_unless_dropped() {
    let newer = SECRET.replace(r#""data""#, r#""shiny":true,"data""#);
    assert_fails(
        &["convert", "--accept", &format!("{PROTOBUF},application/json")],
        &newer,
        1,
        "shiny: unknown field",
    );
    let dropped = bytes(&["convert", "-o", "protobuf", "--drop-unknown-fields"], &newer);
    assert_eq!(text(&["convert", "-o", "json"], dropped), TRIMMED_SECRET);
}

#[test]
fn errors_name_the_file_and_the_place() {
    let broken = file("{\n\"a\": 1,\n,}");
    assert_fails(&["convert", path(&broken)], "", 1, &format!("{}: invalid JSON", path(&broken)));
    assert_fails(&["convert", path(&broken)], "", 1, "at byte offset 10 (line 3)");
    assert_fails(&["convert", "no-such-file"], "", 1, "no-such-file: ");
    assert_fails(
        &["convert", "-o", "protobuf"],
        [SECRET, WIDGET].concat(),
        1,
        "standard input: document 2: ",
    );
    for empty in ["", " \n", "---\n# nothing\n"] {
        assert_fails(&["convert"], empty, 1, "standard input: the input is empty");
    }
}

#[test]
fn other_spellings_of_a_file_give_the_same_result() {
    let clean = "kind: Widget\nspec:\n  text: |\n    café\n    crème\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(clean.as_bytes()).unwrap();
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for spelling in [windows.into_bytes(), wide, gzip.finish().unwrap()] {
        assert_eq!(text(&["convert"], spelling), clean);
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let long = file(SECRET.repeat(20_000));
    let mut child = spawn(&["convert", path(&long)]);
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let (input, full) = (file(SECRET), std::fs::File::create("/dev/full").unwrap());
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_kubecodec"));
    let output = command.args(["convert", path(&input)]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}
