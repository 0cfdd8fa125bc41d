//! How soon a test cluster takes its first custom object, and how much memory it holds when idle.

mod pki;
mod programs;

use std::io::{Write, stdout};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PostParams};
use kube::{Api, Client};
use kubecodec_cluster::Cluster;
use kubecodec_harness::{Process, TIMEOUT, project_path};
use pki::Pki;
use programs::Programs;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;
use tokio::time::sleep;

use crate::process::{Usage, kubecodec_path, this_program};
use crate::report::{MIB, Report, median};

const ROUNDS: usize = 5;
const IDLE: Duration = Duration::from_secs(5);
/// envtest waits 100 ms between probes, which would hide most of a quick start.
const POLL: Duration = Duration::from_millis(5);

struct Sample {
    seconds: f64,
    bytes: f64,
    private_bytes: f64,
}

impl Sample {
    async fn after_idling(seconds: f64, processes: &[Process]) -> Result<Self> {
        sleep(IDLE).await;
        let resident = processes.iter().map(|process| Usage(process.id()).resident_bytes());
        let private = processes.iter().map(|process| Usage(process.id()).private_bytes());
        Ok(Self { seconds, bytes: resident.sum::<Result<_>>()?, private_bytes: private.sum::<Result<_>>()? })
    }

    fn median(samples: &[Self]) -> Self {
        Self {
            seconds: median(samples.iter().map(|sample| sample.seconds)),
            bytes: median(samples.iter().map(|sample| sample.bytes)),
            private_bytes: median(samples.iter().map(|sample| sample.private_bytes)),
        }
    }
}

pub async fn run() -> Result<Report> {
    let real_folder = output(Command::new(project_path("scripts/control-plane")).arg("install")).await?;
    let links = TempDir::new()?;
    output(Command::new(kubecodec_path()?).arg("envtest").arg(links.path())).await?;
    let pki = Pki::new()?;

    let (mut real, mut stand_ins, mut in_process) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        real.push(measure_programs(Path::new(real_folder.trim_end()), &pki).await?);
        stand_ins.push(measure_programs(links.path(), &pki).await?);
        in_process.push(measure_in_process().await?);
    }

    let real = Sample::median(&real);
    let mut report = Report::default();
    report.table("Cluster | To the first write, ms | Times less | Idle memory, MiB | Times less | Of that private, MiB");
    report.row(format!(
        "kube-apiserver and etcd | {:.0} | | {:.0} | | {:.0}",
        real.seconds * 1e3,
        real.bytes / MIB,
        real.private_bytes / MIB
    ));
    for (name, samples, target) in [("The stand-ins", stand_ins, 20.0), ("In process", in_process, 200.0)] {
        let Sample { seconds, bytes, private_bytes } = Sample::median(&samples);
        let (sooner, smaller) = (real.seconds / seconds, real.bytes / bytes);
        report.row(format!(
            "{name} | {:.1} | {sooner:.0} | {:.1} | {smaller:.1} | {:.1}",
            seconds * 1e3,
            bytes / MIB,
            private_bytes / MIB
        ));
        report.target(format!("{name}: 1/{target} of the time"), format!("1/{sooner:.0}"), sooner >= target);
        report.target(format!("{name}: 1/15 of the memory"), format!("1/{smaller:.1}"), smaller >= 15.0);
    }
    Ok(report)
}

async fn output(command: &mut Command) -> Result<String> {
    let output = command.output().await?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

async fn measure_programs(folder: &Path, pki: &Pki) -> Result<Sample> {
    let mut programs = Programs::new(folder, pki)?;
    let start = Instant::now();
    let client = programs.start().await?;
    write_first_object(client).await.with_context(|| programs.log())?;
    Sample::after_idling(start.elapsed().as_secs_f64(), programs.processes()).await
}

/// In a new process, so that what is made only once is paid for each time.
async fn measure_in_process() -> Result<Sample> {
    let mut process = Process::start(&mut this_program("start-in-process")?);
    let seconds = process.line().await.parse()?;
    Sample::after_idling(seconds, &[process]).await
}

/// Prints the seconds that it took, and runs on for its memory to be read.
pub async fn in_process() -> Result<()> {
    let start = Instant::now();
    let cluster = Cluster::builder().start().await?;
    write_first_object(cluster.client()).await?;
    writeln!(stdout(), "{}", start.elapsed().as_secs_f64())?;
    sleep(TIMEOUT).await;
    Ok(())
}

/// Creates a CRD, and then an object of its kind as soon as that is served.
async fn write_first_object(client: Client) -> Result<()> {
    let rules = json!([{"rule": "self.size <= 100"}]);
    let spec = json!({"type": "object", "properties": {"size": {"type": "integer"}}, "x-kubernetes-validations": rules});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let definition: CustomResourceDefinition = serde_json::from_value(json!({
        "metadata": {"name": "gadgets.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"kind": "Gadget", "plural": "gadgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    }))?;
    let options = PostParams::default();
    Api::all(client.clone()).create(&options, &definition).await?;

    let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("example.com", "v1", "Gadget"));
    let gadget = DynamicObject::new("first", &kind).data(json!({"spec": {"size": 1}}));
    let gadgets = Api::default_namespaced_with(client, &kind);
    poll(async || gadgets.create(&options, &gadget).await).await
}

async fn poll<T, E: Into<anyhow::Error>>(mut attempt: impl AsyncFnMut() -> Result<T, E>) -> Result<()> {
    let deadline = Instant::now() + TIMEOUT;
    while let Err(error) = attempt().await {
        if Instant::now() >= deadline {
            return Err(error.into());
        }
        sleep(POLL).await;
    }
    Ok(())
}
