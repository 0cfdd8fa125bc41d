//! What clients and kube-apiserver spend with and without `kubecodec proxy --trim-lists` between them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http::Request;
use http::header::{ACCEPT, ACCEPT_ENCODING};
use kubecodec_benches::pods::Pods;
use kubecodec_harness::{Process, Server};

use super::cluster::Cluster;
use super::items;
use crate::connection::{Endpoint, JSON, PODS, PROTOBUF, Protocol, drain};
use crate::process::{Usage, kubecodec};
use crate::report::{MIB, Report, median};

const POD_COUNT: usize = 2000;
const RUNS: usize = 3;
const SYNC_TIME: Duration = Duration::from_secs(8);
const CLIENTS: [(&str, &[&str]); 4] = [
    ("`kubectl get pods -A`", &["kubectl", "get", "pods", "-A"]),
    ("`kubectl get pods -A -o json`", &["kubectl", "get", "pods", "-A", "-o", "json"]),
    (
        "Python's `kubernetes`",
        &[
            "python3",
            "-c",
            "from kubernetes import client, config; config.load_kube_config(); client.CoreV1Api().list_pod_for_all_namespaces()",
        ],
    ),
    (
        "Python's `lightkube`",
        &[
            "python3",
            "-c",
            "import lightkube.resources.core_v1 as v1, lightkube; list(lightkube.Client().list(v1.Pod, namespace='*'))",
        ],
    ),
];

pub async fn run() -> Result<Report> {
    let cluster = Cluster::start()?;
    cluster.create(&items(&Pods::generate(POD_COUNT)?.json)?).await?;
    let kubeconfigs = ["kubeconfig", "proxied"].map(|name| cluster.plane.file(name));
    let mut command = kubecodec("proxy")?;
    command
        .arg("--trim-lists")
        .arg("--kubeconfig")
        .arg(&kubeconfigs[0])
        .arg("--write-kubeconfig")
        .arg(&kubeconfigs[1]);
    let proxy = Server::start(command.env("RUST_LOG", "warn")).await;

    let mut report = Report::default();
    report.table("What | Direct | Through the proxy | Share | The proxy's own CPU");
    let mut row = |name: &str, unit: &str, [direct, proxied]: [f64; 2], own: &str| {
        report.row(format!(
            "{name} | {direct:.2} {unit} | {proxied:.2} {unit} | {:.0}% | {own}",
            100.0 * proxied / direct
        ));
    };
    for (name, words) in CLIENTS {
        let measure =
            |kubeconfig: &PathBuf| cpu_seconds(words, kubeconfig, [cluster.usage()?, Usage::of(&proxy)]);
        let (direct, proxied) = (measure(&kubeconfigs[0])?, measure(&kubeconfigs[1])?);
        row(&format!("CPU of {name}"), "s", [direct[0], proxied[0]], &format!("{:.2} s", proxied[2]));
        row("… and of kube-apiserver", "s", [direct[1], proxied[1]], "");
    }
    let memory = [scheduler_memory(&kubeconfigs[0]).await?, scheduler_memory(&kubeconfigs[1]).await?];
    row("Memory of kube-scheduler", "MiB", memory, "");
    let endpoints = [cluster.endpoint(Protocol::Http1)?, Endpoint::new(proxy.address(), Protocol::Http1)];
    for (name, accept, coding) in
        [("JSON", JSON, "identity"), ("Gzipped JSON", JSON, "gzip"), ("Gzipped protobuf", PROTOBUF, "gzip")]
    {
        let mut sizes = [0.0; 2];
        for (size, endpoint) in sizes.iter_mut().zip(&endpoints) {
            let head = Request::builder().header(ACCEPT, accept).header(ACCEPT_ENCODING, coding);
            *size = drain(endpoint.connect().await?.send(head, PODS, Bytes::new()).await?.into_body()).await?
                as f64
                / 1e6;
        }
        row(&format!("{name} list"), "MB", sizes, "");
    }
    Ok(report)
}

/// Of the client, and then of each server meanwhile.
fn cpu_seconds(words: &[&str], kubeconfig: &Path, servers: [Usage; 2]) -> Result<[f64; 3]> {
    let now = || anyhow::Ok([children_cpu_seconds()?, servers[0].cpu_seconds()?, servers[1].cpu_seconds()?]);
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let (before, mut command) = (now()?, Command::new(words[0]));
        command.args(&words[1..]).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("KUBECONFIG", kubeconfig).env("HOME", kubeconfig.with_file_name("home"));
        ensure!(command.stdout(Stdio::null()).status()?.success(), "{words:?} failed");
        runs.push((before, now()?));
    }
    Ok([0, 1, 2].map(|index| median(runs.iter().map(|(before, after)| after[index] - before[index]))))
}

/// The fields `cutime` and `cstime`, which are in hundredths of a second.
fn children_cpu_seconds() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit_once(") ").context("no process name")?.1.split(' ').skip(13).take(2);
    fields.map(|ticks| Ok(ticks.parse::<f64>()? / 100.0)).sum()
}

async fn scheduler_memory(kubeconfig: &Path) -> Result<f64> {
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        let mut command = tokio::process::Command::new("kube-scheduler");
        command.args(["--secure-port=0", "--leader-elect=false", "--kubeconfig"]).arg(kubeconfig);
        let scheduler = Process::start(command.stderr(Stdio::null()));
        tokio::time::sleep(SYNC_TIME).await;
        runs.push(Usage(scheduler.id()).resident_bytes()? / MIB);
    }
    Ok(median(runs))
}
