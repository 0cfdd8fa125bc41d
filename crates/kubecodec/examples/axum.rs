//! A list handler on axum: `cargo run -p kubecodec --example axum --features axum [ADDRESS]`.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::Response;
use axum::routing::get;
use kubecodec::{Body, ListMeta, Object, Resource, Shape, Status};

const PATH: &str = "/apis/example.com/v1/widgets";

struct Store {
    widgets: Resource,
    objects: Vec<Object>,
}

async fn list(State(store): State<Arc<Store>>, request: Request) -> Result<Response<Body>, Status> {
    let reply = store.widgets.negotiate(&request, Shape::List)?;
    Ok(reply.list(ListMeta::new("1"), store.objects.iter().cloned()))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let widgets = Resource::builder("example.com", "v1", "Widget").build();
    let gear = Object::from_serde(&serde_json::json!({
        "metadata": {"name": "gear", "managedFields": [{"manager": "kubectl", "operation": "Apply"}]},
        "spec": {"teeth": 12},
    }))?;
    let app =
        Router::new().route(PATH, get(list)).with_state(Arc::new(Store { widgets, objects: vec![gear] }));

    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:8080".into());
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!(
        "curl -H 'Accept: application/yaml;omit=metadata.managedFields' http://{}{PATH}",
        listener.local_addr()?
    );
    Ok(axum::serve(listener, app).await?)
}
