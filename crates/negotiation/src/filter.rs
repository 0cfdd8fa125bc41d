//! Which fields of an object to send.

use std::fmt;
use std::sync::Arc;

use crate::path::MANAGED_FIELDS;
use crate::{FieldPath, PathError, percent};

/// Which fields of an object to send: the `omit=`, `keep=` and `manager=` of an Accept clause.
///
/// A filter is normalised, so the order and spelling of its paths, repeats, and paths below a listed parent
/// make no difference to equality or hashing. Clones are cheap, and [`new`](Self::new) and
/// [`without_managed_fields`](Self::without_managed_fields) do not allocate.
///
/// ```
/// use kubecodec_negotiation::Filter;
///
/// let one = Filter::without_managed_fields().omit("status.phase".parse()?)?.omit("status".parse()?)?;
/// let other = Filter::new().omit("status".parse()?)?.omit("metadata.managedFields".parse()?)?;
/// assert_eq!(one, other);
/// assert!(Filter::new().omit("metadata.name".parse()?).is_err());
/// # Ok::<(), kubecodec_negotiation::PathError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Filter {
    omits_managed_fields: bool,
    /// Never present but empty.
    free_form: Option<Arc<FreeForm>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct FreeForm {
    omitted: Vec<FieldPath>,
    kept: Vec<FieldPath>,
    manager: Option<String>,
}

impl Filter {
    /// The filter that lets everything through.
    pub const fn new() -> Self {
        Self { omits_managed_fields: false, free_form: None }
    }

    /// The filter that omits `metadata.managedFields` and nothing else.
    pub const fn without_managed_fields() -> Self {
        Self { omits_managed_fields: true, free_form: None }
    }

    /// Also leaves out `path`. Omission applies after [`keep`](Self::keep).
    ///
    /// # Errors
    ///
    /// If `path` is the object's identity or holds it: `apiVersion`, `kind`, `metadata`, or metadata's `name`,
    /// `namespace`, `uid` or `resourceVersion`.
    pub fn omit(self, path: FieldPath) -> Result<Self, PathError> {
        check_omittable(&path)?;
        Ok(self.edit(|parts| parts.omitted.push(path)))
    }

    /// Also keeps `path`. Once any path is kept, everything but those and the object's identity is left out.
    #[must_use]
    pub fn keep(self, path: FieldPath) -> Self {
        self.edit(|parts| parts.kept.push(path))
    }

    /// Keeps only the fields that the field manager `name` owns.
    #[must_use]
    pub fn with_manager(self, name: impl Into<String>) -> Self {
        self.edit(|parts| parts.manager = Some(name.into()))
    }

    /// Whether `metadata.managedFields` is among the omitted paths.
    pub fn omits_managed_fields(&self) -> bool {
        self.omits_managed_fields
    }

    /// The omitted paths other than `metadata.managedFields`. They are sorted, and none lies below another.
    pub fn omitted(&self) -> &[FieldPath] {
        self.free_form.as_ref().map_or(&[], |parts| &parts.omitted)
    }

    /// The kept paths, or none if everything is kept. They are sorted, and none lies below another.
    pub fn kept(&self) -> &[FieldPath] {
        self.free_form.as_ref().map_or(&[], |parts| &parts.kept)
    }

    /// The field manager whose fields are wanted.
    pub fn manager(&self) -> Option<&str> {
        self.free_form.as_ref()?.manager.as_deref()
    }

    /// Whether the filter does anything beyond omitting `metadata.managedFields`.
    pub fn is_free_form(&self) -> bool {
        self.free_form.is_some()
    }

    pub(crate) fn from_parts(
        omitted: Vec<FieldPath>,
        kept: Vec<FieldPath>,
        manager: Option<String>,
    ) -> Result<Self, PathError> {
        omitted.iter().try_for_each(check_omittable)?;
        Ok(Self::normalised(FreeForm { omitted, kept, manager }))
    }

    fn edit(self, change: impl FnOnce(&mut FreeForm)) -> Self {
        let mut parts = self.free_form.map(Arc::unwrap_or_clone).unwrap_or_default();
        parts.omitted.extend(self.omits_managed_fields.then(FieldPath::managed_fields));
        change(&mut parts);
        Self::normalised(parts)
    }

    fn normalised(mut parts: FreeForm) -> Self {
        for paths in [&mut parts.omitted, &mut parts.kept] {
            // Sorting puts a parent directly before everything below it.
            paths.sort();
            paths.dedup_by(|path, parent| parent.covers(path));
        }
        let omits_managed_fields = parts.omitted.iter().any(FieldPath::is_managed_fields);
        parts.omitted.retain(|path| !path.is_managed_fields());
        Self { omits_managed_fields, free_form: (parts != FreeForm::default()).then(|| Arc::new(parts)) }
    }

    /// The filter as Accept parameters. managedFields goes in `drop=`, which Kubernetes itself understands.
    pub(crate) fn parameters(&self) -> Vec<(&'static str, String)> {
        let mut parameters = Vec::new();
        if self.omits_managed_fields {
            parameters.push(("drop", MANAGED_FIELDS.to_owned()));
        }
        for (name, paths) in [("omit", self.omitted()), ("keep", self.kept())] {
            if !paths.is_empty() {
                parameters.push((name, paths.iter().map(ToString::to_string).collect::<Vec<_>>().join("+")));
            }
        }
        parameters.extend(self.manager().map(|name| ("manager", ManagerName(name).to_string())));
        parameters
    }
}

fn check_omittable(path: &FieldPath) -> Result<(), PathError> {
    if path.covers_identity() {
        return Err(PathError::new(
            path.to_string(),
            "cannot be omitted, since it holds the object's identity",
        ));
    }
    Ok(())
}

struct ManagerName<'a>(&'a str);

impl fmt::Display for ManagerName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            // A bare `manager=` would count as never sent.
            "" => f.write_str("\"\""),
            name => percent::encode(f, name, b"+"),
        }
    }
}
