//! Filter paths. The first line is `A+B`, and the rest, if any, is the object to filter.

use kubecodec::schema::Schema;
use kubecodec::{FieldPath, Filter, Format, Object, Representation};
use serde_json::Value;

use crate::{encode, tree};

pub(crate) const POD: &str = r#"{"kind":"Pod","apiVersion":"v1","metadata":{"name":"web",
    "creationTimestamp":"2024-01-02T03:04:05Z","labels":{"a.b/c":"d","app":"web"}},
    "spec":{"containers":[{"name":"a","args":["x","y"],"ports":[{"containerPort":80}]},{"name":"b","tty":true}]},
    "status":{"conditions":[{"type":"Ready","status":"True"}]}}"#;

/// What every filter leaves.
pub(crate) const IDENTITY: [&[&str]; 6] = [
    &["apiVersion"],
    &["kind"],
    &["metadata", "name"],
    &["metadata", "namespace"],
    &["metadata", "uid"],
    &["metadata", "resourceVersion"],
];

/// The first line, and the object that follows it or else a Pod.
pub(crate) fn line_and_object(input: &[u8]) -> Option<(&str, Object)> {
    let text = str::from_utf8(input).ok()?;
    let (line, json) = text.split_once('\n').unwrap_or((text, POD));
    Some((line, Object::from_json(json.to_owned()).ok()?))
}

pub fn check(input: &[u8]) {
    let Some((line, object)) = line_and_object(input) else { return };
    let paths: Vec<FieldPath> = line.split('+').take(64).filter_map(|path| path.parse().ok()).collect();
    for path in &paths {
        assert_eq!(path.to_string().parse::<FieldPath>().ok().as_ref(), Some(path));
        assert_eq!(FieldPath::new(path.segments()).ok().as_ref(), Some(path));
    }
    let keeping = paths.iter().cloned().fold(Filter::new(), Filter::keep);
    if let Some((kept, whole)) = filtered(&object, keeping) {
        let named: Vec<Vec<_>> = paths.iter().map(|path| path.segments().collect()).collect();
        let wanted: Vec<_> = named.iter().map(Vec::as_slice).chain(IDENTITY).collect();
        tree::assert_same(&kept, &if paths.is_empty() { whole } else { keep(&whole, &wanted) });
    }
    let Ok(omitting) = paths.iter().cloned().try_fold(Filter::new(), Filter::omit) else { return };
    if let Some((left, mut expected)) = filtered(&object, omitting) {
        paths.iter().for_each(|path| remove(&mut expected, &path.segments().collect::<Vec<_>>()));
        tree::assert_same(&left, &expected);
    }
}

/// The object with and without `filter`, unless a repeated key makes its meaning unclear.
pub(crate) fn filtered(object: &Object, filter: Filter) -> Option<(Value, Value)> {
    let json = Representation::new(Format::Json);
    let protobuf = Representation::new(Format::Protobuf);
    if let Ok(stored) = encode::object(object, protobuf.clone()).and_then(Object::from_protobuf) {
        _ = encode::object(&stored, protobuf.with_filter(filter.clone()));
    }
    let part = encode::object(object, json.clone().with_filter(filter)).ok()?;
    tree::assert_well_formed(&part);
    let whole = encode::object(object, json).ok()?;
    // Unlike serde_json, serde_yaml refuses a repeated key.
    serde_json::from_slice::<serde_yaml::Value>(&whole).ok()?;
    let schema = Schema::builtin();
    let message = schema.kind(object.api_version().unwrap_or_default(), object.kind().unwrap_or_default());
    let is_resource = !matches!(object.kind(), Some("Status" | "Table"))
        && message.is_none_or(|message| schema[message].has_object_meta());
    tree::parse(&part).zip(tree::parse(&whole)).filter(|_| is_resource)
}

pub(crate) fn keep(value: &Value, paths: &[&[&str]]) -> Value {
    let member = |(name, inner): (&String, &Value)| {
        let below: Vec<_> = paths.iter().filter(|path| path[0] == name).map(|path| &path[1..]).collect();
        if below.iter().any(|path| path.is_empty()) {
            return Some((name.clone(), inner.clone()));
        }
        let leads_on = !below.is_empty() && (inner.is_object() || inner.is_array());
        leads_on.then(|| (name.clone(), keep(inner, &below)))
    };
    match value {
        Value::Array(elements) => elements.iter().map(|element| keep(element, paths)).collect(),
        Value::Object(members) => members.iter().filter_map(member).collect(),
        scalar => scalar.clone(),
    }
}

fn remove(value: &mut Value, path: &[&str]) {
    match (value, path) {
        (Value::Array(elements), _) => elements.iter_mut().for_each(|element| remove(element, path)),
        (Value::Object(members), [name]) => _ = members.remove(*name),
        (Value::Object(members), [name, rest @ ..]) => {
            members.get_mut(*name).into_iter().for_each(|member| remove(member, rest));
        }
        _ => {}
    }
}
