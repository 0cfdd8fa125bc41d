//! `kubecodec convert`: a file as the response body that a server would give.

mod documents;
mod wanted;
mod watch;

use std::path::PathBuf;

use anyhow::Result;
use kubecodec::{Cache, Codec};

use crate::input::Input;
use crate::output::Output;
use crate::release::Kubernetes;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl get deploy -o yaml | kubecodec convert --omit lastApplied+status
  kubecodec convert -o yaml pod.pb
  kubecodec convert --accept 'application/json;as=Table;g=meta.k8s.io;v=v1' pods.json")]
pub struct Arguments {
    #[command(flatten)]
    wanted: wanted::Arguments,
    /// Read a stream of watch events, and write each as it comes
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    kubernetes: Kubernetes,
    /// On the way to or from protobuf, drop fields that the schema lacks instead of failing
    #[arg(long)]
    drop_unknown_fields: bool,
    /// JSON, YAML, protobuf or CBOR, perhaps gzipped [default: standard input, also spelled -]
    file: Option<PathBuf>,
    #[command(flatten)]
    limits: crate::limits::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let wanted = arguments.wanted.parse()?;
    // Each object is encoded once, so a cache would only hold on to memory.
    let codec = Codec::new()
        .with_limits(arguments.limits.limits())
        .with_schema(arguments.kubernetes.schema())
        .with_cache(Cache::new(0))
        .with_write_guard(false)
        .with_apply_configuration(true)
        .with_drop_unknown_fields(arguments.drop_unknown_fields);
    let (input, mut output) = (Input::new(arguments.file.as_deref()), Output::new()?);
    let convert = if arguments.watch { watch::convert } else { documents::convert };
    convert(&codec, &wanted, &input, &mut output)?;
    output.flush()
}
