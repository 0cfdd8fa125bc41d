use std::sync::{Arc, Mutex};

use kubecodec::{Object, Resource, Status, Verb};
use kubecodec_apiserver::Kind;
use serde_json::{Value, json};

use crate::cluster::*;

const APPLY: &str = "application/apply-patch+yaml";
const MERGE: &str = "application/merge-patch+json";

fn write(user: &str, method: &str, namespace: &str, name: &str) -> http::request::Builder {
    let name = if method == "POST" { "" } else { name };
    let path = format!("/apis/example.com/v1/namespaces/{namespace}/gears/{name}?fieldManager=test");
    let (method, media_type) = match method {
        "APPLY" => ("PATCH", APPLY),
        "PATCH" => ("PATCH", MERGE),
        _ => (method, "application/json"),
    };
    request(&format!("valid:{user}"), method, &path).header("content-type", media_type)
}

#[tokio::test]
async fn a_handler_sees_no_credentials() {
    let server = Cluster::default().server(mirror());
    let path = format!("{GEARS}/a");
    let forged = request("valid:reader", "GET", &path).header("x-remote-user", "admin");
    let (_, seen) = send(&server, forged.header("x-remote-extra-a", "b").header("x-other", "kept"), "").await;
    assert_eq!([&seen["user"], &seen["headers"]], [&json!("reader"), &json!({"x-other": "kept"})]);

    let protocols = "base64url.bearer.authorization.k8s.io.dmFsaWQ6cmVhZGVy, binary.k8s.io";
    let (_, seen) =
        send(&server, http::Request::get(path).header("sec-websocket-protocol", protocols), "").await;
    assert_eq!(
        [&seen["user"], &seen["headers"]],
        [&json!("reader"), &json!({"sec-websocket-protocol": "binary.k8s.io"})]
    );
}

#[tokio::test]
async fn a_handler_gets_only_the_writes_that_a_stored_kind_would_take() {
    let handled = Arc::new(Mutex::new(0));
    let count = handled.clone();
    let custom = Kind::custom(gears(), move |call| {
        let is_write = call.request().verb() != Verb::Get;
        *count.lock().unwrap() += usize::from(is_write);
        async move {
            let name = call.request().path().name().unwrap_or_default();
            if !is_write && name != "old" {
                return Err(call.resource().not_found(name));
            }
            Ok(call.reply().object(&Object::from_serde(&gear("old", 8)).map_err(Status::internal)?))
        }
    });
    let cases = [
        ("admin", "POST", "shop", "old", 8, None),
        ("admin", "POST", "nowhere", "new", 8, Some(404)),
        ("admin", "POST", "closing", "new", 8, Some(403)),
        ("admin", "APPLY", "closing", "new", 8, Some(403)),
        ("editor", "PUT", "shop", "new", 8, Some(403)),
        ("editor", "APPLY", "shop", "new", 8, Some(403)),
        ("admin", "POST", "shop", "new", 2, Some(422)),
        ("admin", "PUT", "shop", "new", 2, Some(422)),
        ("admin", "APPLY", "shop", "new", 2, Some(422)),
        ("editor", "PATCH", "shop", "old", 2, Some(422)),
        ("editor", "APPLY", "shop", "old", 8, None),
        ("admin", "PUT", "shop", "other", 8, None),
    ];
    for kind in [custom, Kind::new(gears()).create_on_update(true)] {
        let server = Cluster::default().server(kind);
        for case @ (user, method, namespace, name, teeth, refusal) in cases {
            let (code, answer) =
                send(&server, write(user, method, namespace, name), &gear(name, teeth).to_string()).await;
            assert_eq!((code >= 300).then_some(code), refusal, "{case:?}: {answer}");
        }
    }
    assert_eq!(*handled.lock().unwrap(), 3);
}

#[tokio::test]
async fn a_handler_without_get_needs_create_unless_it_cannot_create() {
    let kind = |verbs: &[Verb]| {
        Kind::custom(Resource::builder("example.com", "v1", "Gear").verbs(verbs.to_vec()), async |call| {
            let code = call.check_creation().err().map(|refusal| refusal.code().as_u16());
            Ok(call.reply().object(&Object::from_serde(&json!({"code": code})).map_err(Status::internal)?))
        })
    };
    let both = [Verb::Create, Verb::Update];
    for (kind, expected) in [
        (kind(&both), (403, json!(403))),
        (kind(&both).create_on_update(false), (200, Value::Null)),
        (kind(&[Verb::Update]), (200, json!(403))),
    ] {
        let (code, answer) =
            send(&Cluster::default().server(kind), write("editor", "PUT", "shop", "a"), "{}").await;
        assert_eq!((code, answer["code"].clone()), expected);
    }
}

#[tokio::test]
async fn a_question_with_no_name_is_validated_and_reaches_its_handler() {
    let server = Cluster::default().server(Kind::custom(gears().verbs([Verb::Create]), async |call| {
        Ok(call.reply().created(&call.body().await?.object()?.0))
    }));
    for (body, code) in [(r#"{"teeth":8}"#, 201), (r#"{"teeth":2}"#, 422)] {
        assert_eq!(send(&server, write("admin", "POST", "shop", ""), body).await.0, code);
    }
}
