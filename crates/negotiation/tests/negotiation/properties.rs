//! Seeded properties.

use std::hash::{BuildHasher, RandomState};

use http::HeaderValue;
use kubecodec_negotiation::{
    FieldPath, Filter, Format, MetaVersion, Offer, Representation, Shape, View, negotiate_error, prefer,
    require, without_modifiers,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{METADATA, PROTOBUF, TABLE, best, open_offer};

fn field_path() -> impl Strategy<Value = FieldPath> {
    let common =
        select(&["a", "b", "metadata", "managedFields", "lastApplied", "name"][..]).prop_map(String::from);
    vec(prop_oneof![4 => common, 1 => "(?s).{1,5}"], 1..4).prop_map(|names| FieldPath::new(names).unwrap())
}

fn omitting(paths: &[FieldPath]) -> Filter {
    paths.iter().fold(Filter::new(), |filter, path| filter.clone().omit(path.clone()).unwrap_or(filter))
}

fn filter() -> impl Strategy<Value = Filter> {
    (vec(field_path(), 0..4), vec(field_path(), 0..3), proptest::option::of("(?s).{0,5}")).prop_map(
        |(omitted, kept, manager)| {
            manager
                .into_iter()
                .fold(kept.into_iter().fold(omitting(&omitted), Filter::keep), Filter::with_manager)
        },
    )
}

/// A header without modifiers.
fn plain_header() -> impl Strategy<Value = HeaderValue> {
    let range =
        select(&["application/json", "application/yaml", PROTOBUF, "application/*", "*/*", "text/html"][..]);
    let parameter = select(&["q=0.1", "q=0.9", "q=0", "pretty=1", "sv=v2", "a=\",\"", TABLE, METADATA][..]);
    let clause =
        (range, vec(parameter, 0..3)).prop_map(|(range, rest)| [vec![range], rest].concat().join(";"));
    vec(clause, 1..6).prop_map(|clauses| clauses.join(", ").parse().unwrap())
}

fn all_choices(offer: &Offer, accept: &HeaderValue) -> Vec<Representation> {
    let choices = offer.negotiate_accept(accept.to_str().unwrap(), Shape::Object);
    choices.map(|choices| choices.iter().cloned().collect()).unwrap_or_default()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(406),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1000)
    })]

    #[test]
    fn a_representation_negotiates_back_to_itself(
        format in select(Vec::from_iter(Format::all())),
        view in select(&[View::Full, View::Metadata(MetaVersion::V1), View::Table(MetaVersion::V1beta1)][..]),
        (pretty, stream) in any::<(bool, bool)>(),
        filter in filter(),
    ) {
        let wanted =
            Representation::new(format).with_view(view).with_pretty(pretty).with_stream(stream).with_filter(filter);
        let exists = !matches!((view, format), (View::Table(_), Format::Protobuf | Format::Cbor));
        let header = HeaderValue::try_from(wanted.to_string()).unwrap();
        prop_assert_eq!(best(header.to_str().unwrap()), exists.then_some(wanted));
    }

    #[test]
    fn order_and_repeats_do_not_change_a_filter(paths in vec(field_path(), 0..8)) {
        let again: Vec<_> = paths.iter().rev().chain(&paths).cloned().collect();
        let (one, other, hasher) = (omitting(&paths), omitting(&again), RandomState::new());
        prop_assert_eq!(hasher.hash_one(&one), hasher.hash_one(&other));
        prop_assert_eq!(one, other);
    }

    #[test]
    fn a_filter_holds_exactly_the_outermost_paths(paths in vec(field_path(), 0..8)) {
        let is_below = |path: &FieldPath, parent: &FieldPath| {
            path != parent && path.segments().take(parent.segments().len()).eq(parent.segments())
        };
        let outermost = paths.iter().filter(|path| !paths.iter().any(|parent| is_below(path, parent)));
        let expected: std::collections::BTreeSet<_> = outermost.collect();
        let filter = paths.iter().cloned().fold(Filter::new(), Filter::keep);
        prop_assert!(filter.kept().iter().eq(expected));
    }

    #[test]
    fn clauses_are_ordered_by_moving_each_left_while_it_wins(clauses in vec((0..3usize, 0..4u8), 1..64)) {
        const RANGES: [&str; 3] = ["*/*", "application/*", "application/json"];
        let header = clauses.iter().enumerate().map(|(n, &(range, q))| format!("{};q={q};manager={n}", RANGES[range]));
        let mut order: Vec<_> = (0..clauses.len()).collect();
        for mut at in 1..order.len() {
            let beats = |a: usize, b: usize| clauses[a].0 > clauses[b].0 || clauses[a].1 > clauses[b].1;
            while at > 0 && beats(order[at], order[at - 1]) {
                order.swap(at, at - 1);
                at -= 1;
            }
        }
        let offer = open_offer().with_formats([Format::Json]);
        let choices = all_choices(&offer, &header.collect::<Vec<_>>().join(",").parse().unwrap());
        let found: Vec<usize> = choices.iter().map(|choice| choice.filter().manager().unwrap().parse().unwrap()).collect();
        prop_assert_eq!(found, order);
    }

    #[test]
    fn builders_keep_the_callers_choices(accept in plain_header(), filter in filter()) {
        let plain = all_choices(&open_offer(), &accept);
        let filtered: Vec<_> = plain.iter().map(|choice| choice.clone().with_filter(filter.clone())).collect();
        let (preferred, required) = (prefer(Some(&accept), &filter), require(Some(&accept), &filter));

        prop_assert_eq!(all_choices(&open_offer(), &preferred).into_iter().next(), filtered.first().cloned());
        prop_assert_eq!(all_choices(&open_offer(), &required), filtered);
        prop_assert_eq!(&all_choices(&open_offer(), &without_modifiers(&preferred)), &plain);
        if filter.is_free_form() {
            prop_assert_eq!(all_choices(&Offer::new(), &preferred), plain);
            prop_assert!(all_choices(&Offer::new(), &required).is_empty());
        }
    }

    #[test]
    fn any_header_gives_a_406_or_choices_that_round_trip(
        pieces in vec(select(vec![
            &b"*/*"[..], b"*/*;", b"application/json;", b",", b";", b"=", b"\"", b"\\", b" ", b"\t", b"+", b".", b"%",
            b"2E", b"\xff", b"/", b"omit=", b"keep=", b"drop=", b"manager=", b"managedFields=v1", b"q=", b"a",
        ]), 0..16),
    ) {
        let accept = HeaderValue::from_bytes(&pieces.concat()).unwrap();
        let preferred = prefer(Some(&accept), &Filter::without_managed_fields());
        for accept in [without_modifiers(&accept), preferred, accept] {
            let request = http::Request::get("/").header("accept", accept).body(()).unwrap();
            match open_offer().negotiate(&request, Shape::Object) {
                Ok(choices) => {
                    prop_assert_eq!(best(&choices.best().to_string()), Some(choices.best().clone()));
                    prop_assert!(negotiate_error(&request).is_some());
                }
                Err(refusal) => prop_assert_eq!(refusal.code(), 406),
            }
        }
    }
}
