//! kube-rs behind the client layer.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use k8s_openapi::serde::Serialize;
use k8s_openapi::serde::de::DeserializeOwned;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams};
use kube::client::{Body, ClientBuilder};
use kube::core::PartialObjectMeta;
use kube::runtime::{WatchStreamExt, reflector, watcher};
use kube::{Api, Client, Config, Resource, ResourceExt};
use kubecodec::Filter;
use kubecodec::client::{FilterLayer, Unfiltered, drop_managed_fields};
use kubecodec_e2e::{Cluster, Namespace, eventually, within_timeout};
use serde_json::json;
use tower::util::MapRequestLayer;

pub fn layered(config: Config, layer: &FilterLayer) -> Client {
    ClientBuilder::try_from(config).unwrap().with_layer(layer).build()
}

pub fn keeping(path: &str) -> Filter {
    Filter::new().keep(path.parse().unwrap())
}

fn config_map(name: &str) -> ConfigMap {
    serde_json::from_value(json!({"metadata": {"name": name}, "data": {"hue": "teal", "size": "9"}})).unwrap()
}

/// What a reflector holds once it has synced, by name.
pub async fn cached<K>(api: Api<K>, modify: fn(&mut K)) -> Vec<K>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static,
{
    let (store, writer) = reflector::store();
    let events = watcher(api, watcher::Config::default().page_size(7)).modify(modify).reflect(writer);
    let synced = events.try_any(async |event| matches!(event, watcher::Event::InitDone));
    assert!(within_timeout("the reflector", synced).await.unwrap());
    let mut objects: Vec<_> = store.state().iter().map(|object| K::clone(object)).collect();
    objects.sort_by_key(K::name_any);
    objects
}

async fn caches_agree<K>(cluster: &Cluster, namespace: &str, count: usize)
where
    K: Resource<DynamicType = (), Scope = kube::core::NamespaceResourceScope>,
    K: Clone + Debug + DeserializeOwned + Serialize + Send + 'static,
{
    let plain = Api::<K>::namespaced(cluster.client(), namespace);
    let mut expected = cached::<K>(plain.clone(), |_| {}).await;
    assert_eq!(expected.len(), count);
    expected.iter_mut().for_each(|object| assert!(object.meta_mut().managed_fields.take().is_some()));

    let filtered = Api::<K>::namespaced(layered(cluster.config(), &FilterLayer::prefer()), namespace);
    assert_eq!(json!(cached::<K>(filtered, |_| {}).await), json!(expected));
    assert_eq!(json!(cached(plain, drop_managed_fields).await), json!(expected));
}

#[tokio::test]
async fn a_reflector_holds_the_same_objects_minus_managed_fields() {
    let cluster = Cluster::connect().await;
    let namespace = cluster.namespace("reflector").await;
    let pods = Api::<Pod>::namespaced(cluster.client(), namespace.name());
    let pod =
        json!({"metadata": {"generateName": "web-"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let (pod, options) = (serde_json::from_value(pod).unwrap(), PostParams::default());
    for _ in 0..20 {
        eventually("the default service account", async || pods.create(&options, &pod).await).await;
    }
    caches_agree::<Pod>(&cluster, namespace.name(), 20).await;
    caches_agree::<PartialObjectMeta<Pod>>(&cluster, namespace.name(), 20).await;
}

#[tokio::test]
async fn require_fails_reads_on_this_cluster_but_not_writes_or_opted_out_requests() {
    let cluster = Cluster::connect().await;
    let namespace = cluster.namespace("require").await;
    let client = layered(cluster.config(), &FilterLayer::require());
    let api = Api::<ConfigMap>::namespaced(client.clone(), namespace.name());

    let created = api.create(&PostParams::default(), &config_map("paint")).await.unwrap();
    assert_eq!(created.metadata.managed_fields, None);
    let error = api.get("paint").await.unwrap_err().to_string();
    assert!(error.contains("\"paint\" came with metadata.managedFields"), "{error}");
    assert_eq!(api.get_opt("absent").await.unwrap(), None);
    assert!(!client.list_core_api_resources("v1").await.unwrap().resources.is_empty());

    let written_back = api.replace("paint", &PostParams::default(), &created).await.unwrap();
    assert_eq!(written_back.resource_version(), created.resource_version());
    let request = http::Request::get(format!("{}/paint", api.resource_url())).extension(Unfiltered);
    let whole: ConfigMap = client.request(request.body(Vec::new()).unwrap()).await.unwrap();
    assert_eq!(whole.managed_fields().len(), 1);

    assert!(api.delete("paint", &Default::default()).await.unwrap().is_right());
}

/// Makes a custom resource with a status, reads part of it with `reader`, and has `writer` put that back.
pub async fn status_survives_a_filtered_write(cluster: &Cluster, reader: Client, writer: Client) {
    let namespace = cluster.namespace("guard").await;
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "valves.guard.example.com"},
        "spec": {
            "group": "guard.example.com",
            "scope": "Namespaced",
            "names": {"kind": "Valve", "plural": "valves"},
            "versions": [version],
        },
    });
    cluster.kubectl().apply(&definition.to_string()).await;
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("guard.example.com", "v1", "Valve"));
    let api = |client| Api::<DynamicObject>::namespaced_with(client, namespace.name(), &resource);
    let (direct, options) = (api(cluster.client()), PostParams::default());
    let valve = DynamicObject::new("main", &resource).data(json!({"spec": {"open": true}}));
    eventually("the custom resource", async || direct.create(&options, &valve).await).await;
    let status = Patch::Merge(json!({"status": {"flow": 3, "pressure": 7}}));
    let before = direct.patch_status("main", &PatchParams::default(), &status).await.unwrap();

    let partial = api(reader).get("main").await.unwrap();
    assert_eq!(partial.data, json!({"status": {"flow": 3}}));
    let refusal = api(writer).replace_status("main", &options, &partial).await.unwrap_err();
    assert!(matches!(&refusal, kube::Error::Api(status) if status.code == 422), "{refusal}");
    assert_eq!(direct.get("main").await.unwrap(), before);
}

