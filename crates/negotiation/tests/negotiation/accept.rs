//! Syntax, order, views and limits of Accept.

use kubecodec_negotiation::Format::{self, Cbor, Json, Protobuf, Yaml};
use kubecodec_negotiation::{MetaVersion, Offer, Shape, View};

use crate::{METADATA, METADATA_LIST, PROTOBUF, TABLE, best, open_offer, refusal};

fn format(accept: &str) -> Option<Format> {
    best(accept).map(|best| best.format())
}

fn formats(offer: &Offer, accept: &str, shape: Shape) -> Vec<Format> {
    let choices = offer.negotiate_accept(accept, shape);
    choices.map(|choices| choices.iter().map(|choice| choice.format()).collect()).unwrap_or_default()
}

#[test]
fn no_preference_gives_the_first_offered_format() {
    assert_eq!(formats(&Offer::new(), "", Shape::List), [Json]);
    assert_eq!(formats(&Offer::new().with_formats([Cbor, Yaml]), " \t", Shape::List), [Yaml]);
    assert_eq!(formats(&Offer::new().with_formats([Cbor, Yaml]), "", Shape::Watch), [Cbor]);
    assert_eq!(formats(&Offer::new().with_formats([]), "", Shape::List), []);
}

#[test]
fn media_ranges_are_read_leniently() {
    for accept in
        ["APPLICATION/Yaml", "\tapplication / yaml\t;a=b", "application/yaml/", ",x,a/b/c,application/yaml"]
    {
        assert_eq!(format(accept), Some(Yaml), "{accept}");
    }
    for accept in ["*", "*/*", "application/*"] {
        assert_eq!(formats(&Offer::new(), accept, Shape::List), Vec::from_iter(Format::all()), "{accept}");
    }
    for accept in
        [",", "json", "*/json", "text/*", "application/json/x", "application/json+a", "application/cbor-seq"]
    {
        assert_eq!(format(accept), None, "{accept}");
    }
}

