//! Kubeconfigs are found, and followed as they change. `e2e/` compares more of them with `kubectl proxy`.

use serde_json::json;
use tokio::io::AsyncWriteExt;

use crate::support::{
    Cluster, PODS, Proxy, Secure, command, file, in_time, kubeconfig, kubeconfig_with, until,
};

async fn token_sent(proxy: &Proxy, cluster: &mut Cluster) -> String {
    proxy.get(PODS, &[]).await;
    let request = cluster.request().unwrap();
    request.lines().find_map(|line| line.strip_prefix("authorization: Bearer ")).unwrap().to_owned()
}

#[tokio::test]
async fn the_usual_files_are_merged_and_a_context_can_be_chosen() {
    let (mut cluster, home) = (Cluster::with_json(b"{}").await, tempfile::tempdir().unwrap());
    let first = kubeconfig(&cluster.url);
    std::fs::create_dir(home.path().join(".kube")).unwrap();
    std::fs::copy(&first, home.path().join(".kube/config")).unwrap();
    let mut at_home = command(&[]);
    at_home.env("HOME", home.path());
    assert_eq!(token_sent(&Proxy::spawn(at_home, None).await, &mut cluster).await, "lent-token");

    let second = file(
        "contexts: [{name: d, context: {cluster: c, user: v}}]\nusers: [{name: v, user: {token: other}}]",
    );
    let blank = file("{current-context: '', kind: '', users: null}");
    let list = [blank.path(), first.path(), &home.path().join("absent"), second.path()];
    let list = std::env::join_paths(list).unwrap();
    let mut current = command(&[]);
    current.env("KUBECONFIG", &list);
    assert_eq!(token_sent(&Proxy::spawn(current, None).await, &mut cluster).await, "lent-token");
    let [mut known, mut unknown] = ["--context=d", "--context=e"].map(|flag| command(&[flag]));
    known.env("KUBECONFIG", &list);
    assert_eq!(token_sent(&Proxy::spawn(known, None).await, &mut cluster).await, "other");
    let output = in_time(unknown.arg("--listen=0").env("KUBECONFIG", &list).output()).await.unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr).contains(r#"one of ["c", "d"] with --context"#),
        "{output:?}"
    );
}

#[tokio::test]
async fn a_malformed_kubeconfig_gets_its_place_and_is_not_quoted() {
    for (text, said) in
        [("users:\n- user:\n    token: *hidden", "at line 3"), ("users: [{name: a}, {name: a}]", "two users")]
    {
        let config = file(text);
        let output =
            in_time(command(&["--listen=0", "--kubeconfig"]).arg(config.path()).output()).await.unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains(said) && !message.contains("hidden"), "{message}");
    }
}

