//! What patches and OpenAPI need to know of a field.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use crate::Field;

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
    /// Each element is named by its [keys](Field::list_map_keys), and has its own owners.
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

/// These are the facts as OpenAPI has them. None is filled in from another.
///
/// ```
/// use kubecodec_schema::{ListType, PatchStrategy, Schema};
///
/// let schema = Schema::builtin();
/// let ports = schema[schema.message("core.v1.Container").unwrap()].field_named("ports").unwrap();
/// assert!(ports.has_patch_strategy(PatchStrategy::Merge));
/// assert_eq!(ports.patch_merge_key(), Some("containerPort"));
/// assert_eq!(ports.list_type(), Some(ListType::Map));
/// assert!(ports.list_map_keys().eq(["containerPort", "protocol"]));
/// ```
impl Field {
    /// Whether OpenAPI lists it as required.
    pub fn is_required(&self) -> bool {
        self.rules.is_required
    }

    /// The words of the `patchStrategy` tag, in their order.
    pub fn patch_strategies(&self) -> &[PatchStrategy] {
        &self.rules.patch_strategies
    }

    /// Whether this is one of its [strategies](Self::patch_strategies).
    pub fn has_patch_strategy(&self, strategy: PatchStrategy) -> bool {
        self.patch_strategies().contains(&strategy)
    }

    /// The member by which a strategic merge patch matches the elements of this array.
    pub fn patch_merge_key(&self) -> Option<&str> {
        self.rules.patch_merge_key.as_deref()
    }

    /// The list type. Without one, server-side apply goes by the patch strategy and merge key.
    pub fn list_type(&self) -> Option<ListType> {
        self.rules.list_type
    }

    /// The members that name an element of a [`ListType::Map`].
    pub fn list_map_keys(&self) -> impl ExactSizeIterator<Item = &str> {
        self.rules.list_map_keys.iter().map(|key| &**key)
    }

    /// The map type that this field declares. It overrides [that of its message](crate::Message::map_type).
    pub fn map_type(&self) -> Option<MapType> {
        self.rules.map_type
    }

    /// The default in OpenAPI, as JSON text. Server-side apply takes it for a key that an element lacks.
    ///
    /// A built-in string, number or boolean that JSON always has defaults to its zero. The `{}` that OpenAPI
    /// shows for a struct is not here, nor are the defaults that only kube-apiserver's code knows.
    pub fn default_json(&self) -> Option<&str> {
        self.rules.default_json.as_deref()
    }
}
