//! Every object and list that the control plane has converts from each format to the bytes of the others.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use futures_util::future::join_all;
use kubecodec::{Codec, Format, Representation, Shape};
use kubecodec_e2e::{Raw, eventually};
use serde_json::Value;

use crate::compare::{difference, value};
use crate::fixtures;
use crate::requests::{get, items};

/// A resource in one version.
struct Listed {
    root: String,
    plural: String,
    formats: Vec<Format>,
}

#[derive(Default)]
struct Tally {
    kinds: BTreeSet<String>,
    empty: Vec<String>,
    objects: usize,
    lists: usize,
    exact: usize,
    exceptions: BTreeMap<String, usize>,
    failures: Vec<String>,
}

/// Every version of every resource that kube-apiserver itself stores.
async fn listed(raw: &Raw) -> Vec<Listed> {
    let mut listed = Vec::new();
    let services = get(raw, "/apis/apiregistration.k8s.io/v1/apiservices").await;
    for service in items(&services["items"]).filter(|service| service["spec"]["service"].is_null()) {
        let version = service["spec"]["version"].as_str().unwrap();
        let (prefix, api_version) = match service["spec"]["group"].as_str() {
            Some(group) => ("apis", format!("{group}/{version}")),
            None => ("api", version.to_owned()),
        };
        let root = format!("/{prefix}/{api_version}");
        // Another test's custom resource may be on its way out, which leaves no resources here.
        let resources = value(raw.get(&root, "application/json").await.body(), Format::Json);
        // That leaves out componentstatuses, whose list stores nothing and calls other programs.
        for resource in items(&resources["resources"])
            .filter(|resource| items(&resource["verbs"]).any(|verb| verb == "watch"))
        {
            let is_custom =
                service["metadata"]["labels"]["kube-aggregator.kubernetes.io/automanaged"] == "true";
            let formats = Format::all().filter(|&format| !is_custom || format != Format::Protobuf).collect();
            listed.push(Listed {
                root: root.clone(),
                plural: resource["name"].as_str().unwrap().to_owned(),
                formats,
            });
        }
    }
    listed
}

/// The same content in each format, or `None` if it is gone.
async fn fetch(raw: &Raw, path: &str, formats: &[Format]) -> Option<Vec<(Format, Bytes)>> {
    eventually(path, async || {
        let before = raw.get(path, "application/json").await;
        if before.status() == 404 {
            return Ok(None);
        }
        assert_eq!(before.status(), 200, "{path}: {before:?}");
        let read = async |&format: &Format| (format, raw.get(path, format.media_type()).await.into_body());
        let bodies = join_all(formats.iter().map(read)).await;
        let unchanged = raw.get(path, "application/json").await.body() == before.body();
        if unchanged { Ok(Some(bodies)) } else { Err("it keeps changing") }
    })
    .await
}

fn convert(body: &Bytes, shape: Shape, from: Format, to: Format) -> Result<Bytes, kubecodec::Error> {
    let codec = Codec::new();
    let encoder = codec.encoder(Representation::new(to));
    if shape == Shape::Object {
        return encoder.object(&codec.read_object(body.clone(), from)?);
    }
    let chunks = encoder.list(&codec.read_list(body.clone(), from)?)?;
    Ok(chunks.collect::<Result<Vec<_>, _>>()?.concat().into())
}

impl Tally {
    fn compare(&mut self, path: &str, shape: Shape, bodies: &[(Format, Bytes)]) {
        for (from, body) in bodies {
            for (to, theirs) in bodies.iter().filter(|(to, _)| to != from) {
                let failure = |problem| format!("{path}, {from} to {to}: {problem}");
                let ours = match convert(body, shape, *from, *to) {
                    Ok(ours) => ours,
                    Err(error) => {
                        self.failures.push(failure(error.to_string()));
                        continue;
                    }
                };
                match difference(&ours, theirs, *to) {
                    None => self.exact += 1,
                    Some(difference) => match exception(&ours, theirs, shape, *from, *to) {
                        Some(cause) => {
                            *self.exceptions.entry(format!("{from} to {to}: {cause}")).or_default() += 1
                        }
                        None => self.failures.push(failure(difference)),
                    },
                }
            }
        }
    }
}

/// The known reason why the source cannot give the server's bytes, if the values are equal all the same.
fn exception(ours: &Bytes, theirs: &Bytes, shape: Shape, from: Format, to: Format) -> Option<&'static str> {
    if (from, to) == (Format::Cbor, Format::Yaml) && with_plain_numbers(ours) == with_plain_numbers(theirs) {
        return Some("a whole float keeps its exponent");
    }
    let [ours, theirs] = [ours, theirs].map(|body| {
        let json = convert(body, shape, to, Format::Json).unwrap();
        serde_json::from_slice::<Value>(&json).unwrap()
    });
    let loses_order = matches!(from, Format::Yaml | Format::Cbor);
    match to {
        Format::Json if from == Format::Cbor && ours != theirs => {
            (with_integers(ours) == with_integers(theirs)).then_some("a whole float keeps its point")
        }
        _ if ours != theirs => None,
        Format::Json if loses_order => Some("key order"),
        Format::Protobuf if loses_order => Some("key order in embedded JSON"),
        _ => None,
    }
}

fn with_plain_numbers(yaml: &[u8]) -> Vec<String> {
    let plain = |word: &str| word.parse().map_or(word.into(), |number: f64| number.to_string());
    String::from_utf8_lossy(yaml).split([' ', '\n']).map(plain).collect()
}

fn with_integers(value: Value) -> Value {
    match value {
        Value::Object(members) => {
            members.into_iter().map(|(name, member)| (name, with_integers(member))).collect()
        }
        Value::Array(elements) => elements.into_iter().map(with_integers).collect(),
        _ => value
            .as_f64()
            .filter(|float| value.is_f64() && float.fract() == 0.0)
            .map_or(value, |float| (float as i64).into()),
    }
}

#[tokio::test]
async fn every_object_and_list_converts() {
    let cluster = fixtures::populated().await;
    let raw = cluster.raw();
    let mut tally = Tally::default();
    for Listed { root, plural, formats } in listed(&raw).await {
        let list = get(&raw, &format!("{root}/{plural}")).await;
        let version = list["metadata"]["resourceVersion"].as_str().unwrap();
        let path = format!("{root}/{plural}?resourceVersionMatch=Exact&resourceVersion={version}");
        tally.compare(&path, Shape::List, &fetch(&raw, &path, &formats).await.unwrap());
        tally.lists += 1;
        if items(&list["items"]).next().is_none() {
            tally.empty.push(format!("{root}/{plural}"));
        }
        for metadata in items(&list["items"]).map(|item| &item["metadata"]) {
            let namespace =
                metadata["namespace"].as_str().map(|name| format!("/namespaces/{name}")).unwrap_or_default();
            let path = format!("{root}{namespace}/{plural}/{}", metadata["name"].as_str().unwrap());
            let Some(bodies) = fetch(&raw, &path, &formats).await else { continue };
            tally.compare(&path, Shape::Object, &bodies);
            tally.kinds.insert(format!("{root}/{plural}"));
            tally.objects += 1;
        }
    }
    let Tally { kinds, empty, objects, lists, exact, exceptions, failures } = tally;
    println!("{objects} objects of {} resources, and {lists} lists (empty: {empty:?})", kinds.len());
    println!("{exact} exact conversions; equal in value only: {exceptions:#?}");
    assert!(failures.is_empty(), "{} conversions differ:\n{}", failures.len(), failures.join("\n"));
    assert!(kinds.len() >= 55, "too few kinds have objects; these have none: {empty:?}");
}
