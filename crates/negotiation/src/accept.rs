//! The clauses of an Accept header, in the order in which kube-apiserver tries them.

use std::borrow::Cow;

use crate::{Format, Refusal, syntax};

/// How large an Accept header may be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AcceptLimits {
    pub(crate) bytes: usize,
    pub(crate) clauses: usize,
    pub(crate) filter_paths: usize,
}

impl AcceptLimits {
    pub(crate) const DEFAULT: Self = Self { bytes: 16 * 1024, clauses: 64, filter_paths: 64 };
}

type Value<'a> = Option<Cow<'a, [u8]>>;

/// One media range and the last value of each parameter that means something.
#[derive(Default)]
pub(crate) struct Clause<'a> {
    top_type: &'a [u8],
    subtype: &'a [u8],
    quality: f32,
    pub(crate) kind: Value<'a>,
    pub(crate) group: Value<'a>,
    pub(crate) version: Value<'a>,
    pub(crate) server_version: Value<'a>,
    pub(crate) stream: Value<'a>,
    pub(crate) pretty: Value<'a>,
    pub(crate) omit: Value<'a>,
    pub(crate) drop: Value<'a>,
    pub(crate) keep: Value<'a>,
    pub(crate) manager: Value<'a>,
    pub(crate) managed_fields: Value<'a>,
}

impl<'a> Clause<'a> {
    fn parse(text: &'a [u8]) -> Option<Self> {
        let (top_type, subtype) = media_range(syntax::essence(text))?;
        let mut clause = Self { top_type, subtype, quality: 1.0, ..Self::default() };
        for parameter in syntax::parameters(text) {
            if parameter.is("q") {
                // goautoneg trims spaces from every value but this one, which then fails to parse.
                clause.quality = parameter.number().filter(|_| !parameter.has_space()).unwrap_or(0.0);
            } else if let Some((_, slot)) = clause.slots().into_iter().find(|(name, _)| parameter.is(name)) {
                *slot = Some(parameter.value());
            }
        }
        Some(clause)
    }

    fn slots(&mut self) -> [(&'static str, &mut Value<'a>); 11] {
        [
            ("as", &mut self.kind),
            ("g", &mut self.group),
            ("v", &mut self.version),
            ("sv", &mut self.server_version),
            ("stream", &mut self.stream),
            ("pretty", &mut self.pretty),
            ("omit", &mut self.omit),
            ("drop", &mut self.drop),
            ("keep", &mut self.keep),
            ("manager", &mut self.manager),
            ("managedFields", &mut self.managed_fields),
        ]
    }

    /// The formats that the media range covers, in the order in which they are tried.
    pub(crate) fn formats(&self) -> impl Iterator<Item = Format> {
        Format::all().filter(move |format| self.covers(format.media_type()))
    }

    /// Whether the media range includes `media_type`.
    pub(crate) fn covers(&self, media_type: &str) -> bool {
        let Some((top_type, subtype)) = media_type.split_once('/') else { return false };
        let has_top_type = self.top_type.eq_ignore_ascii_case(top_type.as_bytes());
        match self.subtype {
            b"*" => has_top_type || self.top_type == b"*",
            named => has_top_type && named.eq_ignore_ascii_case(subtype.as_bytes()),
        }
    }

    /// goautoneg's `Less`. It is not an ordering, so it must not be given to a library sort.
    fn beats(&self, other: &Self) -> bool {
        self.quality > other.quality
            || (self.top_type != b"*" && other.top_type == b"*")
            || (self.subtype != b"*" && other.subtype == b"*")
    }

    fn filter_paths(&self) -> usize {
        let lists = [&self.omit, &self.drop, &self.keep].into_iter().flatten();
        lists.map(|list| list.split(|&byte| byte == b'+').count()).sum()
    }
}

fn media_range(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut parts = text.strip_suffix(b"/").unwrap_or(text).split(|&byte| byte == b'/');
    match (parts.next()?.trim_ascii(), parts.next(), parts.next()) {
        (b"*", None, _) => Some((b"*", b"*")),
        (top_type, Some(subtype), None) => Some((top_type, subtype.trim_ascii())),
        _ => None,
    }
}

/// The well-formed clauses of all `lines`, best first, or `None` if the client states no preference.
pub(crate) fn parse<'a>(
    lines: impl Iterator<Item = &'a [u8]>,
    limits: AcceptLimits,
) -> Result<Option<Vec<Clause<'a>>>, Refusal> {
    let mut clauses = Vec::new();
    let (mut bytes, mut count, mut is_blank) = (0, 0, true);
    for line in lines {
        bytes += line.len();
        check_limit(bytes, limits.bytes, "bytes", "max_accept_bytes")?;
        is_blank &= line.trim_ascii().is_empty();
        for text in syntax::items(line) {
            count += 1;
            check_limit(count, limits.clauses, "clauses", "max_accept_clauses")?;
            let Some(clause) = Clause::parse(text) else { continue };
            let paths = clause.filter_paths();
            check_limit(paths, limits.filter_paths, "filter paths in a clause", "max_filter_paths")?;
            let place = clauses.iter().rposition(|left| !clause.beats(left)).map_or(0, |left| left + 1);
            clauses.insert(place, clause);
        }
    }
    Ok((!is_blank).then_some(clauses))
}

fn check_limit(count: usize, limit: usize, unit: &str, name: &str) -> Result<(), Refusal> {
    if count <= limit {
        return Ok(());
    }
    Err(Refusal::not_acceptable(format!("the Accept header is over the limit of {limit} {unit} ({name})")))
}
