//! The keywords of a schema whose values hold no other schema.

/// The type of a keyword's value.
#[derive(Clone, Copy)]
pub(super) enum Type {
    Text,
    Texts,
    Flag,
    Count,
    Number,
    Any,
    Anys,
}

/// Those that both versions have, each with its field in gnostic's `openapi.v2.Schema`.
pub(super) const KEYWORDS: [(&str, u32, Type); 20] = [
    ("$ref", 1, Type::Text),
    ("format", 2, Type::Text),
    ("title", 3, Type::Text),
    ("description", 4, Type::Text),
    ("multipleOf", 6, Type::Number),
    ("maximum", 7, Type::Number),
    ("exclusiveMaximum", 8, Type::Flag),
    ("minimum", 9, Type::Number),
    ("exclusiveMinimum", 10, Type::Flag),
    ("maxLength", 11, Type::Count),
    ("minLength", 12, Type::Count),
    ("pattern", 13, Type::Text),
    ("maxItems", 14, Type::Count),
    ("minItems", 15, Type::Count),
    ("uniqueItems", 16, Type::Flag),
    ("maxProperties", 17, Type::Count),
    ("minProperties", 18, Type::Count),
    ("required", 19, Type::Texts),
    ("enum", 20, Type::Anys),
    ("example", 30, Type::Any),
];
