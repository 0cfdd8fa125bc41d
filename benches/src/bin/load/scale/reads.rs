//! What a read from `kubecodec serve --writable` costs beside what it returns.

use std::time::Instant;

use anyhow::{Context, Result};
use http::Method;
use kubecodec_harness::Server;
use serde_json::{Value, json};

use crate::connection::{Connection, Endpoint, JSON, PODS, Protocol, drain};
use crate::process::kubecodec;
use crate::report::{Report, median};

const PODS_OF_A_NODE: usize = 50;
const ROUNDS: usize = 101;
const NEW_PODS: &str = "/api/v1/namespaces/default/pods";

async fn start() -> Result<(Server, Endpoint)> {
    let server = Server::start(kubecodec("serve")?.arg("--writable")).await;
    let endpoint = Endpoint::new(server.address(), Protocol::Http1);
    Ok((server, endpoint))
}

async fn milliseconds(connection: &mut Connection, path: &str) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        drain(connection.get(path, JSON).await?.into_body()).await?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(median(times))
}

fn pod(number: usize) -> Value {
    let node = format!("node-{}", number / PODS_OF_A_NODE);
    let containers = json!([{"name": "app", "image": "app"}]);
    json!({"metadata": {"name": format!("pod-{number:06}")}, "spec": {"nodeName": node, "containers": containers}})
}

pub async fn pages(report: &mut Report) -> Result<()> {
    report.table("ms with pods | A first page of 500 | A later one, after writes | One node's 50");
    let mut rows = Vec::new();
    for count in [10_000, 100_000] {
        let (_server, endpoint) = start().await?;
        let mut connection = endpoint.connect().await?;
        let first = format!("{PODS}?limit=500");
        let mut later = String::new();
        for number in 0..count {
            if number == count - 1000 {
                let page: Value = serde_json::from_slice(&endpoint.fetch(&first, JSON).await?)?;
                later = format!(
                    "{first}&continue={}",
                    page["metadata"]["continue"].as_str().context("no token")?
                );
            }
            connection.write(Method::POST, NEW_PODS, JSON, &pod(number)).await?;
        }
        let row = [
            milliseconds(&mut connection, &first).await?,
            milliseconds(&mut connection, &later).await?,
            milliseconds(&mut connection, &format!("{PODS}?fieldSelector=spec.nodeName%3Dnode-7")).await?,
        ];
        report.row(format!("{count} | {:.2} | {:.2} | {:.2}", row[0], row[1], row[2]));
        rows.push(row);
    }
    let most = rows[1].iter().zip(rows[0]).map(|(many, few)| many / few).fold(0.0, f64::max);
    let target = "At ten times the pods, a page and one node's list cost at most twice as much";
    report.target(target, format!("at most {most:.1} times"), most <= 2.0);
    Ok(())
}

pub async fn custom_objects(report: &mut Report) -> Result<()> {
    const KINDS: [&str; 2] =
        ["/api/v1/namespaces/default/configmaps", "/apis/example.com/v1/namespaces/default/notes"];
    let (_server, endpoint) = start().await?;
    let mut connection = endpoint.connect().await?;
    let data = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"data": data}}});
    let definition = json!({"metadata": {"name": "notes.example.com"}, "spec": {
        "group": "example.com", "scope": "Namespaced", "names": {"plural": "notes", "kind": "Note"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    }});
    connection
        .write(Method::POST, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", JSON, &definition)
        .await?;
    kubecodec_harness::eventually("the CRD", async || endpoint.fetch("/apis/example.com/v1", JSON).await)
        .await;

    report.table("ms for a GET with 800 KB in | ConfigMap | Custom object");
    let mut most = 0.0_f64;
    for keys in [1, 10_000] {
        let data = Value::from_iter((0..keys).map(|key| (format!("key-{key}"), "x".repeat(800_000 / keys))));
        let mut times = Vec::new();
        for (path, (version, kind)) in
            KINDS.into_iter().zip([("v1", "ConfigMap"), ("example.com/v1", "Note")])
        {
            let object = json!({"apiVersion": version, "kind": kind, "metadata": {"name": format!("n{keys}")}, "data": data});
            connection.write(Method::POST, path, JSON, &object).await?;
            times.push(milliseconds(&mut connection, &format!("{path}/n{keys}")).await?);
        }
        report.row(format!("{keys} keys | {:.2} | {:.2}", times[0], times[1]));
        most = most.max(times[1] / times[0]);
    }
    let target = "A custom object's GET costs at most twice a ConfigMap's of that size";
    report.target(target, format!("at most {most:.1} times"), most <= 2.0);
    Ok(())
}
