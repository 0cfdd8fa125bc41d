//! Makes up the next write of a history.

use serde_json::{Value, json};

use super::replay::Step;
use crate::random::Random;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub struct Author<'a> {
    pub random: Random,
    /// One of the fixture's kinds.
    pub kind: &'a Value,
    pub metadata: &'a Value,
    pub namespace: &'a str,
    pub name: String,
    /// How many managers there are besides kubectl. With many, updates pass their cap.
    pub managers: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Create,
    Update,
    Apply,
    Strategic,
    Merge,
    Json,
}

impl Author<'_> {
    pub fn next(&mut self, live: Option<&Value>) -> Step {
        use Verb::{Apply, Create, Json, Merge, Strategic, Update};
        let api_version = self.random.pick(self.kind["apiVersions"].as_array().unwrap());
        let subresources =
            self.kind["subresources"].as_array().filter(|_| live.is_some() && self.random.percent(25));
        let subresource = subresources.map(|names| self.random.pick(names));
        let subresource = subresource.as_ref().and_then(Value::as_str).unwrap_or_default();
        let mut manager = format!("m{}", self.random.below(self.managers));
        let mut verb = match live {
            None => self.random.pick(&[Create, Apply]),
            Some(_) if self.managers > 10 => self.random.pick(&[Merge, Merge, Merge, Merge, Update, Apply]),
            Some(_) => self.random.pick(&[Apply, Apply, Apply, Apply, Update, Strategic, Merge, Json]),
        };
        // kube-apiserver fails at any apply to the scale of a custom kind, and takes no strategic patch for one.
        let is_futile =
            verb == Apply && subresource == "scale" || verb == Strategic && self.random.percent(80);
        if is_futile && !self.kind["definition"].is_null() {
            verb = Merge;
        }
        let sample = self.sample(&api_version);
        let mut body = match (verb, live) {
            (_, Some(live)) if subresource == "scale" => self.scale(verb, live),
            (Update, Some(live)) => self.update(live, &sample),
            (Json, Some(live)) => self.operations(live, &sample),
            (Merge, Some(_)) if subresource.is_empty() && self.random.percent(25) => {
                client_side_apply(sample)
            }
            (Merge | Strategic, Some(live)) => self.partial(verb, live, sample),
            (Apply, Some(live)) if self.random.percent(15) => self.partial(verb, live, sample),
            _ => sample,
        };
        if self.managers > 10 && verb == Merge && subresource.is_empty() {
            body["metadata"]["labels"] = json!({&manager: "here"});
        }
        if verb == Apply && self.random.percent(30) {
            manager = "kubectl".into();
        }
        let mut text = body.to_string();
        if body.is_object() && subresource != "scale" && self.random.percent(15) {
            text = self.spoil(body);
        }

        let mut query = format!("fieldManager={manager}");
        if verb == Apply && self.random.percent(35) {
            query += "&force=true";
        }
        if self.random.percent(20) {
            query += "&fieldValidation=Strict";
        }
        let (method, content_type) = match verb {
            Create => ("POST", "json"),
            Update => ("PUT", "json"),
            Apply => ("PATCH", "apply-patch+yaml"),
            Strategic => ("PATCH", "strategic-merge-patch+json"),
            Merge => ("PATCH", "merge-patch+json"),
            Json => ("PATCH", "json-patch+json"),
        };
        let api_version = api_version.as_str().unwrap();
        let root = if api_version.contains('/') { "apis" } else { "api" };
        let plural = self.kind["plural"].as_str().unwrap();
        let name = if verb == Create { "" } else { &self.name };
        let path =
            format!("/{root}/{api_version}/namespaces/{}/{plural}/{name}/{subresource}", self.namespace);
        Step {
            method: method.into(),
            uri: format!("{}?{query}", path.trim_end_matches('/')),
            content_type: format!("application/{content_type}"),
            body: text,
            ..Step::default()
        }
    }

    fn sample(&mut self, api_version: &Value) -> Value {
        let mut object = self.random.sample(&self.kind["object"]);
        object["apiVersion"] = api_version.clone();
        object["kind"] = self.kind["kind"].clone();
        object["metadata"] = self.random.sample(self.metadata);
        object["metadata"]["name"] = self.name.clone().into();
        object
    }

    fn scale(&mut self, verb: Verb, live: &Value) -> Value {
        let spec = self.random.pick(&[
            json!({"replicas": 0}),
            json!({"replicas": 3}),
            json!({"replicas": 4}),
            json!({"replicas": -1}),
            json!({}),
        ]);
        let mut scale = json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": self.name}, "spec": spec});
        if self.random.percent(30) {
            scale["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
        }
        if verb == Verb::Json { json!([{"op": "add", "path": "/spec", "value": spec}]) } else { scale }
    }

    /// The live object with some parts of `sample`, and with managedFields in one of the ways that count.
    fn update(&mut self, live: &Value, sample: &Value) -> Value {
        let mut object = live.clone();
        object["apiVersion"] = sample["apiVersion"].clone();
        for _ in 0..self.random.below(4) {
            let pointer = self.random.pointer(sample);
            if let (Some(part), Some(place)) = (sample.pointer(&pointer), object.pointer_mut(&pointer)) {
                *place = part.clone();
            }
        }
        let entries = &mut object["metadata"]["managedFields"];
        match self.random.below(14) {
            0..=3 => *entries = Value::Null,
            4 => *entries = json!([]),
            5 => *entries = json!([{}]),
            6 => *entries = json!([{}, {}]),
            7 if entries.is_array() => entries[0]["apiVersion"] = "elsewhere.example.com/v9".into(),
            8 if entries.is_array() => entries[0]["fieldsV1"] = json!({"broken": {}}),
            _ => {
                for entry in entries.as_array_mut().into_iter().flatten() {
                    entry["time"] = format!("2020-01-0{}T00:00:00Z", 1 + self.random.below(9)).into();
                }
            }
        }
        object
    }

    fn partial(&mut self, verb: Verb, live: &Value, mut patch: Value) -> Value {
        if verb == Verb::Strategic && self.random.percent(50) {
            let mut directives = self.kind["directives"].as_array().cloned().unwrap_or_default();
            directives
                .push(json!({"metadata": {"$deleteFromPrimitiveList/finalizers": ["example.com/dry"]}}));
            directives.push(json!({"metadata": {"labels": {"$patch": "replace", "tier": "new"}}}));
            directives.push(json!({"metadata": {"labels": {"$patch": "unheard-of"}}}));
            return self.random.pick(&directives);
        }
        let pointer = self.random.pointer(live);
        let is_member = !pointer.ends_with(|last: char| last.is_ascii_digit());
        if let Some(place) = patch.pointer_mut(&pointer).filter(|_| is_member) {
            place.take();
        }
        patch
    }

    fn operations(&mut self, live: &Value, sample: &Value) -> Value {
        let operation = |_| {
            let (path, added) = (self.random.pointer(live), self.random.pointer(sample));
            match self.random.below(8) {
                0 | 1 => json!({"op": "remove", "path": path}),
                2 | 3 => json!({"op": "add", "path": added, "value": sample.pointer(&added)}),
                // kube-apiserver compares the spelling, and escapes these.
                4 if !json!(live.pointer(&path)).to_string().contains(['<', '&']) => {
                    json!({"op": "test", "path": path, "value": live.pointer(&path)})
                }
                4 | 5 => json!({"op": "test", "path": path, "value": "something else"}),
                6 => json!({"op": "copy", "from": path, "path": path}),
                _ => json!({"op": "remove", "path": "/metadata/managedFields"}),
            }
        };
        (0..2).map(operation).collect()
    }

    /// One of the mistakes that clients make.
    fn spoil(&mut self, mut body: Value) -> String {
        let (pointer, is_update) = (self.random.pointer(&body), !body["metadata"]["uid"].is_null());
        match (self.random.below(13), body.pointer_mut(&pointer)) {
            (0..=4, Some(Value::Array(elements))) if !elements.is_empty() => {
                elements.push(elements[0].clone())
            }
            (0..=1, Some(Value::Object(members))) if !pointer.starts_with("/metadata") => {
                _ = members.insert("unheardOf".into(), "x".into())
            }
            (0..=4, Some(place)) => *place = if place.is_string() { json!([true]) } else { "text".into() },
            (5, _) if is_update => body["metadata"]["resourceVersion"] = "1".into(),
            (6, _) => body["metadata"]["uid"] = "another".into(),
            (7, _) if is_update => body["metadata"]["name"] = "another".into(),
            (8, _) => body["metadata"]["namespace"] = "another".into(),
            (9, _) => body["metadata"]["managedFields"] = json!([]),
            (10, _) => body["metadata"]["unheardOf"] = true.into(),
            (11, _) => body["metadata"]["labels"] = json!({"not a key": "x"}),
            _ => return body.to_string().trim_end_matches('}').to_owned(),
        }
        body.to_string()
    }
}

/// The patch of a `kubectl apply` without `--server-side`, as far as it adds.
fn client_side_apply(configuration: Value) -> Value {
    let mut patch = configuration.clone();
    patch["metadata"]["annotations"][LAST_APPLIED] = format!("{configuration}\n").into();
    patch
}
