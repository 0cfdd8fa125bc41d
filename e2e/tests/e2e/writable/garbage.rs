//! The same owners and dependents on kube-apiserver with its controller manager, on `serve --writable`, and on that with
//! the controller manager beside it.

use std::collections::HashMap;
use std::process::Stdio;

use http::Method;
use kubecodec_e2e::{Cluster, EtcdServer, Process, Raw, component, eventually};
use serde_json::{Value, json};

use super::{get, send, start, succeed};

/// Steps, each with the state that it must lead to.
///
/// `+NAME<OWNER` creates an object, where `OWNER?` does not block, `OWNER~` has another uid, and `OWNER*` a kind that
/// nobody serves. `-NAME:POLICY` deletes one, and `=NAME:FINALIZER` sets its finalizers. A name is that of a ConfigMap,
/// unless it starts with one of [`KINDS`]. In a state, `!` follows the name of an object that is being deleted.
const SCENARIOS: &[&[(&str, &str)]] = &[
    &[("+a +b<a +c<b =c:x/hold -a:Background", "c!<b"), ("=c", "")],
    &[("+a +b<a +c<b =c:x/hold -a:Foreground", "a! b!<a c!<b"), ("=c", "")],
    &[("+a +b<a +c<b", "a b<a c<b"), ("-a:Orphan", "b c<b")],
    &[("+a +b<a =a:orphan", "a b<a"), ("-a", "b")],
    &[("+a +b<a =b:x/hold =a:foregroundDeletion", "a b<a"), ("-a", "a! b!<a"), ("-a:Orphan", "b!")],
    &[("+a +b<a? =b:x/hold -a:Foreground", "b!<a?")],
    &[("+a +b<a +c<b =b:orphan", "a b<a c<b"), ("-a", "c")],
    &[("+a +b<a =a:x/hold -a", "a! b<a"), ("=a", "")],
    &[("+a +b +c +d<a<b<c -a", "b c d<b<c"), ("-b:Foreground", "c d<c"), ("-c", "")],
    &[("+a +b<a~ +c<a~<a", "a c<a")],
    &[("+a +b<a +c<b +a<c", "a<c b<a c<b"), ("-a:Foreground", "")],
    &[("+a +b<a +a<b =b:x/hold", "a<b b<a"), ("-a:Foreground", "b!<a?")],
    &[("+a +b<a +c<a* -a", "c<a")],
    &[("+far +a +b<a +c<far", "a b<a far")],
    &[("+role +a<role +b +role2<b -b -role", "role2<b")],
    &[("+job +a<job +job2 +b<job2", "a<job b<job2 job job2"), ("-job -job2:Background", "a")],
];

/// The start of a name, and the collection of such objects.
const KINDS: [(&str, &str); 4] = [
    ("far", "/api/v1/namespaces/kube-public/configmaps"),
    ("role", "/apis/rbac.authorization.k8s.io/v1/clusterroles"),
    ("job", "/apis/batch/v1/namespaces/default/jobs"),
    ("", "/api/v1/namespaces/default/configmaps"),
];

/// One scenario on one server.
struct Run<'a> {
    raw: &'a Raw,
    /// The label of its objects, and the start of their names.
    id: String,
    references: HashMap<String, Value>,
}

impl Run<'_> {
    fn collection(name: &str) -> &'static str {
        KINDS.iter().find(|(start, _)| name.starts_with(start)).unwrap().1
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{}{name}", Self::collection(name), self.id)
    }

    async fn step(&mut self, step: &str) {
        let (verb, rest) = step.split_at(1);
        let (name, argument) = rest.split_once(':').map_or((rest, None), |(name, given)| (name, Some(given)));
        match verb {
            "+" => self.write(rest).await,
            "-" => {
                _ = succeed(
                    self.raw,
                    Method::DELETE,
                    &self.path(name),
                    &json!({"propagationPolicy": argument}),
                )
                .await
            }
            _ => self.patch(name, json!({"finalizers": argument.as_slice()})).await,
        }
    }

    async fn patch(&self, name: &str, metadata: Value) {
        succeed(self.raw, Method::PATCH, &self.path(name), &json!({"metadata": metadata})).await;
    }

    /// Gives the owners to an object that was created before.
    async fn write(&mut self, description: &str) {
        let mut names = description.split('<');
        let name = names.next().unwrap();
        let owners = Vec::from_iter(names.map(|owner| self.reference(owner)));
        if self.references.contains_key(name) {
            return self.patch(name, json!({"ownerReferences": owners})).await;
        }
        let metadata = json!({"name": format!("{}{name}", self.id), "labels": {"run": self.id}, "ownerReferences": owners});
        let mut body = json!({"metadata": metadata});
        if name.starts_with("job") {
            let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "main:1"}]});
            body["spec"] = json!({"suspend": true, "template": {"spec": pod}});
        }
        let created = succeed(self.raw, Method::POST, Self::collection(name), &body).await;
        let reference = json!({
            "apiVersion": created["apiVersion"], "kind": created["kind"], "name": created["metadata"]["name"],
            "uid": created["metadata"]["uid"], "blockOwnerDeletion": true,
        });
        self.references.insert(name.into(), reference);
    }

    fn reference(&self, owner: &str) -> Value {
        let name = owner.trim_end_matches(['?', '~', '*']);
        let mut reference = self.references[name].clone();
        match &owner[name.len()..] {
            "?" => reference["blockOwnerDeletion"] = false.into(),
            "~" => reference["uid"] = format!("{}other", self.id).into(),
            "*" => {
                reference["kind"] = "Unheard".into();
                reference["uid"] = format!("{}unheard", self.id).into();
            }
            _ => {}
        }
        reference
    }

    async fn state(&self) -> String {
        let short = |named: &Value| named["name"].as_str().unwrap()[self.id.len()..].to_owned();
        let mut found = Vec::new();
        for (_, collection) in KINDS {
            let list = get(self.raw, &format!("{collection}?labelSelector=run={}", self.id)).await;
            for metadata in list["items"].as_array().unwrap().iter().map(|item| &item["metadata"]) {
                let mut text =
                    short(metadata) + if metadata["deletionTimestamp"].is_null() { "" } else { "!" };
                for owner in metadata["ownerReferences"].as_array().into_iter().flatten() {
                    text += &format!(
                        "<{}{}",
                        short(owner),
                        if owner["blockOwnerDeletion"] == true { "" } else { "?" }
                    );
                }
                found.push(text);
            }
        }
        found.sort();
        found.join(" ")
    }

    async fn clean_up(&self) {
        for name in self.references.keys() {
            send(self.raw, Method::PATCH, &self.path(name), &json!({"metadata": {"finalizers": null}})).await;
            send(self.raw, Method::DELETE, &self.path(name), &json!({"propagationPolicy": "Background"}))
                .await;
        }
    }
}

