//! The two fields of a list.

#[derive(Clone, Copy)]
pub(crate) struct ListFields {
    pub metadata: u32,
    pub items: u32,
}

impl ListFields {
    pub(crate) const USUAL: Self = Self { metadata: 1, items: 2 };

    pub(crate) fn of(api_version: &str, kind: &str) -> Self {
        match (api_version, kind) {
            // This one got its metadata after its items had taken the first number.
            ("meta.k8s.io/v1beta1", "PartialObjectMetadataList") => Self { metadata: 2, items: 1 },
            _ => Self::USUAL,
        }
    }
}
