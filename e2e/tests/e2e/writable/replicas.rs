//! Two replicas on one etcd, while each of the three is killed, and while both want the same port.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, TryStreamExt};
use http::Method;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ListParams, PostParams, WatchEvent, WatchParams};
use kube::{Api, ResourceExt};
use kubecodec_e2e::{EtcdServer, Raw, Server, eventually, free_ports, kubecodec, within_timeout};
use serde_json::json;
use tokio::time::sleep;

use super::{CONFIG_MAPS, get, send, start, succeed};

const WRITERS: usize = 4;
const PAUSE: Duration = Duration::from_millis(50);

fn count(counter: &ConfigMap) -> u64 {
    counter.data.as_ref().unwrap()["count"].parse().unwrap()
}

struct Run {
    replicas: [Api<ConfigMap>; 2],
    /// The counts that were written, by the replica that said so.
    acknowledged: [RefCell<Vec<u64>>; 2],
    /// Writes that may or may not have been made.
    unknown: Cell<u64>,
    is_over: Cell<bool>,
}

impl Run {
    async fn increment(&self, replica: usize) -> Result<(), kube::Error> {
        let mut counter = self.replicas[replica].get("counter").await?;
        let next = count(&counter) + 1;
        counter.data = Some([("count".into(), next.to_string())].into());
        match self.replicas[replica].replace("counter", &PostParams::default(), &counter).await {
            Ok(_) => self.acknowledged[replica].borrow_mut().push(next),
            Err(kube::Error::Api(status)) if status.code == 409 => return Ok(()),
            Err(error) => {
                self.unknown.set(self.unknown.get() + 1);
                return Err(error);
            }
        }
        let listed = self.replicas[1 - replica].list(&ListParams::default()).await?;
        assert!(count(&listed.items[0]) >= next, "a list is behind the acknowledged {next}");
        Ok(())
    }

    async fn write(&self, replica: usize) {
        while !self.is_over.get() {
            if self.increment(replica).await.is_err() {
                sleep(PAUSE).await;
            }
        }
    }

    /// Resumes after each break, as an informer does, until the counter is deleted.
    async fn watch(&self, replica: usize, mut version: String) -> Vec<u64> {
        let mut seen = Vec::new();
        loop {
            if let Ok(events) = self.replicas[replica].watch(&WatchParams::default(), &version).await {
                let mut events = events.boxed();
                while let Ok(Some(event)) = events.try_next().await {
                    match event {
                        WatchEvent::Modified(counter) => {
                            seen.push(count(&counter));
                            version = counter.resource_version().unwrap();
                        }
                        WatchEvent::Deleted(_) => return seen,
                        WatchEvent::Bookmark(bookmark) => version = bookmark.metadata.resource_version,
                        WatchEvent::Error(status) if status.code != 410 => {}
                        other => panic!("{other:?}"),
                    }
                }
            }
            sleep(PAUSE).await;
        }
    }

    async fn await_more(&self, replicas: &[usize]) {
        for &replica in replicas {
            let acknowledged = || self.acknowledged[replica].borrow().len();
            let wanted = acknowledged() + 20;
            eventually("increments", async || (acknowledged() >= wanted).then_some(()).ok_or(replica)).await;
        }
    }
}

#[tokio::test]
async fn no_acknowledged_increment_is_lost_and_watchers_see_each_once() {
    let mut etcd = EtcdServer::start().await;
    let (url, ports) = (etcd.url().to_owned(), free_ports::<2>());
    let start = async |replica: usize| {
        let listen = format!("--listen={}", ports[replica]);
        Server::start(kubecodec().args(["serve", "--writable", "--etcd", &url, &listen])).await
    };
    let (mut first, second) = tokio::join!(start(0), start(1));
    let counter = json!({"metadata": {"name": "counter"}, "data": {"count": "0"}});
    let created = succeed(&Raw::from_url(first.url()), Method::POST, CONFIG_MAPS, &counter).await;
    let connect = |server: &Server| Api::default_namespaced(Raw::from_url(server.url()).client());
    let (acknowledged, unknown, is_over) = Default::default();
    let run = Run { replicas: [&first, &second].map(connect), acknowledged, unknown, is_over };

    let faults = async {
        run.await_more(&[0, 1]).await;
        first.process.kill();
        run.await_more(&[1]).await;
        first = start(0).await;
        run.await_more(&[0, 1]).await;
        etcd.kill();
        sleep(Duration::from_secs(1)).await;
        etcd.restart().await;
        run.await_more(&[0, 1]).await;
        run.is_over.set(true);
    };
    let work = async {
        tokio::join!(faults, join_all((0..WRITERS).map(|writer| run.write(writer % 2))));
        let last = count(&run.replicas[0].get("counter").await.unwrap());
        run.replicas[1].delete("counter", &Default::default()).await.unwrap();
        last
    };
    let watchers =
        join_all([0, 1].map(|replica| {
            run.watch(replica, created["metadata"]["resourceVersion"].as_str().unwrap().into())
        }));
    let (last, watched) = within_timeout("the run", async { tokio::join!(work, watchers) }).await;

    let mut acknowledged = run.acknowledged.map(RefCell::into_inner).concat();
    acknowledged.sort_unstable();
    assert!(acknowledged.is_sorted_by(|a, b| a < b), "one count was acknowledged twice: {acknowledged:?}");
    let least = acknowledged.len() as u64;
    assert!((least..=least + run.unknown.get()).contains(&last), "{last} after {least} increments");
    for seen in watched {
        assert_eq!(seen, Vec::from_iter(1..=last));
    }
}

#[tokio::test]
async fn of_two_replicas_that_want_a_node_port_at_once_one_gets_it() {
    const SERVICES: &str = "/api/v1/namespaces/default/services";
    let etcd = EtcdServer::start().await;
    let flags = ["--etcd", etcd.url()];
    let servers = join_all([start(&flags), start(&flags)]).await;
    let create = async |replica: usize, port: u16| {
        let spec = json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": port}]});
        let service = json!({"metadata": {"generateName": "shop-"}, "spec": spec});
        send(&Raw::from_url(servers[replica].url()), Method::POST, SERVICES, &service).await.0
    };
    for port in 30000..30020 {
        let mut codes = join_all([create(0, port), create(1, port)]).await;
        codes.sort_unstable();
        assert_eq!(codes, [201, 422], "{port}");
    }
    let system = get(&Raw::from_url(servers[0].url()), &format!("{SERVICES}/kubernetes")).await;
    assert_eq!(system["spec"]["clusterIP"], "10.96.0.1");
}
