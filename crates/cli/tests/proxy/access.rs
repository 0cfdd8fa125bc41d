//! Whose identity reaches the cluster, and what may be done with a lent one.

use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{Cluster, PODS, Proxy, command, file, in_time, kubeconfig, until};

const UPGRADE: [(&str, &str); 2] = [("connection", "Upgrade"), ("upgrade", "SPDY/3.1")];

#[tokio::test]
async fn settings_that_would_expose_credentials_are_bad_usage() {
    let cluster = Cluster::with_json(b"{}").await;
    let config = kubeconfig(&cluster.url);
    let with_password = cluster.url.replace("//", "//me:secret@");
    for (arguments, complaint) in [
        (
            &["--kubeconfig", config.path().to_str().unwrap(), "--listen", "0.0.0.0:0"][..],
            "lends its identity",
        ),
        (&["--upstream", &cluster.url, "--listen", "0.0.0.0:0"], "in clear"),
        (&["--upstream", "http://cluster.invalid", "--listen", "0"], "in clear"),
        (&["--upstream", &with_password, "--listen", "0"], "credentials"),
        (&["--listen", "0"], "--kubeconfig"),
    ] {
        let output = in_time(command(arguments).output()).await.unwrap();
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]), "{arguments:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(complaint), "{output:?}");
    }
}

