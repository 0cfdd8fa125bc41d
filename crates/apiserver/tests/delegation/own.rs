//! An author's own authenticator and authorizer.

use kubecodec::Status;
use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Attributes, Builder, Credentials, Decision, User};
use serde_json::{Value, json};

use crate::cluster::*;

async fn by_token(credentials: Credentials) -> Result<Option<User>, Status> {
    let name = credentials.bearer_token().and_then(|token| token.strip_prefix("own:"));
    assert_ne!(name, Some("unknowable"));
    Ok(name.map(User::new))
}

async fn by_name(asked: Attributes) -> Result<Decision, Status> {
    assert_ne!(asked.user().name(), "undecidable");
    Ok(match asked.user().name() {
        "banned" => Decision::deny().with_reason("by order"),
        "boss" if asked.name() != "forbidden" => Decision::allow(),
        name if name.starts_with("system:serviceaccount:") => Decision::allow(),
        _ => Decision::no_opinion(),
    })
}

fn builder() -> Builder {
    ApiServer::builder(Memory::new()).kind(mirror())
}

async fn get(server: &ApiServer, token: &str, headers: &[(&str, &str)]) -> (u16, Value) {
    let mut request = request(token, "GET", &format!("{GEARS}/a"));
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    send(server, request, "").await
}

#[tokio::test]
async fn they_come_before_the_cluster_and_what_nobody_allows_is_refused() {
    let servers = [
        builder().authenticator(by_token).build(),
        builder().without_authentication().authenticator(by_token).build(),
        builder().without_authentication().authorizer(by_name).build(),
        builder().authorizer(by_name).authenticator(by_token).build(),
        builder()
            .delegate_to(Cluster::default().client())
            .authenticator(by_token)
            .authorizer(by_name)
            .build(),
    ];
    for (token, codes) in [
        ("own:boss", [403, 403, 403, 200, 200]),
        ("own:reader", [403, 403, 403, 403, 200]),
        ("own:banned", [403, 403, 403, 403, 403]),
        ("valid:reader", [401, 401, 403, 401, 200]),
        ("valid:banned", [401, 401, 403, 401, 403]),
        ("own:", [500, 500, 403, 500, 500]),
        ("own:unknowable", [500, 500, 403, 500, 500]),
        ("own:undecidable", [403, 403, 403, 500, 500]),
        ("forged", [401, 401, 403, 401, 401]),
    ] {
        for (index, (server, code)) in servers.iter().zip(codes).enumerate() {
            assert_eq!(get(server, token, &[]).await.0, code, "{token} at server {index}");
        }
    }
    let question = Attributes::for_path(User::new("banned"), "get", "/metrics");
    assert_eq!(servers[4].authorize(&question).await.unwrap(), Decision::deny().with_reason("by order"));
}

#[tokio::test]
async fn each_part_of_an_impersonation_needs_its_right() {
    let server = builder().authenticator(by_token).authorizer(by_name).build();
    let account = ("impersonate-user", "system:serviceaccount:shop:till");
    let (_, seen) = get(&server, "own:boss", &[account, ("impersonate-extra-scopes", "all")]).await;
    let groups = ["system:serviceaccounts", "system:serviceaccounts:shop", "system:authenticated"];
    assert_eq!(
        [&seen["user"], &seen["groups"], &seen["scopes"], &seen["headers"]],
        [&json!(account.1), &json!(groups), &json!(["all"]), &json!({})]
    );
    for (token, headers, code, words) in [
        ("own:reader", &[account][..], 403, r#"impersonate resource "serviceaccounts""#),
        ("own:boss", &[("impersonate-user", "banned")], 403, r#"User "banned" cannot get"#),
        ("own:boss", &[("impersonate-user", "forbidden")], 403, r#"impersonate resource "users""#),
        ("own:boss", &[account, ("impersonate-group", "forbidden")], 403, r#"resource "groups""#),
        ("own:boss", &[account, ("impersonate-uid", "forbidden")], 403, r#"resource "uids""#),
        ("own:boss", &[account, ("impersonate-extra-a%2Fb", "forbidden")], 403, r#""userextras/a/b""#),
        ("own:boss", &[("impersonate-group", "team")], 400, "Impersonate-User"),
        ("own:boss", &[("impersonate-role", "small")], 400, "impersonate-role"),
    ] {
        let (answered, status) = get(&server, token, headers).await;
        assert!(answered == code && status["message"].as_str().unwrap().contains(words), "{status}");
    }
    let open = builder().without_authentication().build();
    assert_eq!(get(&open, "", &[account]).await.1["user"], account.1);
}
