//! Which writes a webhook, a policy or a binding is about.

use kubecodec::{LabelSelector, Status};
use serde_json::Value;

use super::{Endpoint, Matched, Operation, Request};
use crate::items;

pub(crate) struct Criteria {
    /// `None` stands for everything.
    rules: Option<Vec<Rule>>,
    excluded: Vec<Rule>,
    takes_equivalents: bool,
    namespace_selector: Result<LabelSelector, Status>,
    object_selector: Result<LabelSelector, Status>,
}

struct Rule {
    operations: Vec<String>,
    groups: Vec<String>,
    versions: Vec<String>,
    resources: Vec<String>,
    /// None stands for all.
    names: Vec<String>,
    scope: String,
}

impl Criteria {
    /// Of one webhook of a configuration. With no rules it matches nothing.
    pub(crate) fn of_webhook(webhook: &Value) -> Self {
        Self { rules: Some(rules(&webhook["rules"])), ..Self::of_match_resources(webhook) }
    }

    /// Of a policy's `matchConstraints` or a binding's `matchResources`. With no rules it matches every resource.
    pub(crate) fn of_match_resources(stated: &Value) -> Self {
        let selector = |field: &str| match &stated[field] {
            Value::Null => "".parse(),
            selector => {
                LabelSelector::from_serde(selector).map_err(|status| Status::internal(status.message()))
            }
        };
        Self {
            rules: Some(rules(&stated["resourceRules"])).filter(|rules| !rules.is_empty()),
            excluded: rules(&stated["excludeResourceRules"]),
            takes_equivalents: stated["matchPolicy"] != "Exact",
            namespace_selector: selector("namespaceSelector"),
            object_selector: selector("objectSelector"),
        }
    }

    /// Whether some write with one of these operations could match. It is quick, and needs no object.
    pub(crate) fn may_match(&self, endpoint: &Endpoint, operations: &[Operation]) -> bool {
        let Some(rules) = &self.rules else { return true };
        let has_operation = |rule: &&Rule| operations.iter().any(|&operation| rule.has_operation(operation));
        self.version_for(rules.iter().filter(has_operation), endpoint).is_some()
    }

    /// The version in which it sees the write, or `None` if it is not about it. A selector that cannot be
    /// checked is an error only if all else matches.
    pub(crate) async fn matches(&self, request: &Request) -> Result<Option<Matched>, Status> {
        let is_about_it = |rule: &&Rule| {
            rule.has_operation(request.operation)
                && (rule.names.is_empty() || rule.names.contains(&request.name))
        };
        let endpoint = request.endpoint();
        if self.version_for(self.excluded.iter().filter(is_about_it), endpoint).is_some() {
            return Ok(None);
        }
        let matched = match &self.rules {
            Some(rules) => self.version_for(rules.iter().filter(is_about_it), endpoint),
            None => Some(Matched(endpoint.clone())),
        };
        let selects_object = self.selects_object(request);
        if matched.is_none() || matches!(selects_object, Ok(false)) {
            return Ok(None);
        }
        let is_selected = self.selects_namespace(request).await? && selects_object?;
        Ok(matched.filter(|_| is_selected))
    }

    /// The request's own version goes before any other, and then the earlier rule.
    fn version_for<'a>(
        &self,
        mut rules: impl Iterator<Item = &'a Rule> + Clone,
        endpoint: &Endpoint,
    ) -> Option<Matched> {
        if rules.clone().any(|rule| rule.has_endpoint(endpoint)) {
            return Some(Matched(endpoint.clone()));
        }
        if !self.takes_equivalents {
            return None;
        }
        rules.find_map(|rule| endpoint.equivalents().find(|other| rule.has_endpoint(other))).map(Matched)
    }

    fn selects_object(&self, request: &Request) -> Result<bool, Status> {
        let selector = self.object_selector.as_ref().map_err(Status::clone)?;
        let objects = request.objects();
        let is_selected = |object: &Value| !object.is_null() && selects(selector, object);
        Ok(selector.is_empty()
            || request.unknown.is_some()
            || is_selected(&objects.object)
            || is_selected(&objects.old_object))
    }

    async fn selects_namespace(&self, request: &Request) -> Result<bool, Status> {
        let endpoint = request.endpoint();
        if request.namespace().is_empty() && !endpoint.is_namespace() {
            return Ok(true);
        }
        let selector = self.namespace_selector.as_ref().map_err(Status::clone)?;
        if selector.is_empty() {
            return Ok(true);
        }
        if endpoint.is_namespace() && endpoint.subresource.is_empty() {
            let objects = request.objects();
            let is_deleted = request.operation == Operation::Delete;
            return Ok(selects(selector, if is_deleted { &objects.old_object } else { &objects.object }));
        }
        Ok(request.namespace_object().await?.is_none_or(|namespace| selects(selector, &namespace)))
    }
}

fn selects(selector: &LabelSelector, object: &Value) -> bool {
    selector.matches(|key| object["metadata"]["labels"][key].as_str())
}

fn rules(stated: &Value) -> Vec<Rule> {
    let texts = |list: &Value| items(list).iter().filter_map(Value::as_str).map(str::to_owned).collect();
    let rule = |stated: &Value| Rule {
        operations: texts(&stated["operations"]),
        groups: texts(&stated["apiGroups"]),
        versions: texts(&stated["apiVersions"]),
        resources: texts(&stated["resources"]),
        names: texts(&stated["resourceNames"]),
        scope: stated["scope"].as_str().unwrap_or("*").to_owned(),
    };
    items(stated).iter().map(rule).collect()
}

impl Rule {
    fn has_operation(&self, operation: Operation) -> bool {
        self.operations.iter().any(|pattern| covers(pattern, operation.as_str()))
    }

    fn has_endpoint(&self, endpoint: &Endpoint) -> bool {
        let resource = endpoint.resource();
        let has_resource = |pattern: &String| {
            let (plural, subresource) = pattern.split_once('/').unwrap_or((pattern, ""));
            covers(plural, resource.plural()) && covers(subresource, &endpoint.subresource)
        };
        self.groups.iter().any(|pattern| covers(pattern, resource.group()))
            && self.versions.iter().any(|pattern| covers(pattern, resource.version()))
            && self.resources.iter().any(has_resource)
            && covers(&self.scope, if resource.is_namespaced() { "Namespaced" } else { "Cluster" })
    }
}

fn covers(pattern: &str, text: &str) -> bool {
    pattern == "*" || pattern == text
}
