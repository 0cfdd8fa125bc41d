//! `kube-apiserver`: a cluster in memory with no controllers, as the flags describe it.

mod access;
mod apis;
mod audit;
mod certificate;
mod flags;
mod gates;
mod objects;

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::Result;
use flags::Flags;
use gates::Gates;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use kubecodec::Body;
use kubecodec_apiserver::ApiServer;
use kubecodec_apiserver::storage::Memory;
use kubecodec_cluster::{Builder, Cluster};
use serde_json::Value;
use tower::ServiceExt;

use super::{go_flags, socket};
use crate::BadUsage;

pub fn run(arguments: impl Iterator<Item = OsString>) -> Result<()> {
    let flags: Flags = go_flags::parse(arguments, &flags::ACCEPTED)?;
    if flags.version {
        return crate::block_on(print_version());
    }
    crate::block_on(async {
        // envtest sleeps for 100 ms after a refused probe. One that finds the socket waits only for the start.
        let listener = socket::bind((flags.bind_address, flags.secure_port).into()).await?;
        let cluster = objects::add(describe_cluster(&flags)?, &flags, listener.address())?;
        let listener = listener
            .with_tls(certificate::load(&flags)?)
            .with_request_timeout(flags.request_timeout)
            // A suite's user is in system:masters, which kube-apiserver exempts from such limits.
            .with_max_in_flight(usize::MAX, usize::MAX);
        let cluster = cluster.start().await?;
        _ = writeln!(io::stdout(), "{}", listener.url());
        let vectored = |response: Response<Body>| response.map(Body::vectored);
        listener.serve(ServiceExt::<Request<Incoming>>::map_response(cluster, vectored)).await;
        Ok(())
    })
}

fn describe_cluster(flags: &Flags) -> Result<Builder> {
    let release = flags.emulated_version.unwrap_or_default();
    let mut cluster = Cluster::builder().controllers(false).access(flags.access.access()?);
    if let Some(release) = flags.emulated_version {
        cluster = cluster.release(release);
    }
    for api in apis::to_enable(&flags.runtime_config, release)? {
        cluster = cluster.enable_api(api);
    }
    if !Gates::parse(&flags.feature_gates, release)?.has_mutating_policies {
        cluster = cluster.disable_admission_plugins(["MutatingAdmissionPolicy"]);
    }
    if let Some((path, policy)) = flags.audit_log_path.as_ref().zip(flags.audit_policy_file.as_ref()) {
        cluster = cluster.audit(audit::Log::open(path, policy)?);
    }
    with_plugins(cluster, flags)
}

fn with_plugins(cluster: Builder, flags: &Flags) -> Result<Builder> {
    let enabled = Vec::from_iter(go_flags::items(&flags.enable_admission_plugins));
    let disabled = Vec::from_iter(go_flags::items(&flags.disable_admission_plugins));
    if let Some(name) = enabled.iter().find(|name| disabled.contains(name)) {
        return Err(BadUsage(format!("the admission plugin {name} is both enabled and disabled")).into());
    }
    // kube-apiserver has this one by default, and a `Cluster` does not.
    let cluster = cluster.enable_admission_plugins(["ServiceAccount"]);
    Ok(cluster.enable_admission_plugins(enabled).disable_admission_plugins(disabled))
}

/// Suites read this line to learn which release they test, so it agrees with `/version`.
async fn print_version() -> Result<()> {
    let server = ApiServer::builder(Memory::new()).without_authentication().build();
    let page = server.respond(Request::get("/version").body(String::new())?).await;
    let about: Value = serde_json::from_slice(&page.into_body().collect().await?.to_bytes())?;
    Ok(writeln!(io::stdout(), "Kubernetes {}", about["gitVersion"].as_str().unwrap_or_default())?)
}
