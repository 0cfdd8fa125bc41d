//! Bodies that kube-apiserver would not write.

use proptest::sample::subsequence;

use super::*;

/// The body, or `None` for any error.
fn rewritten(accept: &str, shape: Shape, body: &str, sizes: &[usize]) -> Option<String> {
    let upstream = streamed(JSON, stream::iter(cut(body.as_bytes(), sizes).into_iter().map(Ok)));
    let response = outcome(asking(&Codec::new(), accept, shape).with_conversion(true), upstream).ok()?;
    Some(response.body().escape_ascii().to_string())
}

fn any_members() -> impl Strategy<Value = Vec<String>> {
    let array = |key: &str, entry: &str| {
        let values =
            [format!("[{entry}]"), format!("[{entry},{entry}]"), "[]".into(), "null".into(), "5".into()];
        select([0, 0, 0, 1, 1, 2, 3, 4].map(|at| format!(r#""{key}":{}"#, values[at])).to_vec())
    };
    let kinds = select(&["Table", "Table", "AList", "PartialObjectMetadataList"][..]);
    let rows = array("rows", &format!(r#"{{"cells":[],"object":{ITEM}}}"#));
    (array("items", ITEM), rows, kinds).prop_flat_map(|(items, rows, kind)| {
        let others = [r#""apiVersion":"meta.k8s.io/v1""#, r#""metadata":{}"#].map(String::from);
        let long = format!(r#""note":"{}""#, "x".repeat(1500));
        let members = [&[items, rows, format!(r#""kind":"{kind}""#), long][..], &others].concat();
        subsequence(members, 4..=6).prop_shuffle()
    })
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn no_order_of_members_makes_the_result_depend_on_chunking(
        members in any_members(),
        accept in select(&[OMIT, "application/json;keep=spec", "application/yaml;omit=metadata.managedFields"][..]),
        sizes in chunk_sizes(),
    ) {
        let list = format!("{{{}}}", members.join(","));
        let at_once = rewritten(accept, Shape::List, &list, &[usize::MAX]);
        prop_assert_eq!(rewritten(accept, Shape::List, &list, &sizes), at_once);
    }
}

#[test]
fn rows_are_the_entries_of_a_table_and_of_nothing_else() {
    let members = |row: &str, item: &str| format!(r#""rows":[{{"object":{row}}}],"items":[{item}]"#);
    let (table, trimmed) =
        (r#""kind":"Table","apiVersion":"meta.k8s.io/v1""#, r#"{"metadata":{"name":"a"}}"#);
    for (stated, expected) in [(r#""kind":"AList""#, members(ITEM, trimmed)), (table, members(trimmed, ITEM))]
    {
        for type_is_first in [true, false] {
            let list = |members: &str| {
                if type_is_first {
                    format!("{{{stated},{members}}}")
                } else {
                    format!("{{{members},{stated}}}")
                }
            };
            let sent = list(&members(ITEM, ITEM));
            // The items have gone out by the time that a late kind says Table.
            let expected = (stated != table || type_is_first)
                .then(|| (list(&expected) + "\n").as_bytes().escape_ascii().to_string());
            for first in 1..=sent.len() {
                assert_eq!(rewritten(OMIT, Shape::List, &sent, &[first, usize::MAX]), expected, "{sent}");
            }
        }
    }
}

#[test]
fn what_is_no_api_object_is_passed_on_in_its_own_format() {
    let codec = Codec::new().with_limits(Limits::new().with_object_size(1000));
    let long = format!(" [{}]", vec![ITEM; 100].join(", "));
    let bodies: [(_, &[u8]); 6] = [
        (JSON, long.as_bytes()),
        (JSON, b"\"ready\"\n"),
        (JSON, b"null"),
        (JSON, br#"{"kind": 7}"#),
        ("application/yaml", b"- a # first\n- b\n"),
        ("application/cbor", b"\x82\x01\x02"),
    ];
    for (content_type, body) in bodies {
        let upstream = streamed(content_type, stream::iter(cut(body, &[1, 50]).into_iter().map(Ok)));
        let transformer = asking(&codec, "application/yaml;omit=spec", Shape::Object).with_conversion(true);
        let response = outcome(transformer, upstream).unwrap();
        assert_eq!(response.body(), body);
        assert_eq!(response.headers()[CONTENT_TYPE], content_type);
    }
    for broken in ["<html>", r#"{"a":"#, r#"{"apiVersion":"v1","kind":7}"#] {
        assert_eq!(rewritten(OMIT, Shape::Object, broken, &[3]), None, "{broken}");
    }
}
