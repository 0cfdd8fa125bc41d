//! The server's list of each resource, and `serve` over all of them.

use bytes::Bytes;
use kubecodec::Format;
use kubecodec::schema::BuiltinResource;
use kubecodec_e2e::{Raw, Server, kubecodec};
use serde_json::Value;

use super::JSON;
use crate::requests::{get, root};

pub const SHIRTS: &str = "/apis/example.com/v1/shirts";

pub struct Dumped {
    pub path: String,
    /// Each with the path that it reads.
    pub selectable_fields: Vec<(&'static str, &'static str)>,
    list: Value,
    json: Bytes,
    /// JSON again for the custom kind.
    protobuf: Bytes,
}

impl Dumped {
    async fn take(server: &Raw, path: String, selectable_fields: Vec<(&'static str, &'static str)>) -> Self {
        let json = server.get(&path, JSON).await.into_body();
        let list = serde_json::from_slice(&json).unwrap();
        let mut dumped = Self { path, selectable_fields, list, json, protobuf: Bytes::new() };
        let accept = format!("{},{JSON}", Format::Protobuf.media_type());
        dumped.protobuf = server.get(&dumped.as_dumped(), &accept).await.into_body();
        dumped
    }

    pub fn items(&self) -> &[Value] {
        self.list["items"].as_array().unwrap_or_else(|| panic!("{}: {}", self.path, self.list))
    }

    /// The path, with a query for the same state. The server goes on changing some objects by itself.
    pub fn as_dumped(&self) -> String {
        let version = self.list["metadata"]["resourceVersion"].as_str().unwrap();
        format!("{}?resourceVersion={version}&resourceVersionMatch=Exact", self.path)
    }
}

/// ComponentStatus is left out: it cannot be created, and a list makes the server probe fixed ports.
pub async fn take(server: &Raw) -> Vec<Dumped> {
    let version = get(server, "/version").await;
    let release = version["gitVersion"].as_str().unwrap().parse().unwrap();
    let shirt_fields =
        vec![("spec.color", "spec.color"), ("spec.size", "spec.size"), ("spec.ironed", "spec.ironed")];
    let mut dump = vec![Dumped::take(server, SHIRTS.into(), shirt_fields).await];
    for resource in BuiltinResource::all() {
        if resource.is_served(release) && resource.verbs().contains(&"watch") {
            let path = format!("{}/{}", root(resource.group(), resource.version()), resource.plural());
            let fields = resource.selectable_fields().iter().filter(|field| field.is_in(release));
            let fields = fields.map(|field| (field.name(), field.paths()[0])).collect();
            dump.push(Dumped::take(server, path, fields).await);
        }
    }
    dump
}

pub async fn serve(dump: &[Dumped], as_protobuf: bool) -> Server {
    let (folder, mut command) = (tempfile::tempdir().unwrap(), kubecodec());
    command.args(["serve", "--listen", "127.0.0.1:0"]);
    for list in dump {
        let file = folder.path().join(list.path.replace('/', "_"));
        std::fs::write(&file, if as_protobuf { &list.protobuf } else { &list.json }).unwrap();
        command.arg(file);
    }
    Server::start(&mut command).await
}
