//! `kubecodec serve`: a read-only API server over files.

mod builtin;
mod collection;
mod kinds;
mod load;
mod metrics;
mod routes;

use std::convert::Infallible;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use kubecodec::{AllowedFilters, Body, Cache, Codec};
use load::Loader;
use routes::Server;

use crate::input::Input;
use crate::listen;
use crate::release::Kubernetes;

const SAMPLES: &str = include_str!("../../samples.json");
/// The release whose wire format the default schema writes.
const DEFAULT_RELEASE: &str = "1.34";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    listen: listen::Arguments,
    #[command(flatten)]
    kubernetes: Kubernetes,
    /// Let clients use omit=, keep= and manager= on any field, and not only omit managedFields
    #[arg(long)]
    allow_filters: bool,
    /// How many MiB of encoded objects to keep for later requests
    #[arg(long, value_name = "MIB", default_value_t = Cache::global().budget() >> 20)]
    cache_mib: usize,
    /// Objects and lists in any format; - is standard input [default: built-in samples]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    limits: crate::limits::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    Cache::global().set_budget(arguments.cache_mib.saturating_mul(1 << 20));
    let (codec, mut loader) = (
        Codec::new().with_limits(arguments.limits.limits()).with_schema(arguments.kubernetes.schema()),
        Loader::default(),
    );
    if arguments.files.is_empty() {
        loader.add("the samples", codec.read_file(SAMPLES)?.1)?;
    }
    for file in &arguments.files {
        let input = Input::new(Some(file));
        loader.add(&input.to_string(), input.documents(&codec)?.1)?;
    }
    let filters =
        if arguments.allow_filters { AllowedFilters::any() } else { AllowedFilters::managed_fields() };
    let release = arguments.kubernetes.release.map_or_else(|| DEFAULT_RELEASE.parse(), Ok)?;
    let collections = loader.finish(&codec, &filters, release)?;

    crate::block_on(async {
        let listener = arguments.listen.bind().await?;
        if arguments.files.is_empty() {
            _ = io::stderr().write_all(commands_to_try(&listener.url()).as_bytes());
        }
        let server = Arc::new(Server::new(collections, release, listener.shutdown()));
        let respond = move |request| {
            let server = server.clone();
            async move {
                Ok::<_, Infallible>(
                    server.respond(&http::Request::into_parts(request).0).await.map(Body::vectored),
                )
            }
        };
        listener.serve(tower::service_fn(respond)).await;
        Ok(())
    })
}

fn commands_to_try(url: &str) -> String {
    let pods = format!("{url}/api/v1/namespaces/default/pods");
    // Without its own kubeconfig, kubectl would send this server the credentials of the user's cluster.
    let kubectl = format!("kubectl --kubeconfig /dev/null --server {url}");
    format!(
        "Serving sample objects. In another terminal, try:

  curl -s {pods} | wc -c
  curl -s {pods} -H 'Accept: application/json;omit=metadata.managedFields' | wc -c
  curl -s {pods} -H 'Accept: application/yaml;omit=metadata.managedFields'
  {kubectl} get all,widgets

Press Ctrl-C to stop.
"
    )
}
