//! Finds the columns of a built-in kind.

use std::sync::{LazyLock, OnceLock};

use kubecodec_schema::{Release, Schema};

use super::row::Minor;
use super::{Printer, kinds};
use crate::encode::table::Columns;
use crate::object::TypeMeta;

impl Columns {
    /// The kind's own columns in the schema's release, if it is built in and has any.
    pub(crate) fn builtin(of: &TypeMeta, schema: &Schema) -> Option<Self> {
        // Watchers share a Table's frames only if their columns are clones of each other.
        static MADE: LazyLock<Vec<(Minor, Vec<OnceLock<Columns>>)>> = LazyLock::new(|| {
            let empty = || kinds::ALL.iter().map(|_| OnceLock::new()).collect();
            Release::all().map(|release| (minor(release), empty())).collect()
        });
        // A schema of all releases has the columns of the release whose bytes it writes.
        let release = minor(schema.only_release().unwrap_or_default());
        let index = kinds::find(of, release)?;
        let (_, made) = MADE.iter().find(|made| made.0 == release)?;
        let make = || {
            let kinds::Kind { name: kind, columns, .. } = kinds::ALL[index];
            let columns = Vec::from_iter(columns.iter().filter(|column| column.is_in(release)));
            let headings = columns.iter().filter_map(|column| column.heading()).collect();
            Self::from_builtin(headings, Printer { kind, index: index as u16, columns, release })
        };
        Some(made[index].get_or_init(make).clone())
    }
}

fn minor(release: Release) -> Minor {
    release.as_str().trim_start_matches("1.").parse().expect("a release is 1.N")
}
