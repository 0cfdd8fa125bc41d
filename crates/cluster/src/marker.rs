//! The key that says that a prefix in a storage is ours to write under.

use kubecodec_apiserver::storage::{ErrorKind, GetOptions, ListOptions, PutOptions, Storage};

use crate::error::Error;

/// Under the prefix. No resource's keys start with a dot.
const MARKER: &str = ".kubecodec";
const LAYOUT_VERSION: &str = "1";
/// kine writes this key into an empty database.
const KINE_HEALTH: &str = "/registry/health";

/// Marks an empty prefix, or finds the marker there.
pub(crate) async fn claim(storage: &impl Storage, key_prefix: &str) -> Result<(), Error> {
    let prefix = format!("/{}/", key_prefix.trim_matches('/')).replace("//", "/");
    let marker = format!("{prefix}{MARKER}");
    // In this order, since a replica that starts at the same time writes the marker before all else.
    let first_keys = storage.list(&prefix, ListOptions::new().with_limit(2)).await?;
    let is_empty = first_keys.entries().iter().all(|entry| entry.key() == KINE_HEALTH);
    match storage.get(&marker, GetOptions::new()).await? {
        Some(found) if found.value() == LAYOUT_VERSION => Ok(()),
        Some(_) => Err(Error::LaterLayout(marker)),
        None if !is_empty => Err(Error::ForeignKeys(prefix)),
        None => match storage.put(&marker, LAYOUT_VERSION.into(), PutOptions::if_absent()).await {
            Err(error) if error.kind() != ErrorKind::Conflict => Err(error.into()),
            _ => Ok(()),
        },
    }
}
