//! What the documents say beyond the facts of the resources.

use std::sync::Arc;

use bytes::Bytes;
use kubecodec_negotiation::PatchType;
use kubecodec_schema::Release;

use super::descriptions::Descriptions;
use super::{Inner, OpenApi};
use crate::endpoint::etag::Hash;
use crate::endpoint::registry::Registry;
use crate::endpoint::resource::Resource;
use crate::error::Result;

/// The code that decides a document's bytes. Clients keep a document for a year by its hash, and the library's
/// version does not tell two builds from git apart.
pub(super) const GENERATOR: [&str; 9] = [
    include_str!("custom.rs"),
    include_str!("definitions.rs"),
    include_str!("descriptions.rs"),
    include_str!("dialect.rs"),
    include_str!("document.rs"),
    include_str!("gnostic.rs"),
    include_str!("keywords.rs"),
    include_str!("messages.rs"),
    include_str!("operations.rs"),
];

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub title: String,
    pub version: String,
    pub patch_types: Vec<PatchType>,
    pub release: Option<Release>,
    pub descriptions: Descriptions,
    /// Of all the above, of this library's version and of the generator.
    pub hash: Hash,
}

/// Describes an [`OpenApi`].
///
/// ```
/// use kubecodec::Resource;
/// use kubecodec::endpoint::OpenApi;
/// use kubecodec::negotiation::PatchType;
///
/// let openapi = OpenApi::builder()
///     .info("Workshop", "1.2.0")
///     .patch_types([PatchType::Json, PatchType::Merge])
///     .descriptions(r#"{"definitions":{"com.example.v1.Widget":{"description":"A part of a machine."}}}"#)?
///     .build([Resource::builder("example.com", "v1", "Widget").build()]);
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct OpenApiBuilder(Settings);

impl Default for OpenApiBuilder {
    fn default() -> Self {
        use PatchType::{ApplyCbor, ApplyYaml, Json, Merge, Strategic};
        Self(Settings {
            title: "Kubernetes".into(),
            version: "unversioned".into(),
            patch_types: vec![Json, Merge, Strategic, ApplyYaml, ApplyCbor],
            release: None,
            descriptions: Descriptions::default(),
            hash: GENERATOR.iter().fold(Hash::of(env!("CARGO_PKG_VERSION")), Hash::and),
        })
    }
}

impl OpenApiBuilder {
    /// The title and version of the API. By default, `Kubernetes` and `unversioned`.
    pub fn info(self, title: impl Into<String>, version: impl Into<String>) -> Self {
        Self(Settings { title: title.into(), version: version.into(), ..self.0 })
    }

    /// The patches that the server takes, from which kubectl chooses. By default, all of them.
    /// A strategic merge patch is listed only for a kind that its codec's schema describes.
    pub fn patch_types(mut self, types: impl IntoIterator<Item = PatchType>) -> Self {
        self.0.patch_types.clear();
        for patch_type in types {
            if !self.0.patch_types.contains(&patch_type) {
                self.0.patch_types.push(patch_type);
            }
        }
        self
    }

    /// Leaves out the built-in fields that this release lacks. By default, a kind has all the fields of its
    /// codec's schema, as does one that the release lacks altogether.
    pub fn release(self, release: Release) -> Self {
        Self(Settings { release: Some(release), ..self.0 })
    }

    /// Takes the descriptions from an OpenAPI v2 or v3 document in JSON, such as a cluster's, for the
    /// definitions and fields of the same names that have none. Of several documents, the later counts.
    ///
    /// # Errors
    /// If it is not JSON, has no definitions, or has a description that is not a string.
    pub fn descriptions(mut self, document: impl Into<Bytes>) -> Result<Self> {
        self.0.descriptions.add(document.into())?;
        Ok(self)
    }

    /// Describes `resources`. Of two with the same path, the later counts.
    pub fn build(self, resources: impl IntoIterator<Item = Resource>) -> OpenApi {
        let settings = Settings { hash: Hash::of(format!("{:?}", self.0)), ..self.0 };
        OpenApi(Arc::new(Inner { settings, registry: Registry::new(resources) }))
    }
}
