//! `cargo xtask api`: a line for each public item, so that a change to the API shows in a diff.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

const CRATES: [&str; 8] = [
    "kubecodec",
    "kubecodec-apiserver",
    "kubecodec-builtin",
    "kubecodec-cluster",
    "kubecodec-conformance",
    "kubecodec-negotiation",
    "kubecodec-proxy",
    "kubecodec-schema",
];

#[derive(clap::Args)]
pub struct Args {
    /// Fail if a snapshot differs, instead of writing it
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let target = root.join("target/api");
    let mut rustdoc = Command::new(env!("CARGO"));
    rustdoc.current_dir(&root).args(["doc", "--no-deps", "--all-features", "--target-dir"]).arg(&target);
    rustdoc.args(CRATES.iter().flat_map(|name| ["--package", name]));
    // rustdoc's JSON is unstable, so its version has to suit that of `public-api`.
    rustdoc
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTDOCFLAGS", "-D warnings -Z unstable-options --output-format json");
    ensure!(rustdoc.env("K8S_OPENAPI_ENABLED_VERSION", "1.34").status()?.success(), "rustdoc failed");

    for name in CRATES {
        let json = target.join(format!("doc/{}.json", name.replace('-', "_")));
        let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
        // The methods of a type come once for each path that leads to it.
        let mut seen = HashSet::new();
        let lines = api.items().map(|item| format!("{item}\n"));
        let current: String = lines.filter(|line| is_promised(line) && seen.insert(line.clone())).collect();
        let path = root.join(format!("api/{name}.txt"));
        if args.check {
            let stored =
                std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
            ensure!(
                stored == current,
                "the API of {name} has changed: run `cargo xtask api` and read the diff"
            );
        } else {
            std::fs::write(path, current)?;
        }
    }
    Ok(())
}

/// Of the auto traits, only `Send` and `Sync` are promised. The others come and go with the compiler.
fn is_promised(line: &str) -> bool {
    !["Freeze for", "Unpin for", "UnwindSafe for"].iter().any(|auto_trait| line.contains(auto_trait))
}
