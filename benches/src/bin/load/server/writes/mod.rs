//! Server-side apply and update of a Deployment, in memory and on etcd, and the apply of a custom object.

mod route;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use http::Method;
use serde_json::{Value, json};

use super::Arena;
use super::measure::{Cost, Subject};
use crate::connection::{JSON, Protocol};
use crate::report::Report;

pub const NAME: &str = "Writes";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
const APPLY_PATCH: &str = "application/apply-patch+yaml";
const WARM_UP: usize = 20;
const WRITES: usize = 1000;
/// kube-apiserver serves a new kind late if it suspects that other replicas have not seen it.
const ESTABLISHING: Duration = Duration::from_secs(6);

struct Case {
    name: &'static str,
    is_apply: bool,
    collection: &'static str,
    object: Value,
    /// The JSON pointer of the image, which each write changes.
    image: &'static str,
    /// In memory, and on etcd.
    targets: [Option<f64>; 2],
}

pub async fn compare(arena: &Arena, report: &mut Report) -> Result<()> {
    let etcd = format!("--etcd={}", arena.cluster.plane.variable("ETCD_URL")?);
    let (in_memory, _first) = arena.serve(Protocol::Http2, &["--writable"]).await?;
    let (on_etcd, _second) =
        arena.serve(Protocol::Http2, &["--writable", &etcd, "--etcd-prefix=/kubecodec"]).await?;
    let kube_apiserver = arena.kube_apiserver(Protocol::Http2)?;
    for subject in [&kube_apiserver, &in_memory, &on_etcd] {
        subject.connect().await?.write(Method::POST, route::DEFINITIONS, JSON, &route::definition()).await?;
    }
    tokio::time::sleep(ESTABLISHING).await;

    report.table("Write | KB | Server | CPU ms | Times less | Latency ms");
    for case in cases(arena.pods.first().context("no pods")?) {
        let start = format!("{} | {:.1}", case.name, case.object.to_string().len() as f64 / 1e3);
        let (theirs, latency) = write_often(&kube_apiserver, &case).await?;
        report.row(format!("{start} | kube-apiserver | {:.2} | | {latency:.2}", theirs.cpu_ms));
        for ((place, subject), target) in
            [("in memory", &in_memory), ("on etcd", &on_etcd)].into_iter().zip(case.targets)
        {
            let (ours, latency) = write_often(subject, &case).await?;
            let ratio = theirs.cpu_ms / ours.cpu_ms;
            report.row(format!("{start} | `serve` {place} | {:.2} | {ratio:.0} | {latency:.2}", ours.cpu_ms));
            if let Some(target) = target {
                ours.judge(&theirs, &format!("{} {place}", case.name), target, report);
            }
        }
    }
    Ok(())
}

fn cases(pod: &Value) -> [Case; 3] {
    let of_deployment = |name: &'static str, is_apply, target| Case {
        name,
        is_apply,
        collection: DEPLOYMENTS,
        object: deployment(pod, &name.to_lowercase()),
        image: "/spec/template/spec/containers/0/image",
        targets: [Some(target), Some(15.0)],
    };
    let custom = Case {
        name: "Apply with CEL",
        is_apply: true,
        collection: route::PATH,
        object: route::route(),
        image: "/spec/image",
        targets: [Some(20.0), None],
    };
    [of_deployment("Apply", true, 30.0), of_deployment("Update", false, 25.0), custom]
}

fn deployment(pod: &Value, name: &str) -> Value {
    let labels = &pod["metadata"]["labels"];
    let mut spec = pod["spec"].clone();
    spec.as_object_mut().map(|spec| spec.remove("nodeName"));
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
    })
}

/// Each write changes the image, and waits for the one before. An update sends back the last answer, as a
/// controller does. Also gives the mean latency in milliseconds.
async fn write_often(subject: &Subject, case: &Case) -> Result<(Cost, f64)> {
    let (mut connection, mut sent) = (subject.connect().await?, case.object.clone());
    let name = sent["metadata"]["name"].as_str().unwrap_or_default();
    let path = format!("{}/{name}?fieldManager=bench", case.collection);
    let mut answer: Value =
        serde_json::from_slice(&connection.write(Method::PATCH, &path, APPLY_PATCH, &sent).await?)?;
    let (method, content_type) =
        if case.is_apply { (Method::PATCH, APPLY_PATCH) } else { (Method::PUT, JSON) };
    let mut write = async |editions: std::ops::Range<usize>| {
        let (mut length, mut waited) = (0, 0.0);
        for edition in editions {
            if !case.is_apply {
                sent = answer.take();
            }
            *sent.pointer_mut(case.image).context("no image")? = format!("shop:{edition}").into();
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
