//! A list and watch handler on axum: `cargo run -p kubecodec --example axum --features axum08 [ADDRESS]`.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::Response;
use axum::routing::get;
use kubecodec::{Body, Broadcaster, Object, Resource, Status};

const PATH: &str = "/apis/example.com/v1/widgets";

struct Store {
    widgets: Resource,
    objects: Vec<Object>,
    changes: Broadcaster,
}

async fn read(State(store): State<Arc<Store>>, request: Request) -> Result<Response<Body>, Status> {
    let request = store.widgets.negotiate_request(&request)?;
    Ok(request.respond_from_async("1", store.objects.iter().cloned(), &store.changes).await)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let widgets = Resource::builder("example.com", "v1", "Widget").build();
    let gear = Object::from_serde(&serde_json::json!({
        "metadata": {"name": "gear", "managedFields": [{"manager": "kubectl", "operation": "Apply"}]},
        "spec": {"teeth": 12},
    }))?;
    let app = Router::new().route(PATH, get(read)).with_state(Arc::new(Store {
        widgets,
        objects: vec![gear],
        changes: Broadcaster::new(),
    }));

    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:8080".into());
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!(
        "curl -H 'Accept: application/yaml;omit=metadata.managedFields' http://{}{PATH}",
        listener.local_addr()?
    );
    Ok(axum::serve(listener, app).await?)
}
