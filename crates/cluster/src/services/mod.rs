//! Gives Services their cluster IPs and node ports.
//!
//! The stored Services are the only record of what is in use, so nothing has to be released or repaired. A write
//! claims each value that is new to its Service, then reads the Services, and holds the claims until it is stored.
//! Of two writes that want one value, the second therefore sees the Service of the first.

mod addresses;
mod pool;
mod ports;
mod usage;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use kubecodec::Status;
use kubecodec_apiserver::{Kind, Proposal};
use pool::{Held, Pool};
use serde_json::Value;
use tokio::time::{Instant, sleep};
use usage::Usage;

use crate::json::text;
use crate::lookup::Lookup;

/// Each attempt but the first has lost a value to another write.
const ATTEMPTS: usize = 64;
/// How long a write waits for others to store or give up what they have claimed.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

struct Allocator {
    lookup: Lookup,
    usage: Usage,
    is_shared: bool,
}

pub(crate) fn add(kind: Kind, lookup: &Lookup, is_shared: bool) -> Kind {
    let allocator = Arc::new(Allocator { lookup: lookup.clone(), usage: Usage::default(), is_shared });
    kind.allocate(move |write| allocator.clone().admit(write).boxed())
}

impl Allocator {
    async fn admit(self: Arc<Self>, write: &mut Proposal) -> Result<(), Status> {
        // Its answer is 409, whatever it asks for.
        if is_stale(write) {
            return Ok(());
        }
        let old = &write.old().unwrap_or_default()["spec"];
        let mut spec = write.object()["spec"].clone();
        kubecodec_builtin::carry_over_service_spec(&mut spec, write.old());
        let fault = addresses::complete(&mut spec, old).err();
        let kept = usage::held_by(old);
        let lacks_any = addresses::lacks_one(&spec) || ports::lacks_any(&spec);
        if let Some(cause) = fault {
            write.refuse_if_valid(write.invalid([cause]));
        } else if lacks_any || !usage::held_by(&spec).is_subset(&kept) {
            spec = self.allocate(write, &spec, kept).await?;
        }
        if spec != write.object()["spec"] {
            write.object_mut()["spec"] = spec;
        }
        Ok(())
    }

    /// The spec with all that it lacks, once this write alone can store that.
    async fn allocate(&self, write: &Proposal, spec: &Value, kept: HashSet<Held>) -> Result<Value, Status> {
        if self.is_shared {
            let why =
                "it needs a cluster IP or a node port, which only the storage's own server can allocate";
            return Err(write.forbidden(why));
        }
        let ranges = addresses::ranges(&self.lookup).await?;
        let deadline = Instant::now() + PATIENCE;
        // The first choice is made blind, which spares a read of the Services unless it is taken.
        let mut pool = Pool { kept, taken: HashSet::new() };
        let mut contested = HashSet::new();
        for _ in 0..ATTEMPTS {
            let mut filled = spec.clone();
            addresses::assign(&mut filled, write, &ranges, &pool)?;
            ports::assign(&mut filled, write, &pool)?;
            let mut wanted = Vec::from_iter(usage::held_by(&filled).difference(&pool.kept).copied());
            // In one order, so that no two writes wait for each other.
            wanted.sort();
            for &value in &wanted {
                if !claim(write, value, deadline).await? {
                    contested.insert(value);
                    break;
                }
            }
            let stored = self.usage.read(&self.lookup).await?;
            if !wanted.iter().any(|value| contested.contains(value) || stored.holders.contains_key(value)) {
                return Ok(filled);
            }
            pool.taken = stored.holders.keys().chain(&contested).copied().collect();
        }
        let why = "other Services took each cluster IP or node port that this one tried";
        Err(Status::too_many_requests(why, Duration::from_secs(1)))
    }
}

async fn claim(write: &Proposal, value: Held, deadline: Instant) -> Result<bool, Status> {
    while !write.claim(&value.to_string()).await? {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        sleep(POLL).await;
    }
    Ok(true)
}

fn is_stale(write: &Proposal) -> bool {
    let stated = text(&write.object()["metadata"]["resourceVersion"]);
    write.old().is_some_and(|old| !matches!(stated, "" | "0") && old["metadata"]["resourceVersion"] != stated)
}
