//! Random objects of every kind.

use proptest::prelude::*;

use super::sample::{Generator, Sample};
use super::*;
use crate::format::{cbor, json, yaml};
use crate::testing::seeded;

fn sample_of_each_kind(seed: u64) -> impl Iterator<Item = (MessageId, Generator, Sample)> {
    SCHEMA.kinds().map(move |(.., id)| {
        let mut generator = Generator::new(seed ^ id.index() as u64);
        let sample = generator.message(&SCHEMA[id]);
        (id, generator, sample)
    })
}

fn assert_converts(name: &str, sample: &Sample) {
    for json in [&sample.json, &sample.shuffled_json] {
        assert!(strict().protobuf(name, json).unwrap() == sample.protobuf, "{name}: {json}");
    }
    for protobuf in [&sample.protobuf, &sample.shuffled_protobuf] {
        assert_eq!(strict().json(name, protobuf).unwrap(), sample.json, "{name}");
    }
}

fn through_yaml_and_cbor(id: MessageId, json: &str) -> String {
    let (mut text, mut binary, mut back) = (Vec::new(), Vec::new(), Vec::new());
    yaml::write_document(json.as_bytes(), &crate::limits::Limits::new(), &mut text).unwrap();
    let documents = yaml::read(str::from_utf8(&text).unwrap(), &Limits::new()).unwrap();
    cbor::write(&documents[0], Some((&SCHEMA, id)), &crate::limits::Limits::new(), &mut binary).unwrap();
    cbor::read(&binary, &crate::limits::Limits::new(), &mut back).unwrap();
    String::from_utf8(back).unwrap()
}

proptest! {
    // A seed cannot be shrunk to any purpose.
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(2) })]

    #[test]
    fn every_kind_converts_both_ways_in_any_order(seed: u64) {
        for (id, _, sample) in sample_of_each_kind(seed) {
            assert_converts(SCHEMA[id].name(), &sample);
        }
    }

    #[test]
    fn so_does_every_message(seed: u64) {
        for (index, message) in (0..).zip(SCHEMA.messages()) {
            assert_converts(message.name(), &Generator::new(seed ^ index).message(message));
        }
    }

    #[test]
    fn every_kind_survives_all_four_formats(seed: u64) {
        for (id, _, sample) in sample_of_each_kind(seed) {
            assert_eq!(stored(SCHEMA[id].name(), &through_yaml_and_cbor(id, &sample.json)), sample.json);
        }
    }

    #[test]
    fn repeating_every_key_changes_nothing(seed: u64) {
        for (id, _, Sample { json, shuffled_json, protobuf, .. }) in sample_of_each_kind(seed) {
            if let Some(members) = json.strip_prefix('{').filter(|&members| members != "}") {
                let twice = format!("{},{members}", &shuffled_json[..shuffled_json.len() - 1]);
                assert!(strict().protobuf(SCHEMA[id].name(), &twice).unwrap() == protobuf, "{twice}");
            }
        }
    }

    #[test]
    fn damaged_protobuf_gives_an_error_or_valid_json(seed: u64) {
        for (id, mut generator, sample) in sample_of_each_kind(seed) {
            for _ in 0..10.min(sample.protobuf.len()) {
                let mut damaged = sample.protobuf.clone();
                damaged[generator.below(sample.protobuf.len())] = generator.below(256) as u8;
                match (Transcoder { unknown: Unknown::Drop, ..strict() }).json(SCHEMA[id].name(), &damaged) {
                    Ok(text) => {
                        let mut compact = Vec::new();
                        json::compact(text.as_bytes(), &crate::limits::Limits::new(), &mut compact).unwrap();
                        assert_eq!(compact, text.as_bytes());
                    }
                    Err(error) => assert!(error.offset().is_some_and(|offset| offset <= damaged.len()), "{error}"),
                }
            }
        }
    }
}
