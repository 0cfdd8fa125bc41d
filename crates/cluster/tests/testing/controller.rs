//! A whole controller, with few rights and a conflict in its way.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use http::{Method, Request};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::api::{DeleteParams, Patch, PatchParams};
use kube::client::Body;
use kube::runtime::controller::{Action, Controller};
use kube::runtime::finalizer::{self, Event, finalizer};
use kube::runtime::watcher;
use kube::{Api, Client, Resource, ResourceExt};
use kubecodec::Status;
use kubecodec_cluster::Cluster;
use serde_json::{Value, json};
use tower::layer::layer_fn;
use tower::{ServiceExt, service_fn};

use crate::{Gadget, create, refusal, wait, with_gadgets};

const FINALIZER: &str = "example.com/cleanup";
const MANAGER: &str = "gadget-controller";

struct Context {
    gadgets: Api<Gadget>,
    maps: Api<ConfigMap>,
    log: Mutex<Vec<String>>,
}

type Failure = finalizer::Error<kube::Error>;

async fn reconcile(gadget: Arc<Gadget>, context: Arc<Context>) -> Result<Action, Failure> {
    finalizer(&context.gadgets, FINALIZER, gadget, |event| async {
        match event {
            Event::Apply(gadget) => apply(&gadget, &context).await?,
            Event::Cleanup(gadget) => {
                context.log.lock().unwrap().push(format!("cleaned {}", gadget.name_any()))
            }
        }
        Ok(Action::await_change())
    })
    .await
}

async fn apply(gadget: &Gadget, context: &Context) -> kube::Result<()> {
    let (name, size, options) = (gadget.name_any(), gadget.spec.size, PatchParams::apply(MANAGER));
    let map = json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": name, "ownerReferences": [gadget.controller_owner_ref(&())]},
        "data": {"size": size.to_string()},
    });
    context.maps.patch(&name, &options, &Patch::Apply(map)).await?;
    let status = json!({"apiVersion": "example.com/v1", "kind": "Gadget", "status": {"size": size}});
    context.gadgets.patch_status(&name, &options, &Patch::Apply(status)).await.map(drop)
}

fn retry(_: Arc<Gadget>, failure: &Failure, context: Arc<Context>) -> Action {
    context.log.lock().unwrap().push(match failure {
        Failure::ApplyFailed(kube::Error::Api(status)) => format!("failed with {}", status.code),
        other => other.to_string(),
    });
    Action::requeue(Duration::from_secs(300))
}

fn spawn_controller(client: &Client) -> Arc<Context> {
    let (gadgets, maps) = (Api::default_namespaced(client.clone()), Api::default_namespaced(client.clone()));
    let context = Arc::new(Context { gadgets: gadgets.clone(), maps: maps.clone(), log: Mutex::default() });
    let controller =
        Controller::new(gadgets, watcher::Config::default()).owns(maps, watcher::Config::default());
    tokio::spawn(controller.run(reconcile, retry, context.clone()).for_each(|_| async {}));
    context
}

fn rights() -> Value {
    let verbs = ["list", "watch", "create", "patch"];
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "gadgets"},
        "rules": [
            {"apiGroups": ["example.com"], "resources": ["gadgets", "gadgets/status"], "verbs": verbs},
            {"apiGroups": [""], "resources": ["configmaps"], "verbs": verbs},
        ],
    })
}

fn grant() -> Value {
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "gadgets"},
        "roleRef": {"kind": "Role", "name": "gadgets"}, "subjects": [{"kind": "Group", "name": "controllers"}],
    })
}

/// Its first write of a ConfigMap meets a conflict.
fn unlucky_client(cluster: &Cluster) -> Client {
    let is_armed = Arc::new(AtomicBool::new(true));
    let conflict_once = layer_fn(|cluster: Cluster| {
        let is_armed = is_armed.clone();
        service_fn(move |request: Request<Body>| {
            let is_write = request.method() == Method::PATCH && request.uri().path().contains("/configmaps/");
            let (fails, cluster) = (is_write && is_armed.swap(false, SeqCst), cluster.clone());
            async move {
                if fails {
                    return Ok(Status::conflict("", "configmaps", "lamp", "injected").into());
                }
                cluster.oneshot(request).await
            }
        })
    });
    cluster.client_as_through(MANAGER, ["controllers"], conflict_once)
}

#[tokio::test(start_paused = true)]
async fn a_controller_looks_after_a_gadget_from_its_creation_to_its_end() {
    let cluster = with_gadgets().seed(rights()).seed(grant()).start().await.unwrap();
    let gadgets = Api::<Gadget>::default_namespaced(cluster.client());
    let maps = Api::<ConfigMap>::default_namespaced(cluster.client());
    let restricted = unlucky_client(&cluster);
    let context = spawn_controller(&restricted);

    let (code, message) = refusal(create(&gadgets, "lamp", 13).await);
    assert!(code == 422 && message.ends_with("unlucky"), "{message}");
    let (code, message) = refusal(Api::<Secret>::default_namespaced(restricted).get("token").await);
    assert!(code == 403 && message.contains(MANAGER), "{message}");
    let stranger = Api::default_namespaced(cluster.client_as("dev", ["team"]));
    assert_eq!(refusal(create(&stranger, "lamp", 3).await).0, 403);

    create(&gadgets, "lamp", 3).await.unwrap();
    wait(1).await;
    assert_eq!(*context.log.lock().unwrap(), ["failed with 409"]);
    assert_eq!(maps.get_opt("lamp").await.unwrap(), None);

    wait(300).await;
    let (lamp, map) = (gadgets.get("lamp").await.unwrap(), maps.get("lamp").await.unwrap());
    assert_eq!(lamp.finalizers(), [FINALIZER]);
    assert_eq!(map.managed_fields()[0].manager.as_deref(), Some(MANAGER));
    assert_eq!((lamp.status.unwrap().size, &*map.data.unwrap()["size"]), (3, "3"));

    maps.delete("lamp", &DeleteParams::default()).await.unwrap();
    wait(1).await;
    assert_ne!(maps.get("lamp").await.unwrap().uid(), map.metadata.uid, "the controller makes another");

    let held = gadgets.delete("lamp", &DeleteParams::default()).await.unwrap();
    assert!(held.left().unwrap().metadata.deletion_timestamp.is_some());
    wait(1).await;
    assert!(gadgets.get_opt("lamp").await.unwrap().is_none());
    assert_eq!(maps.get_opt("lamp").await.unwrap(), None, "it goes with its owner");
    assert_eq!(*context.log.lock().unwrap(), ["failed with 409", "cleaned lamp"]);
}
