//! Keeps a server that shares its storage from writing in clear what the other server encrypts.
//!
//! The other's configuration is out of reach, so the evidence is in the values that it has written.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use kubecodec::{Object, Status};
use tokio::time::Instant;

use super::Store;
use super::layout::is_encrypted;
use crate::lock;
use crate::storage::{Error, ListOptions, PAGE, SharedStorage};

/// So many values of a resource are looked at before each write. The rest are read once in a while.
const FIRST_VALUES: usize = 16;
const RESCAN_INTERVAL: Duration = Duration::from_secs(60);
/// A cluster that encrypts anything is all but sure to encrypt one of these.
const TELLING_RESOURCES: [&str; 3] = ["secrets", "configmaps", "namespaces"];

#[derive(Clone, Copy, PartialEq)]
enum Values {
    None,
    AllClear,
    SomeEncrypted,
}

/// What is known of the other server's encryption.
#[derive(Default)]
pub(crate) struct Encryption {
    /// By the prefix of a resource: what the last scan that found any values found, and when.
    scans: Mutex<HashMap<String, (Values, Instant)>>,
}

impl Encryption {
    async fn values(&self, storage: &SharedStorage, prefix: &str) -> Result<Values, Error> {
        let earlier = lock(&self.scans).get(prefix).copied();
        let mut page = storage.list(prefix, ListOptions::new().with_limit(FIRST_VALUES)).await?;
        if page.entries().is_empty() {
            return Ok(earlier.map_or(Values::None, |(values, _)| values));
        }
        let values = loop {
            if page.entries().iter().any(is_encrypted) {
                break Values::SomeEncrypted;
            }
            let Some(last) = page.entries().last().filter(|_| page.remaining() > 0) else {
                break Values::AllClear;
            };
            if let Some((values, _)) = earlier.filter(|(_, when)| when.elapsed() < RESCAN_INTERVAL) {
                return Ok(values);
            }
            let rest = ListOptions::new().with_start(format!("{}\0", last.key())).with_limit(PAGE);
            page = storage.list(prefix, rest).await?;
        };
        lock(&self.scans).insert(prefix.to_owned(), (values, Instant::now()));
        Ok(values)
    }

    /// Whether a resource that has no values yet could be one that is encrypted.
    async fn is_likely(&self, storage: &SharedStorage, root: &str, prefix: &str) -> Result<bool, Error> {
        if prefix == format!("{root}/secrets/") {
            return Ok(true);
        }
        for resource in TELLING_RESOURCES {
            if self.values(storage, &format!("{root}/{resource}/")).await? == Values::SomeEncrypted {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Store {
    pub(crate) async fn refuse_if_encrypted(&self, object: &Object) -> Result<(), Status> {
        let Some(encryption) = &self.backend.encryption else { return Ok(()) };
        let (storage, prefix) = (self.storage(), self.layout.prefix());
        let why = match encryption.values(storage, prefix).await? {
            Values::SomeEncrypted => {
                "the server that owns this storage encrypts this resource, and this one cannot: write through that one"
            }
            Values::None if encryption.is_likely(storage, &self.backend.key_prefix, prefix).await? => {
                "the server that owns this storage may encrypt this resource: create the first through that one"
            }
            Values::None | Values::AllClear => return Ok(()),
        };
        Err(self.layout.resource().forbidden(&object.name().unwrap_or_default(), why))
    }
}
