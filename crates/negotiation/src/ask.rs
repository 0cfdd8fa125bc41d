//! What the parameters of one clause ask for. An `Err` here is the reason for skipping the clause.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::accept::Clause;
use crate::refusal::Excerpt;
use crate::{FieldPath, Filter, MetaVersion, View, percent};

pub(crate) type Skip = Cow<'static, str>;

impl Clause<'_> {
    pub(crate) fn names_view(&self) -> bool {
        self.kind.is_some() || self.group.is_some() || self.version.is_some()
    }

    pub(crate) fn view(&self) -> Result<View, Skip> {
        if !self.names_view() {
            return Ok(View::Full);
        }
        let version = match (self.group.as_deref(), self.version.as_deref()) {
            (Some(b"meta.k8s.io"), Some(b"v1")) => MetaVersion::V1,
            (Some(b"meta.k8s.io"), Some(b"v1beta1")) => MetaVersion::V1beta1,
            _ => return Err("a view needs g=meta.k8s.io and either v=v1 or v=v1beta1".into()),
        };
        match self.kind.as_deref() {
            Some(b"Table") => Ok(View::Table(version)),
            Some(b"PartialObjectMetadata") => Ok(View::Metadata(version)),
            Some(b"PartialObjectMetadataList") => Ok(View::MetadataList(version)),
            _ => Err("as= must be Table, PartialObjectMetadata or PartialObjectMetadataList".into()),
        }
    }

    pub(crate) fn is_pretty(&self) -> bool {
        self.pretty.as_deref() == Some(b"1")
    }

    pub(crate) fn is_stream(&self) -> Result<bool, Skip> {
        match self.stream.as_deref() {
            None | Some(b"") => Ok(false),
            Some(b"watch") => Ok(true),
            Some(_) => Err("stream= must be watch".into()),
        }
    }

    pub(crate) fn names_server_version(&self) -> Result<bool, Skip> {
        match self.server_version.as_deref() {
            None | Some(b"") => Ok(false),
            Some(b"v1") => Ok(true),
            Some(_) => Err("sv= must be v1".into()),
        }
    }

    pub(crate) fn pins_managed_fields(&self) -> bool {
        self.managed_fields.as_deref() == Some(b"v1")
    }

    pub(crate) fn filter(&self) -> Result<Filter, Skip> {
        let mut omitted = paths(self.drop.as_deref())?;
        if omitted.len() > 1 && omitted.iter().collect::<HashSet<_>>().len() < omitted.len() {
            return Err("drop= names a target twice".into());
        }
        omitted.extend(paths(self.omit.as_deref())?);
        match self.managed_fields.as_deref() {
            None | Some(b"v1") => {}
            Some(b"omit") => omitted.push(FieldPath::managed_fields()),
            Some(_) => return Err("managedFields= must be omit or v1".into()),
        }
        let manager = self.manager.as_deref().map(manager).transpose()?;
        let filter = Filter::from_parts(omitted, paths(self.keep.as_deref())?, manager)
            .map_err(|error| error.to_string())?;
        if filter.omits_managed_fields() && self.pins_managed_fields() {
            return Err("managedFields=v1 contradicts omitting metadata.managedFields".into());
        }
        Ok(filter)
    }
}

fn paths(list: Option<&[u8]>) -> Result<Vec<FieldPath>, Skip> {
    let spellings = list.into_iter().flat_map(|list| list.split(|&byte| byte == b'+'));
    spellings.map(|path| FieldPath::parse(path).map_err(|error| error.to_string().into())).collect()
}

fn manager(spelling: &[u8]) -> Result<String, Skip> {
    percent::decode(spelling).map_err(|why| format!("manager {} {why}", Excerpt(spelling)).into())
}
