//! The aggregator says who is calling, and kube-apiserver says whether they may.

use std::collections::BTreeMap;

use anyhow::Context;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue};
use k8s_openapi::api::authorization::v1::{
    NonResourceAttributes, ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec,
};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{Api, Client};
use kubecodec::{ListOptions, ResourcePath, Status, Verb};

use crate::tls::Peer;

const SETTINGS: &str = "extension-apiserver-authentication";

/// How to recognise the aggregator, and where it puts the user.
pub struct FrontProxy {
    pub ca: String,
    /// The common names that its certificate may have. With none, any will do.
    allowed_names: Vec<String>,
    user_headers: Vec<String>,
    group_headers: Vec<String>,
    extra_prefixes: Vec<String>,
}

pub struct User {
    name: String,
    groups: Vec<String>,
    extra: BTreeMap<String, Vec<String>>,
}

impl FrontProxy {
    /// Reads what kube-apiserver publishes of its `--requestheader-*` flags.
    pub async fn load(cluster: &Client) -> anyhow::Result<Self> {
        let settings = Api::<ConfigMap>::namespaced(cluster.clone(), "kube-system").get(SETTINGS).await;
        let settings = settings.with_context(|| format!("cannot read {SETTINGS}"))?.data.unwrap_or_default();
        let text = |name| {
            let key = format!("requestheader-{name}");
            settings.get(&key).with_context(|| format!("{SETTINGS} has no {key}: is aggregation enabled?"))
        };
        let list = |name| anyhow::Ok(serde_json::from_str::<Option<_>>(text(name)?)?.unwrap_or_default());
        Ok(Self {
            ca: text("client-ca-file")?.clone(),
            allowed_names: list("allowed-names")?,
            user_headers: list("username-headers")?,
            group_headers: list("group-headers")?,
            extra_prefixes: list("extra-headers-prefix")?,
        })
    }

    /// Anyone can send the headers, so they count only from the aggregator.
    pub fn authenticate(&self, peer: &Peer, headers: &HeaderMap) -> Result<User, Status> {
        let is_allowed = |name| self.allowed_names.is_empty() || self.allowed_names.contains(name);
        if !peer.0.as_ref().is_some_and(is_allowed) {
            return Err(Status::unauthorized("only the aggregator may call this server"));
        }
        let values = |names: &[String]| -> Vec<_> {
            let values = names.iter().flat_map(|name| headers.get_all(name));
            values.filter(|value| !value.is_empty()).map(text).collect()
        };
        let name = values(&self.user_headers).into_iter().next();
        let name = name.ok_or_else(|| Status::unauthorized("the request names no user"))?;
        let mut groups = values(&self.group_headers);
        if name != "system:anonymous" && !groups.iter().any(|group| group == "system:unauthenticated") {
            groups.push("system:authenticated".into());
        }
        Ok(User { name, groups, extra: self.extra(headers) })
    }

    fn extra(&self, headers: &HeaderMap) -> BTreeMap<String, Vec<String>> {
        let mut extra = BTreeMap::<_, Vec<_>>::new();
        for prefix in self.extra_prefixes.iter().map(|prefix| prefix.to_lowercase()) {
            for (name, value) in headers {
                let Some(key) = name.as_str().strip_prefix(&prefix) else { continue };
                let key = percent_encoding::percent_decode_str(key).decode_utf8_lossy();
                extra.entry(key.into()).or_default().push(text(value));
            }
        }
        extra
    }
}

fn text(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into()
}

pub async fn authorize(cluster: &Client, user: User, head: &Parts) -> Result<(), Status> {
    let resource = resource_attributes(head);
    let path = Some(head.uri.path().to_owned());
    let verb = Some(head.method.as_str().to_lowercase());
    let spec = SubjectAccessReviewSpec {
        user: Some(user.name.clone()),
        groups: Some(user.groups),
        extra: Some(user.extra),
        non_resource_attributes: resource.is_none().then_some(NonResourceAttributes { path, verb }),
        resource_attributes: resource.clone(),
        uid: None,
    };
    let review = SubjectAccessReview { spec, ..Default::default() };
    let review = Api::all(cluster.clone()).create(&Default::default(), &review).await;
    if review.map_err(Status::internal)?.status.is_some_and(|status| status.allowed) {
        return Ok(());
    }
    let ResourceAttributes { group, resource, name, .. } = resource.unwrap_or_default();
    let [group, resource, name] = [group, resource, name].map(Option::unwrap_or_default);
    let why = format!("user {:?} may not {} {}", user.name, head.method, head.uri.path());
    Err(Status::forbidden(&group, &resource, &name, why))
}

fn resource_attributes(head: &Parts) -> Option<ResourceAttributes> {
    let path = ResourcePath::parse(head.uri.path())?;
    let verb = path.verb(&head.method, head.uri.query())?;
    // A right to one name covers a list or a watch that selects it.
    let options =
        ListOptions::from_query(head.uri.query()).ok().filter(|_| matches!(verb, Verb::List | Verb::Watch));
    let selected =
        options.as_ref().and_then(|options| options.field_selector().required_value("metadata.name"));
    Some(ResourceAttributes {
        verb: Some(verb.to_string()),
        group: Some(path.group().into()),
        version: Some(path.version().into()),
        resource: Some(path.resource().into()),
        subresource: path.subresource().map(String::from),
        namespace: path.namespace().map(String::from),
        name: path.name().or(selected).map(String::from),
        ..Default::default()
    })
}
