//! Built-in objects that are changed at random get the same verdicts from both servers.
//!
//! `VERDICTS_SEED` picks other changes, and `VERDICTS_COUNT` is their number for each way to write an object.

use std::collections::BTreeSet;

use http::Method;
use kubecodec::Format;
use kubecodec_e2e::{Cluster, Raw, project_path};
use serde_json::{Value, json};

use super::{send, start, succeed};
use crate::compare::value;
use crate::random::Random;
use crate::requests::collection_of;

const CHOSEN: &str = "uid controller-uid batch.kubernetes.io/controller-uid resourceVersion creationTimestamp time \
    lastTransitionTime lastPhaseTransitionTime clusterIP clusterIPs nodePort healthCheckNodePort username groups";
const WORDS: &str = "other Not_Valid! a.b a/b /a/../b * 1a 0 -1 1500m 3Gi 30% 192.0.2.77 2001:db8::7 Always Never \
    OnFailure None Local UDP Exists NotIn NoExecute Exact Recreate OnDelete NodePort ExternalName Block False";

#[tokio::test]
async fn changed_objects_get_the_verdicts_of_kube_apiserver() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    // Its own, since it has no controllers to change the stored objects.
    let cluster = Cluster::start(&[]).await;
    let server = start(&[]).await;
    let mut trial = Trial {
        servers: [cluster.raw(), Raw::from_url(server.url())],
        random: Random(setting("VERDICTS_SEED", 0)),
        count: setting("VERDICTS_COUNT", 12),
        differences: Vec::new(),
    };
    trial.create("/api/v1/namespaces", &json!({"metadata": {"name": "verdicts"}})).await;
    let yaml = std::fs::read(project_path("e2e/fixtures/verdicts.yaml")).unwrap();
    for object in value(&yaml.into(), Format::Yaml)["items"].as_array().unwrap() {
        trial.write_in_every_way(object.clone()).await;
    }
    assert!(trial.differences.is_empty(), "{}", trial.differences.join("\n"));
}

struct Trial {
    /// kube-apiserver, and then ours.
    servers: [Raw; 2],
    random: Random,
    count: u64,
    differences: Vec<String>,
}

impl Trial {
    async fn write_in_every_way(&mut self, mut object: Value) {
        let subresources = object.as_object_mut().unwrap().remove("subresources").unwrap_or(json!({}));
        let collection = collection_of(&object, "verdicts").unwrap();
        let item = format!("{collection}/{}", object["metadata"]["name"].as_str().unwrap());
        self.compare(Method::POST, &collection, [object.clone(), object.clone()], &object).await;
        let stored = self.create(&collection, &object).await;
        self.compare(Method::PUT, &item, stored.clone(), &stored[0]).await;
        for (name, part) in subresources.as_object().unwrap() {
            let path = format!("{item}/{name}");
            if part["kind"].is_string() {
                self.compare(Method::POST, &path, [part.clone(), part.clone()], part).await;
            } else {
                let [theirs, ours] = &self.servers;
                let bodies = [patched(theirs, &path, part).await, patched(ours, &path, part).await];
                self.compare(Method::PUT, &path, bodies, part).await;
            }
        }
    }

    async fn create(&self, path: &str, object: &Value) -> [Value; 2] {
        let [theirs, ours] = &self.servers;
        [succeed(theirs, Method::POST, path, object).await, succeed(ours, Method::POST, path, object).await]
    }

    /// Sends each server its body in dry runs: as it is, and then with a change to a field that `part` has.
    async fn compare(&mut self, method: Method, path: &str, bodies: [Value; 2], part: &Value) {
        let mut places = Vec::new();
        collect_places(part, "", &mut places);
        let dry_run = format!("{path}?dryRun=All");
        for round in 0..=self.count {
            let place = self.random.pick(&places);
            let change = match bodies[0].pointer(&place) {
                Some(old) if round > 0 => Change::of(old, &mut self.random),
                _ => Change::Keep,
            };
            let mut verdicts = Vec::new();
            for (server, mut body) in self.servers.iter().zip(bodies.clone()) {
                change.apply(&mut body, &place);
                let (code, mut answer) = send(server, method.clone(), &dry_run, &body).await;
                // kube-apiserver records no owner for these, and only its user has a uid.
                if answer["kind"] == "CertificateSigningRequest" {
                    answer["metadata"]["managedFields"] = Value::Null;
                    answer["spec"]["uid"] = Value::Null;
                }
                verdicts.push((code, answer));
            }
            if let Some(difference) = difference(&verdicts[0], &verdicts[1]) {
                self.differences.push(format!("{method} {path}, {change:?} at {place}: {difference}"));
            }
        }
    }
}

