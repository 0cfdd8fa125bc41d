//! All that is particular to one version of a kind.

use std::cell::RefCell;
use std::collections::HashSet;

use kubecodec::patch::Context;
use kubecodec::{Cause, Warnings};
use serde_json::Value;

use super::report::{Findings, Report};
use super::walk::find_disabled;
use super::{At, Edit, Rule};
use crate::Conversion;

#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub conversion: Option<Conversion>,
    pub(super) table: &'static [Rule],
    strategy: Option<fn(&mut Edit<'_>, &Context<'_>)>,
}

/// The writer itself checks names and the rest of the metadata, resets the status and counts generations, as
/// the kind's [`Strategy`](kubecodec::schema::Strategy) says.
pub(crate) const fn kind(api_version: &'static str, name: &'static str, table: &'static [Rule]) -> Kind {
    Kind { api_version, name, conversion: None, table, strategy: None }
}

impl Kind {
    /// What Go's `PrepareForCreate` and `PrepareForUpdate` do beyond that, for the object and each
    /// subresource.
    pub(crate) const fn strategy(self, prepare: fn(&mut Edit<'_>, &Context<'_>)) -> Self {
        Self { strategy: Some(prepare), ..self }
    }

    pub(crate) const fn conversion(self, convert: Conversion) -> Self {
        Self { conversion: Some(convert), ..self }
    }

    pub(crate) fn has_defaults(&self) -> bool {
        self.table.iter().any(Rule::has_defaults)
    }

    pub(crate) fn fill_defaults(&self, object: &mut Value) -> bool {
        Edit::run(object, |object| object.apply(self.table))
    }

    pub(crate) fn prepare(&self, object: &mut Value, write: &Context<'_>) -> bool {
        let disabled_in = |object: &Value| {
            let mut names = HashSet::new();
            find_disabled(object, self.table, &mut names);
            names
        };
        let has_disabled = !disabled_in(object).is_empty();
        let in_use = has_disabled.then(|| write.old().map(disabled_in).unwrap_or_default());
        Edit::run(object, |object| {
            if let Some(in_use) = &in_use {
                object.drop_disabled(self.table, in_use);
            }
            if let Some(prepare) = self.strategy {
                prepare(object, write);
            }
        })
    }

    pub(crate) fn validate(
        &self,
        object: &Value,
        old: Option<&Value>,
        subresource: &str,
        warnings: &mut Warnings,
    ) -> Vec<Cause> {
        self.validate_skipping(old.is_some(), object, old, subresource, warnings)
    }

    /// The answer is the same whether or not it `skips` the [self-contained](Rule::self_contained) parts that have not
    /// changed.
    pub(super) fn validate_skipping(
        &self,
        skips: bool,
        object: &Value,
        old: Option<&Value>,
        subresource: &str,
        warnings: &mut Warnings,
    ) -> Vec<Cause> {
        let walk = |root, findings, skips_old_faults| {
            let findings = RefCell::new(findings);
            let report = Report { root, old_root: old, subresource, findings: &findings };
            let mut at = At::new(&report);
            at.is_checked_as_old = skips_old_faults;
            at.apply(self.table);
            findings.into_inner()
        };
        let mut found = walk(object, Findings::default(), skips);
        if let Some(old) = old.filter(|_| !found.causes.is_empty()) {
            // Whatever was stored can be changed, so an update answers only for the faults that it adds.
            let mut excuses = Findings::default();
            excuses.is_excusing = true;
            let mut excuses = walk(old, excuses, false);
            excuses.is_excusing = false;
            found.causes = walk(object, excuses, false).causes;
        }
        // As in kube-apiserver, only a valid object gets advice.
        if found.causes.is_empty() {
            found.warnings.iter().for_each(|warning| warnings.push(warning));
        }
        found.causes
    }
}
