//! The paths of a resource. kubectl looks here for a resource's kind, for `fieldValidation` and `dryRun`,
//! and for the patch types.

use std::collections::{BTreeMap, HashSet};

use kubecodec_negotiation::{Format, PatchType};
use serde_json::{Map, Value, json};

use super::definitions::{Definitions, KIND, kind, reversed};
use super::dialect::Dialect;
use super::messages::set_if_any;
use super::path_of;
use crate::endpoint::resource::{Resource, STREAMS, Subresource};
use crate::endpoint::url::Verb;

/// Query parameters, each with its type.
type Parameters = &'static [(&'static str, &'static str)];

const SELECTING: Parameters = &[
    ("continue", "string"),
    ("fieldSelector", "string"),
    ("labelSelector", "string"),
    ("limit", "integer"),
    ("resourceVersion", "string"),
    ("resourceVersionMatch", "string"),
    ("timeoutSeconds", "integer"),
];
const WATCHING: Parameters =
    &[("allowWatchBookmarks", "boolean"), ("sendInitialEvents", "boolean"), ("watch", "boolean")];
const WRITING: Parameters =
    &[("dryRun", "string"), ("fieldManager", "string"), ("fieldValidation", "string")];
const FORCING: Parameters = &[("force", "boolean")];
const DELETING: Parameters = &[
    ("dryRun", "string"),
    ("gracePeriodSeconds", "integer"),
    ("orphanDependents", "boolean"),
    ("propagationPolicy", "string"),
];

/// What an operation is on.
#[derive(Clone, Copy)]
enum Target<'a> {
    Resource,
    AllNamespaces,
    Subresource(&'a Subresource),
}

/// The path items, by their paths. `ids` has the operation ids that the document has used.
pub(super) fn paths(definitions: &mut Definitions<'_>, ids: &mut HashSet<String>) -> BTreeMap<String, Value> {
    let resource = definitions.resource;
    let dialect = definitions.dialect;
    let root = path_of(resource);
    let plural = resource.plural();
    let scope = if resource.is_namespaced() { "namespaces/{namespace}/" } else { "" };
    let collection = format!("/{root}/{scope}{plural}");
    let mut routes = Vec::new();
    // A watch is a list with a parameter.
    for verb in
        resource.listing().verbs.iter().map(|&verb| if verb == Verb::Watch { Verb::List } else { verb })
    {
        let is_of_collection = matches!(verb, Verb::List | Verb::Create | Verb::DeleteCollection);
        let path = if is_of_collection { collection.clone() } else { format!("{collection}/{{name}}") };
        routes.push((path, verb, Target::Resource));
        if verb == Verb::List && resource.is_namespaced() {
            routes.push((format!("/{root}/{plural}"), verb, Target::AllNamespaces));
        }
    }
    for subresource in &resource.listing().subresources {
        let path = format!("{collection}/{{name}}/{}", subresource.name);
        routes.extend(
            subresource.verbs.iter().map(|&verb| (path.clone(), verb, Target::Subresource(subresource))),
        );
    }

    let mut items = BTreeMap::new();
    for (path, verb, target) in routes {
        let Some([method, action, id_verb]) = words(verb) else { continue };
        let item = items.entry(path).or_insert_with_key(|path| {
            let named = ["name", "namespace"].into_iter().filter(|name| path.contains(&format!("{{{name}}}")));
            let named = named.map(|name| parameter(dialect, "path", (name, "string")));
            json!({"parameters": Value::from_iter(named.chain([parameter(dialect, "query", ("pretty", "string"))]))})
        });
        if item.get(method).is_none() {
            let mut operation = operation(definitions, verb, target);
            operation["x-kubernetes-action"] = action.into();
            operation["operationId"] = unique(id(resource, id_verb, verb, target), ids).into();
            item[method] = operation;
        }
    }
    items
}

pub(super) fn formats(resource: &Resource) -> impl Iterator<Item = Format> {
    Format::all().filter(|&format| resource.offer().offers(format))
}

/// The method, the action, and the first word of the operation's id.
fn words(verb: Verb) -> Option<[&'static str; 3]> {
    Some(match verb {
        Verb::Get => ["get", "get", "read"],
        Verb::List => ["get", "list", "list"],
        Verb::Create => ["post", "post", "create"],
        Verb::Update => ["put", "put", "replace"],
        Verb::Patch => ["patch", "patch", "patch"],
        Verb::Delete => ["delete", "delete", "delete"],
        Verb::DeleteCollection => ["delete", "deletecollection", "delete"],
        Verb::Watch | Verb::Proxy => return None,
    })
}

