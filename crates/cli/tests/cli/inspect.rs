use serde_json::json;

use crate::support::*;

/// The size in the first row with this label after `title`.
fn size(report: &str, title: &str, label: &str) -> usize {
    let mut lines = report.lines().skip_while(|line| !line.starts_with(title));
    let row = lines.find_map(|line| line.trim_start().strip_prefix(label)).expect(label);
    row.split_whitespace().next().unwrap().replace(',', "").parse().unwrap()
}

#[test]
fn sizes_are_those_of_the_parts_in_every_format() {
    let last_applied = "kubectl.kubernetes.io/last-applied-configuration";
    let object = json!({
        "apiVersion": "v1", "kind": "ConfigMap", "data": {"a": "x".repeat(2000)},
        "metadata": {"name": "paint", "annotations": {last_applied: "{\"a\":1}", "note": "é"},
            "managedFields": [{"manager": "one"}, {"manager": "other"}, {"manager": "one"}]},
    })
    .to_string();
    let saved = object.len() + 1 - bytes(&["convert"], &object).len();
    for format in ["json", "yaml", "protobuf", "cbor"] {
        let report =
            text(&["inspect"], bytes(&["convert", "-o", format, "--show-managed-fields=v1"], &object));
        assert!(report.starts_with("standard input: 1 ConfigMap; "), "{report}");
        assert_eq!(size(&report, "Where", "managedFields"), saved);
        assert_eq!(size(&report, "Where", "one"), 2 * r#"{"manager":"one"},"#.len());
        assert_eq!(size(&report, "Where", "data"), 2000 + r#""data":{"a":""},"#.len());
        assert_eq!(size(&report, "Annotations", "last-applied"), last_applied.len() + 7);
        assert_eq!(size(&report, "Annotations", "other annotations"), "noteé".len());
        assert_eq!(size(&report, "What", "omit=metadata.managedFields"), saved);
    }
}

#[test]
fn deep_objects_and_odd_names_are_no_trouble() {
    let deep = format!("{}{}", "[".repeat(9000), "]".repeat(9000));
    let object =
        format!(r#"{{"metadata":{{"managedFields":[{{"manager":"a\n\u001b"}},7]}},"n":1,"spec":{deep}}}"#);
    let report = text(&["inspect"], object);
    assert_eq!(size(&report, "Where", "spec"), deep.len() + r#""spec":,"#.len());
    assert!(report.contains(r"a\n\u{1b}"), "{report}");
}

#[test]
fn a_table_is_refused() {
    let table = bytes(&["convert", "--accept", "application/json;as=Table;g=meta.k8s.io;v=v1"], SECRET);
    assert_fails(&["inspect"], table, 1, "a Table is only a view");
}
