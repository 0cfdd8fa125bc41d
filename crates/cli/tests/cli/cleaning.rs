//! `convert` as people use it to clean up objects, and what it says when a flag misses.

use serde_json::{Value, json};

use crate::support::*;

fn warnings(flags: &[&str], input: &str) -> String {
    let output = run(&[&["convert"], flags].concat(), input);
    assert_eq!(output.status.code(), Some(0), "{output:?}");
    String::from_utf8(output.stderr).unwrap().replace("kubecodec: warning: ", "")
}

#[test]
fn an_export_has_nothing_that_the_cluster_added() {
    let service = |spec: Value, metadata: Value| json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec});
    let added = json!({
        "name": "a", "namespace": "shop", "uid": "1", "resourceVersion": "2", "generation": 3, "ownerReferences": [{}],
        "creationTimestamp": "2020-01-01T00:00:00Z", "managedFields": [{}],
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"},
    });
    let headless = json!({"clusterIP": "None", "clusterIPs": ["None"]});
    let ports = json!([{"port": 80, "nodePort": 30080}]);
    let mut exposed = service(
        json!({"clusterIP": "127.96.0.9", "clusterIPs": ["127.96.0.9"], "healthCheckNodePort": 30081, "ports": ports}),
        added.clone(),
    );
    exposed["status"] = json!({"loadBalancer": {}});
    let list = json!({"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": "4"}, "items": [exposed, service(headless.clone(), added)]});
    let items = [json!({"ports": [{"port": 80}]}), headless].map(|spec| service(spec, json!({"name": "a"})));
    let exported: Value = serde_json::from_slice(&bytes(&["convert", "--export"], list.to_string())).unwrap();
    assert_eq!(exported, json!({"apiVersion": "v1", "kind": "List", "items": items}));
}

/// The stored objects also have the lines that start with `#-`.
#[test]
fn an_export_is_not_tied_to_the_old_cluster() {
    let exports = include_str!("exports.yaml");
    let stored = exports.replace("\n#-", "\n  ");
    let exported = text(&["convert", "--export", "-o", "yaml"], stored);
    assert_eq!(exported, text(&["convert", "-o", "yaml"], exports));
}

#[test]
fn a_flag_that_matches_nothing_gets_its_near_miss() {
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"image": "a"}]},
        "metadata": {"name": "a", "labels": {"app.example.com": "b"}, "managedFields": [{"manager": "helm"}]},
    });
    let both = format!("{WIDGET}{pod}");
    for (flag, expected) in [
        ("--omit=spec.containers.image+lastApplied", ""),
        ("--keep=metadata.name", ""),
        ("--manager=helm", ""),
        (
            "--omit=spec.container.image",
            "--omit spec.container.image matches nothing in the input: did you mean spec.containers.image?",
        ),
        ("--keep=image", "--keep image matches nothing in the input: did you mean spec.containers.image?"),
        ("--omit=metadata.labels.app.example.com", "did you mean metadata.labels.app%2Eexample%2Ecom?"),
        ("--omit=unheard", "--omit unheard matches nothing in the input"),
        ("--manager=Helm", r#"owns nothing in the input: did you mean "helm"?"#),
        ("--manager=somebody", r#"its managers are ["helm"]"#),
    ] {
        let said = warnings(&[flag], &both);
        assert!(
            said.trim_end().ends_with(expected) && said.is_empty() == expected.is_empty(),
            "{flag}: {said}"
        );
    }
    assert!(warnings(&["--manager=helm"], WIDGET).contains("--show-managed-fields"));
}

#[test]
fn a_field_that_last_applied_gives_away_is_named_once() {
    let annotations = json!({"kubectl.kubernetes.io/last-applied-configuration": TRIMMED_SECRET});
    let applied = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"annotations": annotations}, "data": {"a": "YQ=="}});
    let twice = applied.to_string().repeat(2);
    assert_eq!(
        warnings(&["--omit=data"], &twice),
        "data is still in the last-applied annotation: write --omit data+lastApplied\n"
    );
    for flag in ["--omit=data+lastApplied", "--omit=data+metadata.annotations"] {
        assert_eq!(warnings(&[flag], &twice), "");
    }
}

#[test]
fn a_path_in_another_spelling_is_given_in_the_one_that_works() {
    for (typed, working) in [
        ("metadata.annotations.example.com/key", "metadata.annotations.example%2Ecom%2Fkey"),
        ("status,spec", "status+spec"),
        ("{.spec.containers[*].env}", "spec.containers.env"),
    ] {
        assert_fails(&["convert", "--omit", typed], SECRET, 1, &format!("write {working}\n"));
    }
}

#[test]
fn the_flag_for_managed_fields_is_kubectls() {
    let saved = file(SECRET);
    for (flags, expected) in [(&[][..], SECRET), (&["v1"], SECRET), (&["false"], TRIMMED_SECRET)] {
        assert_eq!(
            text(&[&["convert", "--show-managed-fields"], flags, &[path(&saved)]].concat(), ""),
            expected
        );
    }
}

#[test]
fn records_without_metadata_are_filtered_but_a_status_is_not() {
    let event = r#"{"kind":"Event","apiVersion":"audit.k8s.io/v1","verb":"get","requestObject":{"a":1}}"#;
    let status = r#"{"kind":"Status","apiVersion":"v1","requestObject":1}"#;
    let expected = format!("{}\n{status}\n", event.replace(r#","requestObject":{"a":1}"#, ""));
    assert_eq!(text(&["convert", "--omit=requestObject"], format!("{event}\n{status}")), expected);
}

#[test]
fn inspect_knows_what_kubectl_does_to_a_list() {
    let items = vec![TRIMMED_SECRET; 50].join(",");
    let list = format!(r#"{{"apiVersion":"v1","kind":"List","items":[{items}]}}"#);
    assert!(
        text(&["inspect"], &list).contains("kubectl hides them")
            && !text(&["inspect"], SECRET).contains("hides")
    );
    let report: Value = serde_json::from_slice(&bytes(&["inspect", "-o", "json"], &list)).unwrap();
    let each = TRIMMED_SECRET.len() - bytes(&["convert", "-o", "protobuf"], TRIMMED_SECRET).len();
    assert_eq!(report["savings"][6], json!({"modifier": "protobuf", "bytes": 50 * each}));
}
