//! Which revision of each repository stands for a release, and the Go files that it has.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use super::go::Packages;
use super::naming::{ApiPackage, HELPER_PACKAGE, REPOSITORIES};

/// The minor version of Kubernetes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u8);

impl FromStr for Release {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let minor = text.strip_prefix("1.").and_then(|minor| minor.parse().ok());
        minor.map(Self).with_context(|| format!("`{text}` is not a release such as 1.36"))
    }
}

impl Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

/// The tag or commit of each repository in each release.
pub struct Sources(BTreeMap<Release, BTreeMap<String, String>>);

impl Sources {
    pub fn parse(text: &str) -> Result<Self> {
        let mut releases = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.starts_with('#')) {
            let words = <[&str; 3]>::try_from(line.split_whitespace().collect::<Vec<_>>()).ok();
            let [release, repository, revision] =
                words.with_context(|| format!("line {}: expected RELEASE REPOSITORY REVISION", index + 1))?;
            releases.entry(release.parse()?).or_default().insert(repository.to_owned(), revision.to_owned());
        }
        Ok(Self(releases))
    }

    pub fn render(&self) -> String {
        let mut text = "# The revisions of k8s.io/* that `cargo xtask schema` reads.\n".to_owned();
        for (release, revisions) in &self.0 {
            text.extend(revisions.iter().map(|(name, revision)| format!("{release} {name} {revision}\n")));
        }
        text
    }

    pub fn releases(&self) -> impl Iterator<Item = Release> {
        self.0.keys().copied()
    }

    /// Takes the release's newest tag in each repository, or else the commit that is checked out.
    pub fn add(&mut self, release: Release, clones: &Path) -> Result<()> {
        let prefix = format!("v0.{}.", release.0);
        for (name, _) in REPOSITORIES {
            let clone = clones.join(name);
            let tags = git(&clone, &["tag"])?;
            let patches = tags.lines().filter_map(|tag| tag.strip_prefix(&prefix)?.parse::<u32>().ok());
            let revision = match patches.max() {
                Some(patch) => format!("{prefix}{patch}"),
                None => {
                    ensure!(
                        tags.contains(&prefix),
                        "{} has no tag that starts with {prefix}",
                        clone.display()
                    );
                    let commit = git(&clone, &["rev-parse", "HEAD"])?.trim().to_owned();
                    eprintln!("{name} has only pre-release tags of {release}; taking its HEAD, {commit}");
                    commit
                }
            };
            self.0.entry(release).or_default().insert(name.to_owned(), revision);
        }
        Ok(())
    }

    pub fn read(&self, release: Release, clones: &Path) -> Result<Packages> {
        let mut packages = Packages::default();
        for (name, _) in REPOSITORIES {
            let revision = self.0[&release].get(name).with_context(|| format!("no revision of {name}"))?;
            read_repository(&mut packages, name, &clones.join(name), revision)?;
        }
        Ok(packages)
    }
}

fn read_repository(packages: &mut Packages, name: &str, clone: &Path, revision: &str) -> Result<()> {
    let paths = git(clone, &["ls-tree", "-r", "--name-only", revision])?;
    let mut reader =
        command(clone, &["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut requests, answers) = reader.stdin.take().zip(reader.stdout.take()).context("no pipes to git")?;
    let mut answers = BufReader::new(answers);
    for (folder, file) in paths.lines().filter_map(|path| path.rsplit_once('/')) {
        let package = format!("k8s.io/{name}/{folder}");
        let is_by_hand = file.ends_with(".go") && !file.ends_with("_test.go") && !file.contains("generated");
        if is_by_hand && (package == HELPER_PACKAGE || ApiPackage::parse(&package).is_some()) {
            writeln!(requests, "{revision}:{folder}/{file}")?;
            let text = blob(&mut answers).with_context(|| format!("reading {package}/{file}"))?;
            packages.add_file(&package, file, &text)?;
        }
    }
    drop(requests);
    reader.wait()?;
    Ok(())
}

fn blob(answers: &mut impl BufRead) -> Result<String> {
    let mut header = String::new();
    answers.read_line(&mut header)?;
    let size = header.split_whitespace().nth(2).with_context(|| format!("git says `{}`", header.trim()))?;
    let mut text = String::new();
    answers.take(size.parse::<u64>()? + 1).read_to_string(&mut text)?;
    Ok(text)
}

fn command(clone: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(clone).args(arguments);
    command
}

fn git(clone: &Path, arguments: &[&str]) -> Result<String> {
    let output = command(clone, arguments).output().context("running git")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git in {}: {}", clone.display(), complaint.trim());
    Ok(String::from_utf8(output.stdout)?)
}
