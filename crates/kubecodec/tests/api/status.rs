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
