//! One write and kube-apiserver's answer, and whether ours agrees. The end-to-end tests use this too.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use kubecodec::patch::{Writer, Written};
use kubecodec::{Object, Resource, ResourcePath, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Adds what a server knows of its built-in kinds.
type Rules = fn(Writer) -> Writer;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Step {
    pub method: String,
    pub uri: String,
    pub content_type: String,
    pub body: String,
    pub code: u16,
    /// The body of a failure, or of a write to `scale`.
    pub answer: Value,
    /// The object after a write that succeeded, as the server's own text.
    pub stored: Option<String>,
    /// The seconds since 1970 in which the request began and ended.
    pub seconds: [u64; 2],
}

#[derive(Debug, Serialize, Deserialize)]
pub struct History {
    pub definition: Option<Value>,
    pub steps: Vec<Step>,
}

impl History {
    /// Each step starts from the server's object, so one difference does not hide the next.
    pub async fn differences(&self, builtin_rules: Rules) -> Vec<String> {
        let (mut live, mut differences) = (None, Vec::new());
        for step in &self.steps {
            // The server's second decides which updates are the oldest, and a request can span several.
            let mut outcome = Ok(());
            for second in step.seconds[0]..=step.seconds[1] {
                outcome = step.check(self.definition.as_ref(), builtin_rules, live, second).await;
                if outcome.is_ok() {
                    break;
                }
            }
            if let Err(difference) = outcome {
                let (live, Step { method, uri, content_type, body, .. }) = (live.unwrap_or("none"), step);
                differences
                    .push(format!("{difference}\n  {method} {uri} {content_type}\n  {body}\n  live: {live}"));
            }
            live = step.stored.as_deref().or(live);
        }
        differences
    }
}

impl Step {
    async fn check(
        &self,
        definition: Option<&Value>,
        rules: Rules,
        live: Option<&str>,
        second: u64,
    ) -> Result<(), String> {
        let request = http::Request::builder().method(&*self.method).uri(&self.uri);
        let (head, body) =
            request.header("content-type", &self.content_type).body(self.body.clone()).unwrap().into_parts();
        let (resource, writer) = describe(definition, rules, &ResourcePath::parse(head.uri.path()).unwrap());
        let live = live.map(|live| Object::from_json(live.to_owned()).unwrap());
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
        let write =
            async { writer.write(live.as_ref(), &resource.receive(&head, body).await?.write()?, now) };
        match (write.await, &self.stored) {
            (Ok(written), Some(stored)) => self.check_object(&writer, live.as_ref(), &written, stored),
            (Err(status), None) if status.code() == self.code => {
                self.check_failure(&status, definition.is_some())
            }
            // What is valid in a built-in kind is for its author to say.
            (Ok(_), None) if definition.is_none() && self.is_refused_by_validation() => Ok(()),
            (ours, _) => Err(format!("ours: {ours:?}\ntheirs: {} {}", self.code, self.answer["message"])),
        }
    }

    fn causes(&self) -> impl Iterator<Item = [&str; 3]> {
        let causes = self.answer["details"]["causes"].as_array().into_iter().flatten();
        causes
            .map(|cause| ["field", "reason", "message"].map(|name| cause[name].as_str().unwrap_or_default()))
    }

    fn is_refused_by_validation(&self) -> bool {
        let is_ours = |field: &str| {
            ["patch", "metadata.uid", "metadata.resourceVersion", "metadata.labels"].contains(&field)
        };
        self.code == 422 && self.causes().next().is_some() && !self.causes().any(|[field, ..]| is_ours(field))
    }

    fn check_failure(&self, status: &Status, is_custom: bool) -> Result<(), String> {
        let is_conflict = self.causes().any(|[_, reason, _]| reason == "FieldManagerConflict");
        if !(is_conflict || self.code == 422 && is_custom) {
            return Ok(());
        }
        let sorted = |causes: Vec<[&str; 3]>| {
            let mut causes: Vec<_> =
                causes.iter().map(|cause| cause[..2 + usize::from(is_conflict)].join(" ")).collect();
            causes.sort();
            causes.dedup();
            json!(causes)
        };
        let ours = status.causes().iter().map(|cause| [cause.field(), cause.reason(), cause.message()]);
        same(&sorted(ours.collect()), &sorted(self.causes().collect()), "causes")?;
        if is_conflict { same(&status.message().into(), &self.answer["message"], "message") } else { Ok(()) }
    }

    fn check_object(
        &self,
        writer: &Writer,
        live: Option<&Object>,
        written: &Written,
        stored: &str,
    ) -> Result<(), String> {
        let tree = |object: &Object| serde_json::from_slice::<Value>(&object.to_json().unwrap()).unwrap();
        let (ours, theirs) = (tree(written.object()), serde_json::from_str::<Value>(stored).unwrap());
        let is_scale = self.answer["kind"] == "Scale";
        if is_scale {
            let scale = writer.scale(&Object::from_json(stored.to_owned()).unwrap()).unwrap();
            same(&tree(&scale), &self.answer, "Scale")?;
        }
        // A write to scale that changes nothing makes kube-apiserver split the entry of an update in two.
        let entries = theirs["metadata"]["managedFields"].as_array().map_or(&[][..], Vec::as_slice);
        if entries.iter().map(id).collect::<HashSet<_>>().len() < entries.len() {
            return same(&ours["spec"], &theirs["spec"], ".spec");
        }
        // Where only a time would change, and with it the order of entries, kube-apiserver writes all the same.
        let is_unchanged = live.is_some_and(|live| comparable(&tree(live), 0) == comparable(&theirs, 0));
        let recent = if is_unchanged { 0 } else { self.seconds[0] };
        same(&comparable(&ours, recent), &comparable(&theirs, recent), "")?;
        same(&written.is_changed().into(), &(!is_unchanged).into(), "is_changed")?;
        // After a write to scale, it sorts the keys of FieldsV1 as text.
        if is_unchanged || is_scale || self.seconds[0] != self.seconds[1] {
            return Ok(());
        }
        let without_identity = |text: &str, object: &Value| {
            let member = |name| format!(r#""{name}":{}"#, object["metadata"][name]);
            let cut = |text: String, name| text.replace(&format!(",{}", member(name)), "");
            Value::from(["uid", "resourceVersion"].into_iter().fold(text.trim_end().to_owned(), cut))
        };
        let text = written.object().to_json().unwrap();
        same(
            &without_identity(std::str::from_utf8(&text).unwrap(), &ours),
            &without_identity(stored, &theirs),
            "bytes",
        )
    }
}

/// Without what the storage chooses, with all times from `recent` on alike, and with the entries sorted.
fn comparable(object: &Value, recent: u64) -> Value {
    let mut object = object.clone();
    object["apiVersion"].take();
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.retain(|name, _| name != "uid" && name != "resourceVersion");
    let blur = |time: &mut Value| {
        let seconds = time.as_str().map(|time| time.parse::<jiff::Timestamp>().unwrap().as_second());
        if recent == 0 || seconds.is_some_and(|seconds| seconds >= recent as i64) {
            *time = "recent".into();
        }
    };
    metadata.get_mut("creationTimestamp").map(blur);
    if let Some(Value::Array(entries)) = metadata.get_mut("managedFields") {
        entries.iter_mut().for_each(|entry| blur(&mut entry["time"]));
        entries.sort_by_key(id);
    }
    object
}

fn id(entry: &Value) -> [String; 4] {
    ["manager", "operation", "apiVersion", "subresource"].map(|name| entry[name].to_string())
}

fn same(ours: &Value, theirs: &Value, path: &str) -> Result<(), String> {
    match (ours, theirs) {
        _ if ours == theirs => Ok(()),
        (Value::Object(left), Value::Object(right))
            if left.len() == right.len() && left.keys().all(|key| right.contains_key(key)) =>
        {
            left.iter().try_for_each(|(key, ours)| same(ours, &right[key], &format!("{path}.{key}")))
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => (0..left.len())
            .try_for_each(|index| same(&left[index], &right[index], &format!("{path}[{index}]"))),
        _ => Err(format!("{path}\n  ours:   {ours}\n  theirs: {theirs}")),
    }
}

fn describe(definition: Option<&Value>, builtin_rules: Rules, path: &ResourcePath) -> (Resource, Writer) {
    let Some(definition) = definition else {
        let resource = Resource::builtin(path.group(), path.version(), path.resource()).unwrap().build();
        return (resource.clone(), builtin_rules(resource.writer()));
    };
    let versions = Resource::from_crd(definition).unwrap();
    let resource = versions.iter().find(|resource| resource.version() == path.version()).unwrap();
    (resource.clone(), resource.writer().with_versions(versions.iter().map(Resource::writer)))
}

/// Those of kube-apiserver's defaults that the histories can meet.
pub fn with_deployment_defaults(writer: Writer) -> Writer {
    writer.with_defaults(deployment_defaults)
}

fn deployment_defaults(object: &mut Value) {
    fn fill(value: &mut Value, defaults: &Value) {
        for (name, default) in defaults.as_object().unwrap() {
            if value[name].is_null() {
                value[name] = default.clone();
            }
        }
    }
    if object["kind"] != "Deployment" {
        return;
    }
    let spec = &mut object["spec"];
    fill(spec, &json!({"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600}));
    fill(&mut spec["strategy"], &json!({"type": "RollingUpdate"}));
    if spec["strategy"]["type"] == "RollingUpdate" {
        fill(&mut spec["strategy"]["rollingUpdate"], &json!({"maxSurge": "25%", "maxUnavailable": "25%"}));
    }
    let pod = &mut spec["template"]["spec"];
    fill(pod, &json!({"restartPolicy": "Always", "dnsPolicy": "ClusterFirst", "securityContext": {}}));
    fill(pod, &json!({"terminationGracePeriodSeconds": 30, "schedulerName": "default-scheduler"}));
    for container in pod.get_mut("containers").and_then(Value::as_array_mut).into_iter().flatten() {
        fill(
            container,
            &json!({"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}),
        );
        let policy = if container["image"].as_str().is_some_and(|image| !image.contains(':')) {
            "Always"
        } else {
            "IfNotPresent"
        };
        fill(container, &json!({"imagePullPolicy": policy}));
    }
    for volume in pod.get_mut("volumes").and_then(Value::as_array_mut).into_iter().flatten() {
        if volume.as_object().is_some_and(|volume| volume.keys().all(|key| key == "name")) {
            volume["emptyDir"] = json!({});
        }
    }
}
