//! Folders and archives.

use std::fs;
use std::io::{Cursor, Write};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::*;

type Files = Vec<(&'static str, Vec<u8>)>;

fn pod(name: &str, version: u32) -> Vec<u8> {
    let metadata = json!({"name": name, "namespace": "shop", "resourceVersion": version.to_string()});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}).to_string().into()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn tar(files: &Files) -> tar::Builder<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive
}

/// The same files as a folder, a tar, a tar.gz and a zip, with names that do not tell which.
fn every_form(files: &Files) -> (TempDir, [String; 4]) {
    let root = TempDir::new().unwrap();
    let paths = ["a", "b", "c", "d"].map(|name| root.path().join(name));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        fs::create_dir_all(paths[0].join(name).parent().unwrap()).unwrap();
        fs::write(paths[0].join(name), bytes).unwrap();
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    let tar = tar(files).into_inner().unwrap();
    for (path, bytes) in paths[1..].iter().zip([tar.clone(), gzip(&tar), zip.finish().unwrap().into_inner()])
    {
        fs::write(path, bytes).unwrap();
    }
    (root, paths.map(|path| path.display().to_string()))
}

fn dump() -> Files {
    let marked = |name: &str, log: &str| {
        let title = format!("logs for container {name} of pod shop/web ====\n");
        format!("==== START {title}{log}==== END {title}")
    };
    vec![
        (".git/config", "[core".into()),
        ("README.md", "Some: notes: here".into()),
        ("comments.yaml", "---\n# nothing\n".into()),
        ("half.yaml", [&pod("lost", 1)[..], b"\n---\n[broken"].concat()),
        ("new.json.gz", gzip(&pod("web", 10))),
        ("old.json", pod("web", 9)),
        ("secret.json", SECRET.into()),
        ("shop/._web", b"\0\x05\x16\x07".into()),
        ("shop/pods/db/main/main/logs/previous.log", "crashed\n".into()),
        ("shop/web/logs.txt", (marked("app", "one\ntwo\nthree") + &marked("side", "")).into()),
        ("values.yaml", "replicas: 3".into()),
    ]
}

#[test]
fn every_form_gives_the_same_objects_and_names_what_it_skips() {
    let (_root, paths) = every_form(&dump());
    let expected = [&pod("web", 10)[..], b"\n", &pod("web", 9), b"\n", TRIMMED_SECRET.as_bytes()].concat();
    for path in &paths {
        let output = run(&["convert", path], "");
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), &output.stdout), (Some(1), &expected), "{said}");
        for (line, name) in said.lines().zip([
            "README.md: invalid YAML",
            "half.yaml: invalid YAML",
            "values.yaml: it has no kind",
        ]) {
            assert!(line.contains(&format!("skipped {path}/{name}")), "{said}");
        }
        assert!(said.contains("converted 4 files (3 more skipped)\n") && said.lines().count() == 5, "{said}");
        assert_fails(&["convert", "--strict", path], "", 1, "README.md: invalid YAML");
    }
    for archive in &paths[1..] {
        assert_eq!(run(&["convert"], fs::read(archive).unwrap()).stdout, expected);
    }
    let [secret, comments, notes] =
        ["secret.json", "comments.yaml", "README.md"].map(|name| format!("{}/{name}", paths[0]));
    assert_eq!(text(&["convert", &comments, &secret], ""), TRIMMED_SECRET);
    assert_fails(&["convert", &comments], "", 1, "the input is empty");
    assert_fails(&["convert", &secret, &notes], "", 1, "README.md: invalid YAML");
}

#[test]
fn convert_fails_for_a_broken_manifest_but_not_for_a_file_that_is_none() {
    for (name, text, code) in [
        ("z.yaml", "kind: [Pod", 1),
        ("z.YML", "apiVersion:v1\nkind:Pod", 1),
        ("z.json", r#"{"kind": "Po"#, 1),
        ("z.yaml", "apiVersion: v1\nmetadata: {name: a}", 1),
        ("z.yaml", "size: 1\n---\nkind: Pod", 1),
        ("z", "kind: Pod\n---\n[", 1),
        ("z.yaml", "apiVersion: v2\nname: chart", 0),
        ("z.yaml", "- {op: remove, path: /spec}", 0),
        ("z.json", "[1, 2]", 0),
        ("z.txt", "kind: [Pod", 0),
    ] {
        let (_root, paths) = every_form(&vec![("a.json", WIDGET.into()), (name, text.into())]);
        for path in &paths {
            let output = run(&["convert", path], "");
            assert_eq!((output.status.code(), &*output.stdout), (Some(code), WIDGET.as_bytes()), "{text}");
        }
    }
}

#[test]
fn a_writable_server_skips_what_it_cannot_store_unless_that_is_named() {
    for (api_version, kind, metadata) in [
        ("policy/v1beta1", "PodSecurityPolicy", json!({"name": "a", "uid": "1"})),
        ("v1", "ConfigMap", json!({"name": "a/b"})),
        ("v1", "ConfigMap", json!({"name": "a", "namespace": "No good"})),
    ] {
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}).to_string();
        let (_root, [folder, ..]) = every_form(&vec![("a.json", object.into()), ("b.json", SECRET.into())]);
        let mut server = Server::start(&["--writable", &folder], "");
        assert_eq!(server.get("/api/v1/secrets").names(), ["key"]);
        server.process.kill();
        let said = std::io::read_to_string(server.process.take_stderr()).unwrap();
        assert!(said.contains(&format!("skipped {folder}/a.json: ")), "{said}");
        assert!(said.contains("Serving 1 object (1 more skipped)"), "{said}");
        for rest in [&["--strict", &folder][..], &[&format!("{folder}/a.json")]] {
            assert_fails(&[&["serve", "--listen=0", "--writable"], rest].concat(), "", 1, "a.json: ");
        }
    }
}

