//! Dumps that kubectl wrote, manifests as kubectl reads them, and exports that a cluster takes.

use std::convert::Infallible;
use std::fs;

use http::{Request, Response};
use kubecodec_apiserver::listen::{Listener, Tls};
use kubecodec_e2e::{Cluster, Kubectl, Server, kubecodec, output, stdout};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::random::Random;

/// Gives its port. Each container's log is its path.
async fn start_kubelet(cluster: &Cluster) -> u16 {
    let tls = Tls::from_pem_files(cluster.pki().join("apiserver.crt"), cluster.pki().join("apiserver.key"))
        .unwrap();
    let listener = Listener::bind("127.0.0.1:0").await.unwrap().with_tls(tls);
    let (port, log) = (listener.address().port(), async |request: Request<_>| {
        Ok::<_, Infallible>(Response::new(kubecodec::Body::from(bytes::Bytes::from(format!(
            "started\n{}\n",
            request.uri().path()
        )))))
    });
    tokio::spawn(listener.serve(tower::service_fn(log)));
    port
}

#[tokio::test]
async fn a_real_dump_is_served_as_the_cluster_serves_it() {
    // The dump has the cluster dial the node of every pod, so no other test's may be there.
    let (cluster, folder) = (Cluster::start(&[]).await, tempfile::tempdir().unwrap());
    let (real, port) = (cluster.kubectl(), start_kubelet(&cluster).await);
    let status = json!({"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}], "daemonEndpoints": {"kubeletEndpoint": {"Port": port}}});
    let containers = json!([{"name": "app", "image": "app:1"}, {"name": "side", "image": "side:1"}]);
    real.apply(
        &json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "localhost"}, "status": status})
            .to_string(),
    )
    .await;
    real.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"nodeName": "localhost", "containers": containers}}).to_string()).await;
    real.run(&[
        "cluster-info",
        "dump",
        "-A",
        "--output-directory",
        folder.path().join("dump").to_str().unwrap(),
    ])
    .await;
    let pack = "tar czf dump.tar.gz dump && zip -qr dump.zip dump";
    stdout(Command::new("sh").args(["-c", pack]).current_dir(&folder), b"").await;

    let kubeconfig = folder.path().join("kubeconfig");
    for name in ["dump", "dump.tar.gz", "dump.zip"] {
        let mut serve = kubecodec();
        serve.args(["serve", "--strict", "--listen=0", "--write-kubeconfig"]).arg(&kubeconfig);
        let _server = Server::start(serve.arg(folder.path().join(name))).await;
        let ours = Kubectl::from_kubeconfig(&kubeconfig);
        for command in [
            "get pods,nodes,services -A -o yaml",
            "describe pod web",
            "logs web",
            "logs web -c side",
            "auth can-i list pods",
        ] {
            let words: Vec<_> = command.split(' ').collect();
            assert_eq!(ours.run(&words).await, real.run(&words).await, "{name}: {command}");
        }
        assert_eq!(
            ours.run(&["logs", "web", "-c=side", "--tail=1"]).await,
            "/containerLogs/default/web/side\n"
        );
        assert!(ours.run(&["describe", "node", "localhost"]).await.contains("web"));
        assert!(ours.try_run(&["auth", "can-i", "delete", "pods"]).await.is_err());
    }
}

fn manifest(random: &mut Random, seed: usize) -> String {
    let separators = [
        "---\n",
        "--- \n",
        "---# Source: a.yaml\n",
        "---\t# b\n",
        "---\n---\n",
        "---\n# c\n---\n",
        "---\nnull\n---\n",
        "...\n---\n",
        "\n---\n\n",
    ];
    let values = [
        "plain # note\n",
        "|\n    one\n    --- two\n",
        ">\n    one\n\n    two\n",
        "|+\n    kept\n\n",
        "|-\n    cut\n",
        "\"a\n    b\"\n",
        "|\n    # text\n   \n",
    ];
    let mut text = random.pick(&["", "", "---\n", "# head\n", "\n", "# head\n---\n"]).to_owned();
    for index in 0..=random.below(3) {
        text += if index == 0 { "" } else { random.pick(&separators) };
        let name = format!("m{seed}-{index}");
        text += &match random.below(5) {
            0 => format!(
                "{:#}\n",
                json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})
            ),
            1 => format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}\n"),
            _ => format!(
                "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  a: {}",
                random.pick(&values)
            ),
        };
    }
    text += random.pick(&["", "", "", "---\n", "\n", "# tail\n", "...\n"]);
    text.truncate(text.len() - random.below(2));
    let text = if random.one_in(3) { text.replace('\n', "\r\n") } else { text };
    if random.one_in(8) { format!("\u{feff}{text}") } else { text }
}

