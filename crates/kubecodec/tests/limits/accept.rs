//! The three limits on an Accept header.

use kubecodec::{AllowedFilters, Offer, Shape};

use crate::support::*;

fn check(limit: usize, name: &str, header: impl Fn(usize) -> String) {
    let offer = Offer::new().with_filters(AllowedFilters::any());
    let at_limit = header(limit);
    within(256 * KIB, || offer.negotiate_accept(&at_limit, Shape::Object)).unwrap();
    for count in [limit + 1, 100_000] {
        let accept = header(count);
        let refused = within(64 * KIB, || offer.negotiate_accept(&accept, Shape::Object));
        assert_eq!(refused.as_ref().unwrap_err().code(), 406);
        assert_names(refused, if accept.len() > 16 * KIB { "max_accept_bytes" } else { name }, count);
    }
}

#[test]
fn bytes() {
    check(16 * KIB, "max_accept_bytes", |count| format!("*/*;a={}", "b".repeat(count - "*/*;a=".len())));
}

#[test]
fn clauses() {
    check(64, "max_accept_clauses", |count| vec!["application/json"; count].join(","));
}

#[test]
fn filter_paths() {
    let paths = |count| (0..count).map(|n| format!("spec.f{n}")).collect::<Vec<_>>().join("+");
    check(64, "max_filter_paths", |count| format!("application/json;keep={}", paths(count)));
}
