//! A panic in an author's code fails its own request, and no other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use futures_util::FutureExt;
use kubecodec::{Object, Subresource, Verb};
use kubecodec_apiserver::Kind;
use kubecodec_apiserver::storage::Memory;
use serde_json::{Value, json};

use crate::support::*;

/// Panics while it is armed.
#[derive(Clone, Default)]
struct Trap(Arc<AtomicBool>);

impl Trap {
    fn step(&self) {
        assert!(!self.0.load(SeqCst), "on purpose");
    }

    fn pass<T>(&self, value: T) -> T {
        self.step();
        value
    }
}

type AddHook = fn(Kind, Trap) -> Kind;

#[tokio::test]
async fn each_hook_fails_one_request() {
    let cases: [(&str, &str, AddHook); 10] = [
        ("GET", "/a", |kind, trap| kind.defaults(move |_| trap.step())),
        ("PATCH", "/a", |kind, trap| kind.defaults(move |_| trap.step())),
        ("PATCH", "/a", |kind, trap| kind.admit(move |_, _| trap.pass(Ok(())))),
        ("PATCH", "/a", |kind, trap| kind.mutate(move |_| trap.pass(async { Ok(()) }.boxed()))),
        ("PATCH", "/a", |kind, trap| kind.review(move |_, _| trap.pass(async { Ok(()) }))),
        ("DELETE", "/a", |kind, trap| kind.admit_delete(move |_, _| trap.pass(Ok(())))),
        ("DELETE", "/a", |kind, trap| kind.review_delete(move |_, _| trap.pass(async { Ok(()) }))),
        ("DELETE", "/a", |kind, trap| kind.grace_period(move |_, _| trap.pass(Duration::ZERO))),
        ("DELETE", "/a", |kind, trap| kind.keep_while(move |_| trap.pass(false))),
        ("GET", "/a/self", |kind, trap| {
            let subresource = Subresource::new("self").with_verbs([Verb::Get]);
            kind.subresource(subresource, move |call| {
                trap.pass(async move { Ok(call.reply().object(call.object().unwrap())) })
            })
        }),
    ];
    for (method, path, add_hook) in cases {
        let trap = Trap::default();
        let client = Client::over(Memory::new(), add_hook(gears(), trap.clone()));
        let created = client.create("a").await;
        let body = if method == "PATCH" { json!({"spec": {"teeth": 9}}) } else { Value::Null };
        trap.0.store(true, SeqCst);
        client.expect(500, method, path, &body).await;
        trap.0.store(false, SeqCst);
        assert_eq!(client.get("/a").await, created);
        client.expect(200, method, path, &body).await;
    }
}

#[tokio::test]
async fn a_hook_does_not_end_the_task_that_writes_in_process() {
    let client = Client::over(Memory::new(), gears().mutate(|_| panic!("on purpose")));
    let gears = client.0.objects("example.com", "v1", "gears").unwrap();
    let refusal = gears.create(Some("shop"), Object::from_serde(&gear("a")).unwrap()).await.unwrap_err();
    assert_eq!(refusal.code(), 500);
}

#[tokio::test]
async fn a_conversion_fails_only_the_readers_of_its_object_and_version() {
    const ELSEWHERE: &str = "/apis/example.com/v1/namespaces/vault/gears";
    let kind = Kind::from_crd(&definition(&["v2", "v1"])).unwrap().convert(|gear, _| {
        assert_ne!(gear["metadata"]["name"], "bad", "on purpose");
        Ok(gear)
    });
    let client = Client::over(Memory::new(), kind);
    let first = client.create("a").await;
    let mut watch = client.watch("").await;
    watch.expect(&["ADDED a"]).await;
    let bad = json!({"apiVersion": "example.com/v2", "kind": "Gear", "metadata": {"name": "bad"}});
    client.expect(201, "POST", V2, &bad).await;
    // A watch that follows the cache just ends, and meets the error when it resumes.
    assert!(watch.next().await.is_none_or(|event| event["object"]["code"] == 500));
    let mut resumed = client.watch(&format!("resourceVersion={}", version(&first))).await;
    assert_eq!(resumed.next().await.unwrap()["object"]["code"], 500);

    client.fail(500, "/bad").await;
    client.fail(500, "").await;
    client.get("/a").await;
    client.get(ELSEWHERE).await;
    assert_eq!(names(&client.get(V2).await), ["a", "bad"]);

    client.delete("/bad").await;
    assert_eq!(names(&client.get("").await), ["a"]);
    let mut watch = client.watch("").await;
    client.create("b").await;
    watch.expect(&["ADDED a", "ADDED b"]).await;
}
