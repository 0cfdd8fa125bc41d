//! `kubecodec patch`: what a write would do, with no cluster.

mod guesses;
mod kind;
mod near_miss;

use std::collections::HashSet;
use std::io::{self, Read, Write as _};
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Error, Result, anyhow, bail};
use bytes::Bytes;
use clap::ValueEnum;
use clap::builder::NonEmptyStringValueParser;
use kubecodec::negotiation::PatchType;
use kubecodec::patch::Write;
use kubecodec::{Cache, Codec, Format, Object, Representation, Status};

use crate::BadUsage;
use crate::input::{self, Input};
use crate::output::{Output, OutputFormat, one_line, warn};
use crate::release::Kubernetes;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl get deploy web -o yaml --show-managed-fields > live.yaml
  kubecodec patch --field-manager me --live live.yaml web.yaml
  echo '{\"spec\":{\"paused\":true}}' | kubecodec patch --type merge --field-manager me --live live.yaml -")]
pub struct Arguments {
    /// The kind of write
    #[arg(long = "type", value_name = "TYPE", default_value = "apply")]
    write_type: WriteType,
    /// The name under which the fields are owned
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    field_manager: String,
    /// In an apply, take over the fields that others own
    #[arg(long)]
    force_conflicts: bool,
    /// Write to a subresource, such as status or scale
    #[arg(long, value_name = "NAME", requires = "live", value_parser = NonEmptyStringValueParser::new())]
    subresource: Option<String>,
    /// A file with the CustomResourceDefinition of a custom kind
    #[arg(long, value_name = "FILE")]
    crd: Option<PathBuf>,
    /// The stored object, with its managedFields [default: none, so apply and update create]
    #[arg(long, value_name = "FILE")]
    live: Option<PathBuf>,
    /// The format to write [default: that of --live, or else of FILE]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<OutputFormat>,
    #[command(flatten)]
    kubernetes: Kubernetes,
    /// The patch, or for an update the object; - is standard input
    file: PathBuf,
    #[command(flatten)]
    limits: crate::limits::Arguments,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum WriteType {
    Apply,
    Strategic,
    Merge,
    Json,
    Update,
}

/// What FILE holds.
struct Request {
    format: Format,
    write: Write,
    /// The whole object of an apply or an update.
    object: Option<Object>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.check()?;
    let codec = Codec::new()
        .with_limits(arguments.limits.limits())
        .with_schema(arguments.kubernetes.schema())
        .with_cache(Cache::new(0));
    let input = Input::new(Some(&arguments.file));
    let live =
        arguments.live.as_deref().map(|path| only_object(&Input::new(Some(path)), &codec)).transpose()?;
    let request = arguments.request(&input, &codec)?;
    let format =
        arguments.output.map(Format::from).or(live.as_ref().map(|live| live.0)).unwrap_or(request.format);
    let live = live.map(|(_, object)| object);

    // The body of a write to scale is a Scale.
    let typed =
        request.object.iter().filter(|_| arguments.subresource.as_deref() != Some("scale")).chain(&live);
    let (api_version, kind) = (typed.filter_map(|object| object.api_version().zip(object.kind())).next())
        .ok_or_else(|| anyhow!("{input}: the object needs an apiVersion and a kind"))?;
    let kind::Kind { resource, writer, has_schema } =
        kind::describe(arguments, &codec, api_version, kind, live.as_ref())?;

    let write = (request.write.with_manager(&arguments.field_manager).with_force(arguments.force_conflicts))
        .with_subresource(arguments.subresource.as_deref().unwrap_or_default());
    if live.as_ref().is_some_and(|live| matches!(live.field::<()>(&["metadata", "managedFields"]), Ok(None)))
    {
        warn("the live object has no managedFields; kubectl hides them without --show-managed-fields");
    }
    if let Some(live) = live.as_ref().filter(|_| !has_schema) {
        let is_apply = arguments.write_type == WriteType::Apply;
        // Forced, since a conflict may come of a wrong guess too.
        if let Ok(trial) = writer.write(Some(live), &write.clone().with_force(is_apply), SystemTime::now())
            && let Some(field) = guesses::wrong_shape(live, trial.object(), is_apply)?
        {
            bail!("the result depends on the schema, since {field}: give the {kind}'s definition with --crd");
        }
    }
    let written =
        writer.write(live.as_ref(), &write, SystemTime::now()).map_err(|status| refusal(&status))?;
    written.warnings().for_each(warn);

