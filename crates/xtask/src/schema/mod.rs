//! Reads the field table out of the Go type data in the Kubernetes programs.
//!
//! The `.proto` files and OpenAPI do not say which fields are pointers or `omitempty`, and exact bytes
//! depend on both.

mod elf;
mod go;
mod naming;
mod table;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::go::Program;
use self::table::Table;

/// The controller manager adds the metrics kinds.
const PROGRAMS: [&str; 2] = ["kube-apiserver", "kube-controller-manager"];

#[derive(clap::Args)]
pub struct Args {
    /// Folder with kube-apiserver and kube-controller-manager, built for linux/amd64
    folder: PathBuf,
    /// Write nothing, and fail if the checked-in table differs
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let mut table = Table::default();
    for name in PROGRAMS {
        let path = args.folder.join(name);
        add_program(&mut table, &path).with_context(|| format!("reading {}", path.display()))?;
    }
    let text = table.render();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("schema").join("builtin.txt");
    if args.check {
        let current = fs::read_to_string(&path).with_context(|| format!("reading {}", path.display()))?;
        ensure!(current == text, "{} is out of date; run this command without --check", path.display());
    } else {
        fs::write(&path, text).with_context(|| format!("writing {}", path.display()))?;
    }
    eprintln!("{}: {}", path.display(), table.summary());
    Ok(())
}

fn add_program(table: &mut Table, path: &Path) -> Result<()> {
    let file = fs::read(path)?;
    for root in Program::parse(&file)?.roots()? {
        table.add_if_kind(root)?;
    }
    Ok(())
}
