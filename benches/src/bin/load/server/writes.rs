//! Server-side apply and update of a Deployment, in memory and on etcd.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use http::Method;
use serde_json::{Value, json};

use super::Arena;
use super::measure::{Cost, Subject};
use crate::connection::{JSON, Protocol};
use crate::report::Report;

pub const NAME: &str = "Writes";
const PATH: &str = "/apis/apps/v1/namespaces/default/deployments";
const APPLY_PATCH: &str = "application/apply-patch+yaml";
const WARM_UP: usize = 20;
const WRITES: usize = 500;
const TARGET: f64 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verb {
    Apply,
    Update,
}

pub async fn compare(arena: &Arena, report: &mut Report) -> Result<()> {
    let etcd = format!("--etcd={}", arena.cluster.plane.variable("ETCD_URL")?);
    let (in_memory, _first) = arena.serve(Protocol::Http2, &["--writable"]).await?;
    let (on_etcd, _second) =
        arena.serve(Protocol::Http2, &["--writable", &etcd, "--etcd-prefix=/kubecodec"]).await?;
    let pod = arena.pods.first().context("no pods")?;
    report.table(&format!(
        "Write of {:.1} KB | Server | CPU ms | Times less | Latency ms",
        deployment(pod, Verb::Apply).to_string().len() as f64 / 1e3
    ));
    for verb in [Verb::Apply, Verb::Update] {
        let (theirs, latency) = write_often(&arena.kube_apiserver(Protocol::Http2)?, pod, verb).await?;
        report.row(format!("{verb:?} | kube-apiserver | {:.2} | | {latency:.2}", theirs.cpu_ms));
        for (place, subject) in [("in memory", &in_memory), ("on etcd", &on_etcd)] {
            let (ours, latency) = write_often(subject, pod, verb).await?;
            let ratio = theirs.cpu_ms / ours.cpu_ms;
            report
                .row(format!("{verb:?} | `serve` {place} | {:.2} | {ratio:.0} | {latency:.2}", ours.cpu_ms));
            if (verb, place) == (Verb::Apply, "in memory") {
                ours.judge(&theirs, "Apply in memory", TARGET, report);
            }
        }
    }
    Ok(())
}

fn deployment(pod: &Value, verb: Verb) -> Value {
    let labels = &pod["metadata"]["labels"];
    let mut spec = pod["spec"].clone();
    spec.as_object_mut().map(|spec| spec.remove("nodeName"));
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": format!("{verb:?}").to_lowercase()},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
    })
}

/// Each write changes the image, and waits for the one before. An update sends back the last answer, as a
/// controller does. Also gives the mean latency in milliseconds.
async fn write_often(subject: &Subject, pod: &Value, verb: Verb) -> Result<(Cost, f64)> {
    let (mut connection, mut sent) = (subject.connect().await?, deployment(pod, verb));
    let path = format!("{PATH}/{}?fieldManager=bench", sent["metadata"]["name"].as_str().unwrap_or_default());
    let mut answer: Value =
        serde_json::from_slice(&connection.write(Method::PATCH, &path, APPLY_PATCH, &sent).await?)?;
    let (method, content_type) =
        if verb == Verb::Apply { (Method::PATCH, APPLY_PATCH) } else { (Method::PUT, JSON) };
    let mut write = async |editions: std::ops::Range<usize>| {
        let (mut length, mut waited) = (0, 0.0);
        for edition in editions {
            if verb == Verb::Update {
                sent = answer.take();
            }
            sent["spec"]["template"]["spec"]["containers"][0]["image"] = format!("shop:{edition}").into();
            let start = Instant::now();
            let body = connection.write(method.clone(), &path, content_type, &sent).await?;
            (length, waited) = (body.len(), waited + start.elapsed().as_secs_f64());
            answer = serde_json::from_slice(&body)?;
            ensure!(answer["metadata"]["generation"] == edition + 2, "write {edition} changed nothing");
        }
        Ok((length, waited))
    };
    write(0..WARM_UP).await?;
    let ((length, waited), cpu_seconds) = subject.measure(write(WARM_UP..WARM_UP + WRITES)).await?;
    Ok((Cost { cpu_ms: cpu_seconds * 1e3 / WRITES as f64, length }, waited * 1e3 / WRITES as f64))
}
