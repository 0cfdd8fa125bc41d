//! One sync of one reflector, in a process of its own so that its memory can be measured.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::pin::pin;
use std::time::Instant;

use anyhow::{Context, Result};
use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Pod;
use kube::client::ClientBuilder;
use kube::core::PartialObjectMeta;
use kube::runtime::{WatchStreamExt, reflector, watcher};
use kube::{Api, Client, Config, Resource, ResourceExt};
use kubecodec::client::{FilterLayer, Packed, drop_managed_fields};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::process::Usage;
use crate::report::median;

#[derive(clap::Args)]
pub struct Arguments {
    url: http::Uri,
    view: View,
    variant: Variant,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum View {
    Full,
    Packed,
    Metadata,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Variant {
    Neither,
    Modify,
    Layer,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub seconds: f64,
    pub bytes: f64,
    /// To clone or decode one object.
    pub read_seconds: f64,
    pub objects: usize,
    pub with_managed_fields: usize,
    /// Of all objects, without their managedFields.
    pub digest: u64,
}

pub async fn run(Arguments { url, view, variant }: Arguments) -> Result<()> {
    let mut config = Config::new(url);
    // Loading the system's certificates fails where there are none.
    config.root_cert = Some(Vec::new());
    let builder = ClientBuilder::try_from(config)?;
    let client = match variant {
        Variant::Layer => builder.with_layer(&FilterLayer::prefer()).build(),
        Variant::Neither | Variant::Modify => builder.build(),
    };
    let outcome = match view {
        View::Full => sync::<Pod, _>(client, variant, |pod| Ok(pod.clone())).await?,
        View::Packed => sync::<Packed<Pod>, _>(client, variant, |pod| Ok(pod.decode()?)).await?,
        View::Metadata => sync::<PartialObjectMeta<Pod>, _>(client, variant, |pod| Ok(pod.clone())).await?,
    };
    println!("{}", serde_json::to_string(&outcome)?);
    Ok(())
}

/// `read` gives a cached object as an owned, typed one.
async fn sync<K, T>(client: Client, variant: Variant, read: fn(&K) -> Result<T>) -> Result<Outcome>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
    T: Resource + Serialize,
{
    let usage = Usage(std::process::id());
    let (before, start) = (usage.resident_bytes()?, Instant::now());
    let events = watcher(Api::<K>::all(client), watcher::Config::default());
    let events =
        if variant == Variant::Modify { events.modify(drop_managed_fields).boxed() } else { events.boxed() };
    let (store, writer) = reflector::store();
    let mut events = pin!(reflector(writer, events));
    while !matches!(events.try_next().await?.context("the watcher ended")?, watcher::Event::InitDone) {}
    let (seconds, bytes) = (start.elapsed().as_secs_f64(), usage.resident_bytes()? - before);

    let mut objects = store.state();
    objects.sort_by_cached_key(|object| object.name_any());
    let (mut hasher, mut with_managed_fields) = (DefaultHasher::new(), 0);
    let mut read_seconds = Vec::new();
    for object in &objects {
        let start = Instant::now();
        let mut object = read(object)?;
        read_seconds.push(start.elapsed().as_secs_f64());
        with_managed_fields += usize::from(object.meta_mut().managed_fields.take().is_some());
        serde_json::to_vec(&object)?.hash(&mut hasher);
    }
    let read_seconds = median(read_seconds);
    Ok(Outcome {
        seconds,
        bytes,
        read_seconds,
        objects: objects.len(),
        with_managed_fields,
        digest: hasher.finish(),
    })
}
