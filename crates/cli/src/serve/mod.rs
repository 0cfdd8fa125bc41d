//! `kubecodec serve`: an API server over files, over memory or over etcd.

mod files;
mod welcome;

use std::convert::Infallible;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use files::{Checked, Loader, Logs};
use http::{Request, Response, StatusCode};
use hyper::body::Incoming;
use kubecodec::object::Reason;
use kubecodec::{AllowedFilters, Body, Cache, Codec, Status};
use kubecodec_apiserver::listen::loopback;
use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Builder};
use kubecodec_cluster::{Definitions, READS, Settings, reviews};

use crate::input::{self, Located, Reader, Summary};
use crate::release::Kubernetes;
use crate::{BadUsage, listen};

const SAMPLES: &str = include_str!("../../samples.json");
/// The release whose wire format the default schema writes.
const DEFAULT_RELEASE: &str = "1.34";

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
    #[command(flatten)]
    etcd: kubecodec_cluster::EtcdArguments,
    #[command(flatten)]
    kubernetes: Kubernetes,
    /// Let clients use omit=, keep= and manager= on any field, and not only omit managedFields
    #[arg(long)]
    allow_filters: bool,
    /// How many MiB of encoded objects to keep for later requests
    #[arg(long, value_name = "MIB", default_value_t = Cache::global().budget() >> 20)]
    cache_mib: usize,
    #[command(flatten)]
    reading: input::Arguments,
    /// Manifests and dumps: files, folders, or tar, tar.gz and zip archives. - is standard input [default: built-in
    /// samples, if read-only]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    limits: crate::limits::Arguments,
}

struct Serving {
    server: ApiServer,
    definitions: Option<Arc<Definitions>>,
    /// `None` if other machines may call, by whatever name.
    own_hosts: Option<Vec<String>>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (is_live, is_loopback) =
        (arguments.writable || arguments.etcd.is_given(), arguments.listen.is_loopback()?);
    if is_live && !is_loopback {
        let why = "--writable and --etcd ask nobody who they are";
        return Err(
            BadUsage(format!("{} is not a loopback address, and {why}", arguments.listen.address())).into()
        );
    }
    Cache::global().set_budget(arguments.cache_mib.saturating_mul(1 << 20));
    let settings = Settings {
        codec: Codec::new().with_limits(arguments.limits.limits()).with_schema(arguments.kubernetes.schema()),
        filters: if arguments.allow_filters {
            AllowedFilters::any()
        } else {
            AllowedFilters::managed_fields()
        },
        release: arguments.kubernetes.release.map_or_else(|| DEFAULT_RELEASE.parse(), Ok)?,
        is_writable: arguments.writable,
    };
    let (mut loader, has_samples) = (Loader::default(), arguments.files.is_empty() && !is_live);
    let (mut summary, is_strict) = (Summary::default(), arguments.reading.strict);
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
        let reader = Reader { codec: &settings.codec, is_strict, keeps_logs: !is_live, is_writing: false };
        summary = reader.read(&arguments.files, Checked::new, |document| {
            loader.add(document);
            Ok(())
        })?;
    }
    let (collections, logs) =
        (loader.finish(&settings, is_strict)?, Arc::new(Logs::new(std::mem::take(&mut summary.logs))));
    let loaded = welcome::what_was_loaded(&collections, &logs, &summary);

    crate::block_on(async {
        let (server, definitions) = if is_live {
            let definitions =
                kubecodec_cluster::start(&settings, &arguments.etcd, &seeds(&collections)).await?;
            (definitions.server().clone(), Some(definitions))
        } else {
            let kinds = collections.into_iter().map(|collection| collection.into_kind(&logs));
            (kinds.fold(settings.server(Memory::new()), Builder::kind).build(), None)
        };
        let listener = arguments.listen.bind(None).await?;
        let (url, kubeconfig) = (listener.url(), arguments.listen.kubeconfig());
        if has_samples {
            _ = io::stderr().write_all(welcome::samples(&url, kubeconfig).as_bytes());
        } else if summary.has_members || (summary.files > 0 && io::stderr().is_terminal()) {
            _ = io::stderr().write_all(welcome::files(&loaded, &url, kubeconfig).as_bytes());
        }
        let serving = Arc::new(Serving {
            server,
            definitions,
            own_hosts: is_loopback.then(|| arguments.allow_host.clone()),
        });
        let respond = move |request| {
            let serving = serving.clone();
            async move { Ok::<_, Infallible>(serving.respond(request).await.map(Body::vectored)) }
        };
        listener.serve(tower::service_fn(respond)).await;
        Ok(())
    })
}

fn seeds(collections: &[files::Collection]) -> Vec<kubecodec_cluster::files::Collection> {
    use kubecodec_cluster::files::{Collection, Entry};
    let entry = |entry: &files::Entry| Entry {
        object: entry.object().clone(),
        place: entry.place().into(),
        namespace: entry.namespace_or_default().into(),
    };
    let collection = |found: &files::Collection| Collection {
        builder: found.builder().clone(),
        resource: found.resource().clone(),
        entries: found.entries().map(entry).collect(),
    };
    collections.iter().map(collection).collect()
}

impl Serving {
    async fn respond(&self, request: Request<Incoming>) -> Response<Body> {
        let (head, body) = request.into_parts();
        if let Some(why) = self.own_hosts.as_ref().and_then(|names| loopback::refusal(&head, names)) {
            let message = format!("{why}; --allow-host admits another name");
            return Status::new(StatusCode::FORBIDDEN, Reason::Forbidden, message).for_request(&head).into();
        }
        let definitions = self.definitions.as_ref().filter(|_| Definitions::may_change(&head));
        let (method, uri) = (head.method.clone(), head.uri.clone());
        let response = self.server.respond(Request::from_parts(head, body)).await;
        // A kind is then there as soon as its definition is acknowledged.
        if let Some(definitions) = definitions {
            definitions.install_all().await;
        }
        tracing::debug!(%method, %uri, status = response.status().as_u16());
        response
    }
}
