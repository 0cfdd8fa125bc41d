use http::Request;
use kubecodec::endpoint::{FieldSelector, LabelOperator};
use kubecodec::{LabelSelector, Object, Resource};
use proptest::prelude::*;
use serde_json::json;

use crate::support::*;

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn label_selectors_display_as_text_that_parses_back(
        terms in prop::collection::vec(r"!a|(a|in|x\.io/b)(|(=|==|!=)(|c|in)| (in|notin) \(c?(,d?){0,2}\)|[<>]0?7)", 0..4),
    ) {
        let selector: LabelSelector = terms.join(",").parse()?;
        prop_assert_eq!(selector.to_string().parse::<LabelSelector>()?, selector);
    }

    #[test]
    fn field_selectors_display_as_text_that_parses_back(
        terms in prop::collection::vec(r"[a. ]{0,2}(=|==|!=)([b! é]|\\[\\,=]){0,4}", 0..4),
    ) {
        let selector: FieldSelector = terms.join(",").parse()?;
        prop_assert_eq!(selector.to_string().parse::<FieldSelector>()?, selector);
    }
}

#[test]
fn terms_say_what_was_written() {
    let labels: LabelSelector = "a!=b, !c, d>3".parse().unwrap();
    assert_eq!(
        Vec::from_iter(labels.terms().iter().map(|term| (term.key(), term.operator().clone()))),
        [
            ("a", LabelOperator::NotIn(vec!["b".into()])),
            ("c", LabelOperator::DoesNotExist),
            ("d", LabelOperator::GreaterThan(3))
        ]
    );
    let fields: FieldSelector = r"a==b\,c,d!=".parse().unwrap();
    let terms = fields.terms().iter().map(|term| (term.field(), term.is_equal(), term.value()));
    assert_eq!(Vec::from_iter(terms), [("a", true, "b,c"), ("d", false, "")]);
}

#[test]
fn a_structured_selector_is_converted_or_refused() {
    let expression = |operator, values| json!({"key": "k", "operator": operator, "values": values});
    let spec = json!({
        "matchLabels": {"b": "", "a": "1"},
        "matchExpressions": [expression("NotIn", json!(["x", "y"])), expression("Exists", json!(null))],
    });
    assert_eq!(LabelSelector::from_serde(&spec).unwrap().to_string(), "a=1,b=,k notin (x,y),k");
    assert!(LabelSelector::from_json("{}").unwrap().is_empty());
    for bad in [
        json!(null),
        json!({"app": "shop"}),
        json!({"matchLabels": {"a b": "c"}}),
        json!({"matchLabels": {"a": "b,c"}}),
        json!({"matchExpressions": [expression("In", json!([]))]}),
        json!({"matchExpressions": [expression("Exists", json!(["x"]))]}),
        json!({"matchExpressions": [expression("Gt", json!(["1"]))]}),
    ] {
        assert_eq!(LabelSelector::from_serde(&bad).unwrap_err().code(), 400, "{bad}");
    }
}

#[test]
fn selectable_fields_match_in_both_stored_forms() {
    let fields = ["spec.nodeName", "spec.hostNetwork", "spec.priority", "status.phase"];
    let pods = Resource::builder("", "v1", "Pod").selectable_fields(fields).build();
    let pod = json!({"kind": "Pod", "apiVersion": "v1", "spec": {"nodeName": "n<1", "priority": 3}});
    let pod = Object::from_serde(&pod).unwrap();
    for pod in [Object::from_protobuf(encode(&pod, PROTOBUF)).unwrap(), pod] {
        for (selector, expected) in [
            ("spec.nodeName=n%3C1,spec.priority=3,spec.hostNetwork=false,status.phase=", true),
            ("spec.nodeName=", false),
            ("spec.hostNetwork=true", false),
            ("spec.priority!=3", false),
        ] {
            let request = Request::get(format!("/api/v1/pods?fieldSelector={selector}")).body(()).unwrap();
            assert_eq!(pods.negotiate_request(&request).unwrap().matches(&pod), expected, "{selector}");
        }
    }
}
