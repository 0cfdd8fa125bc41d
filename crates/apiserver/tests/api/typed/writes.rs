use kube::CustomResourceExt;
use kubecodec::Cause;
use kubecodec_apiserver::storage::{ListOptions, Memory, PutOptions, Storage};
use kubecodec_apiserver::{Kind, TypedKind};
use serde_json::{Value, json};

use super::{V1, V2, fields, gear, serve, typed, v1, v2};
use crate::support::{Client, names};

#[tokio::test]
async fn what_does_not_fit_is_refused_by_the_name_of_its_field() {
    let client = serve(typed());
    for (path, spec, field) in [
        (V2, json!({"teeth": 70000}), "spec.teeth"),
        (V2, json!({}), "spec.teeth"),
        (V2, json!({"teeth": 8, "paint": {"color": "infrared"}}), "spec"),
        (V1, json!({"cogs": 70000}), "spec.cogs"),
        (V1, json!({"cogs": 13}), "spec.teeth"),
    ] {
        assert_eq!(fields(&client.expect(422, "POST", path, &gear(path, spec)).await), [field]);
    }
    client.expect(201, "POST", V2, &gear(V2, json!({"teeth": 8}))).await;
    for path in [V1, V2] {
        let status = json!({"status": {"load": 3_000_000_000_u32}});
        assert_eq!(
            fields(&client.expect(422, "PATCH", &format!("{path}/a/status"), &status).await),
            ["status.load"]
        );
    }
    let scale = json!({"spec": {"replicas": 70000}});
    assert_eq!(fields(&client.expect(422, "PATCH", &format!("{V2}/a/scale"), &scale).await), ["spec.teeth"]);
}

#[tokio::test]
async fn defaults_and_validation_hold_in_every_version() {
    let kind = typed()
        .defaults(|gear| {
            assert_ne!(gear.spec.teeth, 13);
            gear.spec.maker.get_or_insert("acme".into());
        })
        .validate(|new, old| {
            let shrinks = old.is_some_and(|old| old.spec.teeth > new.spec.teeth);
            shrinks.then(|| Cause::forbidden("spec.teeth", "they only grow"))
        });
    let client = serve(kind);
    client.expect(422, "POST", V2, &gear(V2, json!({"teeth": 13}))).await;
    client.expect(422, "POST", V1, &gear(V1, json!({"cogs": 13}))).await;
    let mut created = client.expect(201, "POST", V1, &gear(V1, json!({"cogs": 8}))).await;
    assert_eq!(created["spec"], json!({"cogs": 8, "maker": "acme", "spare": false}));
    let stored = created.clone();
    created["spec"] = json!({"cogs": 8});
    assert_eq!(client.expect(200, "PUT", "/a", &created).await, stored);
    assert_eq!(
        fields(&client.expect(422, "PATCH", "/a", &json!({"spec": {"cogs": 7}})).await),
        ["spec.teeth"]
    );
}

#[tokio::test]
async fn a_conversion_keeps_the_metadata_and_adds_no_nulls() {
    let client = serve(typed());
    let mut sent = gear(V1, json!({"cogs": 8}));
    sent["metadata"] =
        json!({"name": "a", "labels": {"a": "b"}, "annotations": {"c": ""}, "finalizers": ["a.b/c"]});
    let created = client.expect(201, "POST", V1, &sent).await;
    for (name, value) in sent["metadata"].as_object().unwrap() {
        assert_eq!(&created["metadata"][name], value);
    }
    assert_eq!(created["metadata"]["managedFields"][0]["apiVersion"], "example.com/v1");
    let mut expected = gear(V2, json!({"teeth": 8, "reserve": false}));
    expected["metadata"] = created["metadata"].clone();
    assert_eq!(client.get(&format!("{V2}/a")).await, expected);
}

#[tokio::test]
async fn a_stored_object_that_does_not_fit_is_read_and_deleted() {
    let storage = Memory::new();
    let untyped = Client::over(storage.clone(), Kind::from_crd(&v2::Gear::crd()).unwrap());
    let mut misfit = gear(V2, json!({"teeth": 8}));
    misfit["metadata"]["finalizers"] = json!(["a.b/c"]);
    untyped.expect(201, "POST", V2, &misfit).await;
    let crd = serde_json::to_string(&v2::Gear::crd()).unwrap().replace("32767", "99999");
    let untyped =
        Client::over(storage.clone(), Kind::from_crd(&serde_json::from_str::<Value>(&crd).unwrap()).unwrap());
    untyped.patch(&format!("{V2}/a"), json!({"spec": {"teeth": 70000}})).await;

    let kind = typed()
        .defaults(|gear| gear.spec.reserve = true)
        .review_delete(async |_, write| Err(write.forbidden("no")));
    let client = Client::over(storage, kind.build().unwrap());
    assert_eq!(client.get(V2).await["items"][0]["spec"]["teeth"], 70000);
    assert_eq!(names(&client.get(V1).await), ["a"]);
    client.expect(422, "PATCH", &format!("{V2}/a"), &json!({"spec": {"maker": "acme"}})).await;
    client.delete("/a").await;
    client.patch(&format!("{V2}/a"), json!({"metadata": {"finalizers": null}})).await;
    client.fail(404, "/a").await;
}

