//! What is known of a value before it is seen. It also says how JSON is read as one.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A type without its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Dyn,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Duration,
    Timestamp,
    List,
    Map,
    Object,
    Optional,
    Type,
    Url,
    Ip,
    Cidr,
    Quantity,
    Semver,
    Format,
    Authorizer,
    PathCheck,
    GroupCheck,
    ResourceCheck,
    Decision,
    /// What `variables` is. Its fields are worked out when they are first read.
    Variables,
    /// Only the checker tells these two from a map.
    Configuration,
    JsonPatch,
}

/// In the order of [`Kind`]: how a signature spells it, and how an expression does.
const NAMES: [(Kind, &str, &str); 29] = [
    (Kind::Dyn, "dyn", "dyn"),
    (Kind::Null, "null", "null_type"),
    (Kind::Bool, "bool", "bool"),
    (Kind::Int, "int", "int"),
    (Kind::Uint, "uint", "uint"),
    (Kind::Double, "double", "double"),
    (Kind::String, "string", "string"),
    (Kind::Bytes, "bytes", "bytes"),
    (Kind::Duration, "duration", "google.protobuf.Duration"),
    (Kind::Timestamp, "timestamp", "google.protobuf.Timestamp"),
    (Kind::List, "list", "list"),
    (Kind::Map, "map", "map"),
    (Kind::Object, "object", "object"),
    (Kind::Optional, "optional", "optional_type"),
    (Kind::Type, "type", "type"),
    (Kind::Url, "url", "kubernetes.URL"),
    (Kind::Ip, "ip", "net.IP"),
    (Kind::Cidr, "cidr", "net.CIDR"),
    (Kind::Quantity, "quantity", "kubernetes.Quantity"),
    (Kind::Semver, "semver", "kubernetes.Semver"),
    (Kind::Format, "format", "kubernetes.NamedFormat"),
    (Kind::Authorizer, "authorizer", "kubernetes.authorization.Authorizer"),
    (Kind::PathCheck, "path", "kubernetes.authorization.PathCheck"),
    (Kind::GroupCheck, "group", "kubernetes.authorization.GroupCheck"),
    (Kind::ResourceCheck, "resource", "kubernetes.authorization.ResourceCheck"),
    (Kind::Decision, "decision", "kubernetes.authorization.Decision"),
    (Kind::Variables, "variables", "kubernetes.variables"),
    (Kind::Configuration, "configuration", "Object"),
    (Kind::JsonPatch, "patch", "JSONPatch"),
];

impl Kind {
    pub(super) fn name(self) -> &'static str {
        NAMES[self as usize].2
    }

    /// The type that an expression means by this name.
    pub(super) fn named(name: &str) -> Option<Self> {
        let (kind, ..) = NAMES.iter().find(|(_, _, known)| *known == name)?;
        Some(*kind).filter(|kind| !kind.is_record() && !matches!(kind, Self::Dyn | Self::Variables))
    }

    pub(super) fn is_record(self) -> bool {
        matches!(self, Self::Object | Self::Configuration | Self::JsonPatch)
    }

    fn is_nullable(self) -> bool {
        use Kind::{Bool, Bytes, Double, Int, List, Map, String, Type, Uint};
        !matches!(self, Bool | Int | Uint | Double | String | Bytes | List | Map | Type)
    }

    pub(super) fn in_signature(name: &str) -> Option<Self> {
        NAMES.iter().find(|(_, known, _)| *known == name).map(|(kind, ..)| *kind)
    }

    pub(super) fn admits(self, other: Self) -> bool {
        self == other || self == Self::Dyn || other == Self::Dyn
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Type {
    Plain(Kind),
    /// A string in JSON, and something else in an expression.
    Formatted(TextFormat),
    List(Arc<Type>, ListKind),
    /// The type of its values.
    Map(Arc<Type>),
    /// By the name that an expression uses.
    Object(Arc<BTreeMap<String, Field>>),
    Optional(Arc<Type>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TextFormat {
    Base64,
    Date,
    DateTime,
    Duration,
}

/// What `==` and `+` mean when such a list is on their left.
#[derive(Clone, Debug)]
pub(crate) enum ListKind {
    Ordered,
    Set,
    /// With the members that identify an element, as JSON names them.
    Keyed(Arc<[String]>),
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub json_name: String,
    pub value_type: Type,
}

const RESERVED: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

impl Field {
    /// The name by which an expression reads a member, if there is one.
    pub(crate) fn escape(json_name: &str) -> Option<Cow<'_, str>> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-/".contains(&byte);
        if json_name.bytes().next()?.is_ascii_digit() || !json_name.bytes().all(is_allowed) {
            return None;
        }
        if Self::is_reserved(json_name) {
            return Some(format!("__{json_name}__").into());
        }
        let mut name = Cow::from(json_name);
        for (from, to) in [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")]
        {
            if name.contains(from) {
                name = name.replace(from, to).into();
            }
        }
        Some(name)
    }

    pub(crate) fn is_reserved(name: &str) -> bool {
        RESERVED.contains(&name)
    }
}

impl Type {
    pub(crate) const DYN: Self = Self::Plain(Kind::Dyn);

    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Plain(kind) => *kind,
            Self::Formatted(TextFormat::Base64) => Kind::Bytes,
            Self::Formatted(TextFormat::Date | TextFormat::DateTime) => Kind::Timestamp,
            Self::Formatted(TextFormat::Duration) => Kind::Duration,
            Self::List(..) => Kind::List,
            Self::Map(_) => Kind::Map,
            Self::Object(_) => Kind::Object,
            Self::Optional(_) => Kind::Optional,
        }
    }

    /// The type of what a list, a map or an optional holds.
    pub(super) fn content(&self) -> Self {
        self.parameter().cloned().unwrap_or(Self::DYN)
    }

    pub(super) fn list(self) -> Self {
        Self::List(self.shallow(), ListKind::Ordered)
    }

    pub(super) fn map(self) -> Self {
        Self::Map(self.shallow())
    }

    pub(crate) fn optional(self) -> Self {
        Self::Optional(self.shallow())
    }

    /// What holds for a value that may have either type.
    pub(super) fn or(self, other: &Self) -> Self {
        if self.is_same(other) { self } else { Self::DYN }
    }

    /// Whether Kubernetes is sure to refuse one where it expects the other.
    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        match (self.kind(), other.kind()) {
            (Kind::Dyn, _) | (_, Kind::Dyn) => false,
            (Kind::Null, kind) | (kind, Kind::Null) => !kind.is_nullable(),
            (left, right) if left.is_record() && right.is_record() => false,
            (left, right) => {
                let parameters = self.parameter().zip(other.parameter());
                left != right || parameters.is_some_and(|(left, right)| left.conflicts_with(right))
            }
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other, self.parameter(), other.parameter()) {
            (Self::Object(left), Self::Object(right), ..) => Arc::ptr_eq(left, right),
            (_, _, Some(left), Some(right)) => self.kind() == other.kind() && left.is_same(right),
            (_, _, None, None) => self.kind() == other.kind(),
            _ => false,
        }
    }

    fn parameter(&self) -> Option<&Self> {
        match self {
            Self::List(inner, _) | Self::Map(inner) | Self::Optional(inner) => Some(inner),
            _ => None,
        }
    }

    /// A chain of macros could otherwise build a type that is too deep to drop.
    fn shallow(self) -> Arc<Self> {
        let is_deep = std::iter::successors(Some(&self), |outer| outer.parameter()).nth(32).is_some();
        Arc::new(if is_deep { Self::DYN } else { self })
    }
}
