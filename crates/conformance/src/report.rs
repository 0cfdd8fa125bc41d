//! Prints the lines, and decides the exit status.

use std::io::{Write, stdout};

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::outcome::{Line, Miss};

const MAX_TEXT: usize = 600;
const HIDDEN: &str = "[hidden]";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Output {
    /// A line for each check, as it ends
    Text,
    /// One JSON document at the end
    Json,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Pass,
    Fail,
    NotOffered,
}

#[derive(Serialize)]
struct Entry {
    resource: String,
    check: String,
    result: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    passed: usize,
    failed: usize,
    not_offered: usize,
}

#[derive(Serialize)]
struct Row {
    resource: String,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    total: Counts,
    resources: Vec<Row>,
    checks: Vec<Entry>,
    #[serde(skip)]
    output: Output,
    #[serde(skip)]
    failures_only: bool,
    #[serde(skip)]
    secrets: Vec<String>,
}

impl Counts {
    fn add(&mut self, verdict: Verdict) {
        *match verdict {
            Verdict::Pass => &mut self.passed,
            Verdict::Fail => &mut self.failed,
            Verdict::NotOffered => &mut self.not_offered,
        } += 1;
    }
}

impl Report {
    pub fn new(output: Output, failures_only: bool, secrets: Vec<String>) -> Self {
        let (total, resources, checks) = Default::default();
        Self { total, resources, checks, output, failures_only, secrets }
    }

    pub fn add(&mut self, lines: impl IntoIterator<Item = Line>) -> Result<()> {
        for line in lines {
            let entry = self.entry(line);
            self.count(&entry);
            if self.failures_only && entry.result != Verdict::Fail {
                continue;
            }
            match self.output {
                Output::Text => entry.print()?,
                Output::Json => self.checks.push(entry),
            }
        }
        Ok(())
    }

    /// Prints the summary, and fails unless something passed and nothing failed.
    pub fn conclude(self) -> Result<()> {
        match self.output {
            Output::Text => self.print_summary()?,
            Output::Json => writeln!(stdout(), "{}", serde_json::to_string_pretty(&self)?)?,
        }
        let Counts { passed, failed, .. } = self.total;
        ensure!(failed == 0, "{failed} of {} checks failed", passed + failed);
        ensure!(passed > 0, "nothing could be checked: found no object that this user may list");
        Ok(())
    }

    fn count(&mut self, entry: &Entry) {
        self.total.add(entry.result);
        let row = match self.resources.iter().position(|row| row.resource == entry.resource) {
            Some(index) => &mut self.resources[index],
            None => {
                self.resources.push_mut(Row { resource: entry.resource.clone(), counts: Counts::default() })
            }
        };
        row.counts.add(entry.result);
    }

    fn print_summary(&self) -> std::io::Result<()> {
        let mut out = stdout().lock();
        writeln!(out, "\nPASSED  FAILED  NOT OFFERED  RESOURCE")?;
        for Row { resource, counts: Counts { passed, failed, not_offered } } in &self.resources {
            writeln!(out, "{passed:>6}  {failed:>6}  {not_offered:>11}  {resource}")?;
        }
        let Counts { passed, failed, not_offered } = self.total;
        writeln!(out, "\n{passed} passed, {failed} failed, {not_offered} not offered")
    }

    fn entry(&self, line: Line) -> Entry {
        let (result, request, detail) = match line.outcome {
            Ok(()) => (Verdict::Pass, None, None),
            Err(Miss::NotOffered(why)) => (Verdict::NotOffered, None, Some(why)),
            Err(Miss::Failed { request, problem }) => (Verdict::Fail, Some(request), Some(problem)),
        };
        let clean = |text: String| printable(&text, &self.secrets);
        let (request, detail) = (request.map(clean), detail.map(clean));
        Entry { resource: clean(line.resource), check: line.check, result, request, detail }
    }
}

impl Entry {
    fn print(&self) -> std::io::Result<()> {
        let Self { resource, check, .. } = self;
        let [request, detail] = [&self.request, &self.detail].map(|text| text.as_deref().unwrap_or_default());
        let mut out = stdout().lock();
        match self.result {
            Verdict::Pass => writeln!(out, "pass         {resource}  {check}"),
            Verdict::NotOffered => writeln!(out, "not offered  {resource}  {check}  ({detail})"),
            Verdict::Fail => writeln!(out, "fail         {resource}  {check}\n    {request}\n    {detail}"),
        }
    }
}

/// One short line without credentials, whatever the server put into `text`.
fn printable(text: &str, secrets: &[String]) -> String {
    let text = secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN));
    let mut line = one_line(&without_echoed_authorization(&text));
    if line.len() > MAX_TEXT {
        line.truncate(line.floor_char_boundary(MAX_TEXT));
        line.push('…');
    }
    line
}

fn one_line(text: &str) -> String {
    let escaped = |character: char| {
        if character.is_control() { character.escape_debug().to_string() } else { character.into() }
    };
    text.chars().map(escaped).collect()
}

/// Covers the tokens of credential plugins, which only the HTTP client knows.
fn without_echoed_authorization(text: &str) -> String {
    let mut follows_scheme = false;
    let words = text.split(' ').map(|word| {
        let hide = follows_scheme;
        follows_scheme = word.ends_with("Bearer") || word.ends_with("Basic");
        if hide { HIDDEN } else { word }
    });
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_server_is_one_line_without_credentials() {
        let secrets = ["hunter2".to_owned()];
        assert_eq!(printable("a\npass \u{1b}[0m hunter2!", &secrets), "a\\npass \\u{1b}[0m [hidden]!");
        assert_eq!(printable("got \"Bearer abc\" here", &[]), "got \"Bearer [hidden] here");
    }

    #[test]
    fn shortening_leaves_no_part_of_a_token() {
        let text = format!("{}hunter2 and more", "x".repeat(MAX_TEXT - 4));
        assert!(printable(&text, &["hunter2".to_owned()]).ends_with("x[hid…"));
    }
}
