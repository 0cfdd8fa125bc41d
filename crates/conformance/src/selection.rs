//! Which resources to check.

use std::collections::HashMap;

use crate::client::Client;
use crate::decode::has_schema;
use crate::discovery::{Resource, discover};
use crate::outcome::{Finding, NotPassed};
use crate::probe::Probe;

/// How many resources may be listed in the search for each one that has objects.
const TRIES_PER_RESOURCE: usize = 20;

#[derive(Debug)]
pub struct Selection {
    pub resources: Vec<String>,
    pub namespace: Option<String>,
    pub max_resources: usize,
}

impl Selection {
    pub fn is_explicit(&self) -> bool {
        !self.resources.is_empty()
    }

    /// A probe for each resource to check, and findings for what went wrong in the search.
    pub async fn probes<'a>(&self, client: &'a Client) -> (Vec<Probe<'a>>, Vec<Finding>) {
        let (found, mut findings) = discover(client, |group| self.wants_group(group)).await;
        let (candidates, most) = if self.is_explicit() {
            (self.named(&found, &mut findings), usize::MAX)
        } else {
            (self.varied(found), self.max_resources)
        };
        let mut probes = Vec::new();
        for resource in candidates.into_iter().take(most.saturating_mul(TRIES_PER_RESOURCE)) {
            if probes.len() == most || client.is_unresponsive() {
                break;
            }
            match Probe::start(client, resource.clone(), self.namespace.clone()).await {
                Ok(probe) => probes.push(probe),
                Err(NotPassed::NotOffered(_)) if !self.is_explicit() => {}
                Err(not_passed) => findings.push(Finding::new(resource, "list", Err(not_passed))),
            }
        }
        (probes, findings)
    }

    fn wants_group(&self, group: &str) -> bool {
        let may_be_in_group = |name: &String| name.split_once('.').is_none_or(|(_, named)| named == group);
        !self.is_explicit() || self.resources.iter().any(may_be_in_group)
    }

    fn named(&self, found: &[Resource], findings: &mut Vec<Finding>) -> Vec<Resource> {
        let mut resources = Vec::new();
        for name in &self.resources {
            match found.iter().find(|resource| resource.plural == *name || resource.to_string() == *name) {
                Some(resource) => resources.push(resource.clone()),
                None => {
                    let problem = "discovery has no such resource with the verb list".to_owned();
                    let not_passed = NotPassed::Failed { request: "GET /api and /apis".to_owned(), problem };
                    findings.push(Finding::new(name, "discovery", Err(not_passed)));
                }
            }
        }
        resources
    }

    /// One resource from each group in turn, and built-in and other kinds by turns, since those are
    /// served by different code.
    fn varied(&self, mut resources: Vec<Resource>) -> Vec<Resource> {
        // Listing componentstatuses makes kube-apiserver call the health checks of other programs.
        resources.retain(|resource| !resource.is_core("componentstatuses"));
        resources.retain(|resource| resource.namespaced || self.namespace.is_none());
        resources.sort_by_key(|resource| !resource.is_core("configmaps"));
        let resources = by_turns(resources, |resource| resource.group.clone());
        by_turns(resources, |resource| has_schema(&resource.api_version(), &resource.kind))
    }
}

/// The first of each class, then the second of each, and so on.
fn by_turns<T, K: Eq + std::hash::Hash>(items: Vec<T>, class: impl Fn(&T) -> K) -> Vec<T> {
    let mut seen = HashMap::<K, usize>::new();
    let turn = |item: T| (*seen.entry(class(&item)).and_modify(|count| *count += 1).or_default(), item);
    let mut items: Vec<_> = items.into_iter().map(turn).collect();
    items.sort_by_key(|&(turn, _)| turn);
    items.into_iter().map(|(_, item)| item).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn classes_take_turns() {
        assert_eq!(super::by_turns(vec![10, 11, 12, 20, 30, 31], |n| n / 10), [10, 20, 30, 11, 31, 12]);
    }
}
