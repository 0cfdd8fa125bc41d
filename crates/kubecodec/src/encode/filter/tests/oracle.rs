//! The filters as plain recursion over a tree.

use serde_json::{Map, Value, json};

use kubecodec_negotiation::{FieldPath, Filter};

use crate::fieldset::rules::{Identity, Rules, Type};
use crate::object::Object;

pub(super) fn apply(object: &Value, filter: &Filter, guard: bool) -> Value {
    let mut result = filter.manager().map_or_else(|| object.clone(), |name| of_manager(object, name));
    if !filter.kept().is_empty() {
        let mut paths = vec![vec!["apiVersion"], vec!["kind"]];
        paths.extend(["name", "namespace", "uid", "resourceVersion"].map(|name| vec!["metadata", name]));
        paths.extend(filter.kept().iter().map(|path| path.segments().collect()));
        result = keep(&result, &paths.iter().map(Vec::as_slice).collect::<Vec<_>>());
    }
    let managed_fields = filter.omits_managed_fields().then(FieldPath::managed_fields);
    for path in filter.omitted().iter().chain(&managed_fields) {
        omit(&mut result, &path.segments().collect::<Vec<_>>());
    }
    if guard && filter.is_free_form() {
        result["metadata"]["annotations"][Object::WRITE_GUARD] = "true".into();
    }
    result
}

fn omit(value: &mut Value, path: &[&str]) {
    match (value, path) {
        (Value::Array(elements), _) => elements.iter_mut().for_each(|element| omit(element, path)),
        (Value::Object(members), [name]) => _ = members.remove(*name),
        (Value::Object(members), [name, rest @ ..]) => {
            _ = members.get_mut(*name).map(|inner| omit(inner, rest))
        }
        _ => {}
    }
}

fn keep(value: &Value, paths: &[&[&str]]) -> Value {
    let member = |(name, inner): (&String, &Value)| {
        let below: Vec<_> = paths.iter().filter(|path| path[0] == name).map(|path| &path[1..]).collect();
        if below.iter().any(|path| path.is_empty()) {
            return Some((name.clone(), inner.clone()));
        }
        (!below.is_empty() && is_container(inner)).then(|| (name.clone(), keep(inner, &below)))
    };
    match value {
        Value::Array(elements) => elements.iter().map(|element| keep(element, paths)).collect(),
        Value::Object(members) => members.iter().filter_map(member).collect(),
        scalar => scalar.clone(),
    }
}

fn is_container(value: &Value) -> bool {
    value.is_object() || value.is_array()
}

/// A FieldsV1 node, and whether it is the wanted manager's.
type Claim<'a> = (&'a Map<String, Value>, bool);

fn of_manager(object: &Value, name: &str) -> Value {
    let identity = json!({"f:apiVersion": {}, "f:kind": {},
        "f:metadata": {"f:name": {}, "f:namespace": {}, "f:uid": {}, "f:resourceVersion": {}}});
    let entries = object["metadata"]["managedFields"].as_array().into_iter().flatten();
    let mut claims: Vec<Claim<'_>> = entries
        .filter(|entry| entry["apiVersion"] == object["apiVersion"])
        .filter_map(|entry| Some((entry["fieldsV1"].as_object()?, entry["manager"] == name)))
        .collect();
    claims.push((identity.as_object().unwrap(), true));
    let [api_version, kind] = ["apiVersion", "kind"].map(|name| object[name].as_str().unwrap());
    let rules =
        super::SCHEMA.kind(api_version, kind).map(|message| Rules::of_message(&super::SCHEMA, message));
    owned(object, rules.map(|rules| rules.root()), &claims, &[]).unwrap()
}

fn owned(value: &Value, of: Option<Type<'_>>, claims: &[Claim<'_>], key_names: &[String]) -> Option<Value> {
    let mut own = claims.iter().filter(|claim| claim.1).peekable();
    own.peek()?;
    let is_granular =
        of.is_some_and(Type::is_always_granular) || claims.iter().any(|claim| !claim.0.is_empty());
    if !is_container(value) || !is_granular {
        return own.any(|claim| claim.0.is_empty() || claim.0.contains_key(".")).then(|| value.clone());
    }
    if let Value::Array(elements) = value {
        let owned = |(index, element)| owned_element(index, element, of, claims);
        return Some(elements.iter().enumerate().filter_map(owned).collect());
    }
    let member = |(name, inner): (&String, &Value)| {
        if key_names.contains(name) {
            return Some((name.clone(), inner.clone()));
        }
        Some((
            name.clone(),
            owned(inner, of.and_then(|of| of.member(name)), &below(claims, "f:", |text| text == name), &[])?,
        ))
    };
    Some(value.as_object()?.iter().filter_map(member).collect())
}

fn owned_element(
    index: usize,
    element: &Value,
    list: Option<Type<'_>>,
    claims: &[Claim<'_>],
) -> Option<Value> {
    let rule = list.and_then(|list| list.definition().list.as_ref());
    let of = rule.and(list).map(Type::element);
    let mut defaulted = element.clone();
    if let (Some(Identity::Keys(keys)), Some(members)) =
        (rule.map(|rule| &rule.identity), defaulted.as_object_mut())
    {
        keys.iter().for_each(|(name, default)| _ = members.entry(name).or_insert(json!(default)));
    }
    let is_claimed = |claims: &[Claim<'_>]| claims.iter().any(|claim| claim.1);
    let by_index = below(claims, "i:", |text| text == index.to_string());
    if is_claimed(&by_index) {
        return owned(element, of, &by_index, &[]);
    }
    let keys = claims.iter().flat_map(|claim| claim.0.keys()).filter_map(|key| key.strip_prefix("k:"));
    let names: Vec<_> =
        keys.flat_map(|key| super::tree(key).as_object().unwrap().clone()).map(|(name, _)| name).collect();
    let field = |of: &Value, name| of.get(name).filter(|value| !value.is_null() && *value != "").cloned();
    let is_its_key =
        |text: &str| names.iter().all(|name| field(&super::tree(text), name) == field(&defaulted, name));
    let by_key = below(claims, "k:", is_its_key);
    if element.is_object() && is_claimed(&by_key) {
        return owned(element, of, &by_key, &names);
    }
    is_claimed(&below(claims, "v:", |text| super::tree(text) == *element)).then(|| element.clone())
}

fn below<'a>(claims: &[Claim<'a>], prefix: &str, matches: impl Fn(&str) -> bool) -> Vec<Claim<'a>> {
    let children = claims.iter().flat_map(|&(node, is_own)| node.iter().map(move |child| (child, is_own)));
    children
        .filter(|((key, _), _)| key.strip_prefix(prefix).is_some_and(&matches))
        .map(|((_, child), is_own)| (child.as_object().unwrap(), is_own))
        .collect()
}