#[test]
fn parameters_follow_goautoneg_and_rfc_9110() {
    let is_pretty = |parameters| best(&format!("application/json;{parameters}")).unwrap().is_pretty();
    for on in
        ["pretty=1", "PRETTY = 1", "pretty=1=", r#"pretty="\1""#, "pretty=0;pretty=1", "pretty=1;pretty=;as"]
    {
        assert!(is_pretty(on), "{on}");
    }
    for off in ["pretty=true", "pretty", "pretty=1=1", "pretty=1;pretty= ;a=b", r#"a="x;pretty=1;""#] {
        assert!(!is_pretty(off), "{off}");
    }
}

#[test]
fn only_a_closed_quote_protects_a_comma() {
    assert_eq!(format(r#"text/html;a="\",application/yaml,",application/cbor"#), Some(Cbor));
    assert_eq!(format(r#"text/html;a=",application/yaml"#), Some(Yaml));
}

#[test]
fn quality_orders_clauses_and_never_refuses_one() {
    let against_half = |q| format(&format!("application/json;q=0.5,application/yaml;{q}"));
    for higher in ["q=0.6", "Q=2", "q=1e1", "q=Inf", "q=", "q=\t0.6", "q=0;q=1"] {
        assert_eq!(against_half(higher), Some(Yaml), "{higher}");
    }
    for lower in ["q=0.5", "q=-1", "q=x", "q=NaN", "q= 0.9", "q=0.9 ;a=b"] {
        assert_eq!(against_half(lower), Some(Json), "{lower}");
    }
    assert_eq!(format("application/yaml;q=0"), Some(Yaml));
}

#[test]
fn the_later_clause_wins_when_each_beats_the_other() {
    assert_eq!(format("*/*,application/yaml;q=0.1"), Some(Yaml));
    assert_eq!(format("application/yaml;q=0.1,*/*"), Some(Json));
}

#[test]
fn choices_hold_each_usable_pair_once() {
    let accept = "application/cbor,application/cbor;a=b,application/json,*/*";
    assert_eq!(formats(&Offer::new(), accept, Shape::Object), [Cbor, Json, Yaml, Protobuf]);
    assert_eq!(formats(&Offer::new(), accept, Shape::Watch), [Cbor, Json, Protobuf]);
}

#[test]
fn a_view_needs_all_three_parameters() {
    let view = |parameters| best(&format!("application/json;{parameters}")).map(|best| best.view());
    assert_eq!(view(r#"v=v1beta1;AS="Table";g=meta.k8s.io"#), Some(View::Table(MetaVersion::V1beta1)));
    for bad in [
        "as=Table",
        "v=v1",
        "as=table;g=meta.k8s.io;v=v1",
        "as=Table;g=meta.k8s.io;v=v2",
        "sv=v2",
        "stream=x",
    ] {
        assert_eq!(view(bad), None, "{bad}");
    }
    assert_eq!(view("sv=v1;stream=watch;export=1"), Some(View::Full));
}

#[test]
fn each_view_has_its_own_formats() {
    let custom = Offer::new().with_formats([Json, Yaml, Cbor]);
    let all = |parameters, shape| formats(&custom, &format!("*/*;{parameters}"), shape);
    assert!(!custom.offers(Protobuf));
    assert_eq!(all("", Shape::Object), [Json, Yaml, Cbor]);
    assert_eq!(all("stream=watch", Shape::Object), [Json, Cbor]);
    assert_eq!(all(TABLE, Shape::List), [Json, Yaml]);
    assert_eq!(all(TABLE, Shape::Watch), [Json]);
    assert_eq!(all(METADATA_LIST, Shape::List), Vec::from_iter(Format::all()));
    assert_eq!(all(METADATA, Shape::Watch), [Json, Protobuf, Cbor]);
}

#[test]
fn a_view_that_does_not_fit_or_is_not_offered_skips_its_clause() {
    let cases = [
        (Offer::new(), METADATA, Shape::List),
        (Offer::new(), METADATA_LIST, Shape::Object),
        (Offer::new(), METADATA_LIST, Shape::Watch),
        (Offer::new().with_metadata(false), METADATA, Shape::Object),
        (Offer::new().with_table(false), TABLE, Shape::Object),
    ];
    for (offer, view, shape) in cases {
        assert_eq!(formats(&offer, &format!("application/json;{view},application/cbor"), shape), [Cbor]);
    }
}

#[test]
fn a_refusal_lists_what_is_offered_and_gives_each_reason_once() {
    let offer = Offer::new().with_formats([Yaml, Json]);
    assert_eq!(
        refusal(&offer, &format!("{PROTOBUF},text/html;sv=v2,application/cbor,*/*;omit=status")),
        "only the following media types are accepted: application/json, application/yaml (this resource does not \
         have the format asked for; this server does not allow omitting \"status\")"
    );
}

#[test]
fn each_limit_admits_its_value_and_names_itself_above_it() {
    type Header = fn(usize) -> String;
    let bytes: Header = |size| format!("*/*;a={}", "b".repeat(size - 6));
    let clauses: Header = |size| vec!["*/*"; size].join(",");
    let paths: Header = |size| format!("*/*,*/*;drop=a;omit=b;keep={}", vec!["c"; size - 2].join("+"));
    let cases = [
        (open_offer(), bytes, 16 * 1024, "max_accept_bytes"),
        (open_offer(), clauses, 64, "max_accept_clauses"),
        (open_offer(), paths, 64, "max_filter_paths"),
        (open_offer().with_max_accept_bytes(20), bytes, 20, "max_accept_bytes"),
        (open_offer().with_max_accept_clauses(100), clauses, 100, "max_accept_clauses"),
        (open_offer().with_max_filter_paths(3), paths, 3, "max_filter_paths"),
    ];
    for (offer, header, limit, name) in cases {
        assert!(offer.negotiate_accept(&header(limit), Shape::Object).is_ok(), "{name}");
        let message = refusal(&offer, &header(limit + 1));
        assert!(message.contains(name) && message.contains(&limit.to_string()), "{message}");
    }
}
