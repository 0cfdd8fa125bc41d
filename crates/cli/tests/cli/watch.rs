use std::io::Write;

use kubecodec_harness::Process;
use serde_json::Value;

use crate::support::*;

fn event(object: &str) -> String {
    format!("{{\"type\":\"ADDED\",\"object\":{}}}\n", object.trim_end())
}

#[test]
fn each_event_is_written_before_the_next_arrives() {
    for format in ["json", "protobuf", "cbor"] {
        let frame = bytes(&["convert", "--watch", "-o", format, "--show-managed-fields=v1"], event(SECRET));
        let (mut command, mut stdin) = piped(&["convert", "--watch", "-o", "json"]);
        let mut child = Process::start(&mut command);
        for _ in 0..3 {
            frame.chunks(3).for_each(|piece| stdin.write_all(piece).unwrap());
            assert_eq!(
                block_on(child.line()).parse::<Value>().unwrap(),
                event(TRIMMED_SECRET).parse::<Value>().unwrap()
            );
        }
        drop(stdin);
        assert!(block_on(child.wait()).success());
    }
}

#[test]
fn a_saved_watch_may_be_compressed_or_wide() {
    let saved = event(SECRET).repeat(2);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(saved.as_bytes()).unwrap();
    let wide = format!("\u{feff}{saved}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for spelling in [gzip.finish().unwrap(), wide, format!("\u{feff}\n{saved}").into_bytes()] {
        assert_eq!(text(&["convert", "--watch"], spelling), event(TRIMMED_SECRET).repeat(2));
    }
}

#[test]
fn a_broken_event_fails_after_the_good_ones() {
    let output = run(&["convert", "--watch"], event(WIDGET) + &event(WIDGET)[..30]);
    assert_eq!((output.status.code(), output.stdout), (Some(1), event(WIDGET).into_bytes()));
    assert!(String::from_utf8_lossy(&output.stderr).contains("standard input: event 2: truncated"));
}

#[test]
fn formats_that_the_events_lack_are_skipped_or_refused() {
    let accept = format!("application/yaml,{PROTOBUF},application/json");
    assert_eq!(text(&["convert", "--watch", "--accept", &accept], event(WIDGET)), event(WIDGET));
    assert_fails(&["convert", "--watch", "-o", "yaml"], event(WIDGET), 1, "a watch has no YAML form");
    assert_fails(&["convert", "--watch"], "", 1, "the input is empty");
}