#[tokio::test]
async fn a_stored_field_that_the_struct_lacks_is_not_dropped() {
    let storage = Memory::new();
    let mut newer = gear(V2, json!({"teeth": 8, "weight": 1}));
    newer["metadata"]["namespace"] = "shop".into();
    storage
        .put("/registry/example.com/gears/shop/a", newer.to_string().into(), PutOptions::if_absent())
        .await
        .unwrap();
    let client = Client::over(storage, typed().build().unwrap());
    let read = client.get("/a").await;
    assert_eq!((read.as_object().unwrap().len(), &read["spec"]), (4, &json!({"cogs": 8, "spare": false})));
    let refusal = client.expect(500, "PATCH", "/a", &json!({"spec": {"cogs": 9}})).await;
    assert!(refusal["message"].as_str().unwrap().contains("spec.weight"), "{refusal}");
}

#[tokio::test]
async fn typed_hooks_await_and_read_the_server() {
    let kind = typed()
        .mutate(async |mut gear, write| {
            gear.spec.maker = Some(write.user().name().into());
            gear.metadata.labels.get_or_insert_default().insert("seen".into(), "yes".into());
            Ok(gear)
        })
        .review(async |gear, write| {
            let all =
                kube::Api::<v2::Gear>::all(write.server()?.client()).list(&Default::default()).await.unwrap();
            let is_twin = |other: &v2::Gear| other.spec.teeth == gear.spec.teeth && write.old().is_none();
            if all.iter().any(is_twin) { Err(write.forbidden("there is one already")) } else { Ok(()) }
        })
        .review_delete(
            async |gear, write| if gear.spec.reserve { Err(write.forbidden("it is needed")) } else { Ok(()) },
        );
    let client = serve(kind);
    let mut sent = gear(V1, json!({"cogs": 8, "spare": true}));
    let created = client.expect(201, "POST", V1, &sent).await;
    assert_eq!(created["spec"], json!({"cogs": 8, "spare": true, "maker": "system:anonymous"}));
    assert_eq!(created["metadata"]["labels"], json!({"seen": "yes"}));
    sent["metadata"]["name"] = "b".into();
    client.expect(403, "POST", V1, &sent).await;
    client.expect(422, "POST", V1, &gear(V1, json!({"cogs": 8, "colour": ""}))).await;
    client.expect(403, "DELETE", "/a", &Value::Null).await;
    client.patch("/a", json!({"spec": {"spare": false}})).await;
    client.delete("/a").await;
}

#[tokio::test]
async fn a_create_only_kind_answers_and_stores_nothing() {
    let storage = Memory::new();
    let kind =
        typed().validate(|gear, _| (gear.spec.teeth > 99).then(|| Cause::invalid("spec.teeth", "too many")));
    let kind = kind.create_only(async |gear, _call| {
        Ok(v2::Gear {
            status: Some(v2::GearStatus { turns: Some(i32::from(gear.spec.teeth) * 2), load: None }),
            ..gear
        })
    });
    let client = Client::over(storage.clone(), kind.unwrap());
    let ask = |cogs: i64| json!({"apiVersion": "example.com/v1", "kind": "Gear", "spec": {"cogs": cogs}});
    let answer = client.expect(201, "POST", V1, &ask(8)).await;
    assert_eq!((&answer["apiVersion"], &answer["status"]), (&json!("example.com/v1"), &json!({"turns": 16})));
    assert_eq!(fields(&client.expect(422, "POST", V1, &ask(70000)).await), ["spec.cogs"]);
    assert_eq!(fields(&client.expect(422, "POST", V1, &ask(100)).await), ["spec.teeth"]);
    client.fail(405, V1).await;
    let resources = &client.get("/apis/example.com/v2").await["resources"];
    assert_eq!((resources.as_array().unwrap().len(), &resources[0]["verbs"]), (1, &json!(["create"])));
    assert_eq!(storage.list("/", ListOptions::new()).await.unwrap().entries().len(), 0);
}

#[test]
fn the_versions_must_be_of_one_kind() {
    let mut other = v1::Gear::crd();
    other.spec.scope = "Cluster".into();
    let kind = TypedKind::<v2::Gear>::new().version_from_crd(
        &other,
        |gear: v1::Gear| gear.try_into(),
        v1::Gear::try_from,
    );
    let error = kind.build().unwrap_err().to_string();
    assert!(error.contains("scope"), "{error}");
}
