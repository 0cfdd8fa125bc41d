use std::io::Write;

use crate::support::*;

fn gzip(text: &str) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    gzip.finish().unwrap()
}

#[test]
fn each_limit_on_files_has_a_flag_that_its_error_names() {
    let padded = gzip(&format!("{WIDGET}{}", " ".repeat(100_000)));
    let aliased = "items:\n- &a {spec: 0123456789}\n- *a\n- *a\nkind: List\n";
    let cases = [
        ("--max-object-size", "50", "1Ki", WIDGET.into()),
        ("--max-nesting", "1", "2", WIDGET.into()),
        ("--max-list-aliases", "20", "1 MiB", aliased.into()),
        ("--max-gzip-items", "2", "3", gzip(&WIDGET.repeat(3))),
        ("--max-gzip-ratio", "2", "5000", padded),
    ];
    for (flag, low, enough, input) in cases {
        let small = if flag == "--max-gzip-ratio" { &["--max-object-size=1Ki"][..] } else { &[] };
        for command in [&["convert"][..], &["inspect"], &["serve", "-", "--listen=127.0.0.1:0"]] {
            assert_fails(&[command, small, &[flag, low]].concat(), &input, 1, &format!("({flag})"));
        }
        assert!(text(&[&["convert", flag, enough], small].concat(), &input).contains("spec"));
    }
}

#[test]
fn the_output_limit_fails_one_conversion_or_one_request() {
    assert_fails(&["convert", "-o", "yaml", "--max-output-size=40"], WIDGET, 1, "(--max-output-size)");
    let deep = WIDGET.replace('3', &format!("{}1{}", r#"{"a":"#.repeat(200), "}".repeat(200)));
    let server = Server::start(&["--max-output-size=8Ki", "-"], deep);
    let gear = "/apis/example.com/v1/namespaces/shop/widgets/gear";
    let refused = server.request("GET", gear, "application/yaml");
    assert!(refused.code >= 400 && String::from_utf8_lossy(&refused.body).contains("(--max-output-size)"));
    assert_eq!(server.get(gear).code, 200);
}

#[test]
fn a_size_that_is_no_size_is_bad_usage() {
    for size in ["1.5Gi", "16M", "", "99999999999999Gi"] {
        assert_fails(&["convert", "--max-object-size", size], WIDGET, 2, "as in 64Mi");
    }
}

#[test]
fn a_long_file_is_written_before_its_end_is_read() {
    let long = format!("{{\"a\":\"{}\"}}\n", "x".repeat(1 << 20)).repeat(20);
    let output = run(&["convert"], format!("{long}{{]"));
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains(&format!("at byte offset {} (line 21)", long.len() + 1)), "{said}");
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stdout.len() > long.len() / 2 && long.as_bytes().starts_with(&output.stdout));
    assert!(text(&["convert"], &long) == long);
}
