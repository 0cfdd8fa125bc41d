//! What the stored Services hold.

use std::collections::{HashMap, HashSet};

use kubecodec::object::EventType;
use kubecodec::{Object, Status};
use kubecodec_apiserver::{Position, Update};
use serde_json::Value;
use tokio::sync::{Mutex, MutexGuard};

use super::pool::Held;
use super::{addresses, ports};
use crate::lookup::{Lookup, SERVICES, field};

#[derive(Default)]
pub(super) struct Usage(Mutex<Index>);

#[derive(Default)]
pub(super) struct Index {
    /// How many Services have each value. Those from files or an earlier release may share one.
    pub holders: HashMap<Held, usize>,
    /// By namespace and name.
    services: HashMap<[String; 2], Holdings>,
    /// `None` while the rest may be half done.
    position: Option<Position>,
}

struct Holdings {
    /// The uid and the resourceVersion. A storage that was wiped gives versions again, but no uids.
    version: [String; 2],
    values: HashSet<Held>,
}

impl Usage {
    /// Has every Service that was stored before the call, by any replica.
    pub(super) async fn read(&self, lookup: &Lookup) -> Result<MutexGuard<'_, Index>, Status> {
        let mut index = self.0.lock().await;
        let (update, position) = lookup.objects(SERVICES)?.catch_up(index.position).await?;
        index.position = None;
        match update {
            Update::Changes(changes) => {
                for change in changes {
                    index.remove(change.object());
                    if change.event_type() != EventType::Deleted {
                        index.add(change.object(), None).await?;
                    }
                }
            }
            Update::All(services) => {
                let mut earlier = std::mem::take(&mut *index).services;
                for service in &services {
                    index.add(service, earlier.remove(&key(service))).await?;
                }
            }
        }
        index.position = Some(position);
        Ok(index)
    }
}

impl Index {
    /// Decodes the Service only if it has changed since `earlier`.
    async fn add(&mut self, service: &Object, earlier: Option<Holdings>) -> Result<(), Status> {
        tokio::task::consume_budget().await;
        let version = [service.uid(), service.resource_version()].map(|part| part.unwrap_or_default().into());
        let holdings = match earlier {
            Some(earlier) if earlier.version == version => earlier,
            _ => Holdings { version, values: held_by(&field(service, &["spec"])?) },
        };
        for &value in &holdings.values {
            *self.holders.entry(value).or_default() += 1;
        }
        self.services.insert(key(service), holdings);
        Ok(())
    }

    fn remove(&mut self, service: &Object) {
        let Some(holdings) = self.services.remove(&key(service)) else { return };
        for value in holdings.values {
            if let Some(count @ 2..) = self.holders.remove(&value) {
                self.holders.insert(value, count - 1);
            }
        }
    }
}

fn key(service: &Object) -> [String; 2] {
    [service.namespace(), service.name()].map(|part| part.unwrap_or_default().into())
}

pub(super) fn held_by(spec: &Value) -> HashSet<Held> {
    addresses::held_by(spec).map(Held::Address).chain(ports::held_by(spec).map(Held::Port)).collect()
}