#[tokio::test]
async fn an_unverified_or_malformed_kubeconfig_is_refused_without_quoting_it() {
    let usable = std::fs::read_to_string(kubeconfig("https://127.0.0.1:1").path()).unwrap();
    for (config, complaint) in [
        (usable.replace(r#""server":"#, r#""insecure-skip-tls-verify":true,"server":"#), "always verifies"),
        (usable.replace(r#""token":"#, r#""token":["#), "not a valid kubeconfig"),
    ] {
        let config = file(&config);
        let arguments = ["--kubeconfig", config.path().to_str().unwrap(), "--listen", "0"];
        let output = in_time(command(&arguments).output()).await.unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1));
        assert!(message.contains(complaint) && !message.contains("lent-token"), "{message}");
    }
}

#[tokio::test]
async fn only_one_identity_reaches_the_cluster_and_none_the_log() {
    let mut cluster = Cluster::with_json(b"{}").await;
    let headers = [
        ("authorization", "Bearer own-token"),
        ("x-remote-user", "removed"),
        ("X-Remote-Extra-Scopes", "removed"),
        ("proxy-authorization", "removed"),
        ("connection", "x-hop"),
        ("x-hop", "removed"),
    ];
    let (lending, forwarding) =
        (Proxy::lending(&cluster.url, &[]).await, Proxy::forwarding(&cluster.url, &[]).await);
    for (proxy, token) in [(&lending, "Bearer lent-token"), (&forwarding, "Bearer own-token")] {
        proxy.get("/api/v1/pods?key=query-token", &headers).await;
        let request = cluster.request().unwrap();
        assert!(request.contains(token) && request.matches("Bearer").count() == 1, "{request}");
        assert!(!request.contains("removed"), "{request}");
        until(async || proxy.log().contains("/api/v1/pods")).await;
        assert!(!proxy.log().contains("-token"), "{}", proxy.log());
    }
    forwarding.get(PODS, &[]).await;
    assert!(!cluster.request().unwrap().contains("authorization"));
}

#[tokio::test]
async fn the_cluster_learns_who_called_and_gets_one_line_of_cookies() {
    let mut cluster = Cluster::with_json(b"{}").await;
    let headers = [("cookie", "a=1"), ("cookie", "b=2"), ("x-forwarded-for", "127.0.0.5")];
    Proxy::forwarding(&cluster.url, &[]).await.get(PODS, &headers).await;
    let request = cluster.request().unwrap();
    for line in ["cookie: a=1; b=2", "x-forwarded-for: 127.0.0.5, 127.0.0.1", "via: 1.1 kubecodec"] {
        assert!(request.lines().any(|sent| sent == line), "{request}");
    }
}

#[tokio::test]
async fn a_lent_identity_is_kept_from_other_sites() {
    let mut cluster = Cluster::with_json(b"{}").await;
    let proxy = Proxy::lending(&cluster.url, &[]).await;
    for header in [
        ("host", "shop.example"),
        ("host", "localhost.shop.example"),
        ("origin", "https://shop.example"),
        ("origin", "http://localhost:1"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
        ("impersonate-user", "admin"),
    ] {
        assert_eq!(proxy.get(PODS, &[header]).await.status(), 403, "{header:?}");
    }
    assert_eq!(cluster.request(), None);
    for header in
        [("host", "localhost"), ("host", "[::1]:80"), ("origin", &format!("http://{}", proxy.address))]
    {
        assert_eq!(proxy.get(PODS, &[header]).await.status(), 200, "{header:?}");
    }
}

#[tokio::test]
async fn sessions_need_the_flag_however_they_are_spelled() {
    let mut cluster = Cluster::with_json(b"{}").await;
    let proxy = Proxy::lending(&cluster.url, &[]).await;
    let pods = [
        "p/exec",
        "p/attach/",
        "p/portforward/80",
        "p/%65xec",
        "p%2Fexec",
        "p/./exec",
        "p//exec",
        "p/log/../exec",
    ];
    let nodes = [
        "/api/v1/nodes/n/proxy/run/a/p/c",
        "/api/v1/nodes/n/proxy/%2565xec/a",
        "/api/v1/proxy/nodes/n/portForward/a",
    ];
    for path in pods.map(|tail| format!("{PODS}/{tail}")).into_iter().chain(nodes.map(String::from)) {
        assert_eq!(proxy.open("POST", &path, &[], "").await.status(), 403, "{path}");
    }
    for path in ["/api/v1/nodes/n/proxy/other", "/apis/a.io/v1/machines/m/console", "/other"] {
        assert_eq!(proxy.get(path, &UPGRADE).await.status(), 403, "{path}");
    }
    assert_eq!(cluster.request(), None);
    for path in ["/api/v1/namespaces/exec/pods/exec", "/api/v1/nodes/exec/proxy/metrics"] {
        assert_eq!(proxy.get(path, &[]).await.status(), 200, "{path}");
    }
}

#[tokio::test]
async fn upgraded_connections_carry_bytes_both_ways() {
    let cluster = Cluster::scripted(async |mut stream| {
        stream
            .write_all(b"HTTP/1.1 101 Switching\r\nconnection: Upgrade\r\nupgrade: SPDY/3.1\r\n\r\n")
            .await?;
        let (mut reader, mut writer) = stream.split();
        tokio::io::copy(&mut reader, &mut writer).await.map(drop)
    })
    .await;
    for (proxy, method, tail) in [
        (Proxy::lending(&cluster.url, &["--allow-exec"]).await, "POST", "/p/exec"),
        (Proxy::lending(&cluster.url, &["--trim-lists"]).await, "GET", "?watch=1"),
        (Proxy::forwarding(&cluster.url, &[]).await, "GET", "/p/attach"),
    ] {
        let response = proxy.open(method, &format!("{PODS}{tail}"), &UPGRADE, "").await;
        assert_eq!(response.headers()["upgrade"], "SPDY/3.1");
        let mut stream = TokioIo::new(hyper::upgrade::on(response).await.unwrap());
        stream.write_u32(31).await.unwrap();
        assert_eq!(in_time(stream.read_u32()).await.unwrap(), 31);
    }
}

#[tokio::test]
async fn the_clusters_certificate_is_verified() {
    let [own, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap());
    let (certificate, key) = (file(&own.cert.pem()), file(&own.signing_key.serialize_pem()));
    let tls = ["--tls-cert", certificate.path().to_str().unwrap(), "--tls-key", key.path().to_str().unwrap()];
    let cluster = Cluster::with_json(b"{}").await;
    let in_front = Proxy::forwarding(&cluster.url, &tls).await;
    let url = format!("https://{}", in_front.address);
    for (authority, code) in [(own.cert.pem(), 200), (other.cert.pem(), 503)] {
        let authority = file(&authority);
        let proxy = Proxy::forwarding(&url, &["--upstream-ca", authority.path().to_str().unwrap()]).await;
        assert_eq!(proxy.get("/version", &[]).await.status(), code);
    }
}
