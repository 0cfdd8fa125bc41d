//! Conversions that are awaited. In v1, where gears are stored, they have `teeth`, and in v2 `cogs`.

use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use kubecodec::Status;
use kubecodec_apiserver::Kind;
use kubecodec_apiserver::storage::{Memory, PutOptions, Storage};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::support::*;

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Up,
    Down,
    Hanging,
    Panicking,
    Forgetful,
}

#[derive(Clone)]
struct Hook {
    health: watch::Sender<Health>,
    /// How many objects each had.
    calls: Arc<Mutex<Vec<usize>>>,
}

impl Hook {
    fn new() -> Self {
        Self { health: watch::Sender::new(Health::Up), calls: Arc::default() }
    }

    fn kind(&self, versions: &[&str]) -> Kind {
        let hook = self.clone();
        Kind::from_crd(&definition(versions))
            .unwrap()
            .convert_batch(move |gears, to| hook.clone().convert(gears, to))
    }

    async fn convert(self, mut gears: Vec<Value>, to: String) -> Result<Vec<Value>, Status> {
        self.calls.lock().unwrap().push(gears.len());
        let health = *self.health.subscribe().wait_for(|&health| health != Health::Hanging).await.unwrap();
        match health {
            Health::Down => return Err(Status::internal("the hook is down")),
            Health::Panicking => panic!("in a conversion"),
            Health::Forgetful => return Ok(Vec::new()),
            _ => {}
        }
        let (old, new) = if to.ends_with("v2") { ("teeth", "cogs") } else { ("cogs", "teeth") };
        for spec in gears.iter_mut().filter_map(|gear| gear.get_mut("spec")?.as_object_mut()) {
            if let Some(count) = spec.remove(old) {
                spec.insert(new.into(), count);
            }
        }
        Ok(gears)
    }

    fn take_calls(&self) -> Vec<usize> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }
}

fn start() -> (Hook, Client) {
    let hook = Hook::new();
    (hook.clone(), Client::over(Memory::new(), hook.kind(&["v1", "v2"])))
}

fn in_v2(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "example.com/v2", "kind": "Gear", "metadata": {"name": name}, "spec": spec})
}

#[tokio::test]
async fn a_list_or_a_page_takes_one_call_and_the_cache_keeps_the_result() {
    let (hook, storage) = (Hook::new(), Memory::new());
    for name in (0..1100).map(|index| format!("g{index:04}")) {
        let key = format!("/registry/example.com/gears/shop/{name}");
        storage.put(&key, gear(&name).to_string().into(), PutOptions::if_absent()).await.unwrap();
    }
    let client = Client::over(storage.clone(), hook.kind(&["v1", "v2"]));
    client.get("").await;
    assert_eq!(client.get(&format!("{V2}?limit=10")).await["items"][9]["spec"], json!({"cogs": 8}));
    assert_eq!(client.get(V2).await["items"][1099]["spec"], json!({"cogs": 8}));
    client.get(V2).await;
    client.get(&format!("{V2}/g0500")).await;
    assert_eq!(hook.take_calls(), [10, 1090]);

    Client::over(storage, hook.kind(&["v1", "v2"]).without_watch_cache()).get(V2).await;
    assert_eq!(hook.take_calls(), [1100]);
}

