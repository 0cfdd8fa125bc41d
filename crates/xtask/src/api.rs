//! `cargo xtask api`: a line for each public item, so that a change to the API shows in a diff.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

const CRATES: [&str; 4] = ["kubecodec", "kubecodec-apiserver", "kubecodec-negotiation", "kubecodec-schema"];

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
        let current = with_root_paths(
            api.items().map(|item| item.to_string()).filter(|line| is_promised(line)).collect(),
        );
        let path = root.join(format!("api/{name}.txt"));
        let stored =
            std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let updated = merged(&stored, &current);
        if args.check {
            ensure!(
                stored == updated,
                "the API of {name} has changed: run `cargo xtask api` and read the diff"
            );
        } else {
            std::fs::write(path, updated)?;
        }
    }
    Ok(())
}

/// A type that is both in a module and in the root goes by its root path, except in its own declaration.
fn with_root_paths(lines: Vec<String>) -> Vec<String> {
    fn declared(line: &str) -> Option<&str> {
        let path = line.split_once("pub struct ").or_else(|| line.split_once("pub enum "))?.1;
        path.split(['<', '(']).next()
    }
    let types: HashSet<_> = lines.iter().filter_map(|line| declared(line)).collect();
    let shorten = |word: &str| {
        let mut steps: Vec<_> = word.split("::").collect();
        if let [root, _, name, ..] = steps[..]
            && types.contains(&*steps[..3].join("::"))
            && types.contains(&*format!("{root}::{name}"))
        {
            steps.remove(1);
        }
        steps.join("::")
    };
    let is_in_path = |character: char| character.is_alphanumeric() || "_:".contains(character);
    let shortened = |line: &String| {
        let pieces = line.split_inclusive(|character| !is_in_path(character));
        pieces
            .map(|piece| {
                let (word, end) =
                    piece.split_at(piece.trim_end_matches(|character| !is_in_path(character)).len());
                shorten(word) + end
            })
            .collect()
    };
    lines.iter().map(|line| if declared(line).is_some() { line.clone() } else { shortened(line) }).collect()
}

/// `current` in the order of `stored`, so that moving code changes no line. A new line follows its neighbour.
fn merged(stored: &str, current: &[String]) -> String {
    let (old, mut seen) = (HashSet::<_>::from_iter(stored.lines()), HashSet::new());
    let (mut following, mut neighbour) = (HashMap::<_, Vec<_>>::new(), None);
    for line in current.iter().map(String::as_str).filter(|line| seen.insert(*line)) {
        if old.contains(line) {
            neighbour = Some(line)
        } else {
            following.entry(neighbour).or_default().push(line)
        }
    }
    let mut lines = following.remove(&None).unwrap_or_default();
    for line in stored.lines().filter(|line| seen.contains(line)) {
        lines.push(line);
        lines.extend(following.remove(&Some(line)).unwrap_or_default());
    }
    lines.join("\n") + "\n"
}

/// Of the auto traits, only `Send` and `Sync` are promised. The others come and go with the compiler.
fn is_promised(line: &str) -> bool {
    !["Freeze for", "Unpin for", "UnwindSafe for"].iter().any(|auto_trait| line.contains(auto_trait))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_additions_and_removals_show() {
        let current = ["new", "c", "a", "after a", "a"].map(String::from);
        assert_eq!(merged("a\ngone\nc\n", &current), "new\na\nafter a\nc\n");
    }
}
