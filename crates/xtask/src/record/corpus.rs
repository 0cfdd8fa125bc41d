//! The recorded files, and the rows of cases.tsv that tie them together.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub const JSON: &str = "application/json";
pub const PRETTY: &str = "application/json;pretty=1";
pub const YAML: &str = "application/yaml";
pub const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
pub const CBOR: &str = "application/cbor";

/// The folder of the recorded files, under `conformance`.
const FOLDER: &str = "recorded";

/// A recorded body.
#[derive(Clone)]
pub struct File {
    name: String,
    pub format: &'static str,
}

#[derive(Default)]
pub struct Corpus {
    files: BTreeMap<String, Vec<u8>>,
    rows: Vec<String>,
}

impl Corpus {
    /// Keeps a body, unless an earlier file has the same bytes.
    pub fn file(&mut self, stem: &str, format: &'static str, body: Vec<u8>) -> File {
        if let Some((name, _)) = self.files.iter().find(|(_, known)| **known == body) {
            return File { name: name.clone(), format };
        }
        let extension = match format {
            PRETTY => "pretty.json",
            PROTOBUF => "pb",
            _ => format.trim_start_matches("application/"),
        };
        let name = format!("{FOLDER}/{stem}.{extension}");
        self.files.insert(name.clone(), body);
        File { name, format }
    }

    /// Adds the case that `input`, asked for in the format of `expected` with `parameters`, gives `expected`.
    pub fn case(&mut self, input: &File, parameters: &str, expected: &File) {
        let (from, to) = (input.format, expected.format);
        // YAML and CBOR do not keep the order of a struct, and the server shuffles CBOR maps.
        let by_value = to == CBOR || matches!((from, to), (YAML | CBOR, JSON | PRETTY));
        let direct = matches!((from, to), (JSON | PRETTY, JSON | PRETTY | YAML) | (PROTOBUF, PROTOBUF));
        let row = [
            input.name.as_str(),
            if input.name.contains(".watch") { "watch" } else { "-" },
            &format!("{to}{parameters}"),
            &expected.name,
            if by_value { "value" } else { "bytes" },
            if direct { "direct" } else { "transcode" },
        ];
        self.rows.push(row.join("\t") + "\n");
    }

    /// Replaces the last recording.
    pub fn save(&self, conformance: &Path) -> Result<()> {
        let folder = conformance.join(FOLDER);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        for (name, body) in &self.files {
            fs::write(conformance.join(name), body).with_context(|| format!("cannot write {name}"))?;
        }
        let table = "input\tshape\taccept\texpected\tcompare\tpath\n".to_owned() + &self.rows.concat();
        fs::write(conformance.join("cases.tsv"), table)?;
        let bytes: usize = self.files.values().map(Vec::len).sum();
        println!("{} cases in {} files of {bytes} bytes", self.rows.len(), self.files.len());
        Ok(())
    }
}
