//! A run's settings, and its course.

use std::time::Duration;
use std::{fmt, io};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{Request, Response};
use kube::Config;
use kube::client::Body;
use tower::{BoxError, Service};

use crate::checks;
use crate::client::{Client, describe};
use crate::error::Error;
use crate::outcome::Finding;
use crate::report::{Entry, Report};
use crate::selection::Selection;

const RESOURCES_AT_ONCE: usize = 4;

/// Checks one server. With no other setting, it reads eight resources that have objects, and writes nothing.
#[must_use]
pub struct Checker {
    transport: kube::Client,
    /// To be kept out of the report.
    secrets: Vec<String>,
    selection: Selection,
    allows_writes: bool,
    timeout: Duration,
    max_body: usize,
}

impl Checker {
    /// Checks a tower service in this process, with no socket. Call it within a tokio runtime.
    pub fn for_service<S, B>(service: S) -> Self
    where
        S: Service<Request<Body>, Response = Response<B>> + Send + 'static,
        S::Future: Send + 'static,
        S::Error: Into<BoxError>,
        B: http_body::Body<Data = Bytes> + Send + 'static,
        B::Error: Into<BoxError>,
    {
        Self::new(kube::Client::new(service, "default"), Vec::new())
    }

    /// Checks the server that `config` names, as its user. Call it within a tokio runtime.
    ///
    /// # Errors
    /// The certificates or credentials cannot be used.
    pub fn for_config(mut config: Config) -> Result<Self, Error> {
        // The client must leave requests and answers as they are.
        config.default_retry = false;
        config.disable_compression = true;
        if config.cluster_url.scheme_str() == Some("http") {
            // Plain HTTP must work on a system without certificates.
            config.root_cert.get_or_insert_default();
        }
        let secrets = secrets(&config);
        let transport = kube::Client::try_from(config).map_err(|error| Error(describe(error)))?;
        Ok(Self::new(transport, secrets))
    }

    fn new(transport: kube::Client, secrets: Vec<String>) -> Self {
        Self {
            transport,
            secrets,
            selection: Selection { resources: Vec::new(), namespace: None, max_resources: 8 },
            allows_writes: false,
            timeout: Duration::from_secs(20),
            max_body: 32 << 20,
        }
    }

    /// Checks only these, as in `pods` or `deployments.apps`.
    pub fn with_resources(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selection.resources = names.into_iter().map(Into::into).collect();
        self
    }

    /// Sets how many resources are checked if none is named.
    pub fn with_max_resources(mut self, count: usize) -> Self {
        self.selection.max_resources = count;
        self
    }

    /// Looks only in this namespace.
    pub fn with_namespace(mut self, namespace: impl Into<String>) -> Self {
        self.selection.namespace = Some(namespace.into());
        self
    }

    /// Also checks writes, on new ConfigMaps and on copies of objects of the named resources, and deletes them.
    pub fn with_writes(self, allows_writes: bool) -> Self {
        Self { allows_writes, ..self }
    }

    /// Sets the time that one request may take, which is held between two seconds and an hour. The default is
    /// 20 seconds.
    pub fn with_timeout(self, limit: Duration) -> Self {
        Self { timeout: limit.clamp(Duration::from_secs(2), Duration::from_secs(3600)), ..self }
    }

    /// Sets the most bytes that one answer may hold, after decompression. The default is 32 MiB.
    pub fn with_max_body(self, bytes: usize) -> Self {
        Self { max_body: bytes, ..self }
    }

    /// Runs the checks. The future is not `Send`, and if it is dropped, what it created stays.
    pub async fn run(&self) -> Report {
        self.run_until(std::future::pending(), |_| Ok(())).await
    }

    /// Runs the checks, and shows each entry to `observe` as it comes. If `stop` completes or `observe` fails,
    /// the run is cut short, and still deletes what it created.
    pub async fn run_until(
        &self,
        stop: impl Future<Output = ()>,
        mut observe: impl FnMut(&Entry) -> io::Result<()>,
    ) -> Report {
        let client = Client::new(self.transport.clone(), self.timeout, self.max_body);
        let mut report = Report::default();
        let mut record = |findings: Vec<Finding>| {
            for finding in findings {
                observe(report.add(Entry::new(finding, &self.secrets))).map_err(|error| error.to_string())?;
            }
            Ok(())
        };
        let checked = tokio::select! {
            biased;
            () = stop => Err("interrupted".to_owned()),
            checked = self.check(&client, &mut record) => checked,
        };
        let cleaned = record(checks::clean_up(&client).await);
        report.cut_short = checked.and(cleaned).err();
        report
    }

    /// Fails with the reason why it did not get to the end.
    async fn check(
        &self,
        client: &Client,
        mut record: impl FnMut(Vec<Finding>) -> Result<(), String>,
    ) -> Result<(), String> {
        let (probes, findings) = self.selection.probes(client).await;
        record(findings)?;
        let has_resources = !probes.is_empty();
        let mut results = stream::iter(probes)
            .map(|probe| {
                let may_write = self.selection.is_explicit() || probe.resource.is_core("configmaps");
                checks::run(probe, self.allows_writes && may_write)
            })
            .buffered(RESOURCES_AT_ONCE);
        while let Some(findings) = results.next().await {
            record(findings)?;
        }
        if client.is_unresponsive() {
            return Err("stopped early, because too many requests went unanswered".to_owned());
        }
        if has_resources {
            record(vec![checks::openapi_v2(client).await])?;
        }
        Ok(())
    }
}

fn secrets(config: &Config) -> Vec<String> {
    // Serializing is the one way to the secrets that needs no further crate.
    let user = serde_json::to_value(&config.auth_info).unwrap_or_default();
    let inline = ["token", "password"].into_iter().filter_map(|key| Some(user[key].as_str()?.to_owned()));
    let in_file = config.auth_info.token_file.as_ref().and_then(|path| std::fs::read_to_string(path).ok());
    let in_file = in_file.map(|token| token.trim().to_owned());
    inline.chain(in_file).filter(|secret| !secret.is_empty()).collect()
}

impl fmt::Debug for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checker").field("selection", &self.selection).finish_non_exhaustive()
    }
}