#[tokio::test]
async fn manifests_hold_the_objects_that_kubectl_finds() {
    let (cluster, folder, mut random) = (Cluster::connect().await, tempfile::tempdir().unwrap(), Random(18));
    for seed in 0..400 {
        fs::write(folder.path().join(format!("{seed:03}.yaml")), manifest(&mut random, seed)).unwrap();
    }
    let objects = |json: &[u8]| -> Vec<_> {
        let values = serde_json::Deserializer::from_slice(json).into_iter::<Value>().map(Result::unwrap);
        values.map(|object| (object["metadata"]["name"].clone(), object["data"].clone())).collect()
    };
    let mut create =
        cluster.kubectl().command(&["create", "--dry-run=client", "--validate=false", "-ojson", "-f"]);
    // After a JSON document, kubectl takes neither `...` nor a `---` that ends the file.
    let refusals = output(create.arg(folder.path()), b"").await.stderr;
    for line in str::from_utf8(&refusals).unwrap().lines() {
        let refused = line.strip_prefix("error parsing ").and_then(|rest| rest.split_once(": json: offset"));
        fs::remove_file(refused.expect(line).0).unwrap();
    }
    let theirs = output(&mut create, b"").await;
    let ours = output(kubecodec().args(["convert", "--strict", "-ojson"]).arg(folder.path()), b"").await;
    let said = [&theirs, &ours].map(|output| String::from_utf8_lossy(&output.stderr));
    assert_eq!(said, ["", ""]);
    let (theirs, ours) = (objects(&theirs.stdout), objects(&ours.stdout));
    assert_eq!(theirs.iter().zip(&ours).find(|(theirs, ours)| theirs != ours), None);
    assert!(theirs.len() == ours.len() && ours.len() > 600, "{} and {}", theirs.len(), ours.len());
}

#[tokio::test]
async fn an_export_applies_elsewhere_and_over_a_recreated_copy() {
    let cluster = Cluster::connect().await;
    let (home, elsewhere) = (cluster.namespace("export").await, cluster.namespace("export").await);
    let (kubectl, both) = (home.kubectl(), "deployment/web,service/web".split(','));
    let create = async || {
        kubectl.run(&["create", "deployment", "web", "--image=web:1", "--replicas=0", "--save-config"]).await;
        kubectl.run(&["expose", "deployment", "web", "--port=80", "--type=NodePort", "--save-config"]).await;
    };
    let with = |words: &[&'static str]| Vec::from_iter(words.iter().copied().chain(both.clone()));
    create().await;
    let saved = kubectl.run(&with(&["get", "-oyaml", "--show-managed-fields"])).await;
    let exported =
        String::from_utf8(stdout(kubecodec().args(["convert", "--export"]), saved.as_bytes()).await).unwrap();
    assert_eq!(
        elsewhere.kubectl().apply(&exported).await,
        "deployment.apps/web created\nservice/web created\n"
    );
    kubectl.run(&with(&["delete"])).await;
    create().await;
    kubectl.apply(&exported).await;
    kubectl.run_with_stdin(&["apply", "--server-side", "-f-"], &exported).await;
}

#[tokio::test]
async fn what_a_server_adds_to_a_job_or_a_pod_does_not_stop_its_export() {
    let cluster = Cluster::connect().await;
    let (home, elsewhere) = (cluster.namespace("export").await, cluster.namespace("export").await);
    let kubectl = home.kubectl();
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {hash: a}}, spec: {
        containers: [{name: web, image: web}], affinity: {podAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}, matchLabelKeys: [hash]}]}}}}";
    kubectl.apply(pod).await;
    kubectl.run(&["debug", "pod/web", "--image=shell", "--profile=general"]).await;
    kubectl.run(&["create", "job", "sweep", "--image=sweep"]).await;
    let saved = kubectl.run(&["get", "-oyaml", "pod/web", "job/sweep"]).await;
    let exported = stdout(kubecodec().args(["convert", "--export"]), saved.as_bytes()).await;
    let created = elsewhere.kubectl().apply(str::from_utf8(&exported).unwrap()).await;
    assert_eq!(created, "pod/web created\njob.batch/sweep created\n");
}
