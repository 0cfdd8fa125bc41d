//! kube-apiserver's own columns for the built-in kinds (`pkg/printers/internalversion`).

mod declare;
mod kinds;
mod lookup;
mod part;
mod row;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;
use std::time::SystemTime;

use declare::{Declared, Printed};
use row::{Minor, Row};

use crate::codec::Codec;
use crate::error::Result;
use crate::format::json::compact::write_string;
use crate::format::json::edit::close;
use crate::object::{Enclosure, Form, Object, TypeMeta};

/// Makes the rows of one kind as one release does.
pub(super) struct Printer {
    kind: &'static str,
    /// Its kind's position among all.
    index: u16,
    columns: Vec<&'static Declared>,
    release: Minor,
}

impl Printer {
    /// Under which the cache keeps its cells.
    pub(super) fn form(&self) -> Form {
        Form { enclosure: Enclosure::Cells { printer: self.index, release: self.release }, ..Form::JSON }
    }

    /// Appends the `cells` array of one row, [undated](super::undated), and its `conditions` member if it has one.
    pub(super) fn write_undated(
        &self,
        codec: &Codec,
        object: &Object,
        type_meta: &TypeMeta,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let printed = Row::read(codec, object, type_meta, self.release, |row| {
            let mut printed = Printed { cells: Vec::with_capacity(self.columns.len()), completed: None };
            self.columns.iter().for_each(|column| column.print(row, &mut printed));
            printed
        });
        out.push(b'[');
        for cell in &printed.cells {
            // Their ages are all gaps, so the time does not matter.
            cell.write(SystemTime::UNIX_EPOCH, out)?;
            out.push(b',');
        }
        close(out, b']');
        if let Some((reason, message)) = printed.completed {
            out.extend_from_slice(br#","conditions":[{"type":"Completed","status":"True","reason":"#);
            write_string(out, reason.as_bytes());
            out.extend_from_slice(br#","message":"#);
            write_string(out, message.as_bytes());
            out.extend_from_slice(b"}]");
        }
        Ok(())
    }

    /// The objects in the order of their rows. FlowSchemas alone have one: that in which they are tried.
    pub(super) fn order(&self, codec: &Codec, objects: &[Object]) -> Option<Arc<[Object]>> {
        (self.kind == "FlowSchema").then(|| {
            let mut objects = objects.to_vec();
            objects.sort_by_cached_key(|object| {
                let precedence = codec.field::<i64>(object, &["spec", "matchingPrecedence"]);
                (precedence.ok().flatten().unwrap_or(0), object.name().map(String::from))
            });
            objects.into()
        })
    }
}
