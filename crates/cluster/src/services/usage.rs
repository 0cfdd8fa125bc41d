//! What the stored Services hold.

use std::collections::{HashMap, HashSet};

use kubecodec::Status;
use serde_json::Value;
use tokio::sync::Mutex;

use super::pool::Held;
use super::{addresses, ports};
use crate::lookup::{Lookup, SERVICES, field};

/// Remembers what each Service holds, so that a read decodes only those that have changed.
#[derive(Default)]
pub(super) struct Usage(Mutex<HashMap<String, Remembered>>);

/// Kept by resourceVersion. A storage that was wiped gives versions again, but no uids.
struct Remembered {
    uid: String,
    held: Vec<Held>,
}

impl Usage {
    /// Sees every Service that was stored before the call, by any replica.
    pub(super) async fn read(&self, lookup: &Lookup) -> Result<HashSet<Held>, Status> {
        let services = lookup.objects(SERVICES)?.list(None).await?;
        let mut remembered = self.0.lock().await;
        if remembered.len() > 2 * services.len() {
            remembered.clear();
        }
        let mut taken = HashSet::with_capacity(services.len());
        for service in &services {
            let [version, uid] = [service.resource_version(), service.uid()].map(Option::unwrap_or_default);
            if let Some(known) = remembered.get(&*version).filter(|known| known.uid == uid) {
                taken.extend(&known.held);
                continue;
            }
            tokio::task::consume_budget().await;
            let held = Vec::from_iter(held_by(&field(service, &["spec"])?));
            taken.extend(&held);
            remembered.insert(version.into(), Remembered { uid: uid.into(), held });
        }
        Ok(taken)
    }
}

pub(super) fn held_by(spec: &Value) -> HashSet<Held> {
    addresses::held_by(spec).map(Held::Address).chain(ports::held_by(spec).map(Held::Port)).collect()
}
