//! Which kinds, namespaces and objects take the bytes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use kubecodec::Object;
use serde::Serialize;

const LARGEST: usize = 10;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Share {
    pub objects: usize,
    pub bytes: usize,
}

#[derive(Default, Serialize)]
pub struct Shares {
    pub objects: usize,
    pub kinds: BTreeMap<String, Share>,
    /// The objects of no namespace are under the empty name.
    pub namespaces: BTreeMap<String, Share>,
    pub largest: Vec<Large>,
}

#[derive(Serialize)]
pub struct Large {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub bytes: usize,
}

impl Shares {
    pub fn add(&mut self, object: &Object, bytes: usize) {
        let [namespace, name] =
            [object.namespace(), object.name()].map(|name| name.unwrap_or_default().into_owned());
        let kind = object.kind().unwrap_or("(no kind)").to_owned();
        let share = Share { objects: 1, bytes };
        self.merge(Self {
            objects: 1,
            kinds: [(kind.clone(), share)].into(),
            namespaces: [(namespace.clone(), share)].into(),
            largest: vec![Large { kind, namespace, name, bytes }],
        });
    }

    pub fn merge(&mut self, other: Self) {
        self.objects += other.objects;
        for (own, others) in [(&mut self.kinds, other.kinds), (&mut self.namespaces, other.namespaces)] {
            for (name, more) in others {
                let share = own.entry(name).or_default();
                *share = Share { objects: share.objects + more.objects, bytes: share.bytes + more.bytes };
            }
        }
        self.largest.extend(other.largest);
        self.largest.sort_by_key(|large| Reverse(large.bytes));
        self.largest.truncate(LARGEST);
    }
}
