//! `Packed` as the object type of kube-rs.

use std::sync::Arc;

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use kube::api::{ApiResource, DynamicObject, PostParams};
use kube::core::ObjectMeta;
use kube::runtime::controller::Action;
use kube::runtime::{Controller, watcher};
use kube::{Api, ResourceExt};
use kubecodec::client::{FilterLayer, Packed, drop_managed_fields};
use kubecodec_e2e::{Cluster, within_timeout};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::{cached, keeping, layered};

/// A ConfigMap to a program that has never heard of `binaryData`.
#[derive(Deserialize)]
struct OldConfigMap {
    metadata: ObjectMeta,
    data: Value,
}

impl k8s_openapi::Resource for OldConfigMap {
    const API_VERSION: &str = "v1";
    const GROUP: &str = "";
    const KIND: &str = "ConfigMap";
    const VERSION: &str = "v1";
    const URL_PATH_SEGMENT: &str = "configmaps";
    type Scope = k8s_openapi::NamespaceResourceScope;
}

impl k8s_openapi::Metadata for OldConfigMap {
    type Ty = ObjectMeta;

    fn metadata(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn metadata_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

#[tokio::test]
async fn a_packed_object_is_read_cached_and_written_back_whole() {
    let cluster = Cluster::connect().await;
    let namespace = cluster.namespace("packed").await;
    let (typed, options) =
        (Api::<ConfigMap>::namespaced(cluster.client(), namespace.name()), PostParams::default());
    let paint = json!({"metadata": {"name": "paint"}, "data": {"hue": "<teal>\u{2028}é"}, "binaryData": {"tin": "AP8="}});
    let created = typed.create(&options, &serde_json::from_value(paint).unwrap()).await.unwrap();
    let api = |client| Api::<Packed<OldConfigMap>>::namespaced(client, namespace.name());
    let named =
        |all: Vec<Packed<OldConfigMap>>| all.into_iter().find(|one| one.name_any() == "paint").unwrap();

    let got = api(cluster.client()).get("paint").await.unwrap();
    assert_eq!(json!(got), json!(created));
    assert_eq!(got.decode().unwrap().data, json!(created.data));
    let listed = named(api(cluster.client()).list(&Default::default()).await.unwrap().items);
    assert_eq!(listed.decode_as::<ConfigMap>().unwrap(), created);

    let mut held = named(cached(api(cluster.client()), drop_managed_fields).await);
    let filtered = api(layered(cluster.config(), &FilterLayer::prefer()));
    assert_eq!(json!(named(cached(filtered.clone(), |_| {}).await)), json!(held));
    held.labels_mut().insert("dry".into(), "yes".into());
    filtered.replace("paint", &options, &held).await.unwrap();
    let after = typed.get("paint").await.unwrap();
    assert_eq!((&after.data, &after.binary_data), (&created.data, &created.binary_data));
    assert_eq!(after.labels()["dry"], "yes");
    assert!(json!(after.managed_fields()).to_string().contains("f:binaryData"));

    let partial = api(layered(cluster.config(), &FilterLayer::prefer().with_filter(keeping("data.hue"))));
    let refusal = partial.replace("paint", &options, &partial.get("paint").await.unwrap()).await.unwrap_err();
    assert!(matches!(&refusal, kube::Error::Api(status) if status.code == 422), "{refusal}");
}

#[tokio::test]
async fn a_controller_reconciles_packed_objects_of_cluster_scope() {
    let cluster = Cluster::connect().await;
    let namespace = cluster.namespace("packed-controller").await;
    let only_ours = watcher::Config::default().fields(&format!("metadata.name={}", namespace.name()));
    let reconcile = async |packed: Arc<Packed<Namespace>>, _: Arc<()>| {
        assert_eq!(packed.decode()?.status.unwrap().phase.as_deref(), Some("Active"));
        Ok::<_, kubecodec::Error>(Action::await_change())
    };
    let controller = Controller::new(Api::<Packed<Namespace>>::all(cluster.client()), only_ours);
    let mut results = controller.run(reconcile, |_, _, _| Action::await_change(), Arc::new(())).boxed();
    let (reconciled, _) = within_timeout("the controller", results.next()).await.unwrap().unwrap();
    assert_eq!(reconciled.name, namespace.name());

    let dynamic =
        Api::<Packed<DynamicObject>>::all_with(cluster.client(), &ApiResource::erase::<Namespace>(&()));
    assert_eq!(
        dynamic.get(namespace.name()).await.unwrap().decode().unwrap().data["status"]["phase"],
        "Active"
    );
}
