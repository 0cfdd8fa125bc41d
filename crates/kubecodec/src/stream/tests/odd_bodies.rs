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