#[tokio::test]
async fn writes_and_watches_cross_versions() {
    let (_, client) = start();
    let mut events = client.watch_at(V2, "").await;
    let created = client.expect(201, "POST", V2, &in_v2("a", json!({"cogs": 3}))).await;
    assert_eq!(created["spec"], json!({"cogs": 3}));
    assert_eq!(client.get("/a").await["spec"], json!({"teeth": 3}));
    let patched = client.patch("/a?fieldManager=old", json!({"spec": {"teeth": 4, "hue": "teal"}})).await;
    assert_eq!(patched["metadata"]["managedFields"].as_array().unwrap().len(), 2, "{patched}");

    let (path, applied) = (format!("{V2}/a?fieldManager=new"), in_v2("a", json!({"cogs": 5})));
    let (code, conflict) = client.send_as("PATCH", &path, APPLY, &applied).await;
    assert_eq!(
        (code, &conflict["details"]["causes"][0]["field"]),
        (409, &json!(".spec.teeth")),
        "{conflict}"
    );
    assert_eq!(client.send_as("PATCH", &format!("{path}&force=true"), APPLY, &applied).await.0, 200);
    // What it gives up in one version goes, though it applied that in another.
    let bare = json!({"apiVersion": "example.com/v1", "kind": "Gear", "metadata": {"name": "a"}});
    assert_eq!(
        client.send_as("PATCH", "/a?fieldManager=new", APPLY, &bare).await.1["spec"],
        json!({"hue": "teal"})
    );

    client.patch(&format!("{V2}/a/status"), json!({"status": {"ready": true}})).await;
    client.delete(&format!("{V2}/a")).await;
    for cogs in [3, 4, 5] {
        assert_eq!(events.next().await.unwrap()["object"]["spec"]["cogs"], cogs);
    }
    events.expect(&["MODIFIED a", "MODIFIED a", "DELETED a"]).await;
}

#[tokio::test]
async fn a_failure_is_a_500_that_is_not_remembered() {
    let (hook, client) = start();
    for (health, name) in [(Health::Down, "a"), (Health::Panicking, "b"), (Health::Forgetful, "c")] {
        let mut events = client.watch_at(V2, "").await;
        hook.health.send_replace(health);
        client.create(name).await;
        client.fail(500, V2).await;
        client.fail(500, &format!("{V2}/{name}")).await;
        client.expect(500, "PATCH", &format!("{V2}/{name}"), &json!({"spec": {"cogs": 1}})).await;
        client.expect(500, "POST", V2, &in_v2("z", json!({}))).await;
        assert_eq!(events.next().await.unwrap()["object"]["code"], 500);
        assert_eq!(names(&client.get("").await), [name]);
        hook.health.send_replace(Health::Up);
        assert_eq!(client.get(V2).await["items"][0]["spec"], json!({"cogs": 8}));
        client.delete("").await;
    }
}

#[tokio::test]
async fn conversions_that_hang_hold_up_nothing_else() {
    let (hook, client) = start();
    let names = Vec::from_iter((0..100).map(|index| format!("g{index}")));
    for name in &names {
        client.create(name).await;
    }
    hook.health.send_replace(Health::Hanging);
    let patch = async |name| client.patch(&format!("{V2}/{name}"), json!({"spec": {"cogs": 1}})).await;
    let others = async {
        while hook.calls.lock().unwrap().len() <= names.len() {
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
        client.create("other").await;
        client.patch("/g0", json!({"spec": {"hue": "teal"}})).await;
        client.get("").await;
        client.get("/apis/example.com/v2/namespaces/empty/gears").await;
        hook.health.send_replace(Health::Up);
    };
    let all = async { tokio::join!(join_all(names.iter().map(patch)), client.get(V2), others) };
    timeout(PATIENCE, all).await.unwrap();
}

#[tokio::test]
async fn a_delete_needs_no_conversion_and_keeps_the_stored_version() {
    let (hook, storage) = (Hook::new(), Memory::new());
    let mut held = gear("a");
    held["metadata"]["finalizers"] = json!(["example.com/hold"]);
    Client::over(storage.clone(), hook.kind(&["v1", "v2"])).expect(201, "POST", "", &held).await;
    let client = Client::over(storage, hook.kind(&["v2", "v1"]));
    hook.health.send_replace(Health::Down);
    client.delete(&format!("{V2}/a")).await;
    let marked = client.get("/a").await;
    assert!(marked["metadata"]["deletionTimestamp"].is_string() && marked["spec"]["teeth"] == 8, "{marked}");
    client.patch("/a", json!({"metadata": {"finalizers": null}})).await;
    client.fail(404, "/a").await;
}
