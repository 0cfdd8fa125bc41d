//! The CRDs and objects that a test names as typed values, files or folders.

mod files;

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use kubecodec::{Codec, Object, Status};
use serde::Serialize;

use crate::builder::Builder;
use crate::error::Error;
use crate::lookup::tree;
use crate::seed::Seed;

const DEFINITION: &str = "CustomResourceDefinition";

/// It is read at the start, which is where a builder reports its errors.
pub(crate) enum Source {
    Value(Result<Seed, Error>),
    Objects(PathBuf),
    Definitions(PathBuf),
}

impl Builder {
    /// Serves the kind of a CustomResourceDefinition, such as `Gadget::crd()` of kube's derive.
    pub fn crd(self, definition: impl Serialize) -> Self {
        let seed = serialize(&definition).and_then(|seed| {
            if !is_meant_as_definition(&seed.object) {
                return Err(unusable(&seed.origin, format_args!("it is no {DEFINITION}")));
            }
            Ok(seed)
        });
        self.source(Source::Value(seed))
    }

    /// Serves the kinds of the CRDs in a file or a folder, which is read as in [`seed_files`](Self::seed_files).
    /// Other objects there are left out. If there is no CRD, the cluster does not start.
    pub fn crd_files(self, path: impl AsRef<Path>) -> Self {
        self.source(Source::Definitions(path.as_ref().to_owned()))
    }

    /// Stores a typed value at the start, such as a `ConfigMap` of k8s-openapi or a `json!`, as
    /// [`object`](Self::object) does. Its status is kept only if it has a uid.
    pub fn seed(self, object: impl Serialize) -> Self {
        self.source(Source::Value(serialize(&object)))
    }

    /// Stores the objects of a file at the start, as [`object`](Self::object) does. It may hold several YAML or JSON
    /// documents, and lists. Of a folder, the `.yaml`, `.yml` and `.json` files are read at any depth, except hidden
    /// ones. If there is no object, or two different ones have one name, the cluster does not start.
    pub fn seed_files(self, path: impl AsRef<Path>) -> Self {
        self.source(Source::Objects(path.as_ref().to_owned()))
    }

    fn source(mut self, source: Source) -> Self {
        self.sources.push(source);
        self
    }
}

fn unusable(origin: impl Display, why: impl Display) -> Error {
    Error::Object { origin: origin.to_string(), status: Status::bad_request(why.to_string()) }
}

/// Errors call it by its kind and name, or failing that by its Rust type.
fn serialize<T: Serialize>(value: &T) -> Result<Seed, Error> {
    let of_type = format!("the value of type {}", std::any::type_name::<T>());
    let object = Object::from_serde(value).map_err(|error| unusable(&of_type, error))?;
    let origin = match (object.kind(), object.name()) {
        (Some(kind), Some(name)) => format!("the {kind} {name:?}"),
        _ => of_type,
    };
    Ok(Seed { object, origin, is_optional: false })
}

/// A CRD of a version that is no longer served, or with no kind, deserves an error rather than silence.
fn is_meant_as_definition(object: &Object) -> bool {
    object.kind() == Some(DEFINITION) || group(object) == "apiextensions.k8s.io"
}

fn group(object: &Object) -> &str {
    object.api_version().and_then(|stated| stated.split_once('/')).map_or("", |(group, _)| group)
}

/// Gives the objects of all sources, each once.
pub(crate) async fn read(sources: Vec<Source>, codec: &Codec) -> Result<Vec<Seed>, Error> {
    let mut seeds = Vec::new();
    for source in sources {
        match source {
            Source::Value(seed) => seeds.push(seed?),
            Source::Objects(path) => seeds.extend(read_path(&path, codec, "object", |_| true).await?),
            Source::Definitions(path) => {
                seeds.extend(read_path(&path, codec, DEFINITION, is_meant_as_definition).await?);
            }
        }
    }
    if let Some(seed) = seeds.iter().find(|seed| seed.object.kind().is_none()) {
        return Err(unusable(&seed.origin, "it has no kind, so it is no Kubernetes object"));
    }
    without_repeats(seeds)
}

async fn read_path(
    path: &Path,
    codec: &Codec,
    wanted: &str,
    is_wanted: fn(&Object) -> bool,
) -> Result<Vec<Seed>, Error> {
    let (own_path, codec) = (path.to_owned(), codec.clone());
    let read = tokio::task::spawn_blocking(move || files::read(&own_path, &codec)).await;
    let mut seeds = read.map_err(|error| unusable(path.display(), error))??;
    seeds.retain(|seed| is_wanted(&seed.object));
    if seeds.is_empty() {
        return Err(unusable(path.display(), format_args!("it holds no {wanted}")));
    }
    Ok(seeds)
}

/// Only the first of a name would be stored, and a test must not run on another object than its author thinks.
fn without_repeats(seeds: Vec<Seed>) -> Result<Vec<Seed>, Error> {
    let mut distinct: Vec<Seed> = Vec::new();
    let mut positions = HashMap::new();
    for seed in seeds {
        let object = &seed.object;
        let Some(name) = object.name().filter(|name| !name.is_empty()) else {
            distinct.push(seed);
            continue;
        };
        let namespace = object.namespace().filter(|stated| !stated.is_empty()).unwrap_or("default".into());
        let kind = object.kind().unwrap_or_default();
        let key = [group(object), kind, &namespace, &name].map(str::to_owned);
        let position = *positions.entry(key).or_insert(distinct.len());
        match distinct.get(position) {
            None => distinct.push(seed),
            Some(first) if tree(&first.object).ok() == tree(object).ok() => {}
            Some(first) => {
                let why = format!("another {kind} {name:?} was given before ({})", first.origin);
                return Err(unusable(&seed.origin, why));
            }
        }
    }
    Ok(distinct)
}
