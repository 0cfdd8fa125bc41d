//! Admission policies: which of them a write is about.

mod definition;
mod mutating;
mod mutations;
mod params;
#[cfg(feature = "kube5")]
mod remote_params;
mod validating;
mod validations;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use definition::{Binding, Policy};
use futures_util::FutureExt;
use futures_util::future::join_all;
use kubecodec::Status;
pub(crate) use mutating::Invoked;
use mutations::Mutations;
use params::Params;
use serde_json::Value;
use validations::Validations;

use super::{AdmissionPlugin, Endpoint, GROUP, Operation, Request, Rounds, Source, Watched};

/// A cluster may serve any of these, or none. They have the same objects and the same fields.
const MUTATING_VERSIONS: [&str; 3] = ["v1", "v1beta1", "v1alpha1"];

pub(super) struct Policies {
    /// By version. Each is empty if its plugin is disabled.
    mutating: Vec<Version<Mutations>>,
    validating: Vec<Version<Validations>>,
    params: Arc<Params>,
}

struct Version<P> {
    policies: Watched<Policy<P>>,
    bindings: Watched<Binding>,
}

/// A policy, with those of its bindings whose rules are about the endpoint.
struct Bound<P> {
    policy: Arc<Policy<P>>,
    bindings: Vec<Arc<Binding>>,
}

pub(super) struct Selected {
    mutating: Vec<Bound<Mutations>>,
    validating: Vec<Bound<Validations>>,
    params: Arc<Params>,
}

impl Policies {
    pub(super) fn new(source: &Source, disabled: &[AdmissionPlugin]) -> Self {
        let mut policies =
            Self { mutating: Vec::new(), validating: Vec::new(), params: Arc::new(Params::new(source)) };
        if !disabled.contains(&AdmissionPlugin::MutatingAdmissionPolicy) {
            let plurals = ["mutatingadmissionpolicies", "mutatingadmissionpolicybindings"];
            let watch = |version| {
                Version::new(source, version, plurals, |object| Policy::new(object, Mutations::new))
            };
            policies.mutating.extend(MUTATING_VERSIONS.map(watch));
        }
        if !disabled.contains(&AdmissionPlugin::ValidatingAdmissionPolicy) {
            let plurals = ["validatingadmissionpolicies", "validatingadmissionpolicybindings"];
            policies
                .validating
                .push(Version::new(source, "v1", plurals, |object| Policy::new(object, Validations::new)));
        }
        policies
    }

    /// Why parts of the configuration are not known. Rights are the same in all versions, so each is named once.
    pub(super) async fn failures(&self) -> Vec<Status> {
        let mutating = join_all(self.mutating.iter().map(Version::failures));
        let validating = join_all(self.validating.iter().map(Version::failures));
        let (mutating, validating) = tokio::join!(mutating, validating);
        let mut failures = [mutating, validating].concat().concat();
        let mut named = HashSet::new();
        failures.retain(|failure| named.insert(failure.message().to_owned()));
        failures
    }

    pub(super) async fn select(
        &self,
        endpoint: &Endpoint,
        operations: &[Operation],
    ) -> Result<Selected, Status> {
        let mut selected =
            Selected { mutating: Vec::new(), validating: Vec::new(), params: self.params.clone() };
        if !endpoint.is_exempt_from_policies() {
            selected.mutating = select(&self.mutating, endpoint, operations).await?;
            selected.validating = select(&self.validating, endpoint, operations).await?;
        }
        Ok(selected)
    }
}

impl<P: Send + Sync + 'static> Version<P> {
    fn new(
        source: &Source,
        version: &'static str,
        [policies, bindings]: [&'static str; 2],
        read: fn(&Value) -> Policy<P>,
    ) -> Self {
        Self {
            policies: Watched::new(source, [GROUP, version, policies], read),
            bindings: Watched::new(source, [GROUP, version, bindings], Binding::new),
        }
    }

    async fn failures(&self) -> Vec<Status> {
        let (policies, bindings) = tokio::join!(self.policies.get(), self.bindings.get());
        policies.err().into_iter().chain(bindings.err()).collect()
    }
}

type Configuration<P> = (Arc<[Arc<Policy<P>>]>, Arc<[Arc<Binding>]>);

/// That of the first version which has any policy. One that is not served has none.
async fn configuration<P: Send + Sync + 'static>(
    versions: &[Version<P>],
) -> Result<Option<Configuration<P>>, Status> {
    for version in versions {
        let (policies, bindings) = (version.policies.get().await?, version.bindings.get().await?);
        if !policies.is_empty() {
            return Ok(Some((policies, bindings)));
        }
    }
    Ok(None)
}

async fn select<P: Send + Sync + 'static>(
    versions: &[Version<P>],
    endpoint: &Endpoint,
    operations: &[Operation],
) -> Result<Vec<Bound<P>>, Status> {
    let Some((policies, bindings)) = configuration(versions).await? else { return Ok(Vec::new()) };
    let policies =
        Vec::from_iter(policies.iter().filter(|policy| policy.criteria.may_match(endpoint, operations)));
    if policies.is_empty() {
        return Ok(Vec::new());
    }
    let mut by_policy: HashMap<&str, Vec<_>> = HashMap::new();
    for binding in bindings.iter().filter(|binding| binding.criteria.may_match(endpoint, operations)) {
        by_policy.entry(&binding.policy_name).or_default().push(binding.clone());
    }
    let bind = |policy: &Arc<Policy<P>>| {
        Some(Bound { bindings: by_policy.remove(&*policy.name)?, policy: policy.clone() })
    };
    Ok(policies.into_iter().filter_map(bind).collect())
}

impl Selected {
    pub(super) fn is_empty(&self) -> bool {
        self.mutating.is_empty() && self.validating.is_empty()
    }

    pub(super) async fn mutate(&self, request: &mut Request, rounds: &mut Rounds) -> Result<(), Status> {
        if self.mutating.is_empty() {
            return Ok(());
        }
        mutating::mutate(&self.mutating, &self.params, request, rounds).boxed().await
    }

    pub(super) async fn validate(&self, request: &Request) -> Result<(), Status> {
        if self.validating.is_empty() {
            return Ok(());
        }
        validating::validate(&self.validating, &self.params, request).boxed().await
    }
}
