//! Where a walk of a tree has got to. It costs nothing until a message shows it.

use std::fmt;

use crate::error::{NAME_MAX, shortened};

#[derive(Clone, Copy)]
pub(crate) enum Location<'a> {
    Root,
    Field(&'a Location<'a>, &'a str),
    /// An entry of a map, shown as `labels[app]`.
    Key(&'a Location<'a>, &'a str),
    Index(&'a Location<'a>, usize),
}

impl<'a> Location<'a> {
    pub(crate) fn field(&'a self, name: &'a str) -> Self {
        Self::Field(self, name)
    }

    pub(crate) fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }

    pub(crate) fn is_root(&self) -> bool {
        matches!(self, Self::Root)
    }
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Field(Self::Root, name) => f.write_str(&shortened(name, NAME_MAX)),
            Self::Field(parent, name) => write!(f, "{parent}.{}", shortened(name, NAME_MAX)),
            Self::Key(parent, key) => write!(f, "{parent}[{}]", shortened(key, NAME_MAX)),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}
