//! `kubecodec inspect`: what fills a file or a cluster, and what each modifier would save.

mod parts;
mod report;
mod savings;
mod shares;
mod split;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use kubecodec::object::Document;
use kubecodec::{Cache, Codec, Format, Object, Representation};
use parts::Parts;
use rayon::prelude::*;
use savings::{Modifiers, Savings};
use serde::Serialize;
use shares::Shares;

use crate::input::{self, Located, Reader};
use crate::output::Output;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubectl get pods -A -o json --show-managed-fields | kubecodec inspect
  kubecodec inspect -o json must-gather.tar.gz")]
pub struct Arguments {
    /// The form of the report
    #[arg(long, short, value_enum, default_value = "text")]
    output: Form,
    #[command(flatten)]
    reading: input::Arguments,
    /// Manifests and dumps: files, folders, or tar, tar.gz and zip archives [default: standard input, also spelled -]
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    limits: crate::limits::Arguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Text,
    Json,
}

#[derive(Default, Serialize)]
struct Findings {
    files: usize,
    skipped: usize,
    #[serde(flatten)]
    savings: Savings,
    #[serde(flatten)]
    shares: Shares,
    parts: Parts,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let codec =
        Codec::new().with_limits(arguments.limits.limits()).with_cache(Cache::new(0)).with_write_guard(false);
    let modifiers = Modifiers::new(&codec)?;
    let encoder = codec.encoder(Representation::new(Format::Json));
    let add = |mut findings: Findings, object: &Object| {
        let json = encoder.object(object)?;
        findings.shares.add(object, json.trim_ascii_end().len());
        findings.parts.add(object, &json).map(|()| findings)
    };
    let measure = |document: &Document| {
        let is_table = matches!(document, Document::List(list) if list.kind() == Some("Table"));
        ensure!(!is_table, "a Table is only a view: save the whole objects instead");
        let parts = input::objects(document).par_iter().try_fold(Findings::default, add);
        let findings = parts.try_reduce(Findings::default, |one, other| Ok(one.merge(other)))?;
        Ok(Findings { savings: modifiers.measure(document)?, ..findings })
    };
    let mut all = Findings::default();
    let summary =
        Reader { codec: &codec, is_strict: arguments.reading.strict, keeps_logs: false, is_writing: false }
            .read(
            &arguments.paths,
            |Located { document, place, .. }| measure(&document).context(place),
            |findings| {
                all = std::mem::take(&mut all).merge(findings);
                Ok(())
            },
        )?;
    let all = Findings { files: summary.files, skipped: summary.skipped, ..all };
    let mut name = input::name(&arguments.paths);
    if summary.has_members {
        name = format!("{name}, {}", summary.describe());
    }
    Output::print(
        match arguments.output {
            Form::Text => report::render(&name, &all),
            Form::Json => serde_json::to_string_pretty(&all)? + "\n",
        }
        .as_bytes(),
    )
}

impl Findings {
    fn merge(mut self, other: Self) -> Self {
        self.savings.merge(other.savings);
        self.shares.merge(other.shares);
        self.parts.merge(other.parts);
        self
    }
}
