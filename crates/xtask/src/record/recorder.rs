//! Asks the server for one thing in every format, and derives the cases from the answers.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use serde_json::json;

use super::corpus::{CBOR, Corpus, File, JSON, PRETTY, PROTOBUF, YAML};
use super::cut::{self, Layout};
use super::server::{Request, Server};

const OMIT: &str = ";omit=metadata.managedFields";
const OTHER_SPELLINGS: [&str; 2] = [";drop=metadata.managedFields", ";managedFields=omit"];

pub struct Recorder<'a> {
    pub server: &'a Server,
    pub corpus: Corpus,
    /// Answers that had to be fetched ahead, by path and Accept.
    pub fetched: HashMap<(String, String), Vec<u8>>,
}

/// Something that the server can send.
pub struct Subject<'a> {
    pub name: &'a str,
    pub path: String,
    pub layout: Layout,
}

/// The Accept parameters of a meta.k8s.io view.
pub fn view(kind: &str, version: &str) -> String {
    format!(";as={kind};g=meta.k8s.io;v={version}")
}

impl Recorder<'_> {
    /// Records the subject in each format, with cases from each to each. Returns the whole forms.
    pub fn whole(&mut self, subject: &Subject<'_>, formats: &[&'static str]) -> Result<Vec<File>> {
        let mut forms = Vec::new();
        for format in formats {
            forms.push(self.forms(subject, subject.name, format, "")?);
        }
        for (input, _) in &forms {
            for (whole, omitted) in &forms {
                // managedFields hold raw JSON, whose key order does not come back from YAML or CBOR.
                if !matches!((input.format, whole.format), (YAML | CBOR, PROTOBUF)) {
                    self.case(subject, input, "", whole);
                }
                if let Some(omitted) = omitted {
                    self.case(subject, input, OMIT, omitted);
                }
            }
        }
        if let Some((input, Some(omitted))) = forms.first() {
            OTHER_SPELLINGS.iter().for_each(|spelling| self.corpus.case(input, spelling, omitted));
        }
        Ok(forms.into_iter().map(|(whole, _)| whole).collect())
    }

    /// Records the metadata view, with cases from the JSON and protobuf among `inputs`.
    pub fn metadata(&mut self, subject: &Subject<'_>, inputs: &[File], version: &str) -> Result<()> {
        let (kind, layout) = match (subject.layout, version) {
            (Layout::List, "v1") => ("PartialObjectMetadataList", Layout::List),
            (Layout::List, _) => ("PartialObjectMetadataList", Layout::BetaList),
            (layout, _) => ("PartialObjectMetadata", layout),
        };
        let subject = Subject { layout, path: subject.path.clone(), ..*subject };
        let (stem, view) = (format!("{}.meta-{version}", subject.name), view(kind, version));
        for format in [JSON, PROTOBUF] {
            let (whole, omitted) = self.forms(&subject, &stem, format, &view)?;
            for input in inputs.iter().filter(|input| matches!(input.format, JSON | PROTOBUF)) {
                self.corpus.case(input, &view, &whole);
                if let Some(omitted) = &omitted {
                    self.corpus.case(input, &format!("{view}{OMIT}"), omitted);
                }
            }
        }
        Ok(())
    }

    /// Records a Table, with the cases that pass it on and that trim it.
    pub fn table(&mut self, subject: &Subject<'_>, version: &str) -> Result<()> {
        let view = view("Table", version);
        let (whole, omitted) = self.forms(subject, subject.name, JSON, &view)?;
        self.corpus.case(&whole, &view, &whole);
        if let Some(omitted) = omitted {
            self.corpus.case(&whole, &format!("{view}{OMIT}"), &omitted);
        }
        Ok(())
    }

    /// Records a Status, which nothing is ever omitted from.
    pub fn status(&mut self, name: &str, request: &Request<'_>) -> Result<()> {
        let mut files = Vec::new();
        for format in [JSON, PRETTY, YAML, PROTOBUF, CBOR] {
            files.push(self.corpus.file(name, format, self.server.send(request, format)?));
        }
        for input in &files {
            files.iter().for_each(|expected| self.corpus.case(input, OMIT, expected));
        }
        Ok(())
    }

    /// Leaves out the pairs that add little, and those that would compare a stream of JSON by value.
    fn case(&mut self, subject: &Subject<'_>, input: &File, parameters: &str, expected: &File) {
        let wanted = match (input.format, expected.format) {
            (PRETTY, to) => to == JSON,
            (from, PRETTY) => matches!(from, JSON | PROTOBUF),
            (CBOR, JSON) => subject.layout != Layout::Watch,
            _ => true,
        };
        if wanted {
            self.corpus.case(input, parameters, expected);
        }
    }

    /// One format of one view: whole, and without managedFields where that can be had.
    fn forms(
        &mut self,
        subject: &Subject<'_>,
        stem: &str,
        format: &'static str,
        view: &str,
    ) -> Result<(File, Option<File>)> {
        let accept = format!("{format}{view}");
        let whole = match self.fetched.remove(&(subject.path.clone(), accept.clone())) {
            Some(body) => body,
            None => self.server.send(&Request::get(&subject.path), &accept)?,
        };
        let omitted = match format {
            JSON => Some(cut::json(&whole, subject.layout)?),
            YAML => Some(cut::yaml(&whole, subject.layout)?),
            PROTOBUF => Some(cut::protobuf(&whole, subject.layout)?),
            _ => None,
        };
        let omitted = if subject.layout == Layout::Object && format != PRETTY {
            let cleared = self.server.send(&clear_managed_fields(&subject.path), &accept)?;
            ensure!(
                omitted.is_none_or(|cut| cut == cleared),
                "{stem} as {accept}: the cut is not the server's"
            );
            Some(cleared)
        } else {
            omitted
        };
        let whole = self.corpus.file(stem, format, whole);
        Ok((whole, omitted.map(|body| self.corpus.file(&format!("{stem}.omit"), format, body))))
    }
}

/// A list of one empty entry erases managedFields; a dry run answers with the result and stores nothing.
fn clear_managed_fields(path: &str) -> Request<'static> {
    Request::new("PATCH", format!("{path}?dryRun=All"))
        .with_body(json!({"metadata": {"managedFields": [{}]}}))
}
