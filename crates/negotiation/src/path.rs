//! Paths to fields, and their spelling in a header.

use std::fmt::{self, Write};
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use crate::refusal::Excerpt;
use crate::{percent, syntax};

pub(crate) const MANAGED_FIELDS: &str = "metadata.managedFields";
const LAST_APPLIED_ALIAS: &str = "lastApplied";
const LAST_APPLIED_NAMES: [&str; 3] =
    ["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"];

/// The JSON field names that lead to a part of an object. A path passes through arrays.
///
/// As text, the names are joined by `.`, and each percent-encodes `.`, `+`, `%` and whatever a header token
/// cannot hold. `lastApplied` stands for kubectl's last-applied-configuration annotation. Clones are cheap.
///
/// ```
/// use kubecodec_negotiation::FieldPath;
///
/// let path = FieldPath::new(["metadata", "labels", "app.kubernetes.io/name"])?;
/// assert_eq!(path.to_string(), "metadata.labels.app%2Ekubernetes%2Eio%2Fname");
/// assert_eq!("lastApplied".parse::<FieldPath>()?, FieldPath::last_applied());
/// # Ok::<(), kubecodec_negotiation::PathError>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldPath(Arc<[Box<str>]>);

impl FieldPath {
    /// The path through these names, which are taken as they are and not decoded.
    ///
    /// # Errors
    ///
    /// If there is no name or one is empty, since a header could not spell that.
    pub fn new<S: AsRef<str>>(segments: impl IntoIterator<Item = S>) -> Result<Self, PathError> {
        let path = Self::from_names(segments);
        if path.0.is_empty() || path.segments().any(str::is_empty) {
            return Err(PathError::new(path.to_string(), "has an empty field name"));
        }
        Ok(path)
    }

    fn from_names<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        Self(names.into_iter().map(|name| name.as_ref().into()).collect())
    }

    /// `metadata.managedFields`.
    pub fn managed_fields() -> Self {
        static PATH: LazyLock<FieldPath> = LazyLock::new(|| FieldPath::from_names(MANAGED_FIELDS.split('.')));
        PATH.clone()
    }

    /// The annotation `kubectl.kubernetes.io/last-applied-configuration`.
    pub fn last_applied() -> Self {
        static PATH: LazyLock<FieldPath> = LazyLock::new(|| FieldPath::from_names(LAST_APPLIED_NAMES));
        PATH.clone()
    }

    /// The field names, outermost first. There is at least one.
    pub fn segments(&self) -> impl ExactSizeIterator<Item = &str> + DoubleEndedIterator + Clone {
        self.0.iter().map(|name| &**name)
    }

    pub(crate) fn parse(spelling: &[u8]) -> Result<Self, PathError> {
        if spelling == MANAGED_FIELDS.as_bytes() {
            return Ok(Self::managed_fields());
        }
        if spelling == LAST_APPLIED_ALIAS.as_bytes() {
            return Ok(Self::last_applied());
        }
        let refuse = |why: &str| PathError::new(String::from_utf8_lossy(spelling).into_owned(), why);
        if let Some(byte) = spelling.iter().find(|&&byte| byte == b'+' || !syntax::is_token_byte(byte)) {
            return Err(refuse(&format!(
                "has a '{}', which must be written %{byte:02X}",
                byte.escape_ascii()
            )));
        }
        let names = spelling.split(|&byte| byte == b'.').map(|name| match name {
            [] => Err(refuse("has an empty field name")),
            name => percent::decode(name).map(String::into_boxed_str).map_err(refuse),
        });
        Ok(Self(names.collect::<Result<_, _>>()?))
    }

    /// Whether `other` is this path or lies below it.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0)
    }

    pub(crate) fn is_managed_fields(&self) -> bool {
        self.segments().eq(["metadata", "managedFields"])
    }

    /// Whether this is one of the fields that every filtered object keeps, or their parent.
    pub(crate) fn covers_identity(&self) -> bool {
        match &*self.0 {
            [name] => matches!(&**name, "apiVersion" | "kind" | "metadata"),
            [parent, name] => {
                &**parent == "metadata" && matches!(&**name, "name" | "namespace" | "uid" | "resourceVersion")
            }
            _ => false,
        }
    }
}

impl FromStr for FieldPath {
    type Err = PathError;

    fn from_str(spelling: &str) -> Result<Self, PathError> {
        Self::parse(spelling.as_bytes())
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.segments().eq(LAST_APPLIED_NAMES) {
            return f.write_str(LAST_APPLIED_ALIAS);
        }
        // A field that really has the alias for a name needs an escape to tell it apart.
        let reserved: &[u8] = if self.segments().eq([LAST_APPLIED_ALIAS]) { b"A" } else { b".+" };
        for (index, name) in self.segments().enumerate() {
            if index > 0 {
                f.write_char('.')?;
            }
            percent::encode(f, name, reserved)?;
        }
        Ok(())
    }
}

impl fmt::Debug for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "FieldPath({self})")
    }
}

/// A path that is malformed, or that a filter may not omit.
///
/// ```
/// let error = "spec..image".parse::<kubecodec_negotiation::FieldPath>().unwrap_err();
/// assert_eq!(error.to_string(), r#"path "spec..image" has an empty field name"#);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathError {
    path: Box<str>,
    why: Box<str>,
}

impl PathError {
    pub(crate) fn new(path: String, why: &str) -> Self {
        Self { path: path.into(), why: why.into() }
    }

    /// The path at fault, in its header spelling.
    pub fn path(&self) -> &str {
        &self.path
    }
}

impl fmt::Display for PathError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "path {} {}", Excerpt(self.path.as_bytes()), self.why)
    }
}

impl std::error::Error for PathError {}
