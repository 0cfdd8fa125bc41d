//! A tower layer that keeps managedFields, or any other fields, out of what a client reads.
//!
//! With kube-rs, add it by `ClientBuilder::try_from(config)?.with_layer(&FilterLayer::prefer()).build()`.
//! The feature `kube5` adds `Packed`, which makes the objects that a cache holds smaller still.
//!
//! ```
//! use http_body_util::{BodyExt, Full};
//! use kubecodec::client::FilterLayer;
//! use tower::{Layer, ServiceExt};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), tower::BoxError> {
//! let old_cluster = tower::service_fn(|_: http::Request<Full<bytes::Bytes>>| async {
//!     let pod = r#"{"metadata":{"name":"web","managedFields":[{"manager":"kubectl"}]}}"#;
//!     http::Response::builder().header("content-type", "application/json").body(pod.to_owned())
//! });
//! let client = FilterLayer::prefer().layer(old_cluster);
//!
//! let request = http::Request::get("/api/v1/namespaces/shop/pods/web").body(Full::default())?;
//! let body = client.oneshot(request).await?.into_body().collect().await?.to_bytes();
//! assert_eq!(body, "{\"metadata\":{\"name\":\"web\"}}\n");
//! # Ok(())
//! # }
//! ```

mod layer;
#[cfg(feature = "kube5")]
mod packed;
mod service;
#[cfg(test)]
mod tests;

pub use layer::{FilterLayer, Unfiltered};
#[cfg(feature = "kube5")]
pub use packed::Packed;
pub use service::FilterService;

/// Unsets the managedFields of a typed or dynamic object: `watcher(api, config).modify(drop_managed_fields)`.
///
/// Clearing the list instead would leave `[]`, which erases ownership if the object is written back.
///
/// ```
/// use kube_core::DynamicObject;
///
/// let mut object: DynamicObject = serde_json::from_str(r#"{"metadata":{"managedFields":[{}]}}"#)?;
/// kubecodec::client::drop_managed_fields(&mut object);
/// assert_eq!(object.metadata.managed_fields, None);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[cfg(feature = "kube5")]
pub fn drop_managed_fields<K: kube_core::Resource>(object: &mut K) {
    object.meta_mut().managed_fields = None;
}
