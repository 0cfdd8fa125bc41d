//! The [lists that must not be empty](crate::patch::Rules::nonempty_lists), which only what was sent can show.

use serde_json::Value;

use super::{Writer, metadata};
use crate::object::{Cause, Object, Status};
use crate::patch::write::Options;

impl Writer {
    /// For the body of a create or an update.
    pub(super) fn refuse_empty_lists_in_body(&self, body: &Object, options: &Options) -> Result<(), Status> {
        let is_empty = |path: &[&str]| matches!(self.kind.codec().field_json(body, path), Ok(Some(list)) if *list == *b"[]");
        self.refuse_empty_lists(&body.name().unwrap_or_default(), options, is_empty)
    }

    /// For an applied configuration, or the result of any other patch.
    pub(super) fn refuse_empty_lists_in_tree(&self, tree: &Value, options: &Options) -> Result<(), Status> {
        let is_empty = |path: &[&str]| metadata::at(tree, path).as_array().is_some_and(Vec::is_empty);
        self.refuse_empty_lists(metadata::text(tree, "name"), options, is_empty)
    }

    fn refuse_empty_lists(
        &self,
        name: &str,
        options: &Options,
        is_empty: impl Fn(&[&str]) -> bool,
    ) -> Result<(), Status> {
        let Some(rules) = self.rules.as_ref().filter(|_| options.subresource.is_empty()) else {
            return Ok(());
        };
        let empty = rules.nonempty_lists().iter().filter(|path| is_empty(path));
        let causes = Vec::from_iter(
            empty.map(|path| Cause::required(path.join("."), "must be left out, or have an element")),
        );
        if causes.is_empty() { Ok(()) } else { Err(self.kind.invalid(name, causes)) }
    }
}
