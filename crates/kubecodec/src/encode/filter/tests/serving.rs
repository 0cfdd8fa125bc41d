//! Lists, Tables, watches and the cache.

use serde_json::json;

use super::*;
use crate::encode::table::{Column, ColumnType, Columns};
use crate::endpoint::resource::Resource;
use crate::object::status::Status;
use crate::object::{Cache, Event, INITIAL_EVENTS_END, ListMeta};

const KEEP: &str = "keep=spec.nodeName";

fn pods(codec: Codec) -> Resource {
    let columns = Columns::from_paths([(Column::new("Phase", ColumnType::String), ".status.phase")]).unwrap();
    Resource::builder("", "v1", "Pod").columns(columns).codec(codec).build()
}

fn list_body(pods: &Resource, pod: &Object, asked: Representation) -> Vec<u8> {
    let list = pods.list(ListMeta::new("9").with_continue("more"), [pod.clone(), pod.clone()]);
    pods.encoder(asked).list(&list).unwrap().flat_map(Result::unwrap).collect()
}

fn frame(codec: Codec, accept: &str, event: &Event) -> Bytes {
    let mut watch = pods(codec).encoder(asked(accept, Shape::Watch)).events().unwrap();
    watch.encode(event).unwrap().next().unwrap()
}

#[test]
fn list_items_are_filtered_and_list_metadata_is_not() {
    let pods = pods(Codec::new());
    let expected = object(&text(pods.codec(), &object(POD), KEEP));
    for pod in [object(POD), as_protobuf(&object(POD))] {
        for format in [Format::Json, Format::Yaml, Format::Cbor, Format::Protobuf] {
            let read = |pod, accept: &str| {
                let body = list_body(&pods, pod, asked(accept, Shape::List).with_format(format));
                let list = pods.codec().read_list(body, format).unwrap();
                let json = pods.encoder(Representation::new(Format::Json)).list(&list).unwrap();
                tree(json.flat_map(Result::unwrap).collect::<Vec<_>>())
            };
            let list = read(&pod, &format!("{JSON};{KEEP}"));
            assert_eq!(list, read(&expected, JSON));
            assert_eq!(list["metadata"], json!({"resourceVersion": "9", "continue": "more"}));
        }
    }
}

#[test]
fn cells_come_from_the_whole_object_and_row_objects_are_filtered() {
    let pods = pods(unguarded());
    let table = |parameters| {
        asked(&format!("{JSON};{TABLE};{parameters}"), Shape::List).with_include_object(IncludeObject::Object)
    };
    for pod in [object(POD), as_protobuf(&object(POD))] {
        let made = tree(list_body(&pods, &pod, table(KEEP)));
        assert_eq!(made["rows"][1]["cells"].as_array().unwrap().last().unwrap(), "Running");
        assert_eq!(made["rows"][1]["object"], tree(filtered(POD, KEEP)));

        let whole = list_body(&pods, &pod, table(""));
        let existing = pods.codec().read_list(whole.clone(), Format::Json).unwrap();
        let passed = unguarded().encoder(table(KEEP)).list(&existing).unwrap();
        assert_eq!(tree(passed.flat_map(Result::unwrap).collect::<Vec<_>>()), made);
        assert_eq!(tree(text(&unguarded(), &Object::from_json(whole).unwrap(), KEEP)), made);
    }
}

#[test]
fn bookmarks_and_statuses_are_not_filtered() {
    let status = Status::expired("too old");
    for clause in
        [JSON.to_owned(), PROTOBUF.to_owned(), format!("{JSON};{METADATA}"), format!("{JSON};{TABLE}")]
    {
        let both = |event| {
            [format!("{clause};{KEEP}"), clause.clone()].map(|accept| frame(Codec::new(), &accept, &event))
        };
        for event in [Event::bookmark("9"), Event::error(&status)] {
            let [filtered, whole] = both(event);
            assert_eq!(filtered, whole);
        }
        let [filtered, whole] = both(Event::initial_events_end("9"));
        assert_eq!(filtered, whole);
        assert!(String::from_utf8_lossy(&filtered).contains(INITIAL_EVENTS_END));
    }
    let json = String::from_utf8(status.to_json()).unwrap();
    assert_eq!(text(&Codec::new(), &object(&json), KEEP), json.trim_end());
}

#[test]
fn an_event_is_encoded_once_for_all_who_ask_the_same() {
    let (event, codec) = (Event::added(object(POD)), || Codec::new().with_cache(Cache::new(0)));
    let first = frame(codec(), &format!("{JSON};keep=spec.nodeName+status"), &event);
    assert_eq!(tree(&first)["object"]["spec"], json!({"nodeName": "n"}));
    let second = frame(codec(), &format!("{JSON};keep=status.phase+status+spec.nodeName"), &event);
    assert_eq!(first.as_ptr(), second.as_ptr());
}

#[test]
fn watchers_with_other_settings_get_their_own_bytes() {
    let (event, accept) = (Event::added(object(POD)), format!("{JSON};manager=me"));
    let codecs =
        [unguarded().with_write_guard(true), unguarded(), unguarded().with_apply_configuration(true)];
    let lengths = codecs.map(|codec| frame(codec, &accept, &event).len());
    assert!(lengths[0] > lengths[1] && lengths[1] > lengths[2]);
}

#[test]
fn distinct_filters_leave_the_cache_as_it_was() {
    let cache = Cache::new(1 << 30);
    let (pods, pod) = (pods(Codec::new().with_cache(cache.clone())), as_protobuf(&object(POD)));
    list_body(&pods, &pod, asked(&format!("{JSON};{TABLE}"), Shape::List));
    let size = cache.bytes();
    assert!(size > 0);
    for number in 0..10_000 {
        let clause = [JSON, PROTOBUF, &format!("{JSON};{TABLE}")][number % 3].to_owned();
        let accept = format!("{clause};{}=x{number}", ["omit", "keep", "manager", "keep"][number % 4]);
        pods.encoder(asked(&accept, Shape::Object)).object(&pod).unwrap();
        if number < 100 {
            list_body(&pods, &pod, asked(&accept, Shape::List));
        }
    }
    assert_eq!(cache.bytes(), size);
}
