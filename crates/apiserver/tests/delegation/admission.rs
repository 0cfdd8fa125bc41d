//! The cluster's webhooks, as a delegating server calls them.

use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use kubecodec::{Object, Resource, Status, Subresource, Verb};
use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Kind};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use serde_json::{Value, json};

use crate::cluster::{Cluster, GEARS, gear, gears, in_time, request, send};
use crate::webhook::Webhook;

const MUTATING: &str = "mutatingwebhookconfigurations";
const VALIDATING: &str = "validatingwebhookconfigurations";

fn cluster_with(plural: &str, webhooks: &[Value]) -> Cluster {
    let cluster = Cluster::default();
    cluster.watched.put(plural, json!({"metadata": {"name": "rules"}, "webhooks": webhooks}));
    cluster
}

/// A PATCH is a merge patch.
async fn write(server: &ApiServer, method: &str, path: &str, body: Value) -> (u16, Value) {
    let media_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
    let request = request("valid:ann", method, &format!("{GEARS}{path}")).header("content-type", media_type);
    send(server, request, &if body.is_null() { String::new() } else { body.to_string() }).await
}

fn set_teeth(count: u32) -> Value {
    json!({"patch": [{"op": "add", "path": "/teeth", "value": count}]})
}

/// What a create gets from a server with this one validating webhook.
async fn create_under(webhook: Value) -> (u16, String) {
    let server = cluster_with(VALIDATING, &[webhook]).server(Kind::new(gears()));
    let (code, answer) = write(&server, "POST", "", gear("a", 8)).await;
    (code, answer["message"].as_str().unwrap_or_default().to_owned())
}

#[tokio::test]
async fn writes_are_refused_with_every_right_that_is_missing() {
    let cluster = Cluster::default();
    cluster.watched.forbid(&[("list", MUTATING), ("watch", VALIDATING)]);
    let server = cluster.server(Kind::new(gears()));
    let (code, refusal) = write(&server, "POST", "", gear("a", 8)).await;
    let message = refusal["message"].as_str().unwrap();
    assert_eq!(code, 503);
    assert!(message.contains(&format!("cannot list resource {MUTATING:?}")), "{message}");
    assert!(message.contains(&format!("cannot watch resource {VALIDATING:?}")), "{message}");
    assert_eq!(write(&server, "GET", "", Value::Null).await.0, 200);
    assert_eq!(send(&server, request("", "GET", "/readyz"), "").await.0, 503);
}

#[tokio::test]
async fn an_unusable_answer_is_a_failed_call() {
    let webhook = Webhook::start().await;
    for (answer, cause) in [
        (json!({"uid": "another"}), "expected response.uid="),
        (json!({"body": "<html>"}), "the answer is not JSON"),
        (json!({"body": "[]"}), "expected webhook response of admission.k8s.io/v1"),
        (json!({"body": " ".repeat(9 << 20)}), "the answer is over"),
        (json!({"allowed": "yes"}), "expected a boolean"),
        (set_teeth(4), "validating webhook may not return response.patch"),
    ] {
        webhook.script(json!({"check": answer}));
        let (code, message) = create_under(webhook.entry("check", &["gears"], json!({}))).await;
        assert_eq!(code, 500);
        assert!(
            message.contains("failed calling webhook \"check.example.com\"") && message.contains(cause),
            "{message}"
        );
        assert_eq!(
            create_under(webhook.entry("check", &["gears"], json!({"failurePolicy": "Ignore"}))).await.0,
            201
        );
    }
    webhook.script(json!({"check": "hold"}));
    let (_, message) = create_under(webhook.entry("check", &["gears"], json!({"timeoutSeconds": 1}))).await;
    assert!(message.ends_with("context deadline exceeded"), "{message}");
}

