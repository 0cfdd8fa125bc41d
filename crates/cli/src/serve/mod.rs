//! `kubecodec serve`: an API server over files, over memory or over etcd.

mod etcd;
mod files;
mod settings;
mod welcome;

use std::convert::Infallible;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use files::{Checked, Collection, Loader, Logs};
use http::{Request, Response, StatusCode};
use hyper::body::Incoming;
use kubecodec::endpoint::{OpenApi, VectoredBody};
use kubecodec::object::Reason;
use kubecodec::schema::BuiltinResource;
use kubecodec::{AllowedFilters, Body, Cache, Codec, Status};
use kubecodec_apiserver::ApiServer;
use kubecodec_apiserver::listen::loopback;
use kubecodec_apiserver::storage::Memory;
use kubecodec_cluster::{Cluster, Error};
use settings::Settings;
use tower::ServiceExt;
use tower::util::Either;

use crate::input::{self, Located, Reader, Summary};
use crate::output::warn;
use crate::release::Kubernetes;
use crate::{BadUsage, listen};

const SAMPLES: &str = include_str!("../../samples.json");

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubecodec serve dump.tar.gz --write-kubeconfig dump.kubeconfig
  kubecodec serve --writable --listen 0 crds/")]
pub struct Arguments {
    #[command(flatten)]
    listen: listen::Arguments,
    /// On loopback, also answer requests for this host name. May be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Take writes, CRDs included. They are kept in memory, or in --etcd. Listens on loopback only
    #[arg(long)]
    writable: bool,
    /// Leave out these admission plugins, by kube-apiserver's names
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "writable")]
    disable_admission_plugins: Vec<String>,
    /// Collect no garbage and leave deleted namespaces Terminating, as a bare kube-apiserver does
    #[arg(long, requires = "writable")]
    no_controllers: bool,
    /// Also run these admission plugins: ServiceAccount, OwnerReferencesPermissionEnforcement
    #[arg(long, value_name = "NAMES", value_delimiter = ',', requires = "writable")]
    enable_admission_plugins: Vec<String>,
    #[command(flatten)]
    etcd: etcd::Arguments,
    #[command(flatten)]
    kubernetes: Kubernetes,
    /// With --writable or --etcd, also serve these versions, such as admissionregistration.k8s.io/v1beta1 for
    /// mutating admission policies
    #[arg(long, value_name = "API", value_delimiter = ',')]
    runtime_config: Vec<String>,
    /// Let clients use omit=, keep= and manager= on any field, and not only omit managedFields
    #[arg(long)]
    allow_filters: bool,
    /// How many MiB of encoded objects to keep for later requests
    #[arg(long, value_name = "MIB", default_value_t = Cache::global().budget() >> 20)]
    cache_mib: usize,
    /// With --writable or --etcd, the memory for writes in progress, watchers' queues and histories [default:
    /// 2Gi, or half of the memory limit]
    #[arg(long, value_name = "SIZE", value_parser = crate::limits::parse_size)]
    memory_budget: Option<usize>,
    #[command(flatten)]
    reading: input::Arguments,
    /// Manifests and dumps: files, folders, or tar, tar.gz and zip archives. - is standard input [default: built-in
    /// samples, if read-only]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    limits: crate::limits::Arguments,
}

/// Over the files alone, or over a storage.
type Server = Either<ApiServer, Cluster>;

