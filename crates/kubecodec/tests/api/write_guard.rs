//! A write that carries the guard is refused, however it is spelt.

use std::io::Write;

use bytes::Bytes;
use http::Request;
use kubecodec::{Codec, Filter, Format, Object, Representation};

fn check(content_type: &str, body: Bytes) -> Result<(), u16> {
    let request = Request::put("/api/v1/pods/p").header("content-type", content_type).body(()).unwrap();
    Codec::new().check_write_guard(&request, body).map_err(|status| status.code().as_u16())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn the_guard_is_found_in_every_format_and_patch() {
    let codec = Codec::new();
    let pod = Object::from_json(r#"{"kind":"Pod","apiVersion":"v1","spec":{"nodeName":"n"}}"#).unwrap();
    let patches = [
        ("application/apply-patch+yaml", Format::Yaml),
        ("application/apply-patch+cbor", Format::Cbor),
        ("application/merge-patch+json", Format::Json),
    ];
    for (content_type, format) in Format::all().map(|format| (format.media_type(), format)).chain(patches) {
        let body =
            |filter| codec.encoder(Representation::new(format).with_filter(filter)).object(&pod).unwrap();
        let partial = body(Filter::new().keep("spec".parse().unwrap()));
        assert_eq!(check(content_type, body(Filter::without_managed_fields())), Ok(()), "{content_type}");
        assert_eq!(check(content_type, gzip(&partial).into()), Err(422), "{content_type}");
        assert_eq!(check(content_type, partial), Err(422), "{content_type}");
    }
    for (body, expected) in [
        (
            r#"{"metadata":{"annotations":{"kubecodec\/partial\u002fdo-not-write":""}},"metadata":{}}"#,
            Err(422),
        ),
        (
            r#"[{"op":"add","path":"/metadata/annotations/kubecodec~1partial~1do-not-write","value":""}]"#,
            Err(422),
        ),
        (
            r#"[{"op":"add","path":"/metadata","value":{"annotations":{"kubecodec/partial/do-not-write":""}}}]"#,
            Err(422),
        ),
        (r#"[{"op":"add","path":"/data","value":{"kubecodec/partial/do-not-write":""}}]"#, Ok(())),
        (r#"{"data":{"note":"kubecodec/partial/do-not-write"}}"#, Ok(())),
        ("{malformed", Ok(())),
    ] {
        assert_eq!(check("application/json-patch+json", body.into()), expected, "{body}");
    }
}

#[test]
fn json_that_is_not_utf_8_is_read_as_go_reads_it() {
    for (parent, expected) in [("annotations", Err(422)), ("labels", Ok(()))] {
        for key in [r"kubecodec\/partial\/do-not-write", r"\u006bubecodec/partial\u002Fdo-not-write"] {
            let head = format!(r#"{{"metadata":{{"{parent}":{{"{key}":"true"}}}},"status":{{"city":"K"#);
            let body = [head.as_bytes(), b"\xf6ln\"}}"].concat();
            assert_eq!(check("application/json", body.into()), expected, "{parent} {key}");
        }
    }
}

#[test]
fn nothing_after_the_first_yaml_document_hides_the_guard() {
    for rest in ["", "---\nother: 1\n", "---\n[unclosed\n"] {
        for (key, expected) in [(r"kubecodec\/partial\/do-not-write", Err(422)), ("note", Ok(()))] {
            let text = format!("\u{feff}metadata:\n  annotations:\n    \"{key}\": x\n{rest}");
            let wide = [u16::to_le_bytes, u16::to_be_bytes]
                .map(|unit| text.encode_utf16().flat_map(unit).collect::<Vec<_>>());
            for body in wide.into_iter().chain([text.clone().into()]) {
                assert_eq!(check("application/yaml", body.into()), expected, "{text}");
            }
        }
    }
}
