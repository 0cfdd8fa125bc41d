//! The defaults and the validation of a typed kind, as the rules of each of its versions.

use std::sync::Arc;

use kubecodec::patch::{Context, Rules};
use kubecodec::{Cause, Warnings};
use serde_json::Value;

use super::Typed;
use super::json::{to_object, to_struct};
use super::versions::Versions;

pub(super) type Fill<T> = Box<dyn Fn(&mut T) + Send + Sync>;
pub(super) type Validate<T> = Box<dyn Fn(&T, Option<&T>) -> Vec<Cause> + Send + Sync>;

/// The same for all versions, since each object states its own.
pub(super) struct TypedRules<T> {
    pub versions: Versions,
    pub defaults: Vec<Fill<T>>,
    pub validations: Vec<Validate<T>>,
}

impl<T: Typed> TypedRules<T> {
    /// The struct for an object that is valid in its own version.
    pub(super) fn read(&self, object: &Value, old: Option<&Value>) -> Result<T, Vec<Cause>> {
        let stored = self.versions.to_valid_storage(object, old)?;
        let mut typed = to_struct(&stored).map_err(|cause| vec![cause])?;
        self.defaults.iter().for_each(|fill| fill(&mut typed));
        Ok(typed)
    }

    /// `None` if it does not fit.
    pub(super) fn read_stored(&self, object: &Value) -> Option<T> {
        let mut typed = self.versions.read_stored(object).ok()?;
        self.defaults.iter().for_each(|fill| fill(&mut typed));
        Some(typed)
    }

    /// As [`read`](Self::read), if the author's validation accepts it too.
    pub(super) fn read_valid(&self, object: &Value, old: Option<&Value>) -> Result<T, Vec<Cause>> {
        let typed = self.read(object, old)?;
        let old = old.and_then(|old| self.read_stored(old));
        let causes =
            Vec::from_iter(self.validations.iter().flat_map(|validate| validate(&typed, old.as_ref())));
        if causes.is_empty() { Ok(typed) } else { Err(causes) }
    }

    fn faults(&self, object: &Value, old: Option<&Value>) -> Vec<Cause> {
        match self.read_valid(object, old) {
            Ok(typed) => self.check_views(&typed).err().into_iter().collect(),
            Err(causes) => causes,
        }
    }

    /// Each version must be able to show what is stored.
    fn check_views(&self, typed: &T) -> Result<(), Cause> {
        let others = &self.versions.0[1..];
        if others.is_empty() {
            return Ok(());
        }
        let stored = to_object(typed, &self.versions.storage().schema)?;
        for version in others {
            let name = version.resource.version();
            version
                .view(&stored)
                .map_err(|cause| cause.with_detail(format_args!("{name} must be able to show it")))?;
        }
        Ok(())
    }
}

/// The rules are shared with the kind's other hooks.
pub(super) struct Shared<T>(pub Arc<TypedRules<T>>);

impl<T: Typed> Rules for Shared<T> {
    fn is_typed(&self) -> bool {
        true
    }

    fn fits(&self, object: &Value) -> bool {
        self.0.read(object, None).is_ok_and(|typed| self.0.check_views(&typed).is_ok())
    }

    fn has_defaults(&self) -> bool {
        !self.0.defaults.is_empty()
    }

    /// What does not fit gets none, and is refused later unless it is stored already.
    fn fill_defaults(&self, object: &mut Value) -> bool {
        let TypedRules { versions, defaults, .. } = &*self.0;
        if defaults.is_empty() {
            return false;
        }
        let stored = versions.to_valid_storage(object, None).ok();
        let Some(before) = stored.and_then(|stored| to_struct::<T>(&stored).ok()) else { return false };
        let mut after = before.clone();
        defaults.iter().for_each(|fill| fill(&mut after));
        versions.change(object, &before, &after).unwrap_or(false)
    }

    fn prepare(&self, _: &mut Value, _: &Context<'_>) -> bool {
        false
    }

    fn validate(&self, object: &Value, write: &Context<'_>, _: &mut Warnings) -> Vec<Cause> {
        let mut causes = self.0.faults(object, write.old());
        // Whatever is stored can lose its finalizers.
        if let Some(old) = write.old().filter(|old| !causes.is_empty() && content(old).eq(content(object))) {
            let excused = self.0.faults(old, Some(old));
            causes.retain(|cause| !excused.contains(cause));
        }
        causes
    }
}

/// All but the metadata, in the order of the names.
fn content(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let members = object.as_object().into_iter().flatten().filter(|(name, _)| *name != "metadata");
    std::collections::BTreeMap::from_iter(members).into_iter()
}
