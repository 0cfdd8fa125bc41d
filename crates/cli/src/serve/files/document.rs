//! One document, checked and taken apart. This needs no other, so any thread can do it.

use anyhow::{Context, Result, bail, ensure};
use kubecodec::object::Document;
use kubecodec::{Format, List, Object, Representation};
use rayon::prelude::*;
use serde::de::IgnoredAny;

use super::collection::Entry;
use super::kinds::{Definition, Kind};
use crate::input::Located;

pub struct Checked {
    pub(super) list: Option<List>,
    pub(super) objects: Vec<Typed>,
}

pub(super) struct Typed {
    pub kind: Kind,
    pub entry: Entry,
    pub definition: Option<Definition>,
}

impl Checked {
    pub fn new(Located { document, place, is_named, .. }: Located) -> Result<Self> {
        let check = || {
            let list = match document {
                Document::List(list) => list,
                Document::Object(object) if is_list(&object) => as_list(&object)?,
                Document::Object(object) => {
                    return Ok(Self {
                        list: None,
                        objects: vec![Typed::new(object, place.clone(), is_named)?],
                    });
                }
                _ => bail!("expected an object or a list"),
            };
            if let (Some(api_version), Some(kind)) = (list.api_version(), list.kind()) {
                refuse_view(&Kind::new(api_version, kind))?;
            }
            let item = |(index, item): (usize, &Object)| {
                Typed::new(item.clone(), format!("{place}: items[{index}]"), is_named)
                    .with_context(|| format!("items[{index}]"))
            };
            let objects: Vec<_> = list.items().par_iter().enumerate().map(item).collect();
            Ok(Self { objects: objects.into_iter().collect::<Result<_>>()?, list: Some(list) })
        };
        check().with_context(|| place.clone())
    }
}

impl Typed {
    pub(super) fn new(object: Object, place: String, is_named: bool) -> Result<Self> {
        let kind = kind_of(&object)?;
        refuse_view(&kind)?;
        let read = || {
            Definition::read(&object).with_context(|| format!("CRD {:?}", object.name().unwrap_or_default()))
        };
        let definition = kind.is_definition().then(read).transpose()?;
        Ok(Self { kind, definition, entry: Entry::new(object, place, is_named)? })
    }
}

fn kind_of(object: &Object) -> Result<Kind> {
    let kind = object.kind().context("an object has no kind")?;
    let api_version = object.api_version().with_context(|| format!("a {kind:?} has no apiVersion"))?;
    let kind = Kind::new(api_version, kind);
    kind.check().map(|()| kind)
}

fn refuse_view(kind: &Kind) -> Result<()> {
    ensure!(kind.group != "meta.k8s.io", "a {} is only a view: save the whole objects instead", kind.name);
    Ok(())
}

/// A CRD may give its lists a kind that does not end in `List`, and those are read as objects.
fn is_list(object: &Object) -> bool {
    object.name().is_none() && object.field::<Vec<IgnoredAny>>(&["items"]).is_ok_and(|items| items.is_some())
}

fn as_list(object: &Object) -> Result<List> {
    let codec = crate::limits::unlimited();
    Ok(codec.read_list(codec.encoder(Representation::new(Format::Json)).object(object)?, Format::Json)?)
}
