use std::path::Path;

use http::Method;
use kube::config::AuthInfo;
use kubecodec_e2e::{Raw, eventually};

use super::fixture::{SERVER_NAME, Workshop, gadget, issue};

#[tokio::test]
async fn a_user_has_only_the_rights_that_rbac_grants() {
    let workshop = Workshop::start().await;
    workshop.create(&gadget("gear", 1)).await;
    let nobody = workshop.kubectl().with_arguments(&["--context=nobody"]);
    assert!(nobody.fail(&["get", "gadget/gear"]).await.contains("(Forbidden)"));
    let mut config = workshop.cluster.config();
    config.auth_info.token = Some(workshop.cluster.nobody_token().into());
    assert_eq!(Raw::from_config(config).get(&workshop.collection(), "*/*").await.status(), 403);

    workshop.kubectl().run(&["create", "role", "reader", "--verb=get", "--resource=gadgets"]).await;
    workshop.kubectl().run(&["create", "rolebinding", "reader", "--role=reader", "--user=nobody"]).await;
    eventually("the role", async || nobody.try_run(&["get", "gadget/gear"]).await).await;
    assert!(nobody.fail(&["delete", "gadget/gear"]).await.contains("(Forbidden)"));
}

/// The code of a request straight to the server that claims to come from an administrator.
async fn claim_to_be_admin(workshop: &Workshop, certificate: Option<&Path>) -> u16 {
    let file = |extension| certificate.map(|path| path.with_extension(extension).display().to_string());
    let mut config = workshop.cluster.config();
    config.cluster_url = workshop.server.url().parse().unwrap();
    config.tls_server_name = Some(SERVER_NAME.into());
    config.auth_info =
        AuthInfo { client_certificate: file("crt"), client_key: file("key"), ..Default::default() };
    let headers = [("x-remote-user", "admin"), ("x-remote-group", "system:masters")];
    Raw::from_config(config).send(Method::GET, &workshop.collection(), &headers, "").await.status().as_u16()
}

#[tokio::test]
async fn only_the_aggregator_may_name_a_user() {
    let workshop = Workshop::start().await;
    assert_eq!(claim_to_be_admin(&workshop, None).await, 401);

    let folder = workshop.folder.path();
    issue(&workshop.cluster, folder, "front-ca", "other-name").await;
    assert_eq!(claim_to_be_admin(&workshop, Some(&folder.join("other-name"))).await, 401);

    assert_eq!(claim_to_be_admin(&workshop, Some(&workshop.cluster.pki().join("front-proxy"))).await, 200);
}