#[test]
fn a_dump_is_served_with_its_newest_copies_and_its_logs() {
    let (_root, paths) = every_form(&dump());
    for path in &paths {
        let mut server = Server::start(&[path], "");
        assert_eq!(server.get("/api/v1/pods").json()["items"][0]["metadata"]["resourceVersion"], "10");
        let log = |rest: &str| server.get(&format!("/api/v1/namespaces/shop/pods/{rest}"));
        for (rest, expected) in [
            ("web/log?container=app", "one\ntwo\nthree"),
            ("web/log?container=app&tailLines=2&limitBytes=5", "two\nt"),
            ("web/log?container=side", ""),
            ("db/log?previous=true", "crashed\n"),
        ] {
            assert_eq!(log(rest).text(), expected);
        }
        assert!(log("web/log").text().contains(r#"[\"app\", \"side\"]"#));
        server.process.kill();
        let said = std::io::read_to_string(server.process.take_stderr()).unwrap();
        assert!(
            said.contains(
                "Serving 2 objects of 2 kinds from 4 files (3 more skipped), and the logs of 2 pods"
            ),
            "{said}"
        );
    }
}

#[test]
fn of_two_manifests_in_a_folder_the_later_is_served() {
    let (_root, [folder, ..]) =
        every_form(&vec![("a.json", WIDGET.into()), ("b.json", WIDGET.replace('3', "4").into())]);
    assert_eq!(
        Server::start(&[&folder], "").get("/apis/example.com/v1/widgets").json()["items"][0]["spec"]["size"],
        4
    );
    assert_fails(&["serve", "--listen=0", "--strict", &folder], "", 1, "is a duplicate");
}

#[test]
fn inspect_tells_what_fills_a_dump() {
    let (_root, [folder, ..]) = every_form(&dump());
    let report: Value = serde_json::from_slice(&run(&["inspect", "-o", "json", &folder], "").stdout).unwrap();
    let (pods, secret) = (pod("web", 9).len() + pod("web", 10).len(), SECRET.len() - 1);
    assert_eq!(
        report["kinds"],
        json!({"Pod": {"objects": 2, "bytes": pods}, "Secret": {"objects": 1, "bytes": secret}})
    );
    assert_eq!(report["namespaces"], json!({"shop": {"objects": 3, "bytes": pods + secret}}));
    assert_eq!(
        report["largest"][0],
        json!({"kind": "Secret", "namespace": "shop", "name": "key", "bytes": secret})
    );
    assert_eq!([&report["files"], &report["skipped"]], [4, 3]);
    let text = String::from_utf8(run(&["inspect", &folder], "").stdout).unwrap();
    assert!(
        text.contains("By namespace\n  shop (3) ") && text.contains("Largest objects\n  Secret shop/key "),
        "{text}"
    );
}

#[test]
fn archives_obey_the_limits_and_damage_is_an_error() {
    let padded = [&pod("web", 1)[..], &[b' '; 2_000_000]].concat();
    let (_root, paths) = every_form(&vec![("a.json", padded.clone())]);
    let (_nested, nested) = every_form(&vec![("a.json.gz", gzip(&padded))]);
    for path in [&paths[2], &paths[3], &nested[1]] {
        assert_fails(&["convert", "--max-object-size=1Mi", path], "", 1, "(--max-gzip-ratio)");
        assert_eq!(run(&["convert", path], "").status.code(), Some(0));
    }
    let (_root, paths) = every_form(&vec![("a.json", SECRET.repeat(20).into())]);
    for path in &paths[1..] {
        assert_fails(&["convert", "--max-gzip-items=5", path], "", 1, "(--max-gzip-items)");
        let whole = fs::read(path).unwrap();
        assert_fails(&["convert"], &whole[..whole.len().min(1000) - 4], 1, "standard input: ");
    }
}

#[cfg(unix)]
#[test]
fn links_are_not_followed() {
    let (outside, files) = (file(SECRET), vec![("a.json", WIDGET.into())]);
    let ((_root, [folder, ..]), mut archive) = (every_form(&files), tar(&files));
    std::os::unix::fs::symlink(&outside, format!("{folder}/link.json")).unwrap();
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Symlink);
    header.set_size(0);
    archive.append_link(&mut header, "link.json", &outside).unwrap();
    for output in [run(&["convert", &folder], ""), run(&["convert"], archive.into_inner().unwrap())] {
        assert_eq!(output.stdout, WIDGET.as_bytes());
        assert!(String::from_utf8_lossy(&output.stderr).contains("link.json: it is a link"), "{output:?}");
    }
}
