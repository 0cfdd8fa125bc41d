//! kubectl against a JSON-only server behind the server layer.

use std::sync::{Arc, Mutex};

use axum::extract::{Request, State};
use axum::routing::get;
use axum::{Json, Router};
use http::StatusCode;
use kubecodec::server::CodecLayer;
use kubecodec_e2e::Kubectl;
use serde_json::{Value, json};
use tower::util::MapRequestLayer;

type Store = Arc<Mutex<Vec<Value>>>;

async fn create(State(store): State<Store>, Json(object): Json<Value>) -> (StatusCode, Json<Value>) {
    store.lock().unwrap().push(object.clone());
    (StatusCode::CREATED, Json(object))
}

async fn list(State(store): State<Store>) -> Json<Value> {
    Json(
        json!({"kind": "ConfigMapList", "apiVersion": "v1", "metadata": {}, "items": *store.lock().unwrap()}),
    )
}

fn json_only_server(store: Store) -> Router {
    let resource =
        json!({"name": "configmaps", "kind": "ConfigMap", "namespaced": true, "verbs": ["create", "list"]});
    Router::new()
        .route("/api", get(Json(json!({"kind": "APIVersions", "versions": ["v1"]}))))
        .route("/apis", get(Json(json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": []}))))
        .route(
            "/api/v1",
            get(Json(json!({"kind": "APIResourceList", "groupVersion": "v1", "resources": [resource]}))),
        )
        .route("/api/v1/namespaces/default/configmaps", get(list).post(create))
        .with_state(store)
}

#[tokio::test]
async fn kubectl_creates_a_config_map_in_protobuf() {
    let (store, sent_types) = (Store::default(), Arc::new(Mutex::new(Vec::new())));
    let log = sent_types.clone();
    let app = json_only_server(store.clone()).layer(CodecLayer::new()).layer(MapRequestLayer::new(
        move |request: Request| {
            log.lock().unwrap().extend(request.headers().get("content-type").cloned());
            request
        },
    ));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let kubectl = Kubectl::from_url(&format!("http://{}", listener.local_addr().unwrap()));
    tokio::spawn(axum::serve(listener, app).into_future());

    let created = kubectl.run(&["create", "configmap", "paint", "--from-literal=hue=teal"]).await;
    assert_eq!(created, "configmap/paint created\n");
    assert_eq!(*sent_types.lock().unwrap(), ["application/vnd.kubernetes.protobuf"]);
    assert_eq!(store.lock().unwrap()[0]["data"], json!({"hue": "teal"}));
    assert!(kubectl.run(&["get", "configmaps"]).await.contains("paint"));
}
