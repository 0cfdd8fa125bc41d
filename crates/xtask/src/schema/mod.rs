//! Reads the table of the built-in kinds out of Kubernetes' Go source.
//!
//! The `.proto` files and OpenAPI do not say which fields are pointers or `omitempty`, and exact bytes
//! depend on both.

mod go;
mod messages;
mod naming;
mod resources;
mod rules;
mod sources;
mod table;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::resources::Catalogue;
use self::sources::{Release, Sources};
use self::table::Table;

#[derive(clap::Args)]
pub struct Args {
    /// Folder with git clones of k8s.io's api, apimachinery, apiextensions-apiserver, kube-aggregator, metrics
    /// and apiserver
    clones: PathBuf,
    /// Add this release, such as 1.38, or move it to its newest tags
    #[arg(long, value_name = "RELEASE")]
    add: Option<Release>,
    /// Write nothing, and fail if the checked-in files differ
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let mut sources = Sources::parse(&read("sources.txt")?).context("in sources.txt")?;
    if let Some(release) = args.add {
        sources.add(release, &args.clones)?;
    }
    let mut table = Table::default();
    let mut catalogue = Catalogue::new(&read("served.txt")?)?;
    for release in sources.releases() {
        let mut add = || {
            let messages = messages::read(&sources.read(release, &args.clones)?)?;
            table.add(release, &messages)?;
            catalogue.add(release, &messages)
        };
        add().with_context(|| format!("in Kubernetes {release}"))?;
    }
    let files = [
        ("sources.txt", sources.render()),
        ("builtin.txt", table.render()?),
        ("resources.txt", catalogue.render()?),
    ];
    for (name, text) in files {
        if args.check {
            ensure!(read(name)? == text, "{name} is out of date; run this command without --check");
        } else {
            fs::write(path(name), text).with_context(|| format!("writing {name}"))?;
        }
    }
    eprintln!("{}", table.summary());
    Ok(())
}

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("schema").join(name)
}

fn read(name: &str) -> Result<String> {
    fs::read_to_string(path(name)).with_context(|| format!("reading {}", path(name).display()))
}
