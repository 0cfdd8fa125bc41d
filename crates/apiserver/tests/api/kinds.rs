use kubecodec::{Cause, Object, Resource, Subresource, Verb};
use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Kind};
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_hook_changes_or_refuses_a_write_but_cannot_rename_it() {
    let kind = gears().admit(|gear, write| {
        gear["spec"]["by"] = write.user().name().into();
        match gear["spec"]["teeth"].as_i64() {
            Some(0) => return Err(write.invalid([Cause::invalid("spec.teeth", "too few")])),
            Some(1) => gear["metadata"]["name"] = "other".into(),
            _ => {}
        }
        Ok(())
    });
    let client = Client::over(Memory::new(), kind);
    let stored = client.create("a").await;
    assert_eq!(stored["spec"]["by"], "system:anonymous");
    client.expect(422, "PATCH", "/a", &json!({"spec": {"teeth": 0}})).await;
    client.expect(500, "PATCH", "/a", &json!({"spec": {"teeth": 1}})).await;
    assert_eq!(client.get("").await["items"], json!([stored]));
}

#[tokio::test]
async fn versions_share_their_objects_through_the_conversion() {
    let kind = Kind::from_crd(&definition(&["v1", "v2"])).unwrap().convert(|mut gear, api_version| {
        let (from, to) = if api_version.ends_with("v2") { ("teeth", "cogs") } else { ("cogs", "teeth") };
        if let Some(count) = gear.get_mut("spec").and_then(|spec| spec.as_object_mut()?.remove(from)) {
            gear["spec"][to] = count;
        }
        gear["apiVersion"] = api_version.into();
        Ok(gear)
    });
    let client = Client::over(Memory::new(), kind);
    assert_eq!(client.send_as("PATCH", "/a?fieldManager=one", APPLY, &gear("a")).await.0, 201);
    assert_eq!(client.get(V2).await["items"][0]["spec"], json!({"cogs": 8}));

    let mut watch = client.watch("").await;
    let rival = json!({"apiVersion": "example.com/v2", "kind": "Gear", "metadata": {"name": "a"}, "spec": {"cogs": 9}});
    let apply = async |query| client.send_as("PATCH", &format!("{V2}/a?{query}"), APPLY, &rival).await;
    assert_eq!(apply("fieldManager=two").await.0, 409);
    assert_eq!(apply("fieldManager=two&force=true").await.1["spec"], rival["spec"]);
    watch.expect(&["ADDED a"]).await;
    assert_eq!(watch.next().await.unwrap()["object"]["spec"], json!({"teeth": 9}));
}

#[tokio::test]
async fn a_subresource_updates_its_parent() {
    let kind = gears().subresource(
        Subresource::new("file").with_verbs([Verb::Create, Verb::Delete]),
        async |call| {
            let filed = call.update(|gear| {
                gear["spec"]["teeth"] = (gear["spec"]["teeth"].as_i64().unwrap() - 1).into();
                Ok(())
            });
            Ok(call.reply().object(&filed.await?))
        },
    );
    let client = Client::over(Memory::new(), kind);
    client.create("a").await;
    for path in ["/a/file", "/a/file?dryRun=All", "/a/file"] {
        client.expect(200, "POST", path, &Value::Null).await;
    }
    client.expect(200, "DELETE", "/a/file", &json!({"dryRun": ["All"]})).await;
    client.delete("/a/file?dryRun=All").await;
    assert_eq!(client.get("/a").await["spec"]["teeth"], 6);
    assert_eq!(client.delete("/a/file").await["spec"]["teeth"], 5);
    client.expect(404, "POST", "/b/file", &Value::Null).await;
    client.fail(405, "/a/file").await;
}

#[tokio::test]
async fn a_computed_kind_is_selected_and_takes_no_writes() {
    let kind = Kind::computed(Resource::builder("example.com", "v1", "Gear"), async |_| {
        let gear = |(namespace, name)| json!({"metadata": {"namespace": namespace, "name": name}});
        let all = [("shop", "a"), ("shop", "b"), ("vault", "c")].map(gear);
        Ok(all.iter().map(|gear| Object::from_serde(gear).unwrap()).collect())
    });
    let client = Client::over(Memory::new(), kind);
    assert_eq!(names(&client.get("").await), ["a", "b"]);
    assert_eq!(client.get("/b").await["kind"], "Gear");
    client.fail(404, "/c").await;
    client.fail(405, "?watch=1").await;
    client.expect(405, "POST", "", &gear("d")).await;
    assert_eq!(client.get("/apis/example.com/v1").await["resources"][0]["verbs"], json!(["get", "list"]));
}

#[tokio::test(start_paused = true)]
async fn a_kind_that_is_removed_ends_its_watches_and_keeps_its_objects() {
    let client = Client::new();
    let mut watch = client.watch("").await;
    client.create("a").await;
    watch.expect(&["ADDED a"]).await;
    client.0.remove("example.com", "gears");
    assert_eq!(watch.next().await, None);
    client.fail(404, "").await;
    assert_eq!(client.get("/apis").await["groups"], json!([]));
    client.0.insert(gears());
    assert_eq!(names(&client.get("").await), ["a"]);
}

