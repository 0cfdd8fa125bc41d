//! What a storage may leave out when it is given hints.

use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Keys, PATIENCE, take};
use crate::storage::{Change, Entry, Hints, ListOptions, Storage, WatchOptions};

fn gear(labels: Value, spec: Value) -> String {
    json!({"apiVersion": "example.com/v1", "kind": "Gear", "metadata": {"labels": labels}, "spec": spec})
        .to_string()
}

fn hints(labels: &str, fields: &str) -> Hints {
    Hints::new(labels.parse().expect("a label selector"), fields.parse().expect("a field selector"))
}

impl<S: Storage> Keys<'_, S> {
    pub(super) async fn hints_hide_nothing_that_may_match(&self) {
        let teal = gear(json!({"hue": "teal"}), json!({"teeth": 8}));
        let plum = gear(json!({"hue": "plum"}), json!({"teeth": 9}));
        let bare = gear(Value::Null, json!({}));
        let mut entries = Vec::new();
        for (name, value) in
            [("a", &*plum), ("b", &teal), ("c", &bare), ("d", "k8s:enc:"), ("e", &plum), ("f", &teal)]
        {
            entries.push(self.put(name, value, None).await);
        }
        let revision = entries[5].revision();
        let left = self.put("b", &plum, Some(&entries[1])).await;
        let joined = self.put("a", &teal, Some(&entries[0])).await;
        let removed = self.remove(&entries[5]).await;

        for (labels, fields, needed) in [
            ("hue=teal", "", &[1, 3, 5][..]),
            ("hue!=teal", "", &[0, 2, 3, 4]),
            ("hue in (plum,teal)", "", &[0, 1, 3, 4, 5]),
            ("!hue", "", &[2, 3]),
            ("", "spec.teeth=8", &[1, 2, 3, 5]),
            ("hue", "spec.teeth!=8", &[0, 3, 4]),
        ] {
            let given = self.one_by_one(hints(labels, fields), revision).await;
            let what = format!("a list at an earlier revision with the hints {labels:?} and {fields:?}");
            assert!(given.iter().all(|entry| entries.contains(entry)), "{what} gives what was stored");
            for entry in needed.iter().map(|&index| &entries[index]) {
                assert!(given.contains(entry), "{what} gives {}", entry.key());
            }
        }

        let options = WatchOptions::after(revision).with_hints(hints("hue=teal", ""));
        let mut watch = self.storage.watch(&self.prefix, options);
        let expected = [
            Change::put(left, Some(entries[1].clone())),
            Change::put(joined, Some(entries[0].clone())),
            Change::delete(entries[5].clone(), removed),
        ];
        let what = "a watch with hints gives each change whose value matches before or after";
        let given = timeout(PATIENCE / 2, take(&mut watch, expected.len())).await.expect(what);
        assert_eq!(given, expected, "{what}");
    }

    async fn one_by_one(&self, hints: Hints, revision: u64) -> Vec<Entry> {
        let options = ListOptions::new().with_hints(hints).with_revision(revision).with_limit(1);
        let mut given: Vec<Entry> = Vec::new();
        loop {
            let start = given.last().map_or(String::new(), |last| format!("{}\0", last.key()));
            let page = self.list(options.clone().with_start(&start)).await.expect("a list with hints");
            assert!(page.entries().len() <= 1, "a list with hints keeps to its limit");
            assert!(
                page.entries().iter().all(|entry| *entry.key() >= *start),
                "a list with hints keeps to its start"
            );
            given.extend_from_slice(page.entries());
            if page.remaining() == 0 {
                return given;
            }
            assert!(!page.entries().is_empty(), "a list with hints gives an entry if more may follow");
        }
    }
}
