//! Lists and files are read one item at a time, and count what they hold.

use bytes::Bytes;
use kubecodec::object::Document;
use kubecodec::{Format, Limits, Representation};

use crate::support::*;

fn list_of(item: &str, count: usize, format: Format) -> Vec<u8> {
    let json = format!(r#"{{"kind":"PodList","apiVersion":"v1","items":[{}]}}"#, vec![item; count].join(","));
    let list = lenient().read_list(json, Format::Json).unwrap();
    write_list(&lenient().encoder(Representation::new(format)), &list).unwrap()
}

/// Each chunk is a new allocation, as from a file.
fn chunks(bytes: &[u8]) -> impl Iterator<Item = std::io::Result<Bytes>> {
    bytes.chunks(64 * KIB).map(|chunk| Ok(Bytes::copy_from_slice(chunk)))
}

#[test]
fn a_list_takes_little_more_than_its_json() {
    let pod =
        format!(r#"{{"spec":{{"containers":[{}]}}}}"#, [r#"{"name":"web","image":"nginx"}"#; 100].join(","));
    let codec = codec(Limits::new().with_object_size(16 * KIB));
    let pretty = lenient().encoder(Representation::new(Format::Json).with_pretty(true));
    let pretty =
        write_list(&pretty, &lenient().read_list(list_of(&pod, 300, Format::Json), Format::Json).unwrap());
    let texts = [Format::Json, Format::Yaml, Format::Cbor].map(|format| list_of(&pod, 300, format));
    for text in texts.into_iter().chain([pretty.unwrap()]) {
        let cap = 300 * pod.len() * 5 / 4 + 256 * KIB;
        let read = within(cap, || codec.file_reader(chunks(&text)).unwrap().next());
        assert!(matches!(read, Some(Ok(Document::List(list))) if list.items().len() == 300));
    }
}

#[test]
fn earlier_documents_are_not_kept() {
    let codec = codec(Limits::new().with_object_size(16 * KIB));
    let json = revision(&format!(r#"{{"a":"{}"}}"#, "x".repeat(KIB)));
    let cbor = body(&json, Format::Cbor, Place::Object);
    for one in [json.as_bytes(), format!("--- {json}\n").as_bytes(), &cbor] {
        let file = one.repeat(2000);
        let count =
            within(400 * KIB, || codec.file_reader(chunks(&file)).unwrap().map(Result::unwrap).count());
        assert_eq!(count, 2000);
    }
}

#[test]
fn items_that_share_an_anchor_each_have_the_object_limit() {
    let spec = "x".repeat(10 * KIB);
    let yaml = format!("items:\n- spec: &a {{a: {spec}}}\n{}kind: PodList\n", "- spec: *a\n".repeat(200));
    let limits = Limits::new().with_object_size(16 * KIB);
    let list = codec(limits).read_list(yaml.clone(), Format::Yaml).unwrap();
    let last = codec(limits).encoder(Representation::new(Format::Json)).object(&list.items()[200]).unwrap();
    assert_eq!(last, format!("{{\"kind\":\"Pod\",\"spec\":{{\"a\":\"{spec}\"}}}}\n"));

    let twice = yaml.replace("kind:", "- {a: *a, b: *a}\nkind:");
    assert_names(codec(limits).read_file(twice), "object size limit of 16384 bytes", ());
    let refused = within(2 * MIB, || codec(limits.with_list_aliases(MIB)).read_file(yaml));
    assert_names(refused, "list aliases limit of 1048576 bytes (Limits::with_list_aliases)", ());
}

#[test]
fn a_gzip_file_holds_so_many_documents_and_items() {
    let codec = codec(Limits::new().with_gzip_items(100));
    let files = |count: usize| {
        let rows = vec!["{}"; count - 1].join(",");
        let table = format!(r#"{{"kind":"Table","apiVersion":"meta.k8s.io/v1","rows":[{rows}]}}"#);
        let documents = [&b"{}"[..], b"--- {}\n", b"\xa0"].map(|one| one.repeat(count));
        let lists = Vec::from_iter(Format::all().map(|format| list_of("{}", count - 1, format)));
        documents.into_iter().chain(lists).chain([table.into_bytes()])
    };
    for (fits, over) in files(100).zip(files(101)) {
        codec.read_file(gzip(&fits)).unwrap();
        codec.read_file(over.clone()).unwrap();
        let limit = "gzip items limit of 100 documents and items (Limits::with_gzip_items)";
        assert_names(codec.read_file(gzip(&over)), limit, over[..9].escape_ascii().to_string());
    }
    for bomb in files(20_000) {
        let bomb = gzip(&bomb);
        assert_names(within(4 * MIB, || codec.read_file(bomb)), "gzip items limit", ());
    }
}
