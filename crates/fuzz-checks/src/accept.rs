//! Accept headers, their rewriting and their write-back. The same bytes also serve as selectors.

use http::{HeaderValue, Request};
use kubecodec::endpoint::FieldSelector;
use kubecodec::negotiation::{
    Format, PatchType, accepts_gzip, negotiate_aggregated_discovery, negotiate_error, prefer, require,
    without_modifiers,
};
use kubecodec::{Filter, LabelSelector, ListOptions, Representation, Shape};

use crate::encode::open_offer;

pub fn check(input: &[u8]) {
    if let Ok(text) = str::from_utf8(input) {
        check_selectors(text);
    }
    let Ok(accept) = HeaderValue::from_bytes(input) else { return };
    let request = Request::get("/").header("accept", &accept).header("accept-encoding", &accept);
    let request = request.body(()).unwrap();
    _ = (
        accepts_gzip(request.headers()),
        negotiate_error(&request),
        negotiate_aggregated_discovery(&request),
    );
    _ = (Format::from_content_type(Some(&accept)), PatchType::from_content_type(Some(&accept)));

    for shape in [Shape::Object, Shape::List, Shape::Watch] {
        for choice in choices(&accept, shape) {
            let written = HeaderValue::try_from(choice.to_string()).unwrap();
            assert_eq!(choices(&written, shape).first(), Some(&choice), "{written:?}");
        }
    }
    check_rewriting(&accept);
}

fn choices(accept: &HeaderValue, shape: Shape) -> Vec<Representation> {
    let request = Request::get("/").header("accept", accept).body(()).unwrap();
    let offer = open_offer().with_max_accept_bytes(usize::MAX);
    match offer.with_max_filter_paths(usize::MAX).negotiate(&request, shape) {
        Ok(choices) => choices.iter().cloned().collect(),
        Err(refusal) => {
            assert_eq!(refusal.code(), 406);
            assert!(!refusal.to_string().contains(['\n', '\r']));
            Vec::new()
        }
    }
}

fn check_rewriting(accept: &HeaderValue) {
    let stripped = without_modifiers(accept);
    assert_eq!(without_modifiers(&stripped), stripped);
    for choice in choices(&stripped, Shape::Object) {
        assert_eq!(choice.filter(), &Filter::new(), "{stripped:?}");
    }
    let filter = Filter::without_managed_fields();
    choices(&prefer(Some(accept), &filter), Shape::Object);
    let required = require(Some(accept), &filter);
    for choice in choices(&required, Shape::Object) {
        assert!(choice.filter().omits_managed_fields() || choice.pins_managed_fields(), "{required:?}");
    }
}

fn check_selectors(text: &str) {
    _ = ListOptions::from_query(Some(text));
    if let Ok(selector) = text.parse::<LabelSelector>() {
        let twice: Result<LabelSelector, _> = format!("{text},{text}").parse();
        for value in [None, Some(""), Some("a"), Some("7")] {
            let matches = selector.matches(|_| value);
            assert!(matches || !selector.is_empty());
            assert!(twice.iter().all(|twice| twice.matches(|_| value) == matches));
        }
    }
    if let Ok(selector) = text.parse::<FieldSelector>() {
        let required = selector.required_value("a");
        assert!(!selector.matches(|_| Some("b")) || required.is_none_or(|value| value == "b"));
    }
}
