use super::*;

#[test]
fn the_guard_gets_a_place_in_any_metadata() {
    let cases = [
        ("{}", r#"{"metadata":{"annotations":{G}}}"#),
        (r#"{"spec":1}"#, r#"{"metadata":{"annotations":{G}},"spec":1}"#),
        (r#"{"metadata":null}"#, r#"{"metadata":{"annotations":{G}}}"#),
        (r#"{"metadata":{"annotations":null}}"#, r#"{"metadata":{"annotations":{G}}}"#),
        (r#"{"metadata":{"name":"a"}}"#, r#"{"metadata":{"name":"a","annotations":{G}}}"#),
        (
            r#"{"apiVersion":"v","metadata":{"name":"a"}}"#,
            r#"{"apiVersion":"v","metadata":{"annotations":{G},"name":"a"}}"#,
        ),
        (
            r#"{"metadata":{"annotations":{"a":"","z":""}}}"#,
            r#"{"metadata":{"annotations":{"a":"",G,"z":""}}}"#,
        ),
        (r#"{"metadata":{},"metadata":{}}"#, r#"{"metadata":{},"metadata":{"annotations":{G}}}"#),
    ];
    for (json, expected) in cases {
        let guarded = text(&Codec::new(), &object(json), "omit=x");
        assert_eq!(guarded, expected.replace('G', r#""kubecodec/partial/do-not-write":"true""#));
        assert!(!object(json).is_partial() && object(&guarded).is_partial());
        assert_eq!(text(&Codec::new(), &object(&guarded), "omit=x"), guarded);
    }
}

#[test]
fn protobuf_gets_the_guard_once_and_where_go_would_put_it() {
    let guard = |pod: &Object| encode(&Codec::new(), pod, &format!("{PROTOBUF};omit=x")).unwrap();
    let body = guard(&as_protobuf(&object(POD)));
    assert_eq!(body, guard(&object(POD)));
    let guarded = Object::from_protobuf(body.clone()).unwrap();
    assert!(guarded.is_partial());
    assert_eq!(guard(&guarded), body);
}

#[test]
fn no_filter_removes_the_guard_and_omitting_managed_fields_needs_none() {
    let is_partial = |parameters| object(&text(&Codec::new(), &object(POD), parameters)).is_partial();
    assert!(is_partial("omit=metadata.annotations") && is_partial("keep=spec") && is_partial("manager=me"));
    assert!(!is_partial("omit=metadata.managedFields"));
}

#[test]
fn an_object_that_cannot_hold_the_guard_is_not_sent() {
    let odd = object(r#"{"metadata":{"annotations":[]}}"#);
    let error = encode(&Codec::new(), &odd, &format!("{JSON};omit=x")).unwrap_err();
    assert_eq!(error.path().as_deref(), Some("metadata.annotations"));
}
