//! `kubecodec convert`: a file as the response body that a server would give.

mod documents;
mod export;
mod hints;
mod spelling;
mod wanted;
mod watch;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use documents::Results;
use hints::FilterHints;
use kubecodec::{Cache, Codec};
pub use wanted::join_flag_values;

use crate::BadUsage;
use crate::input::{self, Input, Located, Reader};
use crate::output::{Output, counted, warn};
use crate::release::Kubernetes;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl get deploy,svc -o yaml | kubecodec convert --export
  kubecodec convert -o yaml pod.pb
  kubecodec convert -o json --keep spec.containers.image dump.tar.gz
  kubecodec convert --accept 'application/json;as=Table;g=meta.k8s.io;v=v1' pods.json")]
pub struct Arguments {
    #[command(flatten)]
    wanted: wanted::Arguments,
    /// Leave out what the cluster added, such as status, uid and namespace, so that it can be applied elsewhere
    #[arg(long, conflicts_with_all = ["accept", "watch", "manager", "show_managed_fields"])]
    export: bool,
    /// Read a stream of watch events, and write each as it comes
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    kubernetes: Kubernetes,
    /// On the way to or from protobuf, drop fields that the schema lacks instead of failing
    #[arg(long)]
    drop_unknown_fields: bool,
    #[command(flatten)]
    reading: input::Arguments,
    /// Files in JSON, YAML, protobuf or CBOR, folders, or tar, tar.gz and zip archives [default: standard input,
    /// also spelled -]
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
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
    let mut output = Output::new()?;
    let mut hints = FilterHints::new(&codec, &wanted.filter());
    let mut broken = 0;
    match (arguments.watch, &arguments.paths[..]) {
        (true, [_, _, ..]) => return Err(BadUsage("--watch reads one file".into()).into()),
        (true, paths) => {
            let input = Input::new(paths.first().map(PathBuf::as_path));
            watch::convert(&codec, &wanted, &input, &mut output, &mut hints)
                .with_context(|| input.to_string())?;
        }
        (false, paths) => {
            let mut results = Results::new(&codec, &wanted, &mut output);
            let prepare = |located: Located| match arguments.export {
                true => Ok(Located {
                    document: export::export(&located.document).with_context(|| located.place.clone())?,
                    ..located
                }),
                false => Ok(located),
            };
            let reader = Reader {
                codec: &codec,
                is_strict: arguments.reading.strict,
                keeps_logs: false,
                is_writing: true,
            };
            let summary = reader.read(paths, prepare, |located| {
                input::objects(&located.document).iter().for_each(|object| hints.see(object));
                results.add(located)
            })?;
            results.finish()?;
            broken = summary.broken;
            if summary.skipped > 0 {
                warn(format_args!("converted {}", summary.describe()));
            }
        }
    }
    output.flush()?;
    hints.conclude();
    ensure!(broken == 0, "the result lacks {} that could not be read", counted(broken, "manifest"));
    Ok(())
}
