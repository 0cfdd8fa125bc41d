//! The builders of a client's or a proxy's Accept header.

use http::HeaderValue;
use kubecodec_negotiation::{Filter, prefer, require, without_modifiers};

use crate::path;

const DROP: &str = "drop=metadata.managedFields";

fn header(text: &str) -> HeaderValue {
    text.parse().unwrap()
}

#[test]
fn each_fallback_directly_follows_its_clause() {
    let (accept, filter) = (header("a/b;q=0.5, */*"), Filter::without_managed_fields());
    let preferred = prefer(Some(&accept), &filter);
    assert_eq!(preferred, format!("a/b;q=0.5;{DROP},a/b;q=0.5,*/*;{DROP},*/*"));
    assert_eq!(require(Some(&accept), &filter), format!("a/b;q=0.5;{DROP},*/*;{DROP}"));
    assert_eq!(prefer(Some(&preferred), &filter), preferred);
}

#[test]
fn a_blank_header_stands_for_json_and_an_unusable_one_stays_unusable() {
    let filter = Filter::without_managed_fields();
    assert_eq!(require(Some(&header(" ")), &filter), format!("application/json;{DROP}"));
    assert_eq!(prefer(Some(&header(",,")), &filter), ",");
    assert_eq!(prefer(None, &Filter::new()), "application/json");
}

#[test]
fn a_clause_that_pins_managed_fields_is_left_alone() {
    let accept = header("a/b; managedFields=v1,c/d");
    let filter = Filter::without_managed_fields();
    assert_eq!(require(Some(&accept), &filter), format!("a/b; managedFields=v1,c/d;{DROP}"));
    assert_eq!(prefer(Some(&accept), &filter), format!("a/b; managedFields=v1,c/d;{DROP},c/d"));
}

#[test]
fn the_callers_own_modifiers_survive() {
    let filter =
        Filter::without_managed_fields().omit(path("a")).unwrap().keep(path("b")).with_manager("m,\n");
    assert_eq!(
        require(Some(&header("a/b;Drop=x;omit=y+a;keep=z")), &filter),
        "a/b;keep=z;drop=x+metadata.managedFields;omit=y+a;manager=m%2C%0A"
    );
}

#[test]
fn only_modifiers_are_removed() {
    let accept = HeaderValue::from_bytes(
        b"a/b;OMIT=x;n=\"\xff;keep=1,\";manager=m;managedFields=v1, c/d;keep=k;drop=d",
    );
    assert_eq!(without_modifiers(&accept.unwrap()).as_bytes(), b"a/b;n=\"\xff;keep=1,\",c/d");
    for untouched in ["", "a/b; q=0.5 , */*"] {
        assert_eq!(without_modifiers(&header(untouched)), untouched);
    }
}

#[test]
fn a_malformed_modifier_is_taken_out_too() {
    for accept in ["*/*;omit=status= ;keep=spec", "*/*;omit=a=b", "*/*;manager"] {
        assert_eq!(kubecodec_negotiation::without_modifiers(&accept.parse().unwrap()), "*/*");
    }
}
