//! Random values from the fixture's patterns.

use serde_json::{Value, json};

use crate::random::Random;

impl Random {
    pub fn sample(&mut self, pattern: &Value) -> Value {
        match pattern {
            Value::Object(members) if members.contains_key("$any") => {
                self.pick(members["$any"].as_array().unwrap())
            }
            Value::Object(members) if members.contains_key("$all") => members["$all"].clone(),
            Value::Object(members) => {
                let mut sample = json!({});
                for (key, part) in members {
                    if key.ends_with('!') || self.percent(55) {
                        sample[key.trim_end_matches('!')] = self.sample(part);
                    }
                }
                sample
            }
            Value::Array(elements) => {
                let mut sample = Vec::new();
                for element in elements {
                    if self.percent(65) {
                        sample.insert(self.below(sample.len() + 1), self.sample(element));
                    }
                }
                sample.into()
            }
            scalar => scalar.clone(),
        }
    }

    /// The JSON pointer of a part of `object` that a client may choose.
    pub fn pointer(&mut self, object: &Value) -> String {
        let mut pointers = vec!["/metadata/labels".to_owned()];
        list_pointers(object, "", &mut pointers);
        let is_free = |pointer: &String| match pointer.strip_prefix("/metadata") {
            Some(rest) => {
                ["/labels", "/annotations", "/finalizers"].iter().any(|name| rest.starts_with(name))
            }
            None => pointer != "/apiVersion" && pointer != "/kind",
        };
        pointers.retain(is_free);
        self.pick(&pointers)
    }
}

fn list_pointers(value: &Value, prefix: &str, pointers: &mut Vec<String>) {
    let members =
        value.as_object().into_iter().flatten().map(|(key, member)| (key.replace('/', "~1"), member));
    let elements = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, element)| (index.to_string(), element));
    for (step, part) in members.chain(elements) {
        pointers.push(format!("{prefix}/{step}"));
        list_pointers(part, &format!("{prefix}/{step}"), pointers);
    }
}