async fn patched(raw: &Raw, path: &str, patch: &Value) -> Value {
    let headers = [("content-type", "application/strategic-merge-patch+json")];
    let response = raw.send(Method::PATCH, &format!("{path}?dryRun=All"), &headers, patch.to_string()).await;
    assert_eq!(response.status(), 200, "{path}: {:?}", response.body());
    serde_json::from_slice(response.body()).unwrap()
}

fn is_chosen(name: &str) -> bool {
    CHOSEN.split_whitespace().any(|chosen| chosen == name)
}

/// The JSON pointers of all that a client may change.
fn collect_places(value: &Value, place: &str, places: &mut Vec<String>) {
    let members = value.as_object().into_iter().flatten().map(|(name, member)| (name.clone(), member));
    let elements = value.as_array().into_iter().flatten().enumerate();
    for (name, inner) in members.chain(elements.map(|(index, element)| (index.to_string(), element))) {
        let place = format!("{place}/{}", name.replace('/', "~1"));
        let is_fixed = matches!(&*place, "/apiVersion" | "/kind" | "/metadata/managedFields");
        if !is_fixed && !is_chosen(&name) {
            collect_places(inner, &place, places);
            places.extend((place != "/metadata").then_some(place));
        }
    }
}

#[derive(Debug)]
enum Change {
    Keep,
    LeaveOut,
    RepeatElement,
    Set(Value),
}

impl Change {
    fn of(old: &Value, random: &mut Random) -> Self {
        match old {
            _ if random.one_in(4) => Self::LeaveOut,
            Value::Array(_) => Self::RepeatElement,
            Value::Bool(flag) => Self::Set(json!(!flag)),
            Value::Number(_) => Self::Set(json!(random.pick(&[-1, 0, 1, 2, 101, 70_000]))),
            Value::String(_) if random.one_in(5) => Self::Set(json!("a".repeat(random.pick(&[0, 64, 254])))),
            Value::String(_) => Self::Set(json!(random.pick(&Vec::from_iter(WORDS.split_whitespace())))),
            _ => Self::Set(json!({})),
        }
    }

    fn apply(&self, body: &mut Value, place: &str) {
        let (parent, name) = place.rsplit_once('/').unwrap();
        match self {
            Self::Keep => {}
            Self::Set(new) => *body.pointer_mut(place).unwrap() = new.clone(),
            Self::RepeatElement => {
                let list = body.pointer_mut(place).unwrap().as_array_mut().unwrap();
                list.extend(list.first().cloned());
            }
            Self::LeaveOut => match body.pointer_mut(parent).unwrap() {
                // Go tells an empty list from none, and we do not.
                Value::Array(list) if list.len() == 1 => self.apply(body, parent),
                Value::Array(list) => drop(list.remove(name.parse().unwrap())),
                members => drop(members.as_object_mut().unwrap().remove(&name.replace("~1", "/"))),
            },
        }
    }
}

/// One cause in common is enough, since kube-apiserver adds those that follow from others.
fn difference((code, theirs): &(u16, Value), (our_code, ours): &(u16, Value)) -> Option<String> {
    if code != our_code {
        return Some(format!("theirs {code} {}, ours {our_code} {}", theirs["message"], ours["message"]));
    }
    let facts = if *code < 300 { leaves } else { causes };
    let (theirs, ours) = (facts(theirs), facts(ours));
    let agree = if *code < 300 { theirs == ours } else { theirs.is_empty() || !theirs.is_disjoint(&ours) };
    (!agree).then(|| format!("only theirs {:?}, only ours {:?}", &theirs - &ours, &ours - &theirs))
}

fn causes(status: &Value) -> BTreeSet<String> {
    let causes = status["details"]["causes"].as_array().into_iter().flatten();
    causes.map(|cause| format!("{} {}", cause["reason"], cause["field"])).collect()
}

/// Each scalar and empty collection with its path. What the server chooses only has to be there.
fn leaves(value: &Value) -> BTreeSet<String> {
    let below = |step: String, inner| leaves(inner).into_iter().map(move |leaf| format!("/{step}{leaf}"));
    match value {
        Value::Object(members) if !members.is_empty() => members
            .iter()
            .flat_map(|(name, member)| {
                below(name.clone(), if is_chosen(name) { &Value::Null } else { member })
            })
            .collect(),
        Value::Array(list) if !list.is_empty() => {
            list.iter().enumerate().flat_map(|(index, element)| below(index.to_string(), element)).collect()
        }
        leaf => BTreeSet::from([format!(" = {leaf}")]),
    }
}