    let mut output = Output::new()?;
    output.check_format(format)?;
    output.write(&resource.encoder(Representation::new(format)).object(written.object())?)?;
    output.flush()
}

impl Arguments {
    fn check(&self) -> Result<(), BadUsage> {
        let files = [Some(&self.file), self.live.as_ref(), self.crd.as_ref()];
        let fault = if self.force_conflicts && self.write_type != WriteType::Apply {
            "--force-conflicts is only for --type apply: other writes never conflict"
        } else if self.live.is_none() && !matches!(self.write_type, WriteType::Apply | WriteType::Update) {
            "this --type needs --live: only apply and update can create"
        } else if files.into_iter().flatten().filter(|path| *path == "-").count() > 1 {
            "only one file can be standard input"
        } else {
            return Ok(());
        };
        Err(BadUsage(fault.into()))
    }

    fn request(&self, input: &Input, codec: &Codec) -> Result<Request> {
        let patch_type = match self.write_type {
            WriteType::Apply => PatchType::ApplyYaml,
            WriteType::Strategic => PatchType::Strategic,
            WriteType::Merge => PatchType::Merge,
            WriteType::Json => PatchType::Json,
            WriteType::Update => {
                let (format, object) = only_object(input, codec)?;
                let write = if self.live.is_some() { Write::update } else { Write::create };
                return Ok(Request { format, write: write(object.clone()), object: Some(object) });
            }
        };
        let read = || -> Result<Request> {
            let mut bytes = Vec::new();
            input.open()?.read_to_end(&mut bytes)?;
            let (format, json) = codec.read_patch_file(bytes)?;
            let object = (self.write_type == WriteType::Apply)
                .then(|| codec.read_object(Bytes::clone(&json), Format::Json));
            Ok(Request { format, write: Write::patch(patch_type, json), object: object.transpose()? })
        };
        read().with_context(|| input.to_string())
    }
}

fn only_object(input: &Input, codec: &Codec) -> Result<(Format, Object)> {
    let (format, documents) = input.documents(codec)?;
    match documents.iter().flat_map(input::objects).collect::<Vec<_>>()[..] {
        [object] => Ok((format, object.clone())),
        ref objects => bail!("{input}: expected one object, found {}", objects.len()),
    }
}

/// Lists the conflicts, if that is what the write failed of.
fn refusal(status: &Status) -> Error {
    let conflicts = status.causes().iter().filter(|cause| cause.reason() == "FieldManagerConflict");
    let mut lines: Vec<_> = conflicts
        .map(|cause| format!("conflict: {} ({})", cause.field(), quoted_name(cause.message())))
        .collect();
    if lines.is_empty() {
        return anyhow!("{}: {}", status.code(), one_line(status.message()));
    }
    // A manager may own a field by several entries.
    let mut seen = HashSet::new();
    lines.retain(|line| seen.insert(line.clone()));
    lines.iter().for_each(|line| _ = writeln!(io::stderr(), "{}", one_line(line)));
    anyhow!("the apply would change fields that others own; leave them out, or use --force-conflicts")
}

/// The manager in a cause's message, where it is the first text in quotes.
fn quoted_name(message: &str) -> String {
    let (mut characters, mut name) =
        (message.chars().skip_while(|&character| character != '"').skip(1), String::new());
    while let Some(character) = characters.next().filter(|&character| character != '"') {
        name.extend(if character == '\\' { characters.next() } else { Some(character) });
    }
    name
}
