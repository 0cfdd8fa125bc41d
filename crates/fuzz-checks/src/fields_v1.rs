//! FieldsV1: what a manager owns is a part of the object. The input is the object, as JSON.

use kubecodec::{Filter, Object};

use crate::filter::filtered;
use crate::tree;

pub fn check(input: &[u8]) {
    let (Ok(object), Some(value)) = (Object::from_json(input.to_vec()), tree::parse(input)) else { return };
    let entries = value["metadata"]["managedFields"].as_array().into_iter().flatten();
    for manager in entries.filter_map(|entry| entry["manager"].as_str()).take(2) {
        if let Some((owned, whole)) = filtered(&object, Filter::new().with_manager(manager)) {
            assert!(tree::is_within(&owned, &whole), "{owned}");
        }
    }
}
