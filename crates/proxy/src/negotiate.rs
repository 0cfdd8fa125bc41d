//! Splits what a client asks for into the cluster's part, formats and views, and the proxy's, filters.

use http::HeaderValue;
use http::header::{ACCEPT, ACCEPT_ENCODING, USER_AGENT};
use http::request::Parts;
use kubecodec::endpoint::Fallbacks;
use kubecodec::negotiation::{accepts_gzip, without_modifiers};
use kubecodec::{
    Codec, FieldPath, Filter, Format, Offer, Representation, ResourcePath, Shape, Status, Transformer, View,
};

use crate::protobuf::can_filter;

pub struct Negotiator {
    pub offer: Offer,
    pub trims_lists: bool,
    /// What the User-Agents start with whose lists are trimmed only on request.
    pub exempt_agents: Vec<String>,
    pub fallbacks: Fallbacks,
}

impl Negotiator {
    /// Rewrites the request for the cluster. `None` if neither it nor its response needs any change.
    pub fn negotiate(
        &self,
        codec: &Codec,
        head: &mut Parts,
        shape: Shape,
    ) -> Result<Option<Transformer>, Status> {
        let has_modifiers = head.headers.get_all(ACCEPT).iter().any(|line| without_modifiers(line) != line);
        let trims = self.trims(head, shape);
        if !has_modifiers && !trims {
            return Ok(None);
        }
        let negotiated = self.offer.negotiate(head, shape);
        let mut choices: Vec<_> = negotiated.iter().flat_map(|choices| choices.iter().cloned()).collect();
        if choices.iter().any(|choice| can_filter(codec.schema(), head, choice)) {
            choices.retain(|choice| can_filter(codec.schema(), head, choice));
        }
        choices = self.fallbacks.usable(head, &choices);
        let has_fallback = has_modifiers && choices.iter().any(|choice| choice.format() != Format::Protobuf);
        if has_modifiers {
            let accept = match self.accept_with_other_media(head, shape) {
                Some(accept) => accept,
                None => negotiated.map_err(Status::from).and_then(|_| upstream_accept(&choices))?,
            };
            head.headers.insert(ACCEPT, accept);
        }
        if trims && (choices.is_empty() || !choices.iter().all(Representation::pins_managed_fields)) {
            // The cluster reads the header its own way, and may answer in any format.
            let is_named = |format| {
                choices.iter().any(|choice| (choice.format(), choice.view()) == (format, View::Full))
            };
            choices.extend(Vec::from_iter(
                Format::all().filter(|&format| !is_named(format)).map(Representation::new),
            ));
            choices = choices.into_iter().map(trimmed).collect();
        }
        let gzip = accepts_gzip(&head.headers);
        head.headers
            .insert(ACCEPT_ENCODING, HeaderValue::from_static(if gzip { "gzip" } else { "identity" }));
        let transformer = codec.transformer(shape, choices).with_gzip(gzip);
        Ok(Some(if has_fallback { transformer.with_fallbacks(&self.fallbacks, head) } else { transformer }))
    }

    /// What the client asks for, with the proxy's own filter, for an answer that the proxy writes itself.
    pub fn choices(&self, head: &Parts, shape: Shape, formats: &[Format]) -> Option<Vec<Representation>> {
        let asked = self.offer.clone().with_formats(formats.iter().copied()).negotiate(head, shape).ok()?;
        let asked = asked.iter().cloned();
        Some(if self.trims(head, shape) { asked.map(trimmed).collect() } else { asked.collect() })
    }

    fn trims(&self, head: &Parts, shape: Shape) -> bool {
        let agent = head.headers.get(USER_AGENT).map(HeaderValue::as_bytes).unwrap_or_default();
        let is_exempt = self.exempt_agents.iter().any(|prefix| agent.starts_with(prefix.as_bytes()));
        self.trims_lists && shape != Shape::Object && !is_exempt
    }

    /// A custom subresource may have media types of its own, such as `image/png`. If the client names one,
    /// gives those clauses and the ones that the proxy can serve, without their modifiers.
    fn accept_with_other_media(&self, head: &Parts, shape: Shape) -> Option<HeaderValue> {
        ResourcePath::parse(head.uri.path())?
            .subresource()
            .filter(|name| !matches!(*name, "status" | "scale"))?;
        let is_other = |clause: &str| {
            let is_wildcard = clause.starts_with("*/") || clause.starts_with("application/*");
            !clause.is_empty() && !is_wildcard && Format::from_media_type(clause).is_none()
        };
        let lines = head.headers.get_all(ACCEPT).iter().filter_map(|line| line.to_str().ok());
        let mut clauses: Vec<_> = lines.flat_map(|line| line.split(',')).map(str::trim).collect();
        clauses.iter().find(|clause| is_other(clause))?;
        clauses.retain(|clause| is_other(clause) || self.offer.negotiate_accept(clause, shape).is_ok());
        Some(without_modifiers(&clauses.join(",").try_into().ok()?))
    }
}

/// The clauses that the proxy can serve. A cluster that knows `drop=` saves itself the sending.
fn upstream_accept(choices: &[Representation]) -> Result<HeaderValue, Status> {
    let clause = |choice: &Representation| {
        let filter = choice.filter();
        let plain = choice.clone().with_pretty(false);
        if filter.omits_managed_fields() && filter.manager().is_none() {
            return plain.with_filter(Filter::without_managed_fields()).to_string();
        }
        if filter.is_free_form() { plain.with_filter(Filter::new()).to_string() } else { choice.to_string() }
    };
    HeaderValue::try_from(choices.iter().map(clause).collect::<Vec<_>>().join(",")).map_err(Status::internal)
}

/// A client that lists the fields to keep has said what it wants.
fn trimmed(choice: Representation) -> Representation {
    if choice.pins_managed_fields() || !choice.filter().kept().is_empty() {
        return choice;
    }
    match choice.filter().clone().omit(FieldPath::managed_fields()) {
        Ok(filter) => choice.with_filter(filter),
        Err(_) => choice,
    }
}