/// What an operation takes and gives.
struct Exchange {
    parameters: Vec<Parameters>,
    /// Its schema, its media types, and whether it is required.
    request: Option<(Value, Vec<&'static str>, bool)>,
    response: Value,
    produces: Vec<&'static str>,
    codes: &'static [(&'static str, &'static str)],
}

fn operation(definitions: &mut Definitions<'_>, verb: Verb, target: Target<'_>) -> Value {
    let resource = definitions.resource;
    let subresource = if let Target::Subresource(subresource) = target { Some(subresource) } else { None };
    let other_kind = subresource.and_then(|subresource| subresource.kind.as_ref());
    let exchange = if subresource.is_some_and(|subresource| STREAMS.contains(&subresource.name.as_str())) {
        let response = json!({"type": "string"});
        let produces = vec!["*/*"];
        Exchange { parameters: Vec::new(), request: None, response, produces, codes: &[("200", "OK")] }
    } else {
        let object = match other_kind {
            Some(kind) => definitions.other_kind(kind),
            None => definitions.object(),
        };
        exchange(definitions, verb, object)
    };
    let mut operation = exchange.write(definitions.dialect);
    operation["tags"] = json!([format!("{}_{}", lower_first(&group_word(resource)), resource.version())]);
    operation[KIND] = match other_kind {
        Some([group, version, name]) => kind(group, version, name),
        None => kind(resource.group(), resource.version(), resource.kind()),
    };
    operation
}

fn exchange(definitions: &mut Definitions<'_>, verb: Verb, object: Value) -> Exchange {
    let resource = definitions.resource;
    let mut exchange = Exchange {
        parameters: Vec::new(),
        request: None,
        response: object.clone(),
        produces: formats(resource).map(Format::media_type).collect(),
        codes: &[("200", "OK")],
    };
    match verb {
        Verb::List => {
            exchange.parameters = vec![SELECTING];
            exchange.response = definitions.list();
            if resource.listing().verbs.contains(&Verb::Watch) {
                exchange.parameters.push(WATCHING);
                let streams = formats(resource).filter(|&format| format != Format::Yaml);
                let streams =
                    streams.map(Format::watch_media_type).filter(|t| !exchange.produces.contains(t));
                exchange.produces.extend(Vec::from_iter(streams));
            }
        }
        Verb::Create | Verb::Update => {
            exchange.parameters = vec![WRITING];
            exchange.request = Some((object, vec!["*/*"], true));
            exchange.codes = &[("200", "OK"), ("201", "Created")];
        }
        Verb::Patch => {
            let has_merge_keys = definitions.root_message().is_some();
            let types = definitions.settings.patch_types.iter();
            let types = types.filter(|&&patch_type| patch_type != PatchType::Strategic || has_merge_keys);
            let patch = definitions.machinery("apis.meta.v1.Patch", json!({"type": "object"}));
            exchange.request = Some((patch, types.map(|patch_type| patch_type.media_type()).collect(), true));
            exchange.parameters = vec![WRITING, FORCING];
            exchange.codes = &[("200", "OK"), ("201", "Created")];
        }
        Verb::Delete | Verb::DeleteCollection => {
            exchange.parameters =
                if verb == Verb::Delete { vec![DELETING] } else { vec![DELETING, SELECTING] };
            exchange.request = Some((definitions.meta("DeleteOptions"), vec!["*/*"], false));
            exchange.response = definitions.meta("Status");
            exchange.codes = &[("200", "OK"), ("202", "Accepted")];
        }
        Verb::Get | Verb::Watch | Verb::Proxy => {}
    }
    exchange
}

impl Exchange {
    fn write(self, dialect: Dialect) -> Value {
        let content = |types: &[&str], schema: &Value| {
            Map::from_iter(types.iter().map(|&media_type| (media_type.into(), json!({"schema": schema}))))
        };
        let query = self.parameters.into_iter().flatten();
        let mut parameters = Vec::from_iter(query.map(|&found| parameter(dialect, "query", found)));
        let mut operation = json!({});
        let response = match dialect {
            Dialect::V2 => {
                if let Some((schema, types, required)) = self.request {
                    parameters
                        .push(json!({"name": "body", "in": "body", "required": required, "schema": schema}));
                    operation["consumes"] = types.into();
                }
                operation["produces"] = self.produces.into();
                json!({"schema": self.response})
            }
            Dialect::V3 => {
                if let Some((schema, types, required)) = self.request {
                    operation["requestBody"] =
                        json!({"content": content(&types, &schema), "required": required});
                }
                json!({"content": content(&self.produces, &self.response)})
            }
        };
        for &(code, description) in self.codes {
            operation["responses"][code] = response.clone();
            operation["responses"][code]["description"] = description.into();
        }
        set_if_any(&mut operation, "parameters", parameters);
        operation
    }
}

fn parameter(dialect: Dialect, place: &str, (name, value_type): (&str, &str)) -> Value {
    let mut parameter = match dialect {
        Dialect::V2 => json!({"name": name, "in": place, "type": value_type}),
        Dialect::V3 => json!({"name": name, "in": place, "schema": {"type": value_type}}),
    };
    if place == "path" {
        parameter["required"] = true.into();
    }
    parameter
}

/// As kube-apiserver's, after which generated clients name their methods: `readAppsV1NamespacedDeploymentScale`.
fn id(resource: &Resource, first_word: &str, verb: Verb, target: Target<'_>) -> String {
    let namespaced = if resource.is_namespaced() { "Namespaced" } else { "" };
    let (scope, end) = match target {
        Target::Resource => (namespaced, String::new()),
        Target::AllNamespaces => ("", "ForAllNamespaces".into()),
        Target::Subresource(subresource) => (namespaced, camel_case(&subresource.name)),
    };
    let collection = if verb == Verb::DeleteCollection { "Collection" } else { "" };
    let group = group_word(resource);
    let version = camel_case(resource.version());
    let kind = resource.kind();
    format!("{first_word}{group}{version}{collection}{scope}{kind}{end}")
}

/// The groups `a-b.example` and `a.b.example` give the same words.
fn unique(id: String, used: &mut HashSet<String>) -> String {
    let id = if used.contains(&id) { format!("{id}_{}", used.len()) } else { id };
    used.insert(id.clone());
    id
}

fn group_word(resource: &Resource) -> String {
    match resource.group() {
        "" => "Core".into(),
        group => camel_case(&group.strip_suffix(".k8s.io").map_or_else(|| reversed(group), str::to_owned)),
    }
}

fn camel_case(text: &str) -> String {
    let words =
        text.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}

fn lower_first(word: &str) -> String {
    word.split_at_checked(1).map(|(first, rest)| first.to_ascii_lowercase() + rest).unwrap_or_default()
}
