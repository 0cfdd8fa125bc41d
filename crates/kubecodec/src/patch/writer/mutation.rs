//! The two ways in which a MutatingAdmissionPolicy changes an object.

use http::StatusCode;
use serde_json::Value;

use super::Writer;
use crate::fieldset::rules::{Form, Type};
use crate::format::json::tree;
use crate::object::{Reason, Status};
use crate::patch::fields::{Repeats, check, merge};
use crate::patch::json::{is_failed_test, json_patch};

impl Writer {
    /// `object` with an apply configuration merged in by the kind's schema, and then defaulted. Nothing is
    /// removed, and no owner is recorded.
    ///
    /// # Errors
    /// 422 if either does not fit the schema, or if the configuration has an atomic list, map or struct.
    pub fn mutate_by_configuration(&self, object: &Value, mut configuration: Value) -> Result<Value, Status> {
        let failure = |why: String| refusal(format!("error applying patch: {why}"));
        if let Some(members) = configuration.as_object_mut() {
            members.insert("apiVersion".into(), self.kind.api_version().into());
            members.insert("kind".into(), self.kind.type_meta().kind().into());
        }
        let root = self.kind.root();
        check(root, &configuration, Repeats::Refused)
            .map_err(|misfit| failure(format!("failed to convert patch object to typed object: {misfit}")))?;
        let mut atomic = Vec::new();
        find_atomic(root, &configuration, "", &mut atomic);
        if !atomic.is_empty() {
            let why = "invalid ApplyConfiguration: may not mutate atomic arrays, maps or structs";
            return Err(failure(format!("{why}: {}", atomic.join(", "))));
        }
        check(root, object, Repeats::Allowed).map_err(|misfit| {
            failure(format!("failed to convert original object to typed object: {misfit}"))
        })?;
        self.settled(merge(root, object.clone(), &configuration)).map_err(failure)
    }

    /// `object` after a JSON patch, and then defaulted. If a `test` does not hold, it is unchanged.
    ///
    /// # Errors
    /// 422 if the patch cannot be carried out, and 500 if the result is not an object of the kind.
    pub fn mutate_by_json_patch(&self, object: &Value, patch: &Value) -> Result<Value, Status> {
        match json_patch(object.clone(), patch, self.kind.codec().limits.request_body(), tree::MAX_DEPTH) {
            Ok(patched) => self.settled(patched).map_err(Status::internal),
            Err(failure) if is_failed_test(&failure) => Ok(object.clone()),
            Err(failure) => Err(refusal(format!("JSON Patch: {}", failure.message()))),
        }
    }

    /// As the next policy is to see it. A custom resource is pruned only after the last.
    fn settled(&self, mut object: Value) -> Result<Value, String> {
        if !object.is_object() {
            return Err(format!("the result is {}, not an object", tree::kind(&object).described()));
        }
        if self.kind.has_go_type() {
            let mut unknown = Vec::new();
            object = self.kind.decoder.decode(object, &mut unknown).map_err(|error| error.to_string())?.value;
            if !unknown.is_empty() {
                let faults = Vec::from_iter(unknown.iter().map(|path| format!("unknown field {path:?}")));
                return Err(format!("strict decoding error: {}", faults.join(", ")));
            }
        }
        self.apply_defaults(&mut object).map_err(|failure| failure.message().to_owned())?;
        Ok(object)
    }
}

fn refusal(message: String) -> Status {
    Status::new(StatusCode::UNPROCESSABLE_ENTITY, Reason::Invalid, message)
}

/// Go's `findAtomics`, which does not look into the entries of a map.
fn find_atomic(value_type: Type<'_>, value: &Value, path: &str, found: &mut Vec<String>) {
    const MOST_SHOWN: usize = 100;
    if found.len() >= MOST_SHOWN {
        return;
    }
    match (value_type.form_of(value), value) {
        (Form::Map(map), Value::Object(members)) => {
            found.extend(map.is_atomic.then(|| path.to_owned()));
            for (name, member) in tree::sorted(members).filter(|(name, _)| value_type.declares(name)) {
                find_atomic(value_type.member_or_atomic(name), member, &format!("{path}.{name}"), found);
            }
        }
        (Form::List(list), Value::Array(elements)) => {
            found.extend(list.is_atomic().then(|| path.to_owned()));
            for (index, element) in elements.iter().enumerate() {
                find_atomic(value_type.element(), element, &format!("{path}[{index}]"), found);
            }
        }
        _ => {}
    }
}
