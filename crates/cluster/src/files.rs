//! What the files hold.

use kubecodec::{Object, Resource, ResourceBuilder};

pub struct Collection {
    pub builder: ResourceBuilder,
    pub resource: Resource,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub object: Object,
    pub place: String,
    pub namespace: String,
}
