//! Runs every case that was recorded from kube-apiserver, through `kubecodec convert` and through a `Reply`.
//! Needs no network.

mod reply;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use minicbor::Decoder;
use minicbor::data::Type;
use serde_json::{Map, Value, json};

const FAILURES_SHOWN: usize = 20;

#[test]
fn convert_writes_what_the_server_wrote() {
    run_all("conformance", convert);
}

#[test]
fn convert_has_the_fields_of_other_releases() {
    run_all("conformance/newer", convert);
}

#[test]
fn a_reply_writes_what_the_server_wrote() {
    run_all("conformance", |input, is_watch, accept, _| reply::write(input, is_watch, accept));
}

/// Takes the input, whether it is a watch, the Accept header, and the release.
type Write = fn(&Path, bool, &str, Option<&str>) -> Result<Vec<u8>>;

fn run_all(folder: &str, write: Write) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder);
    let table = fs::read_to_string(folder.join("cases.tsv")).unwrap();
    let rows: Vec<_> = table.lines().skip(1).collect();
    assert!(!rows.is_empty(), "cases.tsv has no cases");

    let failure = |row: &&str| run(&folder, row, write).err().map(|error| format!("{row}\n    {error:#}\n"));
    let failures: Vec<_> = rows.iter().filter_map(failure).collect();
    let shown = failures[..failures.len().min(FAILURES_SHOWN)].concat();
    assert!(failures.is_empty(), "{} of {} cases failed:\n{shown}", failures.len(), rows.len());
}

#[test]
fn values_differ_in_everything_but_key_order() {
    let compare =
        |got: &[u8], want: &[u8]| same_value(&cbor_items(got).unwrap(), &cbor_items(want).unwrap(), "");
    assert!(compare(b"\xa2\x41a\x01\x41b\x02", b"\xa2\x41b\x02\x41a\x01").is_ok());
    let error = compare(b"\xa1\x41a\x81\x01", b"\xa1\x41a\x81\x02").unwrap_err();
    assert_eq!(error.to_string(), "at [0].a[0]: got 1, want 2");
    assert!(compare(b"\x61a", b"\x41a").is_err(), "a text string for a byte string");
    assert!(compare(b"\xa0", b"\xd9\xd9\xf7\xa0").is_err(), "a missing tag");
    assert!(compare(b"\xa1\x41a\xf6", b"\xa0").is_err(), "an extra key");
    assert!(compare(b"\x01", b"\x01\x02").is_err(), "a missing event");
}

fn convert(input: &Path, is_watch: bool, accept: &str, release: Option<&str>) -> Result<Vec<u8>> {
    let output = Command::new(env!("CARGO_BIN_EXE_kubecodec"))
        .args(["convert", "--accept", accept])
        .args(is_watch.then_some("--watch"))
        .args(release.map(|name| format!("--kubernetes={name}")))
        .arg(input)
        .output()?;
    ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}

fn run(folder: &Path, row: &str, write: Write) -> Result<()> {
    let [input, shape, accept, expected, compare, _, ref rest @ ..] = row.split('\t').collect::<Vec<_>>()[..]
    else {
        bail!("the row has fewer than six columns");
    };
    let release = rest.first().copied().filter(|&name| name != "-");
    let (got, want) =
        (write(&folder.join(input), shape == "watch", accept, release)?, fs::read(folder.join(expected))?);
    let items = if expected.ends_with(".cbor") { cbor_items } else { json_items };
    match compare {
        "bytes" => same_bytes(&got, &want),
        "value" => same_value(&items(&got).context("unreadable output")?, &items(&want)?, ""),
        _ => bail!("no comparison is named {compare}"),
    }
}

fn same_bytes(got: &[u8], want: &[u8]) -> Result<()> {
    let at = got.iter().zip(want).take_while(|(got, want)| got == want).count();
    let near =
        |bytes: &[u8]| bytes[at.saturating_sub(30)..bytes.len().min(at + 40)].escape_ascii().to_string();
    ensure!(got == want, "at byte {at}:\n    got  {}\n    want {}", near(got), near(want));
    Ok(())
}

fn same_value(got: &Value, want: &Value, path: &str) -> Result<()> {
    match (got, want) {
        (Value::Object(got), Value::Object(want)) => {
            if let Some(extra) = got.keys().find(|key| !want.contains_key(*key)) {
                bail!("at {path}: an extra key {extra:?}");
            }
            want.iter().try_for_each(|(key, want)| {
                let got = got.get(key).with_context(|| format!("at {path}: no key {key:?}"))?;
                same_value(got, want, &format!("{path}.{key}"))
            })
        }
        (Value::Array(got), Value::Array(want)) => {
            ensure!(got.len() == want.len(), "at {path}: got {} items, want {}", got.len(), want.len());
            (0..got.len())
                .try_for_each(|index| same_value(&got[index], &want[index], &format!("{path}[{index}]")))
        }
        _ if got == want => Ok(()),
        _ => bail!("at {path}: got {got}, want {want}"),
    }
}

fn json_items(bytes: &[u8]) -> Result<Value> {
    Ok(serde_json::Deserializer::from_slice(bytes).into_iter::<Value>().collect::<Result<_, _>>()?)
}

fn cbor_items(bytes: &[u8]) -> Result<Value> {
    let mut decoder = Decoder::new(bytes);
    let mut items = Vec::new();
    while decoder.position() < bytes.len() {
        items.push(cbor_item(&mut decoder)?);
    }
    Ok(items.into())
}

/// Keeps tags, the kind of each string and the width of each float, so that they are compared too.
fn cbor_item(decoder: &mut Decoder<'_>) -> Result<Value> {
    Ok(match decoder.datatype()? {
        Type::Null => decoder.null().map(|()| Value::Null)?,
        Type::Bool => decoder.bool()?.into(),
        Type::Bytes => decoder.bytes()?.escape_ascii().to_string().into(),
        Type::String => json!({"(text)": decoder.str()?}),
        Type::Tag => json!({format!("(tag {})", decoder.tag()?.as_u64()): cbor_item(decoder)?}),
        width @ (Type::F16 | Type::F32 | Type::F64) => json!({format!("({width})"): decoder.f64()?}),
        Type::Array => {
            let length = decoder.array()?.context("an array of indefinite length")?;
            (0..length).map(|_| cbor_item(decoder)).collect::<Result<_>>()?
        }
        Type::Map => {
            let mut map = Map::new();
            for _ in 0..decoder.map()?.context("a map of indefinite length")? {
                let key = decoder.bytes()?.escape_ascii().to_string();
                ensure!(map.insert(key, cbor_item(decoder)?).is_none(), "a repeated key");
            }
            map.into()
        }
        _ => decoder.i64()?.into(),
    })
}
