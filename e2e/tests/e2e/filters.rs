//! Filters on what a real server stores, and the write guard against that server.

use bytes::Bytes;
use http::{Method, StatusCode};
use kubecodec::{Codec, Filter, Format, Representation};
use kubecodec_e2e::{Cluster, eventually, kubecodec, stdout};
use serde_json::{Value, json};

const MANAGERS: [&str; 3] = ["platform", "team", "mesh/injector v2"];

/// One object that each of [`MANAGERS`] applies a part of.
struct Shared {
    path: String,
    configurations: [Value; 3],
    formats: &'static [Format],
}

impl Shared {
    /// `parts` get their type and name here.
    fn new(
        api_version: &str,
        kind: &str,
        namespace: &str,
        formats: &'static [Format],
        parts: [Value; 3],
    ) -> Self {
        let configurations = parts.map(|mut part| {
            (part["apiVersion"], part["kind"]) = (api_version.into(), kind.into());
            part["metadata"]["name"] = "shared".into();
            part["metadata"]["namespace"] = namespace.into();
            part
        });
        let path = format!("/apis/{api_version}/namespaces/{namespace}/{}s/shared", kind.to_lowercase());
        Self { path, configurations, formats }
    }

    async fn create(self, cluster: &Cluster) -> Self {
        for (manager, configuration) in MANAGERS.iter().zip(&self.configurations) {
            // A new kind takes a moment to be served.
            eventually("the first apply", async || {
                self.apply(cluster, manager, configuration.to_string()).await
            })
            .await;
        }
        self
    }

    async fn apply(&self, cluster: &Cluster, manager: &str, body: impl Into<Vec<u8>>) -> Result<(), Bytes> {
        let path = format!("{}?fieldManager={}", self.path, manager.replace(' ', "+"));
        let headers = [("content-type", "application/apply-patch+yaml")];
        let response = cluster.raw().send(Method::PATCH, &path, &headers, body).await;
        if response.status().is_success() { Ok(()) } else { Err(response.into_body()) }
    }

    async fn get(&self, cluster: &Cluster, format: Format) -> Bytes {
        let response = cluster.raw().get(&self.path, format.media_type()).await;
        assert_eq!(response.status(), StatusCode::OK);
        response.into_body()
    }

    /// The stored object, less what the Deployment controller writes at a time of its own.
    async fn state(&self, cluster: &Cluster) -> Value {
        let mut object: Value = serde_json::from_slice(&self.get(cluster, Format::Json).await).unwrap();
        if object["kind"] == "Deployment" {
            object["status"].take();
            let metadata = &mut object["metadata"];
            metadata["resourceVersion"].take();
            metadata["annotations"]["deployment.kubernetes.io/revision"].take();
            metadata["managedFields"].as_array_mut().unwrap().retain(|entry| entry["operation"] == "Apply");
        }
        object
    }

    async fn check_extraction(&self, cluster: &Cluster) {
        let before = self.state(cluster).await;
        for &format in self.formats {
            for (manager, applied) in MANAGERS.iter().zip(&self.configurations) {
                let mut convert = kubecodec();
                convert.args(["convert", "--manager", manager, "-o", "json"]);
                let extracted = stdout(&mut convert, &self.get(cluster, format).await).await;
                assert_eq!(&serde_json::from_slice::<Value>(&extracted).unwrap(), applied, "{format:?}");

                self.apply(cluster, manager, extracted).await.unwrap();
                assert_eq!(self.state(cluster).await, before, "{manager} applied again");
            }
        }
    }

    /// But for the guard, the server would take the filtered object and delete its labels.
    async fn check_guard(&self, cluster: &Cluster) {
        let before = self.state(cluster).await;
        let filter = Filter::without_managed_fields().omit("metadata.labels".parse().unwrap()).unwrap();
        for &format in self.formats {
            let put = async |codec: Codec, query: &str| {
                let object = codec.read_object(self.get(cluster, format).await, format).unwrap();
                let encoder = codec.encoder(Representation::new(format).with_filter(filter.clone()));
                let (path, body) = (format!("{}{query}", self.path), encoder.object(&object).unwrap());
                let headers = [("content-type", format.media_type()), ("accept", "application/json")];
                let response = cluster.raw().send(Method::PUT, &path, &headers, body).await;
                let answer: Value = serde_json::from_slice(response.body()).unwrap();
                if response.status() == StatusCode::CONFLICT { Err(answer) } else { Ok(answer) }
            };
            let refusal = eventually("a PUT with no conflict", async || put(Codec::new(), "").await).await;
            assert_eq!(refusal["code"], 422, "{refusal}");
            assert!(
                refusal["message"].as_str().unwrap().contains(kubecodec::Object::WRITE_GUARD),
                "{refusal}"
            );
            assert_eq!(self.state(cluster).await, before);

            let unguarded = async || put(Codec::new().with_write_guard(false), "?dryRun=All").await;
            let taken = eventually("a PUT with no conflict", unguarded).await;
            assert_eq!((&taken["spec"], taken["metadata"].get("labels")), (&before["spec"], None));
        }
    }
}

