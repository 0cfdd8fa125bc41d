//! An Event of `audit.k8s.io/v1`.

use std::collections::BTreeMap;
use std::net::IpAddr;

use http::header::USER_AGENT;
use http::request::Parts;
use http::{HeaderValue, StatusCode};
use jiff::Timestamp;
use kubecodec::{Object, Status};
use serde::Serialize;
use serde_json::{Value, json};

use crate::access::{Attributes, User, header_text};
use crate::listen::Peer;

const MAX_USER_AGENT: usize = 1024;

#[derive(Clone, Copy, Serialize)]
pub(super) enum Stage {
    RequestReceived,
    ResponseStarted,
    ResponseComplete,
    Panic,
}

/// The fields are in the order of kube-apiserver's log.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Event {
    kind: &'static str,
    api_version: &'static str,
    level: &'static str,
    #[serde(rename = "auditID")]
    audit_id: String,
    stage: Stage,
    #[serde(rename = "requestURI")]
    request_uri: String,
    verb: String,
    pub user: User,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impersonated_user: Option<User>,
    #[serde(rename = "sourceIPs", skip_serializing_if = "Vec::is_empty")]
    source_ips: Vec<IpAddr>,
    #[serde(skip_serializing_if = "String::is_empty")]
    user_agent: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    object_ref: BTreeMap<&'static str, String>,
    #[serde(skip_serializing_if = "Value::is_null")]
    response_status: Value,
    request_received_timestamp: String,
    stage_timestamp: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    #[serde(skip)]
    pub has_panicked: bool,
    /// Whether it has had its last stage.
    #[serde(skip)]
    pub is_finished: bool,
}

impl Event {
    pub(super) fn of_request(id: &HeaderValue, head: &Parts) -> Self {
        let asked = Attributes::of_request(User::default(), head);
        let object_ref = [
            ("resource", asked.resource()),
            ("namespace", asked.namespace()),
            ("name", asked.name()),
            ("apiGroup", asked.group()),
            ("apiVersion", asked.version()),
            ("subresource", asked.subresource()),
        ];
        let object_ref = object_ref.into_iter().filter(|(_, part)| !part.is_empty());
        Self {
            kind: "Event",
            api_version: "audit.k8s.io/v1",
            level: "Metadata",
            audit_id: header_text(id),
            stage: Stage::RequestReceived,
            request_uri: head.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
            verb: asked.verb().into(),
            user: User::default(),
            impersonated_user: None,
            source_ips: source_ips(head),
            user_agent: user_agent(head),
            object_ref: object_ref.map(|(name, part)| (name, part.to_owned())).collect(),
            response_status: Value::Null,
            request_received_timestamp: now(),
            stage_timestamp: String::new(),
            annotations: BTreeMap::new(),
            has_panicked: false,
            is_finished: false,
        }
    }

    pub(super) fn is_watch(&self) -> bool {
        self.verb == "watch"
    }

    pub(super) fn is_for_subresource(&self) -> bool {
        self.object_ref.contains_key("subresource")
    }

    pub(super) fn name_object(&mut self, object: &Object) {
        if let Some(name) = object.name().filter(|name| !name.is_empty()) {
            self.object_ref.entry("name").or_insert_with(|| name.into());
        }
    }

    pub(super) fn has_status(&self) -> bool {
        !self.response_status.is_null()
    }

    pub(super) fn set_status(&mut self, status: &Status) {
        let as_event = kubecodec::Event::error(status);
        self.response_status = as_event.object().to_serde().unwrap_or_default();
        if let Some(fields) = self.response_status.as_object_mut() {
            fields.retain(|name, _| name != "kind" && name != "apiVersion");
        }
    }

    pub(super) fn set_code(&mut self, code: StatusCode) {
        if !self.has_status() {
            self.response_status = json!({"metadata": {}, "code": code.as_u16()});
        }
    }

    pub(super) fn line(&mut self, stage: Stage) -> Vec<u8> {
        self.stage = stage;
        self.stage_timestamp = match stage {
            Stage::RequestReceived => self.request_received_timestamp.clone(),
            _ => now(),
        };
        let mut line = serde_json::to_vec(self).expect("every key is a string");
        line.push(b'\n');
        line
    }
}

fn now() -> String {
    format!("{:.6}", Timestamp::now())
}

/// Those that proxies have stated, and last the one that connected, which alone cannot be forged.
fn source_ips(head: &Parts) -> Vec<IpAddr> {
    let header = |name| head.headers.get(name).map(header_text).unwrap_or_default();
    let mut addresses: Vec<IpAddr> =
        header("x-forwarded-for").split(',').filter_map(|address| address.trim().parse().ok()).collect();
    if let Ok(real) = header("x-real-ip").parse()
        && !addresses.contains(&real)
    {
        addresses.push(real);
    }
    let connected = head.extensions.get::<Peer>().map(|peer| peer.address().ip().to_canonical());
    if addresses.last() != connected.as_ref() {
        addresses.extend(connected);
    }
    addresses
}

fn user_agent(head: &Parts) -> String {
    let mut agent = head.headers.get(USER_AGENT).map(header_text).unwrap_or_default();
    if agent.len() > MAX_USER_AGENT {
        agent.truncate(agent.floor_char_boundary(MAX_USER_AGENT));
        agent.push_str("...TRUNCATED");
    }
    agent
}
