//! Records the goldens, the benchmarks' pods and the samples of `serve` from a real kube-apiserver.

mod awkward;
mod corpus;
mod cut;
mod goldens;
mod pods;
mod recorder;
mod server;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use corpus::JSON;
use server::{Request, Server};

/// Nothing is replaced unless everything was recorded.
pub fn run() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).context("no workspace root")?;
    let server = Server::start(root)?;
    let corpus = goldens::record(&server)?;
    let pods = bench_pods(&server)?;
    let samples = samples(&server)?;

    corpus.save(&root.join("conformance"))?;
    fs::create_dir_all(root.join("conformance/bench"))?;
    fs::write(root.join("conformance/bench/pods.json"), pods)?;
    Ok(fs::write(root.join("crates/cli/samples.json"), samples)?)
}

fn bench_pods(server: &Server) -> Result<Vec<u8>> {
    server.kubectl("create namespace shop")?;
    pods::create(server, "shop", 12)?;
    server.send(&Request::get("/api/v1/namespaces/shop/pods"), JSON)
}

/// One object a line. Each is fetched alone, since the items of a list have no kind.
fn samples(server: &Server) -> Result<Vec<u8>> {
    server.kubectl("create --filename samples-definition.yaml")?;
    server.await_definitions()?;
    server.kubectl("apply --filename samples.yaml")?;
    pods::create(server, "default", 4)?;
    let deployment = "/apis/apps/v1/namespaces/default/deployments/storefront";
    let rolled_out = json!({"status": {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1,
        "readyReplicas": 1, "availableReplicas": 1}});
    server.write(
        "PATCH",
        &format!("{deployment}/status?fieldManager=kube-controller-manager"),
        rolled_out,
    )?;

    let core = "/api/v1/namespaces/default";
    let mut paths = vec![core.to_owned(), deployment.to_owned()];
    let pods = server.json(&Request::get(format!("{core}/pods")))?;
    for pod in pods["items"].as_array().context("the pod list has no items")? {
        paths.push(format!("{core}/pods/{}", pod["metadata"]["name"].as_str().context("a pod has no name")?));
    }
    paths.extend(
        ["services/storefront", "configmaps/storefront", "secrets/database"]
            .map(|end| format!("{core}/{end}")),
    );
    paths.push("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com".to_owned());
    paths.extend(
        ["flange", "sprocket"].map(|name| format!("/apis/example.com/v1/namespaces/default/widgets/{name}")),
    );
    let lines = paths.into_iter().map(|path| server.send(&Request::get(path), JSON));
    Ok(lines.collect::<Result<Vec<_>>>()?.concat())
}
