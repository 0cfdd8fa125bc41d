use kubecodec_negotiation::{Format, Offer, PatchType, Shape};
use serde_json::{Value, json};

use super::*;

/// The JSON after the part that every Status shares.
fn tail(status: &Status) -> String {
    let json = String::from_utf8(status.to_json()).unwrap();
    json.strip_prefix(r#"{"kind":"Status","apiVersion":"v1","metadata":{},"#).unwrap().to_owned()
}

#[test]
fn is_one_word() {
    assert_eq!(size_of::<Result<(), Status>>(), size_of::<usize>());
}

#[test]
fn writes_the_bytes_of_kube_apiserver() {
    assert_eq!(
        tail(&Status::not_found("", "configmaps", "zz")),
        r#""status":"Failure","message":"configmaps \"zz\" not found","reason":"NotFound","details":{"name":"zz","kind":"configmaps"},"code":404}"#
    );
    assert_eq!(
        tail(&Status::success("apps", "deployments", "web").with_uid("17")),
        r#""status":"Success","details":{"name":"web","group":"apps","kind":"deployments","uid":"17"}}"#
    );
    assert_eq!(
        tail(&Status::invalid("meta.k8s.io", "PatchOptions", "", [Cause::forbidden("force", "no")])),
        r#""status":"Failure","message":"PatchOptions.meta.k8s.io \"\" is invalid: force: Forbidden: no","reason":"Invalid","details":{"group":"meta.k8s.io","kind":"PatchOptions","causes":[{"reason":"FieldValueForbidden","message":"Forbidden: no","field":"force"}]},"code":422}"#
    );
}

#[test]
fn escapes_text_as_go_does() {
    assert_eq!(
        tail(&Status::new(StatusCode::BAD_GATEWAY, Reason::Unknown, "<a>\n\"é\u{2028}{")),
        r#""status":"Failure","message":"\u003ca\u003e\n\"é\u2028{","code":502}"#
    );
}

#[test]
fn constructors_give_the_codes_reasons_and_details_of_apimachinery() {
    let object = json!({"name": "n", "group": "g", "kind": "r"});
    let causes = [Cause::new("A", "a", "x"), Cause::new("B", "", "y")];
    let causes_json = json!([{"reason": "A", "message": "x", "field": "a"}, {"reason": "B", "message": "y"}]);
    let cases = [
        (Status::bad_request("m"), 400, "BadRequest", Value::Null),
        (Status::unauthorized("m"), 401, "Unauthorized", Value::Null),
        (Status::forbidden("g", "r", "n", "m"), 403, "Forbidden", object.clone()),
        (Status::forbidden("", "", "", "m"), 403, "Forbidden", json!({})),
        (Status::not_found("g", "r", "n"), 404, "NotFound", object.clone()),
        (
            Status::method_not_allowed("g", "r", "patch"),
            405,
            "MethodNotAllowed",
            json!({"group": "g", "kind": "r"}),
        ),
        (Status::not_acceptable("m"), 406, "NotAcceptable", Value::Null),
        (Status::already_exists("g", "r", "n"), 409, "AlreadyExists", object.clone()),
        (Status::conflict("g", "r", "n", "m"), 409, "Conflict", object),
        (Status::expired("m"), 410, "Expired", Value::Null),
        (Status::request_entity_too_large("m"), 413, "RequestEntityTooLarge", Value::Null),
        (Status::unsupported_media_type("m"), 415, "UnsupportedMediaType", Value::Null),
        (Status::invalid("", "K", "", causes), 422, "Invalid", json!({"kind": "K", "causes": causes_json})),
        (
            Status::too_many_requests("m", Duration::from_secs(3)),
            429,
            "TooManyRequests",
            json!({"retryAfterSeconds": 3}),
        ),
        (Status::internal("m"), 500, "InternalError", json!({"causes": [{"message": "m"}]})),
        (Status::service_unavailable("m"), 503, "ServiceUnavailable", Value::Null),
        (Status::timeout("m", Duration::ZERO), 504, "Timeout", json!({})),
    ];
    for (status, code, reason, details) in cases {
        let written: Value = serde_json::from_slice(&status.to_json()).unwrap();
        assert_eq!((&written["code"], &written["reason"]), (&json!(code), &json!(reason)));
        assert_eq!(written["details"], details, "{reason}");
        assert_eq!(written["message"], status.to_string());
    }
}

#[test]
fn retry_after_is_rounded_up_and_fits_an_int32() {
    let seconds = |delay| Status::timeout("m", delay).retry_after().map(|delay| delay.as_secs());
    assert_eq!(seconds(Duration::ZERO), None);
    assert_eq!(seconds(Duration::from_millis(1)), Some(1));
    assert_eq!(seconds(Duration::from_secs(2)), Some(2));
    assert_eq!(seconds(Duration::MAX), Some(2_147_483_647));
}

#[test]
fn a_refusal_keeps_its_code_and_message() {
    let refusal = Offer::new().negotiate_accept("text/html", Shape::List).unwrap_err();
    let status = Status::from(refusal.clone());
    assert_eq!((status.code(), status.reason()), (StatusCode::NOT_ACCEPTABLE, Reason::NotAcceptable));
    assert_eq!(status.message(), refusal.to_string());
    assert_eq!(
        Status::from(PatchType::from_content_type(None).unwrap_err()).reason(),
        Reason::UnsupportedMediaType
    );
}

#[test]
fn carries_the_representation_of_its_body() {
    let yaml = Representation::new(Format::Yaml);
    assert_eq!(Status::expired("m").representation(), None);
    assert_eq!(Status::expired("m").with_representation(Some(yaml.clone())).representation(), Some(&yaml));
}
