//! The proxy as a program starts it. The command's tests cover what it does to requests.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, ListParams, PostParams};
use kube::{Client, Config};
use kubecodec::Resource;
use kubecodec_apiserver::listen::Listener;
use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Kind};
use kubecodec_proxy::{Proxy, Source};
use serde_json::json;

async fn bind() -> Listener {
    Listener::bind("127.0.0.1:0").await.unwrap()
}

#[tokio::test]
async fn lists_are_trimmed_and_single_objects_stay_whole() {
    let kind = Kind::new(Resource::builtin("", "v1", "configmaps").unwrap());
    let server = ApiServer::builder(Memory::new()).kind(kind).without_authentication().build();
    let listener = bind().await;
    let source = Source::from_url(&listener.url().parse().unwrap(), None);
    tokio::spawn(async move { server.serve(listener).await });

    let listener = bind().await;
    let mut config = Config::new(listener.url().parse().unwrap());
    config.root_cert = Some(Vec::new());
    tokio::spawn(Proxy::new(source).await.unwrap().with_trimmed_lists(true).serve(listener));

    let maps = Api::<ConfigMap>::namespaced(Client::try_from(config).unwrap(), "shop");
    let map = serde_json::from_value(json!({"metadata": {"name": "a"}, "data": {"b": "c"}})).unwrap();
    let options = PostParams { field_manager: Some("test".into()), ..PostParams::default() };
    let mut created = maps.create(&options, &map).await.unwrap();
    assert_eq!(maps.get("a").await.unwrap(), created);
    assert!(created.metadata.managed_fields.take().is_some());
    assert_eq!(maps.list(&ListParams::default()).await.unwrap().items, [created]);
}

#[tokio::test]
async fn tokens_never_travel_in_clear() {
    let source = Source::from_url(&"http://cluster.invalid".parse().unwrap(), None);
    let address = "192.0.2.1:443".parse().unwrap();
    assert!(source.check_exposure(address, true).is_ok());
    assert!(source.check_exposure(address, false).unwrap_err().is_bad_usage());
    assert!(Proxy::new(source).await.unwrap_err().is_bad_usage());
}
