//! Each kubeconfig gives the user that it gives through `kubectl proxy`.

use std::fs;
use std::path::Path;

use http::Method;
use k8s_openapi::ByteString;
use kubecodec_e2e::{Cluster, Kubectl, Raw, Server, kubecodec, stdout};
use serde_json::{Value, json};
use tokio::process::Command;

const MAKE_CERTIFICATES: &str = r#"
    sign() { openssl req -new -key "$1.key" -subj "/CN=$1" | openssl x509 -req -CA ca.crt -CAkey ca.key -out "$1.crt" $2; }
    echo extendedKeyUsage=clientAuth > v3
    openssl ecparam -genkey -name prime256v1 -out sec1.key && sign sec1 '-extfile v3' &&
    openssl genrsa -traditional -out pkcs1.key 2048 && sign pkcs1 '-extfile v3' &&
    openssl genpkey -algorithm ed25519 -out ed.key && sign ed '-extfile v3' &&
    openssl genrsa -out v1.key 2048 && sign v1 && cat front-ca.crt ca.crt > bundle.crt && cat ed.key ed.crt > both.pem
"#;

/// The user's name, or the code of a refusal.
async fn user_behind(url: &str) -> Value {
    let (path, headers) =
        ("/apis/authentication.k8s.io/v1/selfsubjectreviews", [("content-type", "application/json")]);
    let response = Raw::from_url(url).send(Method::POST, path, &headers, "{}").await;
    let mut review: Value = serde_json::from_slice(response.body()).unwrap_or_default();
    if response.status() == 201 {
        review["status"]["userInfo"]["username"].take()
    } else {
        response.status().as_u16().into()
    }
}

/// Each is what differs in the cluster, the user, and the result.
fn cases(cluster: &Cluster, folder: &Path) -> Vec<(Value, Value, Value)> {
    let text = |name| fs::read_to_string(folder.join(name)).unwrap();
    let data = |text: String| json!(ByteString(text.into_bytes()));
    let wrapped =
        data(text("ca.crt")).as_str().unwrap().as_bytes().chunks(76).collect::<Vec<_>>().join(&b'\n');
    let (admin, files) = (
        json!({"token": cluster.token()}),
        |name| json!({"client-certificate": format!("{name}.crt"), "client-key": format!("{name}.key")}),
    );
    let plugin = |status: Value| {
        let version = "client.authentication.k8s.io/v1";
        let answer = json!({"kind": "ExecCredential", "apiVersion": version, "status": status}).to_string();
        json!({"exec": {"apiVersion": version, "command": "printf", "args": ["%s", answer], "interactiveMode": "Never"}})
    };
    let mut overruled = plugin(json!({"token": cluster.nobody_token()}));
    overruled["token"] = admin["token"].clone();
    let mut with_own_path = plugin(json!({"token": cluster.token(), "clientKeyData": null}));
    with_own_path["exec"]["env"] = json!([{"name": "PATH", "value": "/absent"}]);
    let provider = json!({"name": "oidc", "config": {
        "id-token": cluster.nobody_token(), "idp-issuer-url": "https://127.0.0.1:1", "client-id": "c",
    }});
    let users = [
        (with_own_path, json!("admin")),
        (json!({"token": cluster.token(), "auth-provider": provider}), json!("admin")),
        (json!({"token": cluster.token(), "tokenFile": "", "client-certificate": ""}), json!("admin")),
        (admin.clone(), json!("admin")),
        (json!({"token": "invented"}), json!(401)),
        (json!({"token": "", "tokenFile": "token"}), json!("nobody")),
        (json!({"token": cluster.token(), "tokenFile": "token"}), json!("nobody")),
        (json!({"token": cluster.token(), "as": "guest"}), json!("guest")),
        (plugin(admin.clone()), json!("admin")),
        (
            plugin(json!({"clientCertificateData": text("v1.crt"), "clientKeyData": text("v1.key")})),
            json!("v1"),
        ),
        (overruled, json!("admin")),
        (files("sec1"), json!("sec1")),
        (files("pkcs1"), json!("pkcs1")),
        (files("v1"), json!("v1")),
        (json!({"client-certificate": "both.pem", "client-key": "both.pem"}), json!("ed")),
        (
            json!({"client-certificate-data": data(text("ed.crt")), "client-key-data": data(text("ed.key"))}),
            json!("ed"),
        ),
    ];
    let inline = |data: Value| json!({"certificate-authority": "", "certificate-authority-data": data});
    let clusters = [
        inline(data(text("ca.crt").replace('\n', "\r\n"))),
        inline(data(format!("subject=CN = ca\n{}", text("ca.crt")))),
        inline(String::from_utf8(wrapped).unwrap().into()),
        json!({"certificate-authority": "bundle.crt"}),
        json!({"certificate-authority": folder.join("apiserver.crt")}),
        json!({"tls-server-name": "localhost"}),
        json!({"server": cluster.url() + "/"}),
    ];
    let users = users.map(|(user, expected)| (json!({}), user, expected));
    users.into_iter().chain(clusters.map(|cluster| (cluster, admin.clone(), json!("admin")))).collect()
}

#[tokio::test]
async fn each_works_as_with_kubectl_proxy() {
    let (cluster, folder) = (Cluster::connect().await, tempfile::tempdir().unwrap());
    for name in ["ca.crt", "ca.key", "front-ca.crt", "apiserver.crt"] {
        fs::copy(cluster.pki().join(name), folder.path().join(name)).unwrap();
    }
    fs::write(folder.path().join("token"), cluster.nobody_token() + "\n").unwrap();
    stdout(Command::new("sh").args(["-c", MAKE_CERTIFICATES]).current_dir(&folder), b"").await;

    let path = folder.path().join("config");
    for (changes, user, expected) in cases(&cluster, folder.path()) {
        let mut server = json!({"server": cluster.url(), "certificate-authority": "ca.crt"});
        server.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": server}], "users": [{"name": "u", "user": user}],
        });
        fs::write(&path, config.to_string()).unwrap();
        let mut theirs = Kubectl::from_kubeconfig(&path).start(&["proxy", "--port=0"]);
        let url = theirs.line().await.replace("Starting to serve on ", "http://");
        let ours = Server::start(
            kubecodec().args(["proxy", "--listen=0"]).env("KUBECONFIG", &path).env("RUST_LOG", "warn"),
        )
        .await;
        assert_eq!(
            [user_behind(&url).await, user_behind(ours.url()).await],
            [expected.clone(), expected],
            "{config}"
        );
    }
}
