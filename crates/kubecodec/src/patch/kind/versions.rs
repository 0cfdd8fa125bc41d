//! The other versions of a kind, in whose paths some entries are.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::{Kind, failure};
use crate::object::Status;
use crate::patch::fields::Repeats;

pub(crate) type Conversion = dyn Fn(Value, &str) -> Result<Value, Status> + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct Versions {
    /// `None` if the author did not say which there are.
    pub others: Option<Arc<[Arc<Kind>]>>,
    pub conversion: Option<Arc<Conversion>>,
}

impl Versions {
    /// The kind by which to read an entry of `api_version`, or `None` if the entry is obsolete.
    pub(crate) fn find<'a>(&'a self, own: &'a Kind, api_version: &str) -> Result<Option<&'a Kind>, Status> {
        if let Some(kind) = self.all(own).find(|kind| kind.api_version() == api_version) {
            return Ok(Some(kind));
        }
        // An entry of a version that may well be served is better read in this version's paths than lost.
        if self.others.is_none() && may_be_served(own, api_version) {
            return Ok(Some(own));
        }
        if own.structural().is_some() {
            let cause = format_args!("the kind has no version {api_version:?}");
            return Err(failure("metadata.managedFields", cause));
        }
        Ok(None)
    }

    pub(crate) fn all<'a>(&'a self, own: &'a Kind) -> impl Iterator<Item = &'a Kind> {
        [own].into_iter().chain(self.others())
    }

    fn others(&self) -> impl Iterator<Item = &Kind> {
        self.others.iter().flat_map(|others| others.iter()).map(|kind| &**kind)
    }

    pub(crate) fn convert(&self, mut object: Value, to: &Kind) -> Result<Value, Status> {
        if object["apiVersion"] == to.api_version() {
            return Ok(object);
        }
        if let Some(convert) = &self.conversion {
            object = convert(object, to.api_version())?;
        }
        let unusable = |cause: &dyn fmt::Display| failure(&described(to), cause);
        if to.has_go_type() {
            return Ok(to.decoder.decode(object, &mut Vec::new()).map_err(|error| unusable(&error))?.value);
        }
        let members = object.as_object_mut().ok_or_else(|| unusable(&"it is no object"))?;
        members.insert("apiVersion".into(), to.api_version().into());
        Ok(object)
    }

    /// Converts an object that is then divided into fields. Upstream allows it no repeated keys.
    pub(crate) fn convert_checked(&self, object: Value, to: &Kind) -> Result<Value, Status> {
        if object["apiVersion"] == to.api_version() {
            return Ok(object);
        }
        let converted = self.convert(object, to)?;
        to.check(&converted, Repeats::Refused, &described(to))?;
        Ok(converted)
    }
}

fn described(kind: &Kind) -> String {
    format!("the object as {}", kind.api_version())
}

fn may_be_served(own: &Kind, api_version: &str) -> bool {
    if !own.has_go_type() {
        return api_version.split_once('/').map_or("", |(group, _)| group) == own.group();
    }
    own.codec().schema.kind(api_version, own.type_meta().kind()).is_some()
        && (is_stable(api_version) || !is_stable(own.api_version()))
}

fn is_stable(api_version: &str) -> bool {
    let version = api_version.rsplit('/').next().unwrap_or_default();
    !version.contains("alpha") && !version.contains("beta")
}

impl fmt::Debug for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.others().map(Kind::api_version)).finish()
    }
}
