//! `kubectl logs`, from the logs in a dump.

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use http::Response;
use http::header::CONTENT_TYPE;
use kubecodec::{Body, Status, Subresource, Verb};
use kubecodec_apiserver::{Call, Kind};
use memchr::memmem;

use crate::input::LogFile;

/// By namespace and pod.
pub struct Logs(HashMap<[String; 2], Vec<LogFile>>);

impl Logs {
    pub fn new(files: Vec<LogFile>) -> Self {
        let mut by_pod = HashMap::<_, Vec<_>>::new();
        for file in files {
            by_pod.entry([file.namespace.clone(), file.pod.clone()]).or_default().push(file);
        }
        Self(by_pod)
    }

    pub fn pods(&self) -> usize {
        self.0.len()
    }

    pub fn add_to(self: &Arc<Self>, pods: Kind) -> Kind {
        if self.0.is_empty() {
            return pods;
        }
        let logs = self.clone();
        pods.subresource(Subresource::new("log").with_verbs([Verb::Get]), move |call| {
            let logs = logs.clone();
            async move { tokio::task::spawn_blocking(move || logs.answer(&call)).await.map_err(Status::internal)? }
        })
    }

    fn answer(&self, call: &Call) -> Result<Response<Body>, Status> {
        let query: HashMap<_, _> =
            form_urlencoded::parse(call.head().uri.query().unwrap_or_default().as_bytes()).collect();
        let number = |name: &str| match query.get(name) {
            Some(text) => {
                text.parse().map_err(|_| Status::bad_request(format!("{name}: {text:?} is not a count")))
            }
            None => Ok(usize::MAX),
        };
        let pod = [call.request().namespace(), call.request().path().name()]
            .map(|name| name.unwrap_or_default().to_owned());
        let is_previous = query.get("previous").is_some_and(|value| value == "true");
        let mut saved = Vec::new();
        for file in self.0.get(&pod).into_iter().flatten().filter(|file| file.is_previous == is_previous) {
            saved.extend(containers(file).map_err(Status::internal)?);
        }
        let log = match (query.get("container"), &saved[..]) {
            (Some(wanted), _) => saved.iter().find(|(name, _)| name == wanted),
            (None, [only]) => Some(only),
            (None, _) => None,
        };
        let (_, log) = log.ok_or_else(|| {
            let names = Vec::from_iter(saved.iter().map(|(name, _)| name));
            let which = if is_previous { "previous " } else { "" };
            Status::bad_request(format!(
                "of the pod {:?}, the dump has the {which}logs of these containers only: {names:?}",
                pod[1]
            ))
        })?;
        let tail: usize = log
            .split_inclusive(|&byte| byte == b'\n')
            .rev()
            .take(number("tailLines")?)
            .map(<[u8]>::len)
            .sum();
        let log = log.slice(log.len() - tail..).slice(..tail.min(number("limitBytes")?));
        Response::builder().header(CONTENT_TYPE, "text/plain").body(log.into()).map_err(Status::internal)
    }
}

fn containers(file: &LogFile) -> io::Result<Vec<(String, Bytes)>> {
    let mut text = Vec::new();
    file.content.open()?.read_to_end(&mut text)?;
    let mut text = Bytes::from(text);
    Ok(match &file.container {
        Some(name) => vec![(name.clone(), text)],
        None => std::iter::from_fn(|| next_section(&mut text)).collect(),
    })
}

/// Between a line `==== START logs for container NAME of pod …` and the same with `END`, which follows the log
/// on its last line if that has no end.
fn next_section(text: &mut Bytes) -> Option<(String, Bytes)> {
    const START: &[u8] = b"==== START logs for container ";
    let start = memmem::find(text, START)? + START.len();
    let length = memchr::memchr(b'\n', &text[start..])?;
    let title = String::from_utf8_lossy(&text.split_to(start + length + 1)[start..]).into_owned();
    let end =
        memmem::find(text, format!("==== END logs for container {title}").as_bytes()).unwrap_or(text.len());
    Some((title.split(' ').next()?.to_owned(), text.split_to(end)))
}
