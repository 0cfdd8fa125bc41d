//! The compiled rules, in a tree that has only those parts of the schema that lead to one.

use std::collections::BTreeMap;

use super::rule::Rule;
use crate::cel::Type;

#[derive(Debug)]
pub(in crate::structural) enum Rules {
    None,
    Compiled(Box<Branch>),
    /// Why a rule of a stored definition does not compile.
    Broken(String),
}

#[derive(Debug)]
pub(in crate::structural) struct Branch {
    pub(super) rules: Vec<Rule>,
    pub(super) self_type: Type,
    pub(super) properties: BTreeMap<String, Branch>,
    /// For the elements of a list, or the values of a map.
    pub(super) content: Option<Box<Branch>>,
}
