//! The objects that a binding gives its policy as `params`.

use std::sync::Arc;

use kubecodec::{LabelSelector, Object, Status};
use serde_json::Value;

use super::definition::message;
#[cfg(feature = "kube5")]
use super::remote_params::{Mirrored, Mirrors, Subscription};
use crate::Objects;
use crate::admission::Source;
use crate::text;

/// Finds the objects of any kind.
pub(super) struct Params {
    source: Source,
    #[cfg(feature = "kube5")]
    mirrors: Mirrors,
}

pub(super) struct ParamKind {
    api_version: String,
    kind: String,
    /// Keeps the cluster's objects watched for as long as the policy lasts.
    #[cfg(feature = "kube5")]
    subscription: std::sync::OnceLock<Arc<Subscription>>,
}

pub(super) struct ParamRef {
    /// Empty for that of the request.
    namespace: String,
    choice: Result<Choice, String>,
    denies_without: bool,
}

pub(super) enum Choice {
    Name(String),
    Labels(LabelSelector),
}

/// Those of one kind.
pub(super) enum Candidates {
    Own(Objects),
    #[cfg(feature = "kube5")]
    Mirrored(Arc<Mirrored>),
}

impl Params {
    pub(super) fn new(source: &Source) -> Self {
        Self {
            source: source.clone(),
            #[cfg(feature = "kube5")]
            mirrors: Mirrors::default(),
        }
    }

    pub(super) async fn objects_of(&self, wanted: &ParamKind) -> Result<Candidates, String> {
        let ParamKind { api_version, kind, .. } = wanted;
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let found = match &self.source {
            Source::Own(server, _) => {
                let objects =
                    server.upgrade().and_then(|server| server.objects_of_kind(group, version, kind));
                objects.map(Candidates::Own)
            }
            #[cfg(feature = "kube5")]
            Source::Cluster(delegated) => {
                let subscription =
                    wanted.subscription.get_or_init(|| self.mirrors.subscribe([group, version, kind]));
                subscription.mirrored(&delegated.cluster).await?.map(Candidates::Mirrored)
            }
        };
        found.ok_or_else(|| {
            format!("failed to find resource referenced by paramKind: '{group}/{version}, Kind={kind}'")
        })
    }
}

impl ParamKind {
    pub(super) fn new(stated: &Value) -> Option<Self> {
        stated.is_object().then(|| Self {
            api_version: text(&stated["apiVersion"]),
            kind: text(&stated["kind"]),
            #[cfg(feature = "kube5")]
            subscription: Default::default(),
        })
    }
}

impl ParamRef {
    pub(super) fn new(stated: &Value) -> Option<Self> {
        let name = text(&stated["name"]);
        let choice = match (name.is_empty(), &stated["selector"]) {
            (true, Value::Null) => Err("one of name or selector must be provided".to_owned()),
            (true, selector) => LabelSelector::from_serde(selector).map(Choice::Labels).map_err(message),
            (false, Value::Null) => Ok(Choice::Name(name)),
            (false, _) => Err("paramRef.name and paramRef.selector are mutually exclusive".to_owned()),
        };
        let denies_without = stated["parameterNotFoundAction"] == "Deny";
        stated.is_object().then(|| Self { namespace: text(&stated["namespace"]), choice, denies_without })
    }

    /// `namespace` is that of the request.
    pub(super) async fn collect(
        &self,
        candidates: &Candidates,
        namespace: &str,
    ) -> Result<Vec<Arc<Value>>, String> {
        let namespace = match (candidates.is_namespaced(), &*self.namespace, namespace) {
            (false, "", _) => None,
            (false, ..) => {
                return Err("paramRef.namespace must not be provided for a cluster-scoped `paramKind`".into());
            }
            (true, "", "") => {
                return Err(
                    "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources"
                        .into(),
                );
            }
            (true, "", namespace) | (true, namespace, _) => Some(namespace),
        };
        let found = candidates.choose(namespace, self.choice.as_ref()?).await.map_err(message)?;
        if found.is_empty() && self.denies_without {
            return Err("no params found for policy binding with `Deny` parameterNotFoundAction".into());
        }
        Ok(found)
    }
}

impl Candidates {
    fn is_namespaced(&self) -> bool {
        match self {
            Self::Own(objects) => objects.resource().is_namespaced(),
            #[cfg(feature = "kube5")]
            Self::Mirrored(mirrored) => mirrored.is_namespaced,
        }
    }

    async fn choose(&self, namespace: Option<&str>, choice: &Choice) -> Result<Vec<Arc<Value>>, Status> {
        match self {
            Self::Own(objects) => choose_own(objects, namespace, choice).await,
            #[cfg(feature = "kube5")]
            Self::Mirrored(mirrored) => mirrored.choose(namespace, choice).await,
        }
    }
}

async fn choose_own(
    objects: &Objects,
    namespace: Option<&str>,
    choice: &Choice,
) -> Result<Vec<Arc<Value>>, Status> {
    let chosen = match choice {
        Choice::Name(name) => Vec::from_iter(objects.get(namespace, name).await?),
        Choice::Labels(selector) => {
            let mut all = objects.list(namespace).await?;
            all.retain(|object| selector.matches(|key| object.label(key)));
            all
        }
    };
    let read = |object: &Object| object.to_serde().map(Arc::new).map_err(Status::internal);
    chosen.iter().map(read).collect()
}
