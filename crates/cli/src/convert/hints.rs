//! Warnings for flags that did not do what their user will have meant.

use std::collections::BTreeSet;

use kubecodec::{Codec, Encoder, FieldPath, Filter, Format, Object, Representation};
use serde::Deserialize;

use super::spelling::{near_miss, nearest};
use crate::LAST_APPLIED;
use crate::output::warn;

/// How many objects are kept, in which to look for a near miss.
const SAMPLES: usize = 50;

pub struct FilterHints {
    whole: Encoder,
    /// The paths that no object has had so far.
    unmatched: Vec<Path>,
    /// The omitted paths that no last-applied annotation has been seen to give away.
    hidden: Vec<Path>,
    /// The manager while no object has had it, and those that were seen instead.
    manager: Option<(String, BTreeSet<String>)>,
    samples: Vec<Object>,
}

struct Path {
    flag: &'static str,
    path: FieldPath,
    without: Encoder,
}

impl FilterHints {
    pub fn new(codec: &Codec, filter: &Filter) -> Self {
        let encoder = |filter| codec.encoder(Representation::new(Format::Json).with_filter(filter));
        // The alias cannot be misspelt, and a path that cannot be omitted is in every object.
        let paths = |flag, paths: &[FieldPath]| -> Vec<_> {
            let path = |path: &FieldPath| {
                Some(Path {
                    flag,
                    path: path.clone(),
                    without: encoder(Filter::new().omit(path.clone()).ok()?),
                })
            };
            let is_plain =
                |path: &&FieldPath| ![FieldPath::last_applied(), FieldPath::managed_fields()].contains(path);
            paths.iter().filter(is_plain).filter_map(path).collect()
        };
        let covers = |path: &FieldPath| {
            path.segments().zip(FieldPath::last_applied().segments()).all(|(one, other)| one == other)
        };
        let has_last_applied = !filter.omitted().iter().any(covers)
            && filter.manager().is_none()
            && (filter.kept().is_empty() || filter.kept().iter().any(covers));
        Self {
            whole: encoder(Filter::new()),
            unmatched: [paths("--omit", filter.omitted()), paths("--keep", filter.kept())]
                .into_iter()
                .flatten()
                .collect(),
            hidden: if has_last_applied { paths("--omit", filter.omitted()) } else { Vec::new() },
            manager: filter.manager().map(|name| (name.to_owned(), BTreeSet::new())),
            samples: Vec::new(),
        }
    }

    pub fn see(&mut self, object: &Object) {
        let has = |object: &Object, path: &Path| {
            let [whole, without] = [&self.whole, &path.without]
                .map(|encoder| encoder.object(object).map(|json| json.len()).ok());
            whole.is_none() || whole != without
        };
        self.unmatched.retain(|path| !has(object, path));
        if !self.unmatched.is_empty() && self.samples.len() < SAMPLES {
            self.samples.push(object.detached());
        }
        if !self.hidden.is_empty()
            && let Some(Ok(applied)) =
                object.annotation(LAST_APPLIED).map(|json| Object::from_json(json.into_owned()))
        {
            for Path { path, .. } in self.hidden.extract_if(.., |path| has(&applied, path)) {
                warn(format_args!(
                    "{path} is still in the last-applied annotation: write --omit {path}+lastApplied"
                ));
            }
        }
        self.manager.take_if(|(wanted, seen)| {
            seen.extend(managers(object));
            seen.contains(wanted)
        });
    }

    pub fn conclude(self) {
        let samples: Vec<_> = self.samples.iter().filter_map(|sample| sample.to_serde().ok()).collect();
        for Path { flag, path, .. } in self.unmatched {
            let advice =
                near_miss(&path, &samples).map(|near| format!(": did you mean {near}?")).unwrap_or_default();
            warn(format_args!("{flag} {path} matches nothing in the input{advice}"));
        }
        let Some((wanted, seen)) = self.manager else { return };
        let advice = match nearest(&wanted, seen.iter().map(|name| (name.clone(), name))) {
            Some(near) => format!("did you mean {near:?}?"),
            None if seen.is_empty() => {
                "it has no managedFields; kubectl hides them without --show-managed-fields".into()
            }
            None => format!("its managers are {:?}", Vec::from_iter(seen.iter().take(20))),
        };
        warn(format_args!("--manager {wanted:?} owns nothing in the input: {advice}"));
    }
}

fn managers(object: &Object) -> impl Iterator<Item = String> {
    #[derive(Deserialize)]
    struct Entry {
        manager: Option<String>,
    }
    let entries: Option<Vec<Entry>> = object.field(&["metadata", "managedFields"]).ok().flatten();
    entries.into_iter().flatten().filter_map(|entry| entry.manager)
}
