//! Test clusters with owners, garbage and RBAC users: one that lasts, and many that are started and dropped.

use std::io::{Write, stdout};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::try_join_all;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use k8s_openapi::api::rbac::v1::{Role, RoleBinding};
use kube::api::{DeleteParams, WatchEvent, WatchParams};
use kube::{Api, Resource, ResourceExt};
use kubecodec::{Cache, Codec};
use kubecodec_cluster::Cluster;
use kubecodec_harness::{Process, eventually, within_timeout};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::time::Instant;

use super::samples::Series;
use crate::process::{Usage, this_program};
use crate::report::Report;

const AT_ONCE: usize = 4;
const DEPENDENTS: usize = 4;
/// Large, so that few rounds fill the histories of the storage and the watch caches, which grow until then.
const DATA_BYTES: usize = 64 << 10;
const ROUNDS_TO_WARM_UP: usize = 300;
const WARM: &str = "warm";

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long)]
    seconds: u64,
    /// Gives each round a cluster of its own
    #[arg(long)]
    fresh: bool,
}

/// Each runs in a process of its own, whose memory is then the clusters'.
pub async fn run(report: &mut Report, duration: Duration) -> Result<()> {
    let parts = [("a lasting Cluster", None), ("a process that starts and drops Clusters", Some("--fresh"))];
    let results = try_join_all(parts.map(async |(name, flag)| {
        let mut command = this_program("soak-clusters")?;
        let mut process = Process::start(command.arg(format!("--seconds={}", duration.as_secs())).args(flag));
        while process.next_line().await.with_context(|| format!("{name} failed to warm up"))? != WARM {}
        let memory = Series::of_memory(Usage(process.id()), Instant::now() + duration).await?;
        let rounds = process.next_line().await.with_context(|| format!("{name} failed"))?;
        anyhow::Ok((name, rounds, memory))
    }));
    report.table("Test cluster | Rounds of a user, an owner and a namespace");
    for (name, rounds, memory) in results.await? {
        report.row(format!("In {name} | {rounds}"));
        memory.judge_growth(report, name);
    }
    Ok(())
}

/// Prints lines until it is [`WARM`], and the number of rounds at the end. Any fault ends it with its cause.
pub async fn work(Arguments { seconds, fresh }: Arguments) -> Result<()> {
    let tasks = || Handle::current().metrics().num_alive_tasks();
    let lasting = if fresh { None } else { Some(start().await?) };
    let mut rounds = 0;
    let mut play = async || {
        let round = async |number| match &lasting {
            Some(cluster) => round(cluster, number).await,
            None => round(&start().await?, number).await,
        };
        try_join_all((rounds..rounds + AT_ONCE).map(round)).await?;
        rounds += AT_ONCE;
        anyhow::Ok(rounds)
    };
    let warm_up = if fresh { AT_ONCE } else { ROUNDS_TO_WARM_UP };
    while play().await? < warm_up {
        writeln!(stdout(), "warming up")?;
    }
    writeln!(stdout(), "{WARM}")?;
    let end = Instant::now() + Duration::from_secs(seconds);
    while Instant::now() < end {
        play().await?;
    }

    drop(lasting);
    eventually("the end of the clusters' tasks", async || (tasks() == 0).then_some(()).ok_or(tasks())).await;
    writeln!(stdout(), "{rounds}")?;
    // The last sample of its memory may be still to come.
    std::future::pending().await
}

async fn start() -> Result<Cluster> {
    let codec = Codec::new().with_cache(Cache::new(4 << 20));
    Ok(Cluster::builder().codec(codec).memory_budget(64 << 20).start().await?)
}

/// A new user gets rights in a new namespace, makes garbage there, and loses both.
async fn round(cluster: &Cluster, number: usize) -> Result<()> {
    let (name, admin) = (&format!("round-{number}"), cluster.client());
    let (namespaces, bindings) =
        (Api::<Namespace>::all(admin.clone()), Api::<RoleBinding>::namespaced(admin.clone(), name));
    let maps = Api::<ConfigMap>::namespaced(cluster.client_as(name, ["soak"]), name);
    create(&namespaces, json!({"metadata": {"name": name}})).await?;
    expect_refusal(&maps).await?;

    let role = json!({"metadata": {"name": name}, "rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}]});
    create(&Api::<Role>::namespaced(admin.clone(), name), role).await?;
    let binding = json!({
        "metadata": {"name": name},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name},
        "subjects": [{"kind": "User", "name": name}],
    });
    create(&bindings, binding).await?;
    let policy =
        if number.is_multiple_of(2) { DeleteParams::background() } else { DeleteParams::foreground() };
    within_timeout("the garbage to go", collect_garbage(&maps, &policy)).await?;

    bindings.delete(name, &Default::default()).await?;
    expect_refusal(&maps).await?;
    let by_name = WatchParams::default().fields(&format!("metadata.name={name}"));
    let mut events = namespaces.watch(&by_name, "0").await?.boxed();
    namespaces.delete(name, &Default::default()).await?;
    within_timeout("the namespace to go", next_deletion(&mut events)).await?;
    let left = Api::<ConfigMap>::namespaced(admin, name).list(&Default::default()).await?;
    ensure!(left.items.is_empty(), "{name} has gone, and left its objects");
    Ok(())
}

/// Deletes the head of a chain of owners, which must take the whole chain and nothing else.
async fn collect_garbage(maps: &Api<ConfigMap>, policy: &DeleteParams) -> Result<()> {
    create(maps, json!({"metadata": {"name": "unowned"}})).await?;
    let mut owner = create(maps, json!({"metadata": {"name": "head"}})).await?;
    for index in 0..DEPENDENTS {
        let metadata = json!({"name": format!("link-{index}"), "ownerReferences": [owner.owner_ref(&())]});
        owner = create(maps, json!({"metadata": metadata, "data": {"text": "x".repeat(DATA_BYTES)}})).await?;
    }
    let version = owner.resource_version().context("an object has no version")?;
    let mut events = maps.watch(&Default::default(), &version).await?.boxed();
    maps.delete("head", policy).await?;
    for _ in 0..=DEPENDENTS {
        next_deletion(&mut events).await?;
    }
    let left = Vec::from_iter(maps.list(&Default::default()).await?.iter().map(ResourceExt::name_any));
    ensure!(left == ["unowned"], "the garbage collector left {left:?}");
    Ok(())
}

async fn next_deletion<K>(events: &mut BoxStream<'_, kube::Result<WatchEvent<K>>>) -> Result<()> {
    loop {
        match events.try_next().await?.context("a watch ended")? {
            WatchEvent::Deleted(_) => return Ok(()),
            WatchEvent::Error(status) => bail!("a watch failed: {status:?}"),
            _ => {}
        }
    }
}

async fn expect_refusal(maps: &Api<ConfigMap>) -> Result<()> {
    match maps.list(&Default::default()).await {
        Err(kube::Error::Api(status)) if status.code == 403 => Ok(()),
        other => bail!("a user with no rights got {other:?}"),
    }
}

async fn create<K>(api: &Api<K>, object: Value) -> Result<K>
where
    K: Clone + std::fmt::Debug + DeserializeOwned + Serialize,
{
    Ok(api.create(&Default::default(), &serde_json::from_value(object)?).await?)
}
