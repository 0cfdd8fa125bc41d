//! An admission webhook on loopback, which answers as it is told and keeps what it was sent.

use std::convert::Infallible;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use kubecodec_apiserver::listen::{Listener, Tls};
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinSet;

pub struct Webhook {
    pub port: u16,
    pub ca_bundle: String,
    state: watch::Sender<State>,
    _resources: (tempfile::TempDir, JoinSet<()>),
}

#[derive(Default)]
struct State {
    script: Value,
    /// Each with its path.
    reviews: Vec<(String, Value)>,
}

impl Webhook {
    /// Its certificate is its own authority, as `openssl req -x509` makes it.
    pub async fn start() -> Self {
        let mut params = CertificateParams::new(["127.0.0.1".into(), "hook.default.svc".into()]).unwrap();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let key = KeyPair::generate().unwrap();
        let certificate = params.self_signed(&key).unwrap().pem();
        Self::with_certificate(&certificate, &key, &certificate).await
    }

    pub async fn with_certificate(certificate: &str, key: &KeyPair, bundle: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [certificate, key] = [("crt", certificate), ("key", &key.serialize_pem())].map(|(name, pem)| {
            std::fs::write(folder.path().join(name), pem).unwrap();
            folder.path().join(name)
        });
        let listener = Listener::bind("127.0.0.1:0").await.unwrap();
        let listener = listener.with_tls(Tls::from_pem_files(certificate, key).unwrap());
        let (port, state) = (listener.address().port(), watch::Sender::default());
        let shared = Arc::new(state.clone());
        let task = JoinSet::from_iter([
            listener.serve(tower::service_fn(move |request| answer(shared.clone(), request)))
        ]);
        Self { port, ca_bundle: STANDARD.encode(bundle), state, _resources: (folder, task) }
    }

    /// One webhook of a configuration, for every write to `resources`. `fields` go over the others.
    pub fn entry(&self, name: &str, resources: &[&str], fields: Value) -> Value {
        let mut entry = json!({
            "name": format!("{name}.example.com"), "sideEffects": "None", "admissionReviewVersions": ["v1"],
            "clientConfig": {"url": format!("https://127.0.0.1:{}/{name}", self.port), "caBundle": self.ca_bundle},
            "rules": [{"operations": ["*"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": resources}],
            "timeoutSeconds": 30,
        });
        entry.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        entry
    }

    /// By the name of each webhook, the fields in which its response differs from a plain yes. A `patch` is given
    /// as JSON. `"body"` takes the place of the whole answer, and `"hold"` keeps it back until the next script.
    pub fn script(&self, script: Value) {
        self.state.send_modify(|state| state.script = script);
    }

    /// Those since the last call, each with the name of its webhook.
    pub fn take_reviews(&self) -> Vec<(String, Value)> {
        let mut reviews = Vec::new();
        self.state.send_modify(|state| reviews = std::mem::take(&mut state.reviews));
        reviews
    }

    #[allow(dead_code, reason = "the end-to-end tests share this file")]
    pub async fn wait_for_reviews(&self, count: usize) {
        self.state.subscribe().wait_for(|state| state.reviews.len() >= count).await.unwrap();
    }
}

async fn answer<B>(
    state: Arc<watch::Sender<State>>,
    request: Request<B>,
) -> Result<Response<Full<Bytes>>, Infallible>
where
    B: BodyExt<Error: std::fmt::Debug>,
{
    let name = request.uri().path().trim_start_matches('/').to_owned();
    let review: Value =
        serde_json::from_slice(&request.into_body().collect().await.unwrap().to_bytes()).unwrap();
    state.send_modify(|state| state.reviews.push((name.clone(), review.clone())));
    let mut changes = state.subscribe();
    let fields = changes.wait_for(|state| state.script[&name] != "hold").await.unwrap().script[&name].clone();
    if let Some(body) = fields["body"].as_str() {
        return Ok(Response::new(body.to_owned().into()));
    }
    let mut response = json!({"uid": review["request"]["uid"], "allowed": true});
    response.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap_or_default());
    if let Some(patch) = fields.get("patch") {
        response["patch"] = STANDARD.encode(patch.to_string()).into();
        response["patchType"] = "JSONPatch".into();
    }
    let answer = json!({"apiVersion": review["apiVersion"], "kind": "AdmissionReview", "response": response});
    Ok(Response::new(answer.to_string().into()))
}
