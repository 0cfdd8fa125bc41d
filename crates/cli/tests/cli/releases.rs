use crate::support::*;

/// `schedulingGroup` came with 1.36.
const POD: &str = concat!(
    r#"{"kind":"Pod","apiVersion":"v1","metadata":{"name":"a","namespace":"shop"},"#,
    r#""spec":{"containers":null,"schedulingGroup":{"podGroupName":"b"}},"status":{}}"#,
    "\n"
);

#[test]
fn an_unknown_release_is_bad_usage() {
    for command in ["convert", "serve"] {
        assert_fails(&[command, "--kubernetes", "1.32"], POD, 2, "1.33, 1.34, 1.35, 1.36, 1.37");
    }
}

#[test]
fn a_field_that_the_release_lacks_is_unknown() {
    let protobuf = bytes(&["convert", "-o", "protobuf"], POD);
    assert_fails(&["convert", "--kubernetes=1.35", "-o", "protobuf"], POD, 1, "spec.schedulingGroup");
    assert_fails(&["convert", "--kubernetes=1.35", "-o", "json"], &protobuf, 1, "spec.#43");
    assert_eq!(text(&["convert", "--kubernetes=1.35"], POD), POD);
    assert_eq!(
        text(&["convert", "--kubernetes=1.35", "--drop-unknown-fields", "-o", "json"], &protobuf),
        POD.replace(r#","schedulingGroup":{"podGroupName":"b"}"#, "")
    );
}

#[test]
fn serve_has_protobuf_only_for_the_fields_of_its_release() {
    let accept = format!("{PROTOBUF},application/json");
    for (release, start) in [("1.35", "{"), ("1.36", "k8s\0")] {
        let server = Server::start(&["--kubernetes", release, "-"], POD);
        let answer = server.request("GET", "/api/v1/namespaces/shop/pods/a", &accept);
        assert!(answer.body.starts_with(start.as_bytes()), "{release}");
        assert_eq!(server.get("/version").json()["minor"], release[2..]);
    }
}

#[test]
fn serve_knows_the_scope_of_a_newer_kind() {
    let rule = r#"{"kind":"DeviceTaintRule","apiVersion":"resource.k8s.io/v1","metadata":{"name":"a"}}"#;
    let listed = Server::over(rule).get("/apis/resource.k8s.io/v1").json();
    assert_eq!(listed["resources"][0]["namespaced"], false);
}
