//! What tells one encoding of an object from another.

use kubecodec_negotiation::{Format, MetaVersion};

use super::{Layout, TypeMeta};

/// The modifiers that shape an object's bytes, normalised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Form {
    pub format: Format,
    pub enclosure: Enclosure,
    pub metadata_only: Option<MetaVersion>,
    pub pretty: bool,
    pub omit_managed_fields: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Enclosure {
    /// A whole body.
    Document,
    /// In a watch event or a Table row: as a body, but JSON ends in no newline.
    Embedded,
    /// In a list, with or without type fields. Protobuf has no envelope here.
    Item { typed: bool },
    /// Only the cells of its row in a Table, as a built-in printer makes them.
    Cells { printer: u16, release: u8 },
}

impl Form {
    /// The whole object as compact JSON.
    pub(crate) const JSON: Self = Self {
        format: Format::Json,
        enclosure: Enclosure::Embedded,
        metadata_only: None,
        pretty: false,
        omit_managed_fields: false,
    };

    pub(crate) fn is_typed(self) -> bool {
        self.enclosure != Enclosure::Item { typed: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub form: Form,
    pub schema: u64,
    pub drop_unknown_fields: bool,
    /// The type and layout that the resource lends, where the object's bytes do not settle them.
    pub borrowed_type: Option<(TypeMeta, Layout)>,
}
