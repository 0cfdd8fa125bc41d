use std::path::Path;

use http::Method;
use kube::config::AuthInfo;
use kubecodec_e2e::{Raw, eventually, kubecodec, output};

use super::fixture::{SERVER_NAME, Workshop, gadget, issue};

#[tokio::test]
async fn a_user_has_only_the_rights_that_rbac_grants() {
    let workshop = Workshop::start().await;
    workshop.create(&gadget("gear", 1)).await;
    let nobody = workshop.kubectl().with_arguments(&["--context=nobody"]);
    assert!(nobody.fail(&["get", "gadget/gear"]).await.contains("(Forbidden)"));
    let raw = workshop.cluster.raw_as(&workshop.cluster.nobody_token());
    assert_eq!(raw.get(&workshop.collection(), "*/*").await.status(), 403);

    workshop.kubectl().run(&["create", "role", "reader", "--verb=get", "--resource=gadgets"]).await;
    workshop.kubectl().run(&["create", "rolebinding", "reader", "--role=reader", "--user=nobody"]).await;
    eventually("the role", async || nobody.try_run(&["get", "gadget/gear"]).await).await;
    assert!(nobody.fail(&["delete", "gadget/gear"]).await.contains("(Forbidden)"));
}

#[tokio::test]
async fn an_apply_that_creates_needs_the_right_to_create() {
    let workshop = Workshop::start().await;
    workshop.create(&gadget("gear", 1)).await;
    workshop.kubectl().run(&["create", "role", "patcher", "--verb=patch", "--resource=gadgets"]).await;
    workshop.kubectl().run(&["create", "rolebinding", "patcher", "--role=patcher", "--user=nobody"]).await;
    let nobody = workshop.cluster.raw_as(&workshop.cluster.nobody_token());
    let headers = [("content-type", "application/apply-patch+yaml")];
    let apply = async |name| {
        let path = format!("{}/{name}?fieldManager=nobody", workshop.collection());
        nobody.send(Method::PATCH, &path, &headers, gadget(name, 1).to_string()).await.status()
    };
    eventually("the role", async || apply("gear").await.is_success().then_some(()).ok_or(())).await;
    assert_eq!(apply("cog").await, 403);
    assert_eq!(workshop.field("gadgets", ".items[*].metadata.name").await, "gear");
}

/// The code of a request straight to the server that claims to come from an administrator.
async fn claim_with(workshop: &Workshop, credentials: AuthInfo) -> u16 {
    let mut config = workshop.cluster.config();
    config.cluster_url = workshop.server.url().parse().unwrap();
    (config.tls_server_name, config.auth_info) = (Some(SERVER_NAME.into()), credentials);
    let headers = [("x-remote-user", "admin"), ("x-remote-group", "system:masters")];
    Raw::from_config(config).send(Method::GET, &workshop.collection(), &headers, "").await.status().as_u16()
}

async fn claim_to_be_admin(workshop: &Workshop, certificate: Option<&Path>) -> u16 {
    let file = |extension| certificate.map(|path| path.with_extension(extension).display().to_string());
    claim_with(
        workshop,
        AuthInfo { client_certificate: file("crt"), client_key: file("key"), ..Default::default() },
    )
    .await
}

#[tokio::test]
async fn a_bearer_token_counts_as_its_own_user() {
    let workshop = Workshop::start().await;
    let cluster = &workshop.cluster;
    for (token, code) in [(cluster.token(), 200), (cluster.nobody_token(), 403), ("invented".into(), 401)] {
        assert_eq!(
            claim_with(&workshop, AuthInfo { token: Some(token.into()), ..Default::default() }).await,
            code
        );
    }
}

#[tokio::test]
async fn only_the_aggregator_may_name_a_user() {
    let workshop = Workshop::start().await;
    assert_eq!(claim_to_be_admin(&workshop, None).await, 401);

    let folder = workshop.folder.path();
    issue(&workshop.cluster, folder, "front-ca", "other-name").await;
    assert_eq!(claim_to_be_admin(&workshop, Some(&folder.join("other-name"))).await, 401);
    issue(&workshop.cluster, folder, "ca", "front-proxy").await;
    assert_eq!(claim_to_be_admin(&workshop, Some(&folder.join("front-proxy"))).await, 401);

    assert_eq!(claim_to_be_admin(&workshop, Some(&workshop.cluster.pki().join("front-proxy"))).await, 200);
}

#[tokio::test]
async fn the_proxy_does_not_cache_it_whether_or_not_it_may_read_the_api_service() {
    let workshop = Workshop::start().await;
    for (context, complaint) in [("admin", "it is aggregated"), ("nobody", "it seems to be aggregated")] {
        for resource in ["gadgets", "gadgets.workshop.example.com"] {
            let mut proxy = kubecodec();
            proxy.args(["proxy", "--listen=0", "--cache", resource, "--context", context, "--kubeconfig"]);
            let output = output(proxy.arg(workshop.cluster.kubeconfig()), b"").await;
            assert!(String::from_utf8_lossy(&output.stderr).contains(complaint), "{output:?}");
            assert_eq!(output.status.code(), Some(2));
        }
    }
}
