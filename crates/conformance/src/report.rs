//! What the checks found, without credentials.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::error::Error;
use crate::outcome::{Finding, NotPassed};

const MAX_TEXT: usize = 600;
const HIDDEN: &str = "[hidden]";

/// How a check ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The server answered as clients expect.
    Pass,
    /// It did not.
    Fail,
    /// It declines the feature properly, or has no object to show it on.
    NotOffered,
}

/// One check of one resource. It is displayed as in the command's report.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Such as `deployments.apps`, or the path of a document.
    pub resource: String,
    /// Such as `encodings/list/yaml`.
    pub check: String,
    /// How it ended.
    pub result: Verdict,
    /// The request that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// Why it did not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    passed: usize,
    failed: usize,
    not_offered: usize,
}

#[derive(Debug, Serialize)]
struct Row {
    resource: String,
    #[serde(flatten)]
    counts: Counts,
}

/// All checks of a run. It is displayed as its failures and its summary, and serialized as `--output json` is.
#[derive(Debug, Default, Serialize)]
#[must_use]
pub struct Report {
    #[serde(flatten)]
    total: Counts,
    resources: Vec<Row>,
    checks: Vec<Entry>,
    /// Why the run ended before its last check.
    #[serde(skip)]
    pub(crate) cut_short: Option<String>,
}

impl Counts {
    fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::Pass => self.passed += 1,
            Verdict::Fail => self.failed += 1,
            Verdict::NotOffered => self.not_offered += 1,
        }
    }
}

impl Report {
    /// The checks, in the order in which they were reported.
    pub fn entries(&self) -> &[Entry] {
        &self.checks
    }

    /// Forgets the entries that did not fail. The summary still counts them.
    pub fn retain_failures(&mut self) {
        self.checks.retain(|entry| entry.result == Verdict::Fail);
    }

    /// Whether the server conforms.
    ///
    /// # Errors
    /// The run was cut short, a check failed, or none passed.
    pub fn conclusion(&self) -> Result<(), Error> {
        let Counts { passed, failed, .. } = self.total;
        if let Some(why) = &self.cut_short {
            Err(Error(why.clone()))
        } else if failed > 0 {
            Err(Error(format!("{failed} of {} checks failed", passed + failed)))
        } else if passed == 0 {
            Err(Error("nothing could be checked: found no object that this user may list".into()))
        } else {
            Ok(())
        }
    }

    /// A table of the counts by resource, and a line with their totals.
    pub fn summary(&self) -> String {
        let mut table = "PASSED  FAILED  NOT OFFERED  RESOURCE\n".to_owned();
        for Row { resource, counts: Counts { passed, failed, not_offered } } in &self.resources {
            table += &format!("{passed:>6}  {failed:>6}  {not_offered:>11}  {resource}\n");
        }
        let Counts { passed, failed, not_offered } = self.total;
        format!("{table}\n{passed} passed, {failed} failed, {not_offered} not offered")
    }

    pub(crate) fn add(&mut self, entry: Entry) -> &Entry {
        self.total.add(entry.result);
        let row = match self.resources.iter().position(|row| row.resource == entry.resource) {
            Some(index) => &mut self.resources[index],
            None => {
                self.resources.push_mut(Row { resource: entry.resource.clone(), counts: Counts::default() })
            }
        };
        row.counts.add(entry.result);
        self.checks.push_mut(entry)
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for failure in self.checks.iter().filter(|entry| entry.result == Verdict::Fail) {
            writeln!(f, "{failure}")?;
        }
        write!(f, "\n{}", self.summary())
    }
}

impl Entry {
    pub(crate) fn new(finding: Finding, secrets: &[String]) -> Self {
        let clean = |text: String| printable(&text, secrets);
        let (result, request, detail) = match finding.outcome {
            Ok(()) => (Verdict::Pass, None, None),
            Err(NotPassed::NotOffered(why)) => (Verdict::NotOffered, None, Some(clean(why))),
            Err(NotPassed::Failed { request, problem }) => {
                (Verdict::Fail, Some(clean(request)), Some(clean(problem)))
            }
        };
        Self { resource: clean(finding.resource), check: finding.check, result, request, detail }
    }
}

impl Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { resource, check, .. } = self;
        let request = self.request.as_deref().unwrap_or_default();
        let detail = self.detail.as_deref().unwrap_or_default();
        match self.result {
            Verdict::Pass => write!(f, "pass         {resource}  {check}"),
            Verdict::NotOffered => write!(f, "not offered  {resource}  {check}  ({detail})"),
            Verdict::Fail => write!(f, "fail         {resource}  {check}\n    {request}\n    {detail}"),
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