pub fn run(arguments: &Arguments) -> Result<()> {
    let has_storage = arguments.writable || arguments.etcd.is_given();
    let is_loopback = arguments.listen.is_loopback()?;
    if has_storage && !is_loopback {
        let address = arguments.listen.address();
        let why = "--writable and --etcd ask nobody who they are";
        return Err(BadUsage(format!("{address} is not a loopback address, and {why}")).into());
    }
    if !has_storage && !arguments.runtime_config.is_empty() {
        return Err(BadUsage("--runtime-config needs --writable or --etcd".into()).into());
    }
    Cache::global().set_budget(arguments.cache_mib.saturating_mul(1 << 20));
    let settings = Settings {
        codec: Codec::new().with_limits(arguments.limits.limits()).with_schema(arguments.kubernetes.schema()),
        filters: if arguments.allow_filters {
            AllowedFilters::any()
        } else {
            AllowedFilters::managed_fields()
        },
        release: arguments.kubernetes.release.unwrap_or_default(),
    };

    let has_samples = arguments.files.is_empty() && !has_storage;
    let is_strict = arguments.reading.strict;
    let mut loader = Loader::default();
    let mut summary = Summary::default();
    if has_samples {
        let (format, documents) = settings.codec.read_file(SAMPLES)?;
        for document in documents {
            loader.add(Checked::new(Located {
                document,
                format,
                place: "the samples".into(),
                is_named: true,
            })?);
        }
    } else if !arguments.files.is_empty() {
        let reader =
            Reader { codec: &settings.codec, is_strict, keeps_logs: !has_storage, is_writing: false };
        summary = reader.read(&arguments.files, Checked::new, |document| {
            loader.add(document);
            Ok(())
        })?;
    }
    let collections = loader.finish(&settings, is_strict)?;
    let logs = Arc::new(Logs::new(std::mem::take(&mut summary.logs)));

    crate::block_on(async {
        let mut counts = welcome::Counts::of(&collections);
        let server = if has_storage {
            let cluster = start_cluster(arguments, settings, collections).await?;
            for error in cluster.skipped() {
                warn(format_args!("skipped {error}"));
            }
            counts.skipped = cluster.skipped().len();
            Server::Right(cluster)
        } else {
            Server::Left(file_server(&settings, collections, &logs)?)
        };
        let listener = arguments.listen.bind(None).await?;
        let url = listener.url();
        let kubeconfig = arguments.listen.kubeconfig();
        if has_samples {
            _ = io::stderr().write_all(welcome::samples(&url, kubeconfig).as_bytes());
        } else if summary.has_members || (summary.files > 0 && io::stderr().is_terminal()) {
            let loaded = welcome::what_was_loaded(&counts, &logs, &summary);
            _ = io::stderr().write_all(welcome::files(&loaded, &url, kubeconfig).as_bytes());
        }
        let own_hosts = is_loopback.then(|| arguments.allow_host.as_slice().into());
        listener
            .serve(tower::service_fn(move |request| respond(server.clone(), own_hosts.clone(), request)))
            .await;
        Ok(())
    })
}

fn file_server(settings: &Settings, collections: Vec<Collection>, logs: &Arc<Logs>) -> Result<ApiServer> {
    let openapi = OpenApi::builder().info("Kubernetes", settings.release.as_str());
    let mut server = ApiServer::builder(Memory::new()).openapi(openapi).release(settings.release);
    for collection in collections {
        server = server.kind(files::into_kind(&collection, logs)?);
    }
    Ok(server.without_authentication().build())
}

async fn start_cluster(
    arguments: &Arguments,
    settings: Settings,
    collections: Vec<Collection>,
) -> Result<Cluster> {
    let Settings { codec, filters, release } = settings;
    let mut cluster =
        Cluster::builder().writable(arguments.writable).release(release).codec(codec).filters(filters);
    for api in &arguments.runtime_config {
        cluster = cluster.enable_api(api.strip_suffix("=true").unwrap_or(api));
    }
    cluster = cluster.disable_admission_plugins(&arguments.disable_admission_plugins);
    cluster = cluster.controllers(!arguments.no_controllers);
    cluster = cluster.enable_admission_plugins(&arguments.enable_admission_plugins);
    if let Some(bytes) = arguments.memory_budget {
        cluster = cluster.memory_budget(bytes);
    }
    for collection in collections {
        if BuiltinResource::all().iter().all(|builtin| builtin.group() != collection.resource().group()) {
            cluster = cluster.custom_kind(collection.builder().clone());
        }
        // The cluster makes the namespaces that it needs.
        for entry in collection.entries().filter(|entry| !entry.is_implied()) {
            cluster = if entry.is_named() || arguments.reading.strict {
                cluster.object(entry.object().clone(), entry.place())
            } else {
                cluster.optional_object(entry.object().clone(), entry.place())
            };
        }
    }
    arguments.etcd.apply_to(cluster).start().await.map_err(|error| match error {
        Error::ForeignKeys(_) => {
            anyhow!(
                "{error} in this etcd: add --etcd-shared to write beside it, or choose another --etcd-prefix"
            )
        }
        _ => error.into(),
    })
}

/// Without `own_hosts`, other machines may call, by whatever name.
async fn respond(
    server: Server,
    own_hosts: Option<Arc<[String]>>,
    request: Request<Incoming>,
) -> Result<Response<VectoredBody>, Infallible> {
    let (head, body) = request.into_parts();
    if let Some(why) = own_hosts.and_then(|names| loopback::refusal(&head, &names)) {
        let message = format!("{why}; --allow-host admits another name");
        let refusal = Status::new(StatusCode::FORBIDDEN, Reason::Forbidden, message).for_request(&head);
        return Ok(Response::<Body>::from(refusal).map(Body::vectored));
    }
    let (method, uri) = (head.method.clone(), head.uri.clone());
    let response = server.oneshot(Request::from_parts(head, body)).await?;
    tracing::debug!(%method, %uri, status = response.status().as_u16());
    Ok(response.map(Body::vectored))
}