#[tokio::test]
async fn a_kind_that_serves_no_version_takes_the_place_of_one_that_did() {
    let client = Client::new();
    client.create("a").await;
    let mut crd = definition(&["v1"]);
    crd["spec"]["versions"][0]["served"] = false.into();
    client.0.insert(Kind::from_crd(&crd).unwrap());
    client.fail(404, "/a").await;
}

#[tokio::test]
async fn a_hook_that_awaits_cannot_move_a_write_to_another_name() {
    let kind = gears().mutate(|proposal| {
        proposal.object_mut()["metadata"]["name"] = "other".into();
        Box::pin(std::future::ready(Ok(())))
    });
    let client = Client::over(Memory::new(), kind);
    let (code, answer) = client.send_as("PATCH", "/a?fieldManager=one", APPLY, &gear("a")).await;
    assert_eq!(code, 400, "{answer}");
    assert_eq!(client.get("").await["items"], json!([]));
}

#[tokio::test(start_paused = true)]
async fn the_policies_of_another_replica_hold_once_their_kinds_are_inserted() {
    const GROUP: &str = "admissionregistration.k8s.io";
    let storage = Memory::new();
    let [ours, theirs] = [(); 2].map(|()| {
        Client(
            ApiServer::builder(storage.clone())
                .kind(gears())
                .own_admission()
                .without_authentication()
                .build(),
        )
    });
    ours.create("a").await;
    let rule = json!({"operations": ["*"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": ["gears"]});
    let policy =
        json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false"}]});
    let binding = json!({"policyName": "no", "validationActions": ["Deny"]});
    for (plural, spec) in
        [("validatingadmissionpolicies", policy), ("validatingadmissionpolicybindings", binding)]
    {
        for client in [&ours, &theirs] {
            client.0.insert(Kind::new(Resource::builtin(GROUP, "v1", plural).unwrap()));
        }
        let object = json!({"metadata": {"name": "no"}, "spec": spec});
        theirs.expect(201, "POST", &format!("/apis/{GROUP}/v1/{plural}"), &object).await;
    }
    // Paused time passes only once every task has done what it can.
    tokio::time::sleep(PATIENCE).await;
    let failure = ours.expect(500, "DELETE", "", &Value::Null).await;
    assert!(failure["message"].as_str().unwrap().contains("stores no namespaces"), "{failure}");
    ours.0.insert(Kind::new(Resource::builtin("", "v1", "namespaces").unwrap()));
    ours.expect(201, "POST", "/api/v1/namespaces", &json!({"metadata": {"name": "shop"}})).await;
    let refusal = ours.expect(422, "POST", "", &gear("b")).await;
    assert!(refusal["message"].as_str().unwrap().contains("ValidatingAdmissionPolicy 'no'"), "{refusal}");
}

#[tokio::test]
async fn a_handlers_mistake_gives_a_status_or_is_mended() {
    let kind = Kind::custom(Resource::builder("example.com", "v1", "Gear"), async |call| {
        let mut response = call.reply().object(&Object::from_serde(&gear("a")).unwrap());
        match call.request().path().name() {
            None => response = call.watch(futures_util::stream::poll_fn(|_| panic!("on purpose"))),
            Some("panics") => panic!("on purpose"),
            Some("goes-on") => *response.status_mut() = http::StatusCode::CONTINUE,
            Some(_) => _ = response.headers_mut().insert("content-length", 1.into()),
        }
        Ok(response)
    });
    let client = Client::over(Memory::new(), kind);
    client.fail(500, "/panics").await;
    client.fail(500, "/goes-on").await;
    assert_eq!(client.watch("").await.next().await.unwrap()["object"]["code"], 500);
    let request = http::Request::get(format!("{GEARS}/miscounts")).body(String::new()).unwrap();
    assert_eq!(client.0.respond(request).await.headers().get("content-length"), None);
}

/// The codes are those of kube-apiserver 1.34.
#[tokio::test]
async fn the_format_of_a_number_does_not_bound_it_in_a_kind_that_is_not_typed() {
    for (format, teeth, code) in [
        ("int32", json!(3_000_000_000_u32), 201),
        ("uint8", json!(300), 201),
        ("uint32", json!(-1), 201),
        ("int64", json!(1_u64 << 63), 422),
    ] {
        let mut crd = definition(&["v1"]);
        let schema =
            json!({"type": "object", "properties": {"teeth": {"type": "integer", "format": format}}});
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = schema;
        crd["spec"]["versions"][0]["subresources"] = json!({});
        let sent = json!({"apiVersion": "example.com/v1", "kind": "Gear", "metadata": {"name": "a"}, "teeth": teeth});
        Client::over(Memory::new(), Kind::from_crd(&crd).unwrap()).expect(code, "POST", "", &sent).await;
    }
}
