use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::wait::await_condition;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, ResourceExt};
use serde_json::json;
use tokio::time::timeout;

use crate::computed::Shelves;
use crate::support::{PATIENCE, V2};
use crate::typed::v2::Gear;
use crate::typed::{gear, serve, typed};

#[tokio::test]
async fn a_controller_runs_in_the_servers_process() {
    let server = serve(typed().review(async |_, write| match (write.subresource(), write.user().name()) {
        (Some(_), "system:apiserver") | (None, _) => Ok(()),
        _ => Err(write.forbidden("only the server sets the status")),
    }));
    let gears = Api::<Gear>::namespaced(server.0.client(), "shop");
    let reconcile = async |gear: Arc<Gear>, gears: Arc<Api<Gear>>| {
        let status = Patch::Merge(json!({"status": {"turns": gear.spec.teeth}}));
        gears
            .patch_status(&gear.name_any(), &Default::default(), &status)
            .await
            .map(|_| Action::await_change())
    };
    let retry = |_, _: &_, _| Action::requeue(Duration::from_secs(1));
    let controller =
        Controller::new(gears.clone(), Default::default()).run(reconcile, retry, Arc::new(gears.clone()));
    let controller = tokio::spawn(controller.for_each(async |_| {}));

    server.expect(201, "POST", V2, &gear(V2, json!({"teeth": 8}))).await;
    let has_turned = |gear: Option<&Gear>| gear.and_then(|gear| gear.status.as_ref()?.turns) == Some(8);
    timeout(PATIENCE, await_condition(gears, "a", has_turned)).await.unwrap().unwrap();
    controller.abort();
}

#[tokio::test]
async fn kubes_watcher_follows_a_computed_kind() {
    for config in [watcher::Config::default(), watcher::Config::default().streaming_lists()] {
        let shelves = Shelves::default();
        shelves.set(&[("a", "top", 8)]);
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("example.com", "v1", "Gear"));
        let gears = Api::<DynamicObject>::all_with(shelves.serve().0.client(), &resource);
        let mut changes = watcher(gears, config).applied_objects().boxed();
        for teeth in 8..11 {
            let gear = timeout(PATIENCE, changes.try_next()).await.unwrap().unwrap().unwrap();
            assert_eq!(gear.data["spec"]["teeth"], teeth);
            shelves.set(&[("a", "top", teeth + 1)]);
        }
    }
}
