//! Sets of fields, their FieldsV1 form, and who owns what.
//!
//! ```
//! use kubecodec::Object;
//! use kubecodec::fieldset::{ManagedFields, Path};
//!
//! let pod = Object::from_json(r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"managedFields": [{
//!     "manager": "helm", "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1",
//!     "fieldsV1": {"f:spec": {"f:containers": {"k:{\"name\":\"web\"}": {"f:image": {}}}}}
//! }]}}"#)?;
//!
//! let image = Path::new().field("spec").field("containers").key([("name", "web")]).field("image");
//! assert_eq!(image.to_string(), r#".spec.containers[name="web"].image"#);
//! let managed = ManagedFields::of(&pod)?;
//! assert_eq!(managed.owners(&image).map(|entry| entry.manager()).collect::<Vec<_>>(), ["helm"]);
//! # Ok::<(), kubecodec::Error>(())
//! ```

// Without `patch`, nothing writes managedFields or checks values against the rules.
#![cfg_attr(not(feature = "patch"), allow(dead_code))]

pub(crate) mod entry;
pub(crate) mod manager;
mod order;
pub(crate) mod path;
pub(crate) mod read;
pub(crate) mod rules;
mod schema_rules;
mod set;
mod shared;
#[cfg(test)]
mod tests;
mod write;

pub use entry::{Entry, ManagedFields, Operation};
pub use path::Path;
pub use set::FieldSet;
pub(crate) use shared::SharedSet;
