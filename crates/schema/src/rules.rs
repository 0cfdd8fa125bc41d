//! What patches and OpenAPI need to know of a field.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

/// How a strategic merge patch treats a field: a word of Go's `patchStrategy` tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PatchStrategy {
    /// The patch's elements are merged into the array, which would otherwise be replaced.
    Merge,
    /// The patch may have `$retainKeys`, which clears the fields that it does not name.
    RetainKeys,
    /// The patch replaces the object, which would otherwise be merged.
    Replace,
}

/// How server-side apply treats an array: `x-kubernetes-list-type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ListType {
    /// It has one owner, and is replaced as a whole.
    Atomic,
    /// Each value is there once, and has its own owners.
    Set,
    /// Each element is named by its [keys](crate::Field::list_map_keys), and has its own owners.
    Map,
}

/// How server-side apply treats a map or struct: `x-kubernetes-map-type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MapType {
    /// It has one owner, and is replaced as a whole.
    Atomic,
    /// Each member has its own owners.
    Granular,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    pub(crate) is_required: bool,
    pub(crate) patch_strategies: Cow<'static, [PatchStrategy]>,
    pub(crate) patch_merge_key: Option<Cow<'static, str>>,
    pub(crate) list_type: Option<ListType>,
    pub(crate) list_map_keys: Cow<'static, [Cow<'static, str>]>,
    pub(crate) map_type: Option<MapType>,
    pub(crate) default_json: Option<Cow<'static, str>>,
}

/// Keeps a field small, which a `Cow` would not.
#[derive(Clone, Debug)]
pub(crate) enum SharedRules {
    Static(&'static Rules),
    Built(Arc<Rules>),
}

impl Deref for SharedRules {
    type Target = Rules;

    fn deref(&self) -> &Rules {
        match self {
            Self::Static(rules) => rules,
            Self::Built(rules) => rules,
        }
    }
}
