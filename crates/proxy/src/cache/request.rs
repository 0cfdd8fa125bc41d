//! What a list or a watch asks of the cache, if the cache understands all of it.

use http::HeaderValue;
use http::header::{ACCEPT, ACCEPT_ENCODING, UPGRADE};
use http::request::Parts;
use kubecodec::endpoint::{At, ResourceRequest, ResourceVersionMatch};
use kubecodec::{ListOptions, ResourcePath, Shape, Verb, View};
use kubecodec_apiserver::listen::websocket;

use super::kind::Kind;
use super::{Pass, Resolved};
use crate::negotiate::Negotiator;
use crate::protobuf::can_filter;

const PARAMETERS: [&str; 13] = [
    "allowWatchBookmarks",
    "continue",
    "fieldSelector",
    "includeObject",
    "labelSelector",
    "limit",
    "pretty",
    "resourceVersion",
    "resourceVersionMatch",
    "sendInitialEvents",
    "timeout",
    "timeoutSeconds",
    "watch",
];

pub struct Read {
    pub request: ResourceRequest,
    pub need: Need,
}

/// What an answer starts from.
#[derive(Clone, Copy)]
pub enum Need {
    /// The objects at this revision or a later one, or without one the latest.
    Objects(Option<u64>),
    /// The changes after this revision, where 0 is any and `None` is the latest.
    Changes(Option<u64>),
}

impl Read {
    pub fn new(
        head: &Parts,
        resolved: &Resolved,
        kind: &Kind,
        negotiator: &Negotiator,
    ) -> Result<Self, Pass> {
        let names = parameter_names(head.uri.query().unwrap_or_default()).ok_or(Pass::Unsupported)?;
        let options = ListOptions::from_query(head.uri.query()).map_err(|_| Pass::Unsupported)?;
        let shape = options.shape();
        let is_watch = shape == Shape::Watch;
        let is_upgrade_known =
            !head.headers.contains_key(UPGRADE) || (is_watch && websocket::is_asked(&head.headers));
        let is_query_taken = kind.facts.has_watch_list || !names.contains(&"sendInitialEvents");
        if !(is_plain_path(head.uri.path(), resolved) && is_upgrade_known && is_query_taken) {
            return Err(Pass::Unsupported);
        }
        let need = need(&options)?;

        let mut head = head.clone();
        let accept = accept(&head, shape, kind, negotiator).ok_or(Pass::Representation)?;
        head.headers.insert(ACCEPT, accept);
        // No bookmark would end the initial events, and so their compression.
        if is_watch && !kind.facts.has_watch_list {
            head.headers.remove(ACCEPT_ENCODING);
        }
        let request = kind.resource.negotiate_request(&head).map_err(|_| Pass::Unsupported)?;
        if is_watch != (request.verb() == Verb::Watch) {
            return Err(Pass::Unsupported);
        }
        Ok(Self { request, need })
    }
}

fn need(options: &ListOptions) -> Result<Need, Pass> {
    let revision = match At::not_before(options.resource_version()).map_err(|_| Pass::Unsupported)? {
        At::NotBefore(revision) => Some(revision),
        _ => None,
    };
    let is_watch = options.shape() == Shape::Watch;
    let is_exact = match options.resource_version_match() {
        Some(rule) => rule != ResourceVersionMatch::NotOlderThan,
        None => !is_watch && options.limit().is_some() && revision.is_some_and(|revision| revision > 0),
    };
    if is_exact || options.continue_token().is_some() {
        return Err(Pass::Exact);
    }
    Ok(if is_watch && !options.starts_with_objects() {
        Need::Changes(revision)
    } else {
        Need::Objects(revision)
    })
}

/// The client's choices, as the proxy's settings change them. `None` if the cache cannot give the one that the
/// cluster would.
fn accept(head: &Parts, shape: Shape, kind: &Kind, negotiator: &Negotiator) -> Option<HeaderValue> {
    let mut choices = negotiator.choices(head, shape, &kind.formats)?;
    choices.retain(|choice| can_filter(kind.resource.codec().schema(), head, choice));
    if matches!(choices.first()?.view(), View::Table(_)) && !kind.has_columns {
        return None;
    }
    choices.retain(|choice| kind.has_columns || !matches!(choice.view(), View::Table(_)));
    Vec::from_iter(choices.iter().map(ToString::to_string)).join(",").try_into().ok()
}

/// Whether it is written as clients write it, so that the cluster cannot read it another way.
fn is_plain_path(path: &str, resolved: &Resolved) -> bool {
    let everywhere = resolved.path();
    let Some(namespace) = ResourcePath::parse(path).and_then(|path| path.namespace().map(str::to_owned))
    else {
        return path == everywhere;
    };
    let is_label = namespace.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let root = everywhere.strip_suffix(&resolved.plural).unwrap_or_default();
    is_label && resolved.is_namespaced && path == format!("{root}namespaces/{namespace}/{}", resolved.plural)
}

/// `None` if one is unknown or repeated, or has a value that the cluster may read another way.
fn parameter_names(query: &str) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        let is_plain = match name {
            "timeout" => is_duration(value),
            "resourceVersion" => value.bytes().all(|byte| byte.is_ascii_digit()) && !is_padded(value),
            // Go drops a parameter that has a semicolon.
            _ => PARAMETERS.contains(&name) && !value.contains(';'),
        };
        if !is_plain || names.contains(&name) {
            return None;
        }
        names.push(name);
    }
    Some(names)
}

fn is_padded(number: &str) -> bool {
    number.len() > 1 && number.starts_with('0')
}

/// As client-go writes one, such as `7m30s` or `1.5s`.
fn is_duration(text: &str) -> bool {
    let text = text.strip_suffix("ms").map_or_else(|| text.to_owned(), |number| format!("{number}s"));
    let is_number = |number: &str| {
        number.len() < 7
            && number.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.'))
            && number.parse::<f32>().is_ok()
    };
    let units = ['h', 'm', 's'];
    text.split_inclusive(units).all(|part| part.strip_suffix(units).is_some_and(is_number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_queries_that_have_one_meaning_are_understood() {
        for query in
            ["", "watch", "limit=500&resourceVersion=0", "timeout=7m30s&timeoutSeconds=450", "timeout=20ms"]
        {
            assert!(parameter_names(query).is_some(), "{query}");
        }
        let odd = [
            "shardSelector=a",
            "limit=1&limit=2",
            "labelSelector=a;b",
            "timeout=7",
            "timeout=s",
            "w%61tch=1",
        ];
        for query in odd.into_iter().chain(["resourceVersion=00", "resourceVersion=%2B1"]) {
            assert!(parameter_names(query).is_none(), "{query}");
        }
    }
}
