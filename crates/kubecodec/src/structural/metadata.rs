//! The rules of ObjectMeta, in the order of apimachinery's `ValidateObjectMetaAccessor`.

use kubecodec_schema::NameRule;
use serde_json::Value;

use super::cause::{self, Causes, json};
use crate::format::go::name_faults::{label_key_faults, label_value_faults, name_faults, prefix_faults};
use crate::format::json::tree::{Location, sorted};
use crate::object::Cause;

/// Of all keys and values together.
pub(crate) const MAX_ANNOTATION_BYTES: usize = 256 << 10;
/// In the order of Go's struct.
const OWNER_FIELDS: [&str; 6] = ["apiVersion", "kind", "name", "uid", "controller", "blockOwnerDeletion"];

/// What is wrong with the coerced metadata of a whole object, whose name must follow `rule`.
pub(crate) fn metadata_faults(metadata: &Value, rule: NameRule) -> Vec<Cause> {
    let mut causes = Causes::default();
    validate(metadata, rule, &Location::Root.field("metadata"), &mut causes);
    causes.into_list()
}

/// The metadata has been coerced, so what is there has the right type.
pub(super) fn validate(metadata: &Value, rule: NameRule, place: &Location<'_>, causes: &mut Causes) {
    let mut report = Report { place, causes };
    report.check_names(metadata, rule);
    if metadata["generation"].as_i64().is_some_and(i64::is_negative) {
        report.invalid("generation", &metadata["generation"], "must be greater than or equal to 0");
    }
    for (key, value) in entries(&metadata["labels"]) {
        report.check_text("labels", key, label_key_faults);
        report.check_text("labels", text(value), label_value_faults);
    }
    report.check_annotations(&metadata["annotations"]);
    report.check_owners(elements(&metadata["ownerReferences"]));
    report.check_finalizers(&metadata["finalizers"]);
}

struct Report<'a> {
    place: &'a Location<'a>,
    causes: &'a mut Causes,
}

impl Report<'_> {
    fn invalid(&mut self, field: &str, value: &Value, detail: &str) {
        if !self.causes.is_full() {
            self.causes.push(cause::invalid(self.place.field(field), value, detail));
        }
    }

    fn check_text(&mut self, field: &str, text: &str, faults_of: impl Fn(&str) -> Vec<String>) {
        for fault in faults_of(text) {
            self.invalid(field, &text.into(), &fault);
        }
    }

    fn check_names(&mut self, metadata: &Value, rule: NameRule) {
        let stated = |field: &str| metadata[field].as_str().filter(|text| !text.is_empty());
        if let Some(prefix) = stated("generateName") {
            self.check_text("generateName", prefix, |prefix| prefix_faults(rule, prefix));
        }
        for (field, rule) in [("name", rule), ("namespace", NameRule::Label)] {
            if let Some(name) = stated(field) {
                self.check_text(field, name, |name| name_faults(rule, name));
            }
        }
    }

    fn check_annotations(&mut self, annotations: &Value) {
        let mut bytes = 0;
        for (key, value) in entries(annotations) {
            self.check_text("annotations", key, |key| label_key_faults(&key.to_lowercase()));
            bytes += key.len() + text(value).len();
        }
        if bytes > MAX_ANNOTATION_BYTES {
            let field = self.place.field("annotations").to_string();
            self.causes.push(Cause::too_long(field, MAX_ANNOTATION_BYTES));
        }
    }

    fn check_owners(&mut self, owners: &[Value]) {
        for owner in owners {
            let api_version = text(&owner["apiVersion"]);
            let version = api_version.split_once('/').map_or(api_version, |(_, version)| version);
            if version.is_empty() || version.contains('/') {
                self.invalid("ownerReferences.apiVersion", &owner["apiVersion"], "version must not be empty");
            }
            for field in ["kind", "name", "uid"].into_iter().filter(|&field| owner[field] == "") {
                self.invalid(&format!("ownerReferences.{field}"), &owner[field], "must not be empty");
            }
            if api_version == "v1" && owner["kind"] == "Event" {
                self.invalid_owners(&owner_json(owner), "/v1, Kind=Event is disallowed from being an owner");
            }
        }
        if owners.iter().filter(|owner| owner["controller"] == true).count() > 1 {
            let all = format!("[{}]", Vec::from_iter(owners.iter().map(owner_json)).join(","));
            self.invalid_owners(&all, "Only one reference can have Controller set to true");
        }
    }

    fn invalid_owners(&mut self, shown: &str, detail: &str) {
        let field = self.place.field("ownerReferences").to_string();
        self.causes.push(Cause::invalid(field, shown).with_detail(detail));
    }

    fn check_finalizers(&mut self, finalizers: &Value) {
        for finalizer in elements(finalizers) {
            self.check_text("finalizers", text(finalizer), label_key_faults);
        }
        let has = |name: &str| elements(finalizers).iter().any(|finalizer| finalizer == name);
        if has("orphan") && has("foregroundDeletion") {
            self.invalid(
                "finalizers",
                finalizers,
                "finalizer orphan and foregroundDeletion cannot be both set",
            );
        }
    }
}

fn owner_json(owner: &Value) -> String {
    let member = |name: &&str| Some(format!("\"{name}\":{}", json(owner.get(name)?)));
    format!("{{{}}}", Vec::from_iter(OWNER_FIELDS.iter().filter_map(member)).join(","))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flat_map(sorted)
}