#[tokio::test]
async fn a_filtered_status_write_is_refused() {
    let cluster = Cluster::connect().await;
    let reader = layered(cluster.config(), &FilterLayer::prefer().with_filter(keeping("status.flow")));
    let writer = layered(cluster.config(), &FilterLayer::prefer());
    status_survives_a_filtered_write(&cluster, reader, writer).await;
}

/// `layer` keeps `data.hue`. A change in another namespace moves the version on, which only a bookmark tells.
pub async fn watcher_resumes_from_a_bookmark(cluster: &Cluster, config: Config, layer: &FilterLayer) {
    let (watched, other) = (cluster.namespace("watched").await, cluster.namespace("other").await);
    let create = async |namespace: &Namespace, name| {
        let api = Api::<ConfigMap>::namespaced(cluster.client(), namespace.name());
        api.create(&PostParams::default(), &config_map(name)).await.unwrap()
    };
    let queries = Arc::new(Mutex::new(Vec::new()));
    let log = queries.clone();
    let recorder = MapRequestLayer::new(move |request: http::Request<Body>| {
        log.lock().unwrap().push(request.uri().query().unwrap_or_default().to_owned());
        request
    });
    let client = ClientBuilder::try_from(config).unwrap().with_layer(layer).with_layer(&recorder).build();
    let api = Api::<ConfigMap>::namespaced(client, watched.name());
    let options = watcher::Config::default().fields("metadata.name!=kube-root-ca.crt").timeout(4);
    let (sender, mut seen) = tokio::sync::mpsc::unbounded_channel();
    let objects = watcher(api, options).applied_objects();
    let task = tokio::spawn(objects.for_each(move |object| std::future::ready(_ = sender.send(object))));
    let mut next = async || within_timeout("an event", seen.recv()).await.unwrap().unwrap();

    create(&watched, "first").await;
    assert_eq!(json!(next().await.data), json!({"hue": "teal"}));
    let moved_on: u64 = create(&other, "unseen").await.resource_version().unwrap().parse().unwrap();
    eventually("a watch from the bookmark", async || {
        let latest: String = queries.lock().unwrap().last().cloned().unwrap();
        let version = latest.split('&').find_map(|pair| pair.strip_prefix("resourceVersion=")?.parse().ok());
        if version >= Some(moved_on) { Ok(()) } else { Err(latest) }
    })
    .await;
    create(&watched, "second").await;
    assert_eq!(next().await.name_any(), "second");
    task.abort();
    assert_eq!(queries.lock().unwrap().iter().filter(|query| !query.contains("watch=true")).count(), 1);
}

#[tokio::test]
async fn a_watcher_with_keep_gets_bookmarks_and_resumes() {
    let cluster = Cluster::connect().await;
    let layer = FilterLayer::prefer().with_filter(keeping("data.hue"));
    watcher_resumes_from_a_bookmark(&cluster, cluster.config(), &layer).await;
}