#[tokio::test]
async fn a_token_file_is_trimmed_and_read_again() {
    let (mut cluster, token) = (Cluster::with_json(b"{}").await, file("first\r\n"));
    let config = kubeconfig_with(&cluster.url, json!({"tokenFile": token.path()}));
    let proxy = Proxy::start(&["--kubeconfig", config.path().to_str().unwrap()]).await;
    assert_eq!(token_sent(&proxy, &mut cluster).await, "first");
    drop(config);
    std::fs::write(&token, "second\n").unwrap();
    until(async || token_sent(&proxy, &mut cluster).await == "second").await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_plugin_runs_again_only_after_a_401_or_its_expiry() {
    let print = r#"echo >> "$RUNS"; printf '{"status":{"token":"t%s"%s}}' $(wc -l < "$RUNS") "$1""#;
    for (code, expiry, expected) in [
        (200, "", ["t1", "t1"]),
        (200, r#","expirationTimestamp":"2001-01-01T00:00:00Z""#, ["t2", "t3"]),
        (401, r#","expirationTimestamp":"2999-01-01T00:00:00Z""#, ["t1", "t2"]),
    ] {
        let answer = move || format!("HTTP/1.1 {code} -\r\nconnection: close\r\n\r\n");
        let mut cluster =
            Cluster::scripted(move |mut stream| async move { stream.write_all(answer().as_bytes()).await })
                .await;
        let runs = file("");
        let plugin = json!({"command": "sh", "args": ["-c", print, "-", expiry], "env": [{"name": "RUNS", "value": runs.path()}]});
        let config = kubeconfig_with(&cluster.url, json!({"exec": plugin}));
        let proxy = Proxy::start(&["--kubeconfig", config.path().to_str().unwrap()]).await;
        assert_eq!(
            [token_sent(&proxy, &mut cluster).await, token_sent(&proxy, &mut cluster).await],
            expected
        );
    }
}

#[cfg(unix)]
#[tokio::test]
async fn the_proxy_and_the_checker_send_the_credential_that_kubectl_sends() {
    let provider = json!({"name": "oidc", "config": {"id-token": "provided"}});
    let answer = r#"{"status":{"token":"%s","clientKeyData":null,"expirationTimestamp":null}}"#;
    let plugin = json!({
        "command": "sh", "args": ["-c", format!("printf '{answer}' $PATH${{EMPTY-unset}}")], "interactiveMode": "",
        "env": [{"name": "PATH", "value": "/absent"}, {"name": "EMPTY", "value": ""}], "provideClusterInfo": null,
    });
    for (user, expected) in [
        (
            json!({"token": "own", "tokenFile": "", "client-certificate": "", "client-key": "", "as": ""}),
            "Bearer own",
        ),
        (json!({"token": "own", "auth-provider": provider}), "Bearer own"),
        (json!({"token": "", "auth-provider": provider}), "Bearer provided"),
        (json!({"username": "me", "auth-provider": provider}), "Basic bWU6"),
        (json!({"token": "own", "exec": plugin}), "Bearer own"),
        (json!({"token": null, "exec": plugin}), "Bearer /absent"),
    ] {
        let mut cluster = Cluster::with_json(b"{}").await;
        let config = kubeconfig_with(&cluster.url, user);
        let flags = ["--kubeconfig", config.path().to_str().unwrap()];
        Proxy::start(&flags).await.get(PODS, &[]).await;
        let mut checker = tokio::process::Command::new(env!("CARGO_BIN_EXE_kubecodec"));
        in_time(checker.arg("conformance").args(flags).output()).await.unwrap();
        for request in [cluster.request().unwrap(), cluster.request().unwrap()] {
            assert!(request.lines().any(|line| line == format!("authorization: {expected}")), "{request}");
        }
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_plugin_that_hangs_does_not_stop_a_credential_that_has_not_expired() {
    let answer = b"HTTP/1.1 401 -\r\nconnection: close\r\n\r\n";
    let mut cluster =
        Cluster::scripted(move |mut stream| async move { stream.write_all(answer).await }).await;
    let ran = file("");
    let script = r#"while [ -s "$0" ]; do sleep 0.1; done; [ -e "$0" ] && echo > "$0"; echo '{"status":{"token":"first"}}'"#;
    let config =
        kubeconfig_with(&cluster.url, json!({"exec": {"command": "sh", "args": ["-c", script, ran.path()]}}));
    let proxy = Proxy::start(&["--kubeconfig", config.path().to_str().unwrap()]).await;
    for _ in 0..3 {
        assert_eq!(token_sent(&proxy, &mut cluster).await, "first");
    }
}

#[tokio::test]
async fn credentials_that_cannot_work_stop_the_start_and_are_not_quoted() {
    for (user, remedy) in [
        (json!({"token": "hidden\nmore"}), "line break"),
        (json!({"token": "hidden", "username": "me"}), "both token and username"),
        (json!({"as-groups": "hidden"}), "wrong type"),
        (json!({"tokenFile": "/absent/token"}), "/absent/token"),
        (json!({"client-certificate-data": "hidden!"}), "not base64"),
        (json!({"exec": {"command": "absent-plugin", "installHint": "get it here"}}), "get it here"),
        (json!({"exec": {"command": "echo", "args": ["hidden"]}}), "printed no ExecCredential"),
    ] {
        let config = kubeconfig_with("https://127.0.0.1:1", user);
        let output =
            in_time(command(&["--listen=0", "--kubeconfig"]).arg(config.path()).output()).await.unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.stdout.is_empty() && message.contains(remedy) && !message.contains("hidden"),
            "{message}"
        );
    }
}

#[tokio::test]
async fn a_new_authority_and_a_new_certificate_are_picked_up() {
    let cluster = Secure::start().await;
    let (proxy, identity) = (cluster.proxy(&[]).await, Secure::identity());
    let code = async || proxy.get("/version", &[]).await.status();
    assert_eq!(code().await, 200);
    std::fs::write(&cluster.authority, &identity[0]).unwrap();
    until(async || code().await == 503).await;
    assert!(String::from_utf8_lossy(proxy.get("/version", &[]).await.body()).contains("check --upstream-ca"));
    cluster.files.iter().zip(identity).for_each(|(file, pem)| std::fs::write(file, pem).unwrap());
    until(async || code().await == 200).await;
}

#[tokio::test]
async fn a_sidecar_writes_its_kubeconfig_and_can_be_probed() {
    let (cluster, written) = (Cluster::with_json(b"{}").await, file(""));
    let path = written.path().to_str().unwrap();
    for _ in 0..2 {
        let proxy = Proxy::lending(&cluster.url, &["--write-kubeconfig", path]).await;
        let config = kube::Config::from_custom_kubeconfig(
            kube::config::Kubeconfig::read_from(path).unwrap(),
            &Default::default(),
        )
        .await
        .unwrap();
        assert_eq!(
            (config.cluster_url.authority().unwrap().as_str(), &*config.default_namespace),
            (&*proxy.address, "shop")
        );
        assert!(in_time(command(&["--probe", "--listen", &proxy.address]).status()).await.unwrap().success());
    }
    assert_eq!(in_time(command(&["--probe", "--listen=0"]).output()).await.unwrap().status.code(), Some(1));

    let own = kubeconfig(&cluster.url);
    let (path, before) = (own.path().to_str().unwrap(), std::fs::read(&own).unwrap());
    let output = in_time(command(&["--listen=0", "--kubeconfig", path, "--write-kubeconfig", path]).output())
        .await
        .unwrap();
    assert_eq!((output.status.code(), std::fs::read(&own).unwrap()), (Some(1), before));
}