#[tokio::test]
async fn the_bundle_must_have_a_valid_certificate_or_its_authority() {
    let params = |name: &str| CertificateParams::new([name.to_owned()]).unwrap();
    let mut authority = params("authority");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(rcgen::DnType::CommonName, "authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let mut expired = params("127.0.0.1");
    expired.not_after = rcgen::date_time_ymd(2001, 1, 1);
    let [own, expired, misnamed] =
        [params("127.0.0.1"), expired, params("other")].map(|params| params.self_signed(&key).unwrap().pem());
    let signed = params("127.0.0.1").signed_by(&key, &authority).unwrap().pem();
    for (certificate, bundle, code) in [
        (&signed, &authority.pem(), 201),
        (&signed, &signed, 201),
        (&own, &own, 201),
        (&own, &authority.pem(), 500),
        (&own, &String::new(), 500),
        (&expired, &expired, 500),
        (&misnamed, &misnamed, 500),
    ] {
        let webhook = Webhook::with_certificate(certificate, &key, bundle).await;
        let (got, message) = create_under(webhook.entry("check", &["gears"], json!({}))).await;
        assert_eq!((got, webhook.take_reviews().len()), (code, usize::from(code == 201)), "{message}");
    }
}

#[tokio::test]
async fn a_slow_webhook_holds_up_no_other_write_even_of_its_object() {
    const WAITING: usize = 8;
    let webhook = Webhook::start().await;
    let selector = json!({"objectSelector": {"matchLabels": {"slow": "yes"}}});
    let cluster = cluster_with(MUTATING, &[webhook.entry("slow", &["gears"], selector)]);
    // That has room for one small write at a time.
    let server = ApiServer::builder(Memory::new()).memory_budget(64 << 20).kind(Kind::new(gears()));
    let server = server.delegate_to(cluster.client()).build();
    assert_eq!(write(&server, "POST", "", gear("a", 8)).await.0, 201);

    webhook.script(json!({"slow": "hold"}));
    let labelled = |index| json!({"metadata": {"labels": {"slow": "yes", format!("writer-{index}"): ""}}});
    let slow = join_all((0..WAITING).map(|index| write(&server, "PATCH", "/a", labelled(index))));
    let quick = async {
        in_time(webhook.wait_for_reviews(WAITING)).await;
        assert_eq!(write(&server, "PATCH", "/a", json!({"teeth": 9})).await.0, 200);
        webhook.script(json!({}));
    };
    let (slow, ()) = tokio::join!(slow, quick);
    assert!(slow.iter().all(|(code, _)| *code == 200), "{slow:?}");
    let (_, stored) = write(&server, "GET", "/a", Value::Null).await;
    assert_eq!(
        (&stored["teeth"], stored["metadata"]["labels"].as_object().unwrap().len()),
        (&json!(9), WAITING + 1)
    );
}

/// Has the gear `a`, and notes the method and the teeth of each write.
fn custom(verbs: &[Verb], writes: &Arc<Mutex<Vec<String>>>) -> Kind {
    let writes = writes.clone();
    Kind::custom(gears().verbs(verbs.iter().copied()), move |call| {
        let writes = writes.clone();
        async move {
            let mut kept = gear("a", 8);
            kept["metadata"]["namespace"] = "shop".into();
            let kept = Object::from_serde(&kept).map_err(Status::internal)?;
            let sent: Value = serde_json::from_slice(call.body().await?.bytes()).unwrap_or_default();
            match call.request().verb() {
                Verb::List => return Ok(call.reply().list(Default::default(), [kept])),
                Verb::Get => {}
                _ => writes.lock().unwrap().push(format!("{} {}", call.head().method, sent["teeth"])),
            }
            Ok(call.reply().object(&kept))
        }
    })
}

#[tokio::test]
async fn a_custom_kind_gets_the_mutated_object_and_no_refused_write() {
    let (webhook, writes) = (Webhook::start().await, Arc::default());
    let cluster = cluster_with(MUTATING, &[webhook.entry("change", &["gears"], json!({}))]);
    let verbs = [
        Verb::Get,
        Verb::List,
        Verb::Create,
        Verb::Update,
        Verb::Patch,
        Verb::Delete,
        Verb::DeleteCollection,
    ];
    let server = cluster.server(custom(&verbs, &writes));
    let changes =
        [("POST", "", gear("b", 8)), ("PUT", "/a", gear("a", 8)), ("PATCH", "/a", json!({"teeth": 5}))];

    webhook.script(json!({"change": set_teeth(12)}));
    for (method, path, body) in changes.clone() {
        assert_eq!(write(&server, method, path, body).await.0, 200);
    }
    webhook.script(json!({"change": set_teeth(1)}));
    assert_eq!(write(&server, "POST", "", gear("b", 8)).await.0, 422);

    webhook.take_reviews();
    webhook.script(json!({"change": {"allowed": false}}));
    for (method, path, body) in
        changes.into_iter().chain([("DELETE", "/a", Value::Null), ("DELETE", "", Value::Null)])
    {
        assert_eq!(write(&server, method, path, body).await.0, 400, "{method} {path}");
    }
    let seen = webhook.take_reviews().into_iter().map(|(_, review)| {
        let request = &review["request"];
        json!([request["operation"], request["object"]["teeth"], request["oldObject"]["teeth"]])
    });
    let expected = json!([
        ["CREATE", 8, null],
        ["UPDATE", 8, 8],
        ["UPDATE", 5, 8],
        ["DELETE", null, 8],
        ["DELETE", null, 8]
    ]);
    assert_eq!(Value::from_iter(seen), expected);
    assert_eq!(*writes.lock().unwrap(), ["POST 12", "PUT 12", "PUT 12"]);
}

#[tokio::test]
async fn what_cannot_be_shown_or_passed_on_is_a_failure() {
    let (webhook, writes) = (Webhook::start().await, Arc::default());
    let cluster = cluster_with(MUTATING, &[webhook.entry("change", &["gears"], json!({}))]);
    webhook.script(json!({"change": set_teeth(12)}));
    for (verbs, cause) in [(&[Verb::Patch][..], "has no get"), (&[Verb::Get, Verb::Patch], "has no update")] {
        let (code, refusal) = write(&cluster.server(custom(verbs, &writes)), "PATCH", "/a", json!({})).await;
        assert!(code == 500 && refusal["message"].as_str().unwrap().contains(cause), "{refusal}");
    }
    assert!(writes.lock().unwrap().is_empty());
}

/// Its subresource `file` leaves a gear with seven teeth.
fn filing(verb: Verb) -> Kind {
    Kind::new(gears()).subresource(Subresource::new("file").with_verbs([verb]), async |call| {
        let filed = call.update(|gear| {
            gear["teeth"] = 7.into();
            Ok(())
        });
        Ok(call.reply().object(&filed.await?))
    })
}

#[tokio::test]
async fn an_authors_subresource_is_admitted_and_so_is_what_it_stores() {
    let webhook = Webhook::start().await;
    let cluster =
        cluster_with(VALIDATING, &[webhook.entry("check", &["gears/file", "gears/exec"], json!({}))]);
    let kind = filing(Verb::Create)
        .subresource(Subresource::new("exec").with_verbs([Verb::Get]), async |_| Ok(Default::default()));
    let server = cluster.server(kind);
    assert_eq!(write(&server, "POST", "", gear("a", 8)).await.0, 201);
    assert_eq!(write(&server, "POST", "/a/file", Value::Null).await.0, 200);
    webhook.script(json!({"check": {"allowed": false}}));
    assert_eq!(write(&server, "GET", "/a/exec", Value::Null).await.0, 400);
    let seen = webhook.take_reviews().into_iter().map(|(_, review)| {
        let request = &review["request"];
        json!([
            request["operation"],
            request["subResource"],
            request["object"]["teeth"],
            request["userInfo"]["username"]
        ])
    });
    let expected = json!([
        ["CREATE", "file", null, "ann"],
        ["UPDATE", "file", 7, "ann"],
        ["CONNECT", "exec", null, "ann"]
    ]);
    assert_eq!(Value::from_iter(seen), expected);
}

#[tokio::test]
async fn what_a_subresource_stores_is_validated_unless_it_is_what_was_sent() {
    let webhook = Webhook::start().await;
    let cluster = cluster_with(VALIDATING, &[webhook.entry("check", &["gears/file"], json!({}))]);
    let kind = filing(Verb::Update);
    let server = cluster.server(kind);
    let (_, mut sent) = write(&server, "POST", "", gear("a", 8)).await;
    for (teeth, expected) in [(7, json!([7])), (8, json!([8, 7]))] {
        sent["teeth"] = teeth.into();
        assert_eq!(write(&server, "PUT", "/a/file", sent.clone()).await.0, 200);
        let reviews = webhook.take_reviews().into_iter();
        let seen = reviews.map(|(_, review)| review["request"]["object"]["teeth"].clone());
        assert_eq!(Value::from_iter(seen), expected);
    }
}

#[tokio::test]
async fn a_status_that_a_subresource_stores_is_admitted_as_one() {
    let webhook = Webhook::start().await;
    let entries = [("sent", "gears/file"), ("stored", "gears/status")]
        .map(|(name, resource)| webhook.entry(name, &[resource], json!({})));
    webhook.script(json!({"stored": {"allowed": false}}));
    let kind =
        Kind::new(Resource::builder("example.com", "v1", "Gear").subresource(Subresource::new("status")))
            .subresource(Subresource::new("file").with_verbs([Verb::Update]), async |call| {
                let filed = call.update_status(|gear| {
                    gear["status"] = json!({"isFiled": true});
                    Ok(())
                });
                Ok(call.reply().object(&filed.await?))
            });
    let server = cluster_with(VALIDATING, &entries).server(kind);
    assert_eq!(write(&server, "POST", "", gear("a", 8)).await.0, 201);
    let (code, refusal) = write(&server, "PUT", "/a/file", gear("a", 8)).await;
    assert!(code == 400 && refusal["message"].as_str().unwrap().contains("stored.example.com"), "{refusal}");
}
