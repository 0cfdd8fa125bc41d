//! kubectl, kube-rs, kube-scheduler and `kubecodec conformance` through the cache.

use std::process::Stdio;

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, ResourceExt};
use kubecodec_e2e::{CachingProxy, Cluster, Kubectl, Process, component, eventually, within_timeout};
use serde_json::json;

use super::{from_cache, start_cluster, streams_lists};
use crate::conformance::Checks;
use crate::fixtures;

const CACHED: &str = "configmaps,pods,nodes,gauges.goldens.example.com";

#[tokio::test]
async fn real_clients_work_through_it() {
    let cluster = start_cluster().await;
    fixtures::populate(&cluster).await;
    let proxy = CachingProxy::lending(&cluster, CACHED, &[]).await.ready().await;
    kubectl_lists_and_watches(&cluster, &proxy).await;
    kube_rs_follows(&cluster, &proxy, watcher::Config::default()).await;
    let streams_lists = streams_lists(&cluster).await;
    if streams_lists {
        kube_rs_follows(&cluster, &proxy, watcher::Config::default().streaming_lists()).await;
    }
    conformance_passes(&proxy, streams_lists).await;
    // Where the cluster refuses initial events, the second falls back to lists.
    for asks_for_initial_events in [false, true] {
        the_scheduler_binds_a_pod(&cluster, &proxy, asks_for_initial_events).await;
    }
}

async fn kubectl_lists_and_watches(cluster: &Cluster, proxy: &CachingProxy) {
    let [direct, proxied] = [cluster.kubectl().clone(), Kubectl::from_url(proxy.url())]
        .map(|kubectl| kubectl.with_arguments(&["--namespace", fixtures::NAMESPACE]));
    for resource in ["pods", "gauges.goldens.example.com"] {
        let get = ["get", resource, "--output=yaml", "--show-managed-fields"];
        let listed = from_cache(proxy, resource, "list", async || proxied.run(&get).await).await;
        assert_eq!(listed, direct.run(&get).await);
    }
    let table = from_cache(proxy, "pods", "list", async || proxied.run(&["get", "pods"]).await).await;
    assert!(table.contains("READY") && table.contains("ledger"), "{table}");

    from_cache(proxy, "configmaps", "watch", async || {
        let mut watch = proxied.start(&["get", "configmaps", "--watch", "--output-watch-events"]);
        watch.line_containing("populated").await;
        proxied.run(&["create", "configmap", "paint"]).await;
        assert!(watch.line_containing("paint").await.starts_with("ADDED"));
        // This waits by a list and a watch.
        proxied.run(&["delete", "configmap", "paint"]).await;
        assert!(watch.line_containing("paint").await.starts_with("DELETED"));
    })
    .await;
}

async fn kube_rs_follows(cluster: &Cluster, proxy: &CachingProxy, config: watcher::Config) {
    let [direct, proxied] = [cluster.client(), proxy.raw().client()]
        .map(|client| Api::<ConfigMap>::namespaced(client, fixtures::NAMESPACE));
    let paint: ConfigMap = serde_json::from_value(json!({"metadata": {"name": "paint"}})).unwrap();
    from_cache(proxy, "configmaps", "watch", async || {
        let mut events = watcher(proxied.clone(), config.clone()).boxed();
        let mut next = async || within_timeout("an event", events.next()).await.unwrap().unwrap();
        let mut initial = Vec::new();
        loop {
            match next().await {
                Event::Init => initial.clear(),
                Event::InitApply(object) => initial.push(object),
                Event::InitDone => break,
                other => panic!("{other:?} before the end of the list"),
            }
        }
        initial.sort_by_key(ResourceExt::name_any);
        assert_eq!(initial, direct.list(&Default::default()).await.unwrap().items);

        let created = direct.create(&Default::default(), &paint).await.unwrap();
        assert!(matches!(next().await, Event::Apply(object) if object == created));
        direct.delete("paint", &Default::default()).await.unwrap();
        assert!(matches!(next().await, Event::Delete(object) if object.uid() == created.uid()));
    })
    .await;
}

async fn conformance_passes(proxy: &CachingProxy, streams_lists: bool) {
    let resources = "configmaps,pods,gauges.goldens.example.com";
    let arguments = ["--url", proxy.url(), "--resource", resources, "--namespace", fixtures::NAMESPACE];
    let run = async || Checks::run(|command| command.args(arguments)).await;
    let checks = from_cache(proxy, "gauges.goldens.example.com", "list", run).await;
    for resource in resources.split(',') {
        let names = ["encodings/watch/cbor", "views/watch/table/json", "omit/omit"];
        checks.expect(resource, "pass", &names);
        checks.expect(
            resource,
            if streams_lists { "pass" } else { "not-offered" },
            &["watch/initial-events"],
        );
    }
    checks.expect("configmaps", "pass", &["pages/continue", "pages/bad-token"]);
}

/// Its informers start with a list, or if it `streams` with initial events.
async fn the_scheduler_binds_a_pod(cluster: &Cluster, proxy: &CachingProxy, streams: bool) {
    let kubectl = cluster.kubectl();
    let node = json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": "localhost"},
        "status": {"allocatable": {"cpu": "1", "memory": "1Gi", "pods": "10"}},
    });
    kubectl.apply(&node.to_string()).await;
    let watches = async |resource: &str| {
        proxy.count("hits_total", &format!(r#"resource="{resource}",verb="watch""#)).await
    };
    let before = [watches("pods").await, watches("nodes").await];

    let mut command = component("kube-scheduler", proxy.url());
    command.arg(format!("--feature-gates=WatchListClient={streams}"));
    let _scheduler = Process::start(command.stderr(Stdio::null()));
    eventually("the scheduler's watches", async || {
        let are_cached = watches("pods").await > before[0] && watches("nodes").await > before[1];
        if are_cached { Ok(()) } else { Err(proxy.metrics().await) }
    })
    .await;

    let name = format!("streams-{streams}");
    let spec = json!({"nodeSelector": {"spare": name}, "tolerations": [{"operator": "Exists"}]});
    kubectl.run(&["run", &name, "--image=none", &format!("--overrides={}", json!({"spec": spec}))]).await;
    // So it must have seen a change of each kind.
    kubectl.run(&["label", "--overwrite", "node/localhost", &format!("spare={name}")]).await;
    eventually("the binding", async || {
        let node = kubectl.run(&["get", "pod", &name, "--output=jsonpath={.spec.nodeName}"]).await;
        if node == "localhost" { Ok(()) } else { Err(node) }
    })
    .await;
}
