//! Adding a filter to an Accept header, and taking filters out of one.

use http::HeaderValue;

use crate::{Filter, Format, syntax};

const MODIFIERS: [&str; 5] = ["omit", "drop", "keep", "manager", "managedFields"];

/// An Accept header that asks for `filter`, and settles for whole objects if the server refuses it.
///
/// Each clause of `accept` is sent with the filter and then as it was, so the caller's order of formats holds
/// on every server. No header, or a blank one, stands for `application/json`. A clause that says
/// `managedFields=v1` is left alone. A clause's own `omit=` and `drop=` are added to, while its own `keep=` and
/// `manager=` win over the filter's.
///
/// ```
/// use kubecodec_negotiation::{Filter, prefer};
///
/// let accept = prefer(None, &Filter::without_managed_fields());
/// assert_eq!(accept, "application/json;drop=metadata.managedFields,application/json");
/// ```
pub fn prefer(accept: Option<&HeaderValue>, filter: &Filter) -> HeaderValue {
    let additions = filter.parameters();
    join(clauses(accept).flat_map(|clause| [with_filter(clause, &additions), clause.to_vec()]))
}

/// An Accept header that asks for `filter` in every clause: [`prefer`] without the plain fallbacks.
///
/// A server that refuses the filter answers 406. One that does not know the parameters ignores them, so the
/// caller still has to check the response.
///
/// ```
/// use kubecodec_negotiation::{Filter, require};
///
/// let accept = require(None, &Filter::new().keep("spec.nodeName".parse()?));
/// assert_eq!(accept, "application/json;keep=spec.nodeName");
/// # Ok::<(), kubecodec_negotiation::PathError>(())
/// ```
pub fn require(accept: Option<&HeaderValue>, filter: &Filter) -> HeaderValue {
    let additions = filter.parameters();
    join(clauses(accept).map(|clause| with_filter(clause, &additions)))
}

/// `accept` without `omit=`, `drop=`, `keep=`, `manager=` and `managedFields=`, for a proxy that filters
/// responses itself. Every other parameter stays, and a header that has none of these is returned as it is.
///
/// ```
/// let accept = http::HeaderValue::from_static("application/yaml;omit=status;q=0.5, */*");
/// assert_eq!(kubecodec_negotiation::without_modifiers(&accept), "application/yaml;q=0.5,*/*");
/// ```
pub fn without_modifiers(accept: &HeaderValue) -> HeaderValue {
    let clauses = || syntax::items(accept.as_bytes());
    let mut pieces = clauses().flat_map(|clause| syntax::split(clause, b';').skip(1));
    if !pieces.any(|piece| is_among(piece, &MODIFIERS)) {
        return accept.clone();
    }
    join(clauses().map(|clause| without(clause, &MODIFIERS)))
}

fn clauses(accept: Option<&HeaderValue>) -> impl Iterator<Item = &[u8]> {
    let stated = accept.map(HeaderValue::as_bytes).filter(|line| !line.trim_ascii().is_empty());
    syntax::items(stated.unwrap_or(Format::Json.media_type().as_bytes()))
}

fn with_filter(clause: &[u8], additions: &[(&str, String)]) -> Vec<u8> {
    let mut rewritten = clause.to_vec();
    if syntax::parameter(clause, "managedFields").as_deref() == Some(b"v1") {
        return rewritten;
    }
    for (name, addition) in additions {
        let value = match syntax::parameter(clause, name) {
            None => addition.clone().into_bytes(),
            // A list that needs quotes is malformed: the server skips the clause whatever is added.
            Some(own) if matches!(*name, "keep" | "manager") || !syntax::is_token(&own) => continue,
            Some(own) => union(&own, addition.as_bytes()),
        };
        rewritten = [&without(&rewritten, &[name])[..], b";", name.as_bytes(), b"=", &value].concat();
    }
    rewritten
}

/// The `+`-separated list `own`, followed by the items of `addition` that it lacks.
fn union(own: &[u8], addition: &[u8]) -> Vec<u8> {
    let mut paths: Vec<_> = syntax::split(own, b'+').collect();
    let present: std::collections::HashSet<_> = paths.iter().copied().collect();
    paths.extend(syntax::split(addition, b'+').filter(|path| !present.contains(path)));
    paths.join(&b'+')
}

fn without(clause: &[u8], names: &[&str]) -> Vec<u8> {
    let pieces = syntax::split(clause, b';').enumerate();
    let kept: Vec<_> =
        pieces.filter(|&(at, piece)| at == 0 || !is_among(piece, names)).map(|(_, piece)| piece).collect();
    kept.join(&b';')
}

/// Goes by the name alone: a malformed `omit=a= ` becomes valid once it ends its clause and is trimmed.
fn is_among(parameter: &[u8], names: &[&str]) -> bool {
    let own = syntax::split_once(parameter, b'=').0.trim_ascii();
    names.iter().any(|name| own.eq_ignore_ascii_case(name.as_bytes()))
}

fn join(clauses: impl Iterator<Item = Vec<u8>>) -> HeaderValue {
    let mut clauses: Vec<_> = clauses.collect();
    clauses.dedup();
    if clauses.is_empty() {
        // A header of commas alone accepts nothing, whereas an empty one would accept JSON.
        return HeaderValue::from_static(",");
    }
    HeaderValue::from_bytes(&clauses.join(&b','))
        .expect("pieces of a header value and percent-encoded names are valid in a header")
}
