//! The kinds that are served at one moment, by key and by reference.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

use kubecodec_apiserver::{ApiServer, Objects};

use super::metadata::{Identity, Reference};

pub(super) struct Kinds {
    server: ApiServer,
    by_prefix: BTreeMap<String, Objects>,
    /// By the group, and the kind in lower case.
    by_name: HashMap<(String, String), Objects>,
}

impl Kinds {
    pub(super) fn of(server: &ApiServer) -> Self {
        let mut kinds = Self { server: server.clone(), by_prefix: BTreeMap::new(), by_name: HashMap::new() };
        for objects in server.all_objects() {
            let name =
                (objects.resource().group().to_owned(), objects.resource().kind().to_ascii_lowercase());
            kinds.by_name.insert(name, objects.clone());
            kinds.by_prefix.insert(objects.key_prefix().to_owned(), objects);
        }
        kinds
    }

    pub(super) fn of_key(&self, key: &str) -> Option<&Objects> {
        let mut before = self.by_prefix.range::<str, _>((Bound::Unbounded, Bound::Included(key)));
        let (prefix, objects) = before.next_back()?;
        key.starts_with(prefix).then_some(objects)
    }

    /// In any version.
    pub(super) fn of_owner(&self, owner: &Identity) -> Option<&Objects> {
        self.by_name.get(&(owner.group.clone(), owner.kind.clone()))
    }

    /// `None` unless the version that it names is served.
    pub(super) fn of_reference(&self, reference: &Reference) -> Option<&Objects> {
        let objects = self.of_owner(&reference.owner)?;
        self.server.objects(&reference.owner.group, &reference.version, objects.resource().plural())?;
        Some(objects)
    }
}
