//! ClusterRoles that get their rules from those which their selectors match.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use kubecodec::{LabelSelector, Object, Status};
use kubecodec_apiserver::Objects;
use serde_json::{Value, json};

use super::index::rules_in;
use super::{CLUSTER_ROLES, Rule};
use crate::access::Users;
use crate::controller::{self, Controller};
use crate::json::items;
use crate::lookup::tree;

#[derive(Default)]
pub(super) struct Aggregation {
    /// Those of each ClusterRole.
    labels: BTreeMap<String, Value>,
    selectors: HashMap<String, Vec<LabelSelector>>,
    /// A role is here from when its selectors first match one. Until then it keeps its stored rules, as one from a
    /// partial dump should.
    gathered: HashMap<String, Vec<Rule>>,
    /// Most roles have no part in any of this, and a change to them should not cost a look at all.
    is_outdated: bool,
}

impl Aggregation {
    /// `None` removes it.
    pub(super) fn set(&mut self, name: &str, role: Option<&Value>) {
        self.is_outdated |= self.involves(name);
        self.labels.remove(name);
        self.selectors.remove(name);
        if let Some(role) = role {
            self.labels.insert(name.to_owned(), role["metadata"]["labels"].clone());
        }
        match role.map(selectors_in).unwrap_or_default() {
            [] => drop(self.gathered.remove(name)),
            stated => {
                let selectors = stated.iter().filter_map(|selector| LabelSelector::from_serde(selector).ok());
                self.selectors.insert(name.to_owned(), selectors.collect());
            }
        }
        self.is_outdated |= self.involves(name);
    }

    fn involves(&self, name: &str) -> bool {
        let Some(labels) = self.labels.get(name) else { return false };
        let mut selectors = self.selectors.values().flatten();
        self.selectors.contains_key(name)
            || selectors.any(|selector| selector.matches(|key| labels[key].as_str()))
    }

    pub(super) fn gathered(&self) -> &HashMap<String, Vec<Rule>> {
        &self.gathered
    }

    pub(super) fn gather<'a>(&mut self, stored: impl Fn(&str) -> Option<&'a Vec<Rule>>) {
        if !std::mem::take(&mut self.is_outdated) {
            return;
        }
        let mut sources = HashMap::new();
        for (name, selectors) in &self.selectors {
            let matched = Vec::from_iter(selectors.iter().flat_map(|selector| self.matched(selector, name)));
            if !matched.is_empty() || self.gathered.contains_key(name) {
                sources.insert(name.as_str(), matched);
            }
        }
        let mut gathered = HashMap::new();
        for &name in sources.keys() {
            let (mut rules, mut known, mut visited) = (Vec::new(), HashSet::new(), HashSet::new());
            let mut pending = vec![name];
            while let Some(role) = pending.pop() {
                if !visited.insert(role) {
                    continue;
                }
                match sources.get(role) {
                    Some(matched) => pending.extend(matched.iter().rev()),
                    None => rules.extend(
                        stored(role).into_iter().flatten().filter(|&rule| known.insert(rule)).cloned(),
                    ),
                }
            }
            gathered.insert(name.to_owned(), rules);
        }
        self.gathered = gathered;
    }

    fn matched(&self, selector: &LabelSelector, own_name: &str) -> Vec<&str> {
        let others = self.labels.iter().filter(|(name, _)| *name != own_name);
        let matched = others.filter(|(_, labels)| selector.matches(|key| labels[key].as_str()));
        matched.map(|(name, _)| name.as_str()).collect()
    }
}

pub(super) fn selectors_in(role: &Value) -> &[Value] {
    items(&role["aggregationRule"]["clusterRoleSelectors"])
}

/// Writes the gathered rules into their roles, for clients to see. Decisions do not wait for that.
pub(crate) async fn follow(users: Arc<Users>) {
    if let Ok(roles) = users.rbac.lookup.objects(CLUSTER_ROLES) {
        controller::follow(&roles, &Writer { users, roles: roles.clone() }).await;
    }
}

struct Writer {
    users: Arc<Users>,
    roles: Objects,
}

impl Controller for Writer {
    /// A change to any role may concern all, so one name is as good as another.
    async fn survey(&self) -> Result<Vec<String>, Status> {
        Ok(vec![String::new()])
    }

    fn is_concerned(&self, _: &Object) -> bool {
        true
    }

    async fn reconcile(&self, _: &str) -> Result<bool, Status> {
        let outdated = self.users.rbac.read().await?.outdated();
        let mut outcome = Ok(true);
        for name in outdated {
            outcome = outcome.and(self.write(&name).await.map(|()| true));
        }
        outcome
    }
}

impl Writer {
    async fn write(&self, name: &str) -> Result<(), Status> {
        // In this order, so that the rules are no older than the version which the update states.
        let Some(seen) = self.roles.get(None, name).await? else { return Ok(()) };
        let gathered = self.users.rbac.read().await?.aggregation.gathered.get(name).cloned();
        let stored = rules_in(&tree(&seen)?)?;
        if let Some(rules) = gathered.filter(|rules| !are_same(rules, &stored)) {
            controller::update(&self.roles, &seen, None, move |role| role["rules"] = json!(rules)).await?;
        }
        Ok(())
    }
}

/// The order does not count, so that a controller manager beside this one is not contradicted.
pub(super) fn are_same(some: &[Rule], others: &[Rule]) -> bool {
    HashSet::<&Rule>::from_iter(some) == HashSet::from_iter(others)
}
