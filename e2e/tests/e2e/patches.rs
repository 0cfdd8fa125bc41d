//! Patches and custom objects, sent to kube-apiserver as dry runs and to a `Writer`.

mod custom;
mod json;
mod strategic;

use std::time::SystemTime;

use http::{Method, Request};
use kubecodec::endpoint::Warnings;
use kubecodec::{Object, Resource, Status};
use kubecodec_e2e::Raw;
use serde_json::{Value, json};

/// What both servers must agree on.
#[derive(Debug, PartialEq)]
struct Answer {
    /// 200 for any success.
    code: u16,
    /// Without its metadata.
    object: Value,
    /// Reason, field and message, sorted.
    causes: Vec<[String; 3]>,
    warnings: Vec<String>,
}

struct Servers {
    real: Raw,
    ours: Resource,
}

impl Servers {
    /// Stores an object in the real server.
    async fn create(&self, collection: &str, object: &Value) -> Object {
        let response =
            self.real.send(Method::POST, collection, &[("content-type", JSON)], object.to_string()).await;
        assert_eq!(response.status(), 201, "{:?}", response.body());
        Object::from_json(response.into_body()).unwrap()
    }

    /// The real answer and ours.
    async fn ask(
        &self,
        method: Method,
        path: &str,
        live: Option<&Object>,
        media_type: &str,
        body: &Value,
    ) -> [Answer; 2] {
        let separator = if path.contains('?') { '&' } else { '?' };
        let (path, body) = (format!("{path}{separator}dryRun=All"), body.to_string());
        let response =
            self.real.send(method.clone(), &path, &[("content-type", media_type)], body.clone()).await;
        let warnings = response.headers().get_all("warning").iter().map(|header| {
            let quoted = String::from_utf8_lossy(header.as_bytes());
            serde_json::from_str(quoted.trim_start_matches("299 - ")).unwrap()
        });
        let real = Answer::new(serde_json::from_slice(response.body()).unwrap(), warnings.collect());

        let request = Request::builder().method(method).uri(path).header("content-type", media_type);
        let (head, body) = request.body(body).unwrap().into_parts();
        let written = async {
            let write = self.ours.receive(&head, body).await?.write()?;
            self.ours.writer().write(live, &write, SystemTime::now())
        };
        let ours = match written.await {
            Ok(written) => {
                let warnings = Warnings::from(&written).iter().map(str::to_owned).collect();
                Answer::new(written.object().to_serde().unwrap(), warnings)
            }
            Err(status) => Answer::new(as_json(&status), Vec::new()),
        };
        [real, ours]
    }
}

const JSON: &str = "application/json";

fn as_json(status: &Status) -> Value {
    let causes = status.causes().iter();
    let causes = causes
        .map(|cause| json!({"reason": cause.reason(), "field": cause.field(), "message": cause.message()}));
    json!({"kind": "Status", "code": status.code().as_u16(), "details": {"causes": causes.collect::<Value>()}})
}

impl Answer {
    fn new(mut body: Value, mut warnings: Vec<String>) -> Self {
        if body["kind"] != "Status" {
            body["metadata"].take();
            warnings.retain(|warning| warning.starts_with("unknown field"));
            warnings.sort();
            return Self { code: 200, object: body, causes: Vec::new(), warnings };
        }
        let causes = body["details"]["causes"].as_array().into_iter().flatten();
        let mut causes: Vec<_> = causes
            .map(|cause| {
                ["reason", "field", "message"].map(|part| cause[part].as_str().unwrap_or_default().to_owned())
            })
            .collect();
        causes.sort();
        let code = body["code"].as_u64().unwrap().try_into().unwrap();
        Self { code, object: Value::Null, causes, warnings: Vec::new() }
    }

    /// For faults that we word in our own way.
    fn without_messages(mut self) -> Self {
        self.causes.iter_mut().for_each(|[_, _, message]| message.clear());
        self.causes.dedup();
        self
    }
}

/// Gathers every difference, so that one run shows them all.
#[derive(Default)]
struct Differences(Vec<String>);

impl Differences {
    fn note(&mut self, sent: &Value, [mut real, mut ours]: [Answer; 2]) {
        if real != ours {
            let shared: Vec<_> =
                real.causes.iter().filter(|cause| ours.causes.contains(cause)).cloned().collect();
            for answer in [&mut real, &mut ours] {
                answer.causes.retain(|cause| !shared.contains(cause));
            }
            let [real, ours] = [real, ours].map(|answer| {
                format!("{} {} {:?} {:?}", answer.code, answer.object, answer.causes, answer.warnings)
            });
            self.0.push(format!("sent {sent}\nreal {real}\nours {ours}"));
        }
    }

    fn assert_none(self) {
        assert!(self.0.is_empty(), "{} differences:\n{}", self.0.len(), self.0.join("\n\n"));
    }
}
