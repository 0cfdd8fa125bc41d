use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use kubecodec::{Subresource, Verb};
use kubecodec_apiserver::storage::Memory;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_review_sees_each_valid_write_and_each_delete() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let kind = gears()
        .review(move |gear, write| {
            assert!(gear["metadata"]["uid"].is_string() && gear["metadata"].get("managedFields").is_none());
            let old = write.old().map(|old| &old["spec"]["teeth"]);
            log.lock().unwrap().push(json!([
                old,
                gear["spec"]["teeth"],
                write.subresource(),
                write.is_dry_run()
            ]));
            async move { if gear["spec"]["teeth"] == 1 { Err(write.forbidden("too few")) } else { Ok(()) } }
        })
        .review_delete(
            async |gear, write| {
                if gear["spec"]["teeth"] == 8 { Err(write.forbidden("in use")) } else { Ok(()) }
            },
        );
    let client = Client::over(Memory::new(), kind);
    client.create("a").await;
    client.expect(422, "POST", "", &gear("Not A Name")).await;
    client.expect(403, "PATCH", "/a?dryRun=All", &json!({"spec": {"teeth": 1}})).await;
    client.expect(403, "DELETE", "/a", &Value::Null).await;
    client.expect(403, "DELETE", "", &Value::Null).await;
    client.patch("/a/scale", json!({"spec": {"replicas": 9}})).await;
    client.delete("/a").await;
    let expected = [json!([null, 8, null, false]), json!([8, 1, null, true]), json!([8, 9, "scale", false])];
    assert_eq!(*seen.lock().unwrap(), expected);
}

#[tokio::test]
async fn hooks_and_handlers_reach_the_server_without_keeping_it() {
    let kind = gears()
        .mutate(|write| {
            async move {
                let others =
                    write.server()?.objects("example.com", "v1", "gears").unwrap().list(None).await?;
                write.object_mut()["spec"] = json!({"others": others.len(), "by": write.user().name()});
                Ok(())
            }
            .boxed()
        })
        .subresource(Subresource::new("first").with_verbs([Verb::Get]), async |call| {
            let all = call.server()?.objects("example.com", "v1", "gears").unwrap().list(None).await?;
            Ok(call.reply().object(&all[0]))
        });
    let client = Client::over(Memory::new(), kind);
    let first = client.create("a").await;
    assert_eq!(client.create("b").await["spec"], json!({"others": 1, "by": "system:anonymous"}));
    assert_eq!(client.get("/b/first").await, first);
    let server = client.0.downgrade();
    drop(client);
    assert!(server.upgrade().is_none());
}