/// Returns once a collector has seen all ConfigMaps so far.
async fn await_collector(raw: &Raw) {
    let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "never", "uid": "never"});
    let body = json!({"metadata": {"generateName": "dangling-", "ownerReferences": [owner]}});
    let created = succeed(raw, Method::POST, super::CONFIG_MAPS, &body).await;
    let path = format!("{}/{}", super::CONFIG_MAPS, created["metadata"]["name"].as_str().unwrap());
    eventually("the collector", async || match send(raw, Method::GET, &path, &Value::Null).await {
        (404, _) => Ok(()),
        other => Err(other),
    })
    .await;
}

/// Gives the state of each scenario once all have run, by when whatever was to happen late has happened.
async fn final_states(raw: &Raw) -> Vec<String> {
    let mut runs = Vec::new();
    for (index, scenario) in SCENARIOS.iter().enumerate() {
        let mut run =
            Run { raw, id: format!("garbage.{}.{index}x", std::process::id()), references: HashMap::new() };
        for (steps, expected) in *scenario {
            for step in steps.split(' ') {
                if step.starts_with('-') {
                    await_collector(raw).await;
                }
                run.step(step).await;
            }
            eventually(&format!("{expected:?} after {steps}"), async || match run.state().await {
                state if state == *expected => Ok(()),
                other => Err(other),
            })
            .await;
        }
        runs.push(run);
    }
    await_collector(raw).await;
    let mut states = Vec::new();
    for run in runs {
        states.push(run.state().await);
        run.clean_up().await;
    }
    states
}

fn expected_states() -> Vec<&'static str> {
    SCENARIOS.iter().map(|scenario| scenario.last().unwrap().1).collect()
}

#[tokio::test]
async fn garbage_is_collected_as_by_the_controller_manager() {
    let theirs = final_states(&Cluster::connect().await.raw()).await;
    let server = start(&[]).await;
    assert_eq!(final_states(&Raw::from_url(server.url())).await, theirs);
    assert_eq!(theirs, expected_states());
}

#[tokio::test]
async fn two_replicas_and_the_controller_manager_collect_side_by_side() {
    let etcd = EtcdServer::start().await;
    let (first, second) = (start(&["--etcd", etcd.url()]).await, start(&["--etcd", etcd.url()]).await);
    let raw = Raw::from_url(first.url());
    // Only the controller manager collects what was written with no record.
    let bare = start(&["--etcd", etcd.url(), "--no-controllers"]).await;
    let mut manager = component("kube-controller-manager", second.url());
    manager.arg("--kubeconfig=/dev/null");
    let _manager = Process::start(manager.arg("--controllers=garbagecollector").stderr(Stdio::null()));
    await_collector(&Raw::from_url(bare.url())).await;

    assert_eq!(final_states(&raw).await, expected_states());
}

#[tokio::test]
async fn a_deletion_in_etcd_is_finished_after_the_server_is_killed() {
    let etcd = EtcdServer::start().await;
    let mut server = start(&["--etcd", etcd.url()]).await;
    let raw = Raw::from_url(server.url());
    assert_eq!(final_states(&raw).await, expected_states());

    let mut run = Run { raw: &raw, id: "killed".into(), references: HashMap::new() };
    run.step("+a").await;
    for index in 0..100 {
        run.step(&format!("+b{index}<a")).await;
    }
    run.step("-a").await;
    server.process.kill();

    let server = start(&["--etcd", etcd.url()]).await;
    let run = Run { raw: &Raw::from_url(server.url()), ..run };
    eventually("the dependents to go", async || match run.state().await {
        state if state.is_empty() => Ok(()),
        other => Err(other),
    })
    .await;
}
