//! A tower layer that gives a JSON-only API server the other formats, the views and the modifier.
//!
//! ```
//! use axum::routing::get;
//! use axum::{Json, Router};
//! use http_body_util::BodyExt;
//! use kubecodec::server::CodecLayer;
//! use serde_json::json;
//! use tower::ServiceExt;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), tower::BoxError> {
//! let gear = async || Json(json!({"kind": "Widget", "metadata": {"name": "gear", "managedFields": [{}]}}));
//! let app = Router::new().route("/apis/example.com/v1/widgets/gear", get(gear)).layer(CodecLayer::new());
//!
//! let request = http::Request::get("/apis/example.com/v1/widgets/gear")
//!     .header("accept", "application/yaml;omit=metadata.managedFields")
//!     .body(String::new())?;
//! let body = app.oneshot(request).await?.into_body().collect().await?.to_bytes();
//! assert_eq!(body, "kind: Widget\nmetadata:\n  name: gear\n");
//! # Ok(())
//! # }
//! ```

mod exchange;
mod layer;
mod request;
mod service;
#[cfg(test)]
mod tests;

pub use layer::CodecLayer;
pub use service::CodecService;
