use proptest::prelude::*;
use serde_json::{Value, json};

use super::{read, read_within, written};
use crate::format::json::reorder::KeyOrder;
use crate::format::yaml::order::{Natural, less};
use crate::format::yaml::style::{style, word_style};
use crate::format::yaml::{write_around, write_item};
use crate::limits::Limits;
use crate::testing::{any_json, any_text, seeded};

/// Text that is rich in what YAML could mistake for syntax or for another type.
fn awkward_text() -> impl Strategy<Value = String> {
    prop_oneof![
        "[-+.:_0-9exobTZ]{0,6}",
        "[-?:#'\"\\\\&*!|>%@`,\\[\\]{}<~.yn \n\t]{0,5}",
        "[-:,\\]}'\"\\\\ a\t\u{fdd0}]{0,8}",
        "([a-z]{1,30}|[ \n'#:]| | |  ){0,30}",
        "([a-z]{1,30}|[\t\r\u{7f}\u{85}\u{a0}\u{2028}\u{feff}\u{fffe}🦀\n]| | |  ){0,20}",
        any_text(),
    ]
}

fn awkward_json() -> impl Strategy<Value = Value> {
    (awkward_text(), awkward_text(), any_json()).prop_map(
        |(key, text, other)| json!({&key: [&text, {&text: &key}], "nested": {&key: &other, "k": &text}}),
    )
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn every_value_reads_back_the_same(value in awkward_json()) {
        let yaml = written(&value.to_string());
        prop_assert_eq!(&serde_json::from_str::<Value>(&read(&yaml)).unwrap(), &value, "{}", yaml);
        prop_assert_eq!(&serde_yaml::from_str::<Value>(&yaml).unwrap(), &value, "{}", yaml);
    }

    #[test]
    fn a_list_in_pieces_is_the_whole_list(items in prop::collection::vec(awkward_json(), 1..3)) {
        let list = |items: &[Value]| json!({"a": "b\n\n", "items": items, "kind": "List"}).to_string();
        let (mut pieces, tail) = write_around(list(&[]).as_bytes(), "items", &Limits::new()).unwrap();
        for item in &items {
            write_item(item.to_string().as_bytes(), &Limits::new(), &mut pieces).unwrap();
        }
        pieces.extend(tail);
        prop_assert_eq!(String::from_utf8(pieces).unwrap(), written(&list(&items)));
    }

    #[test]
    fn words_get_the_style_of_any_string(word in "[!-~]{0,3}|[-+.:_0-9exob]{0,6}|(?i-u:yes|no|off|null|false):?") {
        prop_assert_eq!(word_style(word.as_bytes()), style(&word));
    }

    #[test]
    fn the_quick_comparison_agrees_with_the_whole_rule(a in "[-_~019aZé٣]{0,3}", b in "[-_~019aZé٣]{0,3}") {
        if let Some(quick) = Natural::surely_less(a.as_bytes(), b.as_bytes()) {
            prop_assert_eq!(quick, less(&a, &b));
        }
    }

    #[test]
    fn ranks_agree_with_the_whole_rule(a in "[azAZ]{0,3}[@`{\\[0éa]{0,2}", b in "[azAZ]{0,3}[@`{\\[0éa]{0,2}") {
        let rank = |key: &str| Natural::rank(*format!("{key}\":1x").as_bytes().first_chunk().unwrap(), key.len());
        if rank(&a) != rank(&b) && rank(&a).min(rank(&b)) != 0 {
            prop_assert_eq!(rank(&a) < rank(&b), less(&a, &b));
        }
        let is_letters = !a.is_empty() && a.bytes().take(4).all(|byte| byte.is_ascii_alphabetic());
        prop_assert_eq!(rank(&a) != 0, is_letters);
    }

    #[test]
    fn key_order_does_not_depend_on_input_order(
        keys in prop::collection::vec("[-_01ab]{0,4}|[-_ab]{0,4}", 0..60).prop_shuffle()
    ) {
        let members: Vec<_> = keys.iter().map(|key| format!("\"{key}\":0")).collect();
        let sorted: Value = keys.iter().map(|key| (key, 0)).collect();
        prop_assert_eq!(written(&format!("{{{}}}", members.join(","))), written(&sorted.to_string()));
    }

    #[test]
    fn any_text_gives_json_or_an_error_with_a_line(
        yaml in "([-?:,\\[\\]{}'\"|>#\n\n ]|[-?:] |[&*][ab] |<<: |!!(str|int) |---\n|[a1~é]){0,14}"
    ) {
        match read_within(&yaml, Limits::new()) {
            Ok(documents) => prop_assert!(documents.iter().all(|json| serde_json::from_str::<Value>(json).is_ok())),
            Err(error) => prop_assert!(error.to_string().contains(" at line ")),
        }
    }
}
