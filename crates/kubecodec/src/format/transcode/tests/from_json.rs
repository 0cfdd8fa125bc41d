//! JSON that Go accepts but does not write, and JSON that it refuses.

use super::*;
use crate::error::ErrorKind;

#[test]
fn values_come_back_in_gos_spelling() {
    for (name, given, expected) in [
        ("text", r#""\u0041\/<\ud800""#, "\"A/\\u003c\u{fffd}\""),
        ("int32", "-0", "0"),
        ("int64s", "[-9223372036854775808,null]", "[-9223372036854775808,0]"),
        ("doubles", "[1.0,1E21,0.0000001,-0.0]", "[1,1e+21,1e-7,-0]"),
        ("bytes", r#""YW\r\nJ=""#, r#""YWI=""#),
        ("bytes", "[97,null,255]", r#""YQD/""#),
        ("time", r#""2026-01-02T03:04:05.9\u002b01:00""#, r#""2026-01-02T02:04:05Z""#),
        ("time", r#""0001-01-01T00:00:00Z""#, "null"),
        ("micro", r#""1969-12-31T23:59:59,000001-00:00""#, r#""1969-12-31T23:59:59.000001Z""#),
        ("duration", r#""90s""#, r#""1m30s""#),
        ("quantity", "0.5", r#""500m""#),
        ("quantity", r#"" 1024Mi ""#, r#""1Gi""#),
        ("port", r#""80""#, r#""80""#),
        ("json", r#"{"b":1.0,"a":"<"}"#, r#"{"b":1.0,"a":"\u003c"}"#),
        ("counts", r#"{"b":1,"\u0061":null,"":3,"b":2}"#, r#"{"":3,"a":0,"b":2}"#),
    ] {
        assert_eq!(
            stored("Probe", &format!(r#"{{"{name}":{given}}}"#)),
            format!(r#"{{"{name}":{expected}}}"#)
        );
    }
}

#[test]
fn null_is_nil_or_zero() {
    let nulls =
        r#"{"metadata":null,"spec":{"containers":null,"hostPID":null,"affinity":null},"status":null}"#;
    assert_eq!(
        strict().protobuf("core.v1.Pod", nulls).unwrap(),
        strict().protobuf("core.v1.Pod", "{}").unwrap()
    );
    assert_eq!(stored("core.v1.Pod", "{}"), r#"{"metadata":{},"spec":{"containers":null},"status":{}}"#);
    assert_eq!(
        stored("core.v1.PodSpec", r#"{"containers":[null],"overhead":{"cpu":null}}"#),
        r#"{"containers":[{"name":"","resources":{}}],"overhead":{"cpu":"0"}}"#
    );
    let secret = strict().protobuf("core.v1.Secret", r#"{"data":{"a":null,"b":""}}"#).unwrap();
    let entries = [field(2, field(1, "a")), field(2, [field(1, "b"), field(2, "")].concat()), field(3, "")];
    assert!(secret.ends_with(&entries.concat()));
}

#[test]
fn a_repeated_key_is_decoded_into_the_earlier_value() {
    for (given, expected) in [
        (r#"{"text":"a","t\u0065xt":"b"}"#, r#"{"text":"b"}"#),
        (r#"{"text":"a","int32":1,"text":null}"#, r#"{"int32":1}"#),
        (r#"{"metadata":{"name":"a","name":null}}"#, r#"{"metadata":{"name":"a"}}"#),
        (r#"{"child":{"text":"a"},"child":{"int32":1}}"#, r#"{"child":{"text":"a","int32":1}}"#),
        (r#"{"child":{"text":"a"},"child":null,"child":{}}"#, r#"{"child":{}}"#),
        (r#"{"counts":{"a":1,"b":1},"counts":{"b":null,"c":2}}"#, r#"{"counts":{"a":1,"b":0,"c":2}}"#),
        (r#"{"int64s":[1,2,3],"int64s":[null],"int64s":[null,null]}"#, r#"{"int64s":[1,2]}"#),
        (r#"{"int64s":[1],"int64s":[],"int64s":[null]}"#, r#"{"int64s":[0]}"#),
        (r#"{"json":{"a":1},"json":{"b":2,"b":3}}"#, r#"{"json":{"b":2,"b":3}}"#),
        (r#"{"inner":{"name":"a","key":"k","name":"b"}}"#, r#"{"inner":{"name":"b","key":"k"}}"#),
    ] {
        assert_eq!(stored("Probe", given), expected);
    }
    assert_eq!(
        stored(
            JSON_SCHEMA,
            r#"{"allOf":[{"id":"a"},{}],"items":{"id":"a"},"allOf":[{"type":"b"}],"items":{"type":"b"}}"#
        ),
        r#"{"items":{"type":"b"},"allOf":[{"id":"a","type":"b"}]}"#
    );
}

#[test]
fn a_schema_in_place_of_a_boolean_also_allows() {
    let protobuf = strict().protobuf("apiextensions.v1.JSONSchemaPropsOrBool", "{}").unwrap();
    assert_eq!(protobuf, [varint(1, 1), field(2, strict().protobuf(JSON_SCHEMA, "{}").unwrap())].concat());
}

#[test]
fn claim_templates_and_metadata_items_get_their_type_fields_back() {
    let claims = stored("apps.v1.StatefulSetSpec", r#"{"volumeClaimTemplates":[{"kind":"Other"}]}"#);
    let claim = r#"{"kind":"PersistentVolumeClaim","apiVersion":"v1","metadata":{},"spec":{"resources":{}},"status":{}}"#;
    assert!(claims.contains(claim), "{claims}");
    assert_eq!(
        stored("meta.v1beta1.PartialObjectMetadataList", r#"{"items":[{}]}"#),
        r#"{"metadata":{},"items":[{"kind":"PartialObjectMetadata","apiVersion":"meta.k8s.io/v1beta1","metadata":{}}]}"#
    );
}

#[test]
fn only_metadata_lists_have_null_items() {
    assert_eq!(stored("core.v1.PodList", "{}"), r#"{"metadata":{},"items":[]}"#);
    assert_eq!(stored("meta.v1.PartialObjectMetadataList", "{}"), r#"{"metadata":{},"items":null}"#);
}

#[test]
fn a_wrong_value_is_an_error_with_its_path() {
    for (message, json, expected) in [
        (
            "core.v1.Pod",
            r#"{"spec":{"containers":[{"ports":[{},{"containerPort":"80"}]}]}}"#,
            "spec.containers[0].ports[1].containerPort: expected an integer, found a string",
        ),
        ("core.v1.Volume", r#"{"emptyDir":[]}"#, "emptyDir: expected an object, found an array"),
        ("Probe", r#"{"kind":1}"#, "kind: expected a string, found a number"),
        ("Probe", r#"{"text":1,"text":"a"}"#, "text: expected a string, found a number"),
        ("Probe", r#"{"int32":2147483648}"#, "int32: expected a 32-bit integer"),
        ("Probe", r#"{"int64s":[1,1.0]}"#, "int64s[1]: expected a 64-bit integer"),
        ("Probe", r#"{"int64s":[9223372036854775808]}"#, "int64s[0]: expected a 64-bit integer"),
        ("Probe", r#"{"int64s":{}}"#, "int64s: expected an array, found an object"),
        ("Probe", r#"{"doubles":[1e999]}"#, "doubles[0]: expected a number that fits a 64-bit float"),
        ("Probe", r#"{"counts":{"a":1,"b":true}}"#, "counts.b: expected an integer, found a boolean"),
        ("Probe", r#"{"bytes":"YQ"}"#, "bytes: expected padded base64"),
        ("Probe", r#"{"bytes":[256]}"#, "bytes[0]: expected an integer from 0 to 255"),
        ("Probe", r#"{"time":""}"#, "time: expected a time such as 2026-01-02T03:04:05Z"),
        ("Probe", r#"{"duration":1}"#, "duration: expected a duration, found a number"),
        ("Probe", r#"{"quantity":"1GB"}"#, "quantity: expected a quantity such as 500m or 1Gi"),
        ("Probe", r#"{"port":1.5}"#, "port: expected a 32-bit integer"),
        (JSON_SCHEMA, r#"{"items":[{"id":1}]}"#, "items[0].id: expected a string, found a number"),
        (
            JSON_SCHEMA,
            r#"{"additionalItems":1}"#,
            "additionalItems: expected a boolean or an object, found a number",
        ),
    ] {
        let error = strict().protobuf(message, json).unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::InvalidValue, expected));
    }
}
