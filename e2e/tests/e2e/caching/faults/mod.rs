//! Writes to the cluster and reads through two proxies, while each of the three is killed and frozen.

mod history;
mod traffic;

use std::time::Duration;

use futures_util::future::join_all;
use http::{Method, Request};
use kubecodec_e2e::{CachingProxy, Cluster, Raw, eventually};
use serde_json::Value;
use tokio::time::sleep;

use self::history::{History, Scope, UNREAD_NAMESPACE};
use self::traffic::{LISTERS_PER_PROXY, Traffic};
use super::{start_cluster, version};
use crate::random::Random;

const SEED: u64 = 28;
const CROWD: usize = 150;
/// Longer than a barrier on a quiet resource takes.
const SPELL: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillProxy(usize),
    FreezeProxy(usize),
    FreezeCluster,
    /// This proxy is frozen meanwhile, so that the cluster no longer has the changes that it missed.
    KillCluster {
        unseen_by: usize,
    },
    /// The cluster's revision moves on with no event for the cache.
    WriteElsewhere,
    /// From here on, there are too many objects for the barrier to compare them all.
    Crowd,
}

/// Every fault, some before the crowd and some after.
fn schedule(random: &mut Random) -> Vec<Fault> {
    let mut left = vec![Fault::FreezeCluster, Fault::KillCluster { unseen_by: random.below(2) }];
    left.extend([0, 1].into_iter().flat_map(|index| [Fault::KillProxy(index), Fault::FreezeProxy(index)]));
    let shuffled = Vec::from_iter((0..left.len()).map(|_| left.swap_remove(random.below(left.len()))));
    let (early, late) = shuffled.split_at(shuffled.len() / 2);
    [early, &[Fault::WriteElsewhere, Fault::Crowd, Fault::WriteElsewhere], late].concat()
}

struct Run<'a> {
    cluster: &'a Cluster,
    direct: Raw,
    traffic: &'a Traffic,
    proxies: [CachingProxy; 2],
}

/// The first lends its identity, and the second reviews each caller's token.
async fn start_proxy(cluster: &Cluster, index: usize) -> CachingProxy {
    match index {
        0 => CachingProxy::lending(cluster, "configmaps", &[]).await,
        _ => CachingProxy::forwarding(cluster, "configmaps", &[]).await,
    }
}

impl Run<'_> {
    async fn suffer(&mut self, fault: Fault) {
        match fault {
            Fault::KillProxy(index) => {
                self.traffic.connect(index, None);
                self.proxies[index].server.process.kill();
                self.traffic.await_writes().await;
                self.proxies[index] = start_proxy(self.cluster, index).await;
                self.connect(index);
            }
            Fault::FreezeProxy(index) => {
                self.proxies[index].server.process.signal("STOP");
                tokio::join!(self.traffic.await_writes(), sleep(SPELL));
                self.proxies[index].server.process.signal("CONT");
            }
            Fault::FreezeCluster => {
                self.cluster.signal("STOP");
                sleep(SPELL).await;
                self.cluster.signal("CONT");
            }
            Fault::KillCluster { unseen_by } => {
                self.proxies[unseen_by].server.process.signal("STOP");
                self.traffic.await_writes().await;
                self.cluster.restart().await;
                self.traffic.await_writes().await;
                self.proxies[unseen_by].server.process.signal("CONT");
            }
            Fault::WriteElsewhere => {
                self.traffic.is_paused.set(true);
                self.create("/api/v1/namespaces/default/secrets").await;
                sleep(SPELL).await;
                self.traffic.is_paused.set(false);
            }
            Fault::Crowd => {
                let collection = format!("/api/v1/namespaces/{UNREAD_NAMESPACE}/configmaps");
                join_all((0..CROWD).map(|_| self.create(&collection))).await;
            }
        }
    }

    async fn create(&self, collection: &str) {
        let object = r#"{"metadata": {"generateName": "other-"}}"#;
        let response = self.direct.send(Method::POST, collection, &[], object).await;
        assert_eq!(response.status(), 201, "{response:?}");
    }

    fn connect(&self, index: usize) {
        self.traffic.connect(index, Some(self.proxies[index].raw_as(&self.cluster.token()).client()));
    }

    /// Waits until both caches are up to date and answer again, and every watcher has caught up.
    async fn recover(&self) {
        self.traffic.await_writes().await;
        join_all([0, 1].map(|index| self.await_answers(index))).await;
        self.traffic.await_watchers().await;
    }

    async fn await_answers(&self, index: usize) {
        let (proxy, latest) = (&self.proxies[index], self.traffic.latest());
        let client = proxy.raw_as(&self.cluster.token()).client();
        eventually("a cache that has caught up", async || {
            let request = Request::get(Scope::Namespace.url("resourceVersion=0")).body(Vec::new()).unwrap();
            let list: Value = client.request(request).await.map_err(|error| error.to_string())?;
            if version(&list) >= latest { Ok(()) } else { Err(proxy.metrics().await) }
        })
        .await;

        // The metrics do not tell consistent lists from others, so every other is taken for a hit.
        let consistent_hits =
            async || proxy.hits("list").await as i64 - self.traffic.other_lists(index) as i64;
        let wanted_lists = consistent_hits().await + LISTERS_PER_PROXY as i64 + 3;
        let wanted_watches = proxy.hits("watch").await + 2;
        eventually("consistent lists and watches from the cache", async || {
            let is_done =
                consistent_hits().await >= wanted_lists && proxy.hits("watch").await >= wanted_watches;
            if is_done { Ok(()) } else { Err(proxy.metrics().await) }
        })
        .await;
    }
}

#[tokio::test]
async fn lists_are_exact_and_fresh_and_watchers_see_each_change_once() {
    let cluster = start_cluster().await;
    let traffic = Traffic::new(cluster.raw().client());
    let proxies = [start_proxy(&cluster, 0).await, start_proxy(&cluster, 1).await];
    let mut run = Run { cluster: &cluster, direct: cluster.raw(), traffic: &traffic, proxies };
    run.connect(0);
    run.connect(1);

    let suffering = async {
        run.recover().await;
        for fault in schedule(&mut Random(SEED)) {
            let relists = traffic.relists();
            println!("{fault:?} after version {}", traffic.latest());
            run.suffer(fault).await;
            run.recover().await;
            if !matches!(fault, Fault::KillCluster { .. }) {
                assert_eq!(traffic.relists(), relists, "{fault:?} made a watcher list again");
            }
        }
    };
    tokio::select! {
        () = suffering => {}
        _ = traffic.run(SEED) => unreachable!("the traffic has no end"),
    }
    drop(run);

    let record = traffic.into_record();
    let history = History::read(&cluster, record.versions()).await;
    history.check(&record);
    for scope in Scope::ALL {
        assert!(record.lists.iter().any(|list| list.scope == scope && !list.items.is_empty()), "{scope:?}");
    }
    println!("{record}");
}
