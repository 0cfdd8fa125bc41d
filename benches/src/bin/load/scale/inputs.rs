//! Files in a temporary folder, each written when it is first needed.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use kubecodec::{Format, ListMeta, Representation};
use kubecodec_benches::pods::{copies, resource};
use serde_json::json;

pub const FORMATS: [(&str, Format); 4] =
    [("json", Format::Json), ("protobuf", Format::Protobuf), ("yaml", Format::Yaml), ("cbor", Format::Cbor)];

pub struct Inputs(tempfile::TempDir);

impl Inputs {
    pub fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    pub fn pods(&self, count: usize, format: Format) -> Result<PathBuf> {
        self.file(&format!("{count}-pods-{format:?}"), |out| {
            let list = resource().list(ListMeta::new("1"), copies(count)?);
            resource()
                .encoder(Representation::new(format))
                .list(&list)?
                .try_for_each(|chunk| Ok(out.write_all(&chunk?)?))
        })
    }

    /// Each in a group of its own, with one object.
    pub fn definitions(&self, count: usize) -> Result<PathBuf> {
        self.file(&format!("{count}-definitions"), |out| {
            for group in (0..count).map(|index| format!("g{index}.example.com")) {
                let schema = json!({"openAPIV3Schema": {"type": "object"}});
                let spec = json!({
                    "group": group,
                    "scope": "Namespaced",
                    "names": {"kind": "Widget", "listKind": "WidgetList", "plural": "widgets"},
                    "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
                });
                let definition = json!({
                    "apiVersion": "apiextensions.k8s.io/v1",
                    "kind": "CustomResourceDefinition",
                    "metadata": {"name": format!("widgets.{group}")},
                    "spec": spec,
                });
                let widget = json!({"apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": {"name": "gear"}});
                writeln!(out, "{definition}\n{widget}")?;
            }
            Ok(())
        })
    }

    /// A manifest in each file, and a hundred files for each namespace.
    pub fn folder(&self, count: usize) -> Result<PathBuf> {
        let folder = self.0.path().join(format!("{count}-files"));
        for index in 0..count {
            let namespace = format!("n{}", index / 100);
            let metadata = format!("metadata:\n  name: c{index}\n  namespace: {namespace}\n");
            let manifest = format!("apiVersion: v1\nkind: ConfigMap\n{metadata}data:\n  hue: teal\n");
            fs::create_dir_all(folder.join(&namespace))?;
            fs::write(folder.join(format!("{namespace}/c{index}.yaml")), manifest)?;
        }
        Ok(folder)
    }

    /// Small gzip files that become gigabytes unless something stops them.
    pub fn swelling(&self) -> Result<Vec<PathBuf>> {
        let (open, numbers, close) = (r#"{"n":"#.repeat(9000), "1,".repeat(250_000), "}".repeat(9000));
        let deep =
            format!(r#"{{"kind":"Widget","apiVersion":"example.com/v1","spec":{open}[{numbers}1]{close}}}"#);
        let containers = b"\x12\x00".repeat(8_000_000);
        let pod =
            [&b"k8s\0\x0a\x09\x0a\x02v1\x12\x03Pod"[..], &second_field(&second_field(&containers))].concat();
        let items =
            format!(r#"{{"kind":"PodList","apiVersion":"v1","items":[{}{{}}]}}"#, "{},".repeat(5_000_000));
        let settings = "      - {name: SETTING, value: some-text}\n".repeat(60);
        let aliases = format!(
            "apiVersion: v1\nkind: PodList\nitems:\n- spec: &spec\n    containers:\n    - env:\n{settings}{}",
            "- spec: *spec\n".repeat(12_000)
        );
        let files: [(_, Vec<u8>); 5] = [
            ("deep-array.json.gz", deep.into()),
            ("empty-containers.pb.gz", pod),
            ("empty-documents.json.gz", b"{}".repeat(8_000_000)),
            ("empty-items.json.gz", items.into()),
            ("shared-spec.yaml.gz", aliases.into()),
        ];
        let write = |(name, bytes): &(&str, Vec<u8>)| {
            self.file(name, |out| {
                let mut encoder = GzEncoder::new(out, Compression::default());
                encoder.write_all(bytes)?;
                Ok(encoder.try_finish()?)
            })
        };
        files.iter().map(write).collect()
    }

    fn file(&self, name: &str, write: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<PathBuf> {
        let path = self.0.path().join(name);
        if !path.exists() {
            let mut out = BufWriter::new(File::create(&path)?);
            write(&mut out)?;
            out.flush()?;
        }
        Ok(path)
    }
}

/// Field 2 of a protobuf message, for content of under 256 MiB.
fn second_field(content: &[u8]) -> Vec<u8> {
    let length =
        [0, 7, 14, 21].map(|shift| (content.len() >> shift) as u8 & 0x7f | if shift < 21 { 0x80 } else { 0 });
    [&[0x12], &length[..], content].concat()
}
