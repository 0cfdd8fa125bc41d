//! Below the limits, memory grows in step with input plus output.

use kubecodec::{Format, Limits, Representation, Shape};

use crate::support::*;

/// A ConfigMap whose keys are out of order.
fn wide(keys: usize) -> String {
    let data: Vec<_> = (0..keys).map(|n| format!(r#""k{:06}":"v""#, n * 7919 % keys)).collect();
    format!(
        r#"{{"kind":"ConfigMap","apiVersion":"v1","metadata":{{"name":"a"}},"data":{{{}}}}}"#,
        data.join(",")
    )
}

/// `prepare` makes the work for a size, and the work tells how many bytes it read and wrote.
/// All allocations count, even freed ones, so that repeated copying shows.
fn check_growth<W: FnOnce() -> usize>(size: usize, case: impl std::fmt::Debug, prepare: impl Fn(usize) -> W) {
    let [small, large] = [size / 10, size].map(|size| {
        let (work, mut moved) = (prepare(size), 0);
        let allocated = allocation_counter::measure(|| moved = work()).bytes_total;
        allocated as f64 / moved as f64
    });
    assert!(
        large < 64.0 && large < 2.0 * small + 4.0,
        "{case:?}: {small:.1}, then {large:.1} bytes for each byte"
    );
}

#[test]
fn reading_a_map_of_100_000_keys() {
    let codec = &codec(Limits::new());
    for (format, place) in every_place() {
        // Items and events hold an object that is read in the same way.
        let keys = if matches!(place, Place::Object | Place::Request) { 100_000 } else { 10_000 };
        check_growth(keys, (format, place), |keys| {
            let body = body(&wide(keys), format, place);
            move || body.len() + read(codec, &body, format, place).unwrap().len()
        });
    }
}

#[test]
fn writing_a_map_of_100_000_keys() {
    let codec = &codec(Limits::new());
    let filtered =
        ["pretty=1", "omit=data.k000007", "keep=data"].map(|parameters| (Format::Json, parameters));
    for (format, parameters) in Format::all().map(|format| (format, "")).chain(filtered) {
        check_growth(100_000, (format, parameters), |keys| {
            let json = wide(keys);
            let (length, object) = (json.len(), codec.read_object(json, Format::Json).unwrap());
            let encoder = encoder(codec, format, parameters, Shape::Object).unwrap();
            move || length + encoder.object(&object).unwrap().len()
        });
    }
}

#[test]
fn a_list_of_5000_items_there_and_back() {
    let codec = &codec(Limits::new());
    for format in Format::all() {
        check_growth(5000, format, |count| {
            let items = vec![wide(10); count].join(",");
            let json = format!(r#"{{"kind":"ConfigMapList","apiVersion":"v1","items":[{items}]}}"#);
            move || {
                let (length, list) = (json.len(), codec.read_list(json, Format::Json).unwrap());
                let body = write_list(&codec.encoder(Representation::new(format)), &list).unwrap();
                let moved = length + body.len();
                assert_eq!(codec.read_list(body, format).unwrap().items().len(), count);
                moved
            }
        });
    }
}

#[test]
fn a_list_that_waits_for_its_reader_holds_no_more_than_a_few_mib() {
    let json =
        format!(r#"{{"kind":"ConfigMap","apiVersion":"v1","data":{{"a":"{}"}}}}"#, "b".repeat(100_000));
    let resource = kubecodec::Resource::builder("", "v1", "ConfigMap").build();
    let list =
        resource.list(kubecodec::ListMeta::new("7"), vec![kubecodec::Object::from_json(json).unwrap(); 200]);
    for format in [Format::Json, Format::Yaml, Format::Cbor, Format::Protobuf] {
        let encoder = encoder(&codec(Limits::new()), format, "", kubecodec::Shape::List).unwrap();
        within(4 * MIB, || encoder.list(&list).unwrap().next().unwrap().unwrap());
    }
}

#[test]
fn the_columns_of_a_row_share_one_work_limit() {
    use kubecodec::{Column, ColumnType, Columns, Object, Resource, Shape};
    let object = Object::from_json(format!(r#"{{"spec":[{}{{}}]}}"#, r#"{"a":1},"#.repeat(10_000))).unwrap();
    let head = http::Request::get("/").header("accept", "application/json;as=Table;g=meta.k8s.io;v=v1");
    let head = head.body(()).unwrap();
    for (path, count, code) in [("..x", 3, 200), (".spec.x", 500, 200), ("..x", 500, 500)] {
        let columns = Columns::from_paths(vec![(Column::new("X", ColumnType::String), path); count]).unwrap();
        let resource = Resource::builder("example.com", "v1", "Kite").columns(columns).build();
        assert_eq!(
            resource.negotiate(&head, Shape::Object).unwrap().object(&object).status(),
            code,
            "{path}"
        );
    }
}
