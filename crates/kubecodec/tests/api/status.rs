use std::time::Duration;

use futures_util::stream;
use http::Response;
use kubecodec::object::Reason;
use kubecodec::{Cause, Codec, Event, Format, Shape, Status};
use serde_json::json;

use crate::support::*;

fn sent(status: Status) -> String {
    text(Response::from(status))
}

#[test]
fn a_status_reads_back_from_every_format() {
    let widgets = widgets();
    let invalid = widgets.invalid("gear", [Cause::required("spec", "no")]);
    let busy = Status::too_many_requests("later", Duration::from_secs(3));
    for status in [invalid, busy, widgets.success("gear").with_uid("u"), Status::internal("m")] {
        for format in Format::all() {
            let body =
                bytes(reply(&config_maps(), "/", format.media_type(), Shape::Object).status(status.clone()));
            let read = Status::from_bytes(body).unwrap();
            assert_eq!(
                (read.code(), read.reason(), read.name()),
                (status.code(), status.reason(), status.name())
            );
            assert_eq!(sent(read), sent(status.clone()), "{format}");
        }
    }
}

#[test]
fn an_error_event_gives_its_status() {
    for format in [Format::Json, Format::Protobuf, Format::Cbor] {
        let events = stream::iter([Event::error(&Status::expired("old"))]);
        let body = bytes(reply(&config_maps(), "/", format.media_type(), Shape::Watch).watch(events));
        let event = Codec::new().read_watch_file(body).unwrap().next_event().unwrap().unwrap();
        let status = Status::from_event(&event).unwrap();
        assert_eq!((status.reason(), status.message()), (Reason::Expired, "old"));
    }
    assert!(Status::from_event(&Event::bookmark("7")).is_err());
}

#[test]
fn another_servers_reason_and_token_are_kept() {
    let json = json!({
        "kind": "Status", "apiVersion": "v1", "metadata": {"continue": "next"},
        "status": "Failure", "reason": "Newer", "code": 410,
    });
    let status = Status::from_bytes(json.to_string()).unwrap();
    assert_eq!((status.reason(), status.continue_token()), (Reason::Unknown, Some("next")));
    assert_eq!(value(status.into()), json);
}

#[test]
fn what_is_no_status_is_refused() {
    for body in [
        "",
        "bad gateway",
        r#"{"kind":"Pod"}"#,
        r#"{"kind":"Status","code":7}"#,
        r#"{"kind":"Status","apiVersion":"a.io/v1"}"#,
    ] {
        assert!(Status::from_bytes(body).is_err(), "{body}");
    }
}

#[test]
fn a_resource_names_itself_by_its_plural_or_for_invalid_its_kind() {
    let (widgets, group) = (widgets(), "example.com");
    for (made, expected) in [
        (widgets.not_found("a"), Status::not_found(group, "widgets", "a")),
        (widgets.already_exists("a"), Status::already_exists(group, "widgets", "a")),
        (widgets.conflict("a", "b"), Status::conflict(group, "widgets", "a", "b")),
        (widgets.forbidden("a", "b"), Status::forbidden(group, "widgets", "a", "b")),
        (widgets.invalid("a", []), Status::invalid(group, "Widget", "a", [])),
    ] {
        assert_eq!(sent(made), sent(expected));
    }
}

#[test]
fn a_cause_is_spelt_as_in_apimachinery() {
    let none: [&str; 0] = [];
    #[rustfmt::skip]
    let cases = [
        (Cause::required("f", ""), "FieldValueRequired", "Required value"),
        (Cause::invalid_value("f", &json!(null), "no"), "FieldValueInvalid", "Invalid value: null: no"),
        (Cause::invalid_value("f", &json!("\u{1}é"), ""), "FieldValueInvalid", r#"Invalid value: "\x01é""#),
        (Cause::immutable("f", &json!(2e6)), "FieldValueInvalid", "Invalid value: 2e+06: field is immutable"),
        (Cause::wrong_type("f", &json!(true), "no"), "FieldValueTypeInvalid", "Invalid value: true: no"),
        (Cause::unsupported("f", &json!(3), ["a", ""]), "FieldValueNotSupported", r#"Unsupported value: 3: supported values: "a", """#),
        (Cause::unsupported("f", &json!([]), none), "FieldValueNotSupported", "Unsupported value: []"),
        (Cause::duplicate("f", &json!({"b": "<", "a": 1})), "FieldValueDuplicate", r#"Duplicate value: {"a":1,"b":"\u003c"}"#),
        (Cause::forbidden("f", "no"), "FieldValueForbidden", "Forbidden: no"),
        (Cause::not_found("f", &json!("a")).with_detail("gone"), "FieldValueNotFound", r#"Not found: "a": gone"#),
        (Cause::too_long("f", 1), "FieldValueTooLong", "Too long: may not be more than 1 byte"),
        (Cause::too_many("f", 3, 2), "FieldValueTooMany", "Too many: 3: must have at most 2 items"),
        (Cause::internal("f", "lost"), "InternalError", "Internal error: lost"),
    ];
    for (cause, reason, message) in cases {
        assert_eq!((cause.reason(), cause.field(), cause.message()), (reason, "f", message));
    }
}

#[test]
fn a_message_has_each_cause_once_and_brackets_around_several() {
    let message = |fields: &[&str]| {
        Status::invalid("", "Pod", "p", fields.iter().map(|&field| Cause::required(field, ""))).to_string()
    };
    assert_eq!(message(&["a", "a"]), r#"Pod "p" is invalid: a: Required value"#);
    assert_eq!(message(&["b", "a", "b"]), r#"Pod "p" is invalid: [b: Required value, a: Required value]"#);
}