async fn deployment(cluster: &Cluster, namespace: &str) -> Shared {
    let platform = json!({
        "metadata": {"labels": {"app.kubernetes.io/name": "shop"}, "annotations": {"note": "{\"a\": \"<b>\"}"}},
        "spec": {
            "selector": {"matchLabels": {"app": "shop"}},
            "template": {
                "metadata": {"labels": {"app": "shop"}},
                "spec": {"containers": [{
                    "name": "web", "image": "shop:1", "args": ["--port", "53"], "resources": {},
                    "ports": [{"containerPort": 53, "protocol": "TCP"}],
                    "readinessProbe": {"httpGet": {"port": "dns"}},
                }]},
            },
        },
    });
    let team = json!({
        "metadata": {"labels": {"team": "blue"}},
        "spec": {"replicas": 0, "template": {"spec": {"containers": [{
            "name": "web", "env": [{"name": "MODE", "value": "fast"}],
            "ports": [{"containerPort": 53, "protocol": "UDP", "name": "dns"}],
            "resources": {"limits": {"cpu": "500m"}},
        }]}}},
    });
    let mesh = json!({
        "spec": {"template": {"spec": {
            "containers": [{"name": "proxy", "image": "proxy:2", "volumeMounts": [{"name": "run", "mountPath": "/run"}]}],
            "volumes": [{"name": "run", "emptyDir": {}}],
            "tolerations": [{"key": "mesh", "operator": "Exists"}],
        }}},
    });
    let formats = &[Format::Json, Format::Protobuf];
    Shared::new("apps/v1", "Deployment", namespace, formats, [platform, team, mesh]).create(cluster).await
}

const DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gateways.filters.example.com}
spec:
  group: filters.example.com
  scope: Namespaced
  names: {kind: Gateway, plural: gateways}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              hosts: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              weights: {type: array, x-kubernetes-list-type: set, items: {type: number}}
              order: {type: array, items: {type: integer}}
              selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
              settings: {type: object, x-kubernetes-preserve-unknown-fields: true}
              listeners:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port, zone]
                items:
                  type: object
                  required: [port, zone]
                  properties:
                    port: {type: integer}
                    zone: {type: string}
                    secure: {type: boolean}
                    timeout: {type: integer, default: 30}
";

async fn custom_resource(cluster: &Cluster, namespace: &str) -> Shared {
    cluster.kubectl().apply(DEFINITION).await;
    let platform = json!({
        "metadata": {"labels": {"tier": "edge"}},
        "spec": {
            "hosts": ["a.example.com", "<b>&é"], "order": [3, 1, 2], "selector": {"app": "shop"}, "settings": {},
            "listeners": [{"port": 80, "zone": "east"}, {"port": 80, "zone": "\"west\""}],
        },
    });
    let team = json!({"spec": {
        "hosts": ["c.example.com"], "weights": [0.5, 1e-7, 2], "settings": {"log": {"level": "debug"}},
        "listeners": [{"port": 80, "zone": "\"west\"", "secure": false}],
    }});
    let mesh = json!({"spec": {
        "hosts": ["a.example.com"], "selector": {"app": "shop"}, "settings": {"log": {"f:odd.key": [{"a": 1}]}},
        "listeners": [{"port": 443, "zone": "east", "timeout": 5}],
    }});
    let shared =
        Shared::new("filters.example.com/v1", "Gateway", namespace, &[Format::Json], [platform, team, mesh]);
    shared.create(cluster).await
}

#[tokio::test]
async fn each_manager_of_a_deployment_gets_what_it_applied() {
    let cluster = Cluster::connect().await;
    let namespace = cluster.namespace("filters").await;
    deployment(&cluster, namespace.name()).await.check_extraction(&cluster).await;
}

#[tokio::test]
async fn each_manager_of_a_custom_resource_gets_what_it_applied() {
    let cluster = Cluster::connect().await;
    let namespace = cluster.namespace("filters").await;
    custom_resource(&cluster, namespace.name()).await.check_extraction(&cluster).await;
}

#[tokio::test]
async fn the_server_refuses_a_guarded_object_and_loses_nothing() {
    let cluster = Cluster::connect().await;
    let namespace = cluster.namespace("filters").await;
    deployment(&cluster, namespace.name()).await.check_guard(&cluster).await;
    custom_resource(&cluster, namespace.name()).await.check_guard(&cluster).await;
}
