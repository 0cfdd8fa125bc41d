//! Matching what a client accepts with what a resource has.

use crate::accept::{self, AcceptLimits, Clause};
use crate::ask::Skip;
use crate::request::{Hints, accept_lines};
use crate::{AllowedFilters, Choices, Format, Refusal, Representation, RequestHead, Shape, View};

/// How many reasons for skipping clauses a 406 gives.
const MAX_REASONS: usize = 4;

/// The formats, views and filters that a resource can be sent in.
///
/// ```
/// use kubecodec_negotiation::{Format, Offer, Shape};
///
/// // A custom resource has no protobuf form.
/// let offer = Offer::new().with_formats([Format::Json, Format::Yaml, Format::Cbor]);
/// let choices = offer.negotiate_accept("application/vnd.kubernetes.protobuf, */*", Shape::List)?;
/// assert_eq!(choices.best().format(), Format::Json);
/// # Ok::<(), kubecodec_negotiation::Refusal>(())
/// ```
#[derive(Clone, Debug)]
pub struct Offer {
    /// Indexed by `Format`.
    formats: [bool; Format::ALL.len()],
    metadata: bool,
    table: bool,
    filters: AllowedFilters,
    limits: AcceptLimits,
}

impl Default for Offer {
    fn default() -> Self {
        Self::new()
    }
}

impl Offer {
    /// Offers every format and view, and allows omitting `metadata.managedFields`.
    pub const fn new() -> Self {
        Self {
            formats: [true; Format::ALL.len()],
            metadata: true,
            table: true,
            filters: AllowedFilters::managed_fields(),
            limits: AcceptLimits::DEFAULT,
        }
    }

    /// Offers only these formats. Metadata views keep protobuf regardless, since they need no schema.
    #[must_use]
    pub fn with_formats(mut self, formats: impl IntoIterator<Item = Format>) -> Self {
        self.formats.fill(false);
        for format in formats {
            self.formats[format as usize] = true;
        }
        self
    }

    /// Sets whether PartialObjectMetadata and its list are offered.
    #[must_use]
    pub fn with_metadata(self, metadata: bool) -> Self {
        Self { metadata, ..self }
    }

    /// Sets whether Table is offered.
    #[must_use]
    pub fn with_table(self, table: bool) -> Self {
        Self { table, ..self }
    }

    /// Sets which filters clients may ask for.
    #[must_use]
    pub fn with_filters(self, filters: AllowedFilters) -> Self {
        Self { filters, ..self }
    }

    /// Sets how many bytes all Accept lines may hold together. The default is 16 KiB.
    #[must_use]
    pub fn with_max_accept_bytes(mut self, bytes: usize) -> Self {
        self.limits.bytes = bytes;
        self
    }

    /// Sets how many clauses all Accept lines may hold together. The default is 64.
    #[must_use]
    pub fn with_max_accept_clauses(mut self, clauses: usize) -> Self {
        self.limits.clauses = clauses;
        self
    }

    /// Sets how many paths the `omit=`, `drop=` and `keep=` of one clause may hold together. The default is 64.
    #[must_use]
    pub fn with_max_filter_paths(mut self, paths: usize) -> Self {
        self.limits.filter_paths = paths;
        self
    }

    /// Whether whole objects are offered in `format`.
    pub fn offers(&self, format: Format) -> bool {
        self.formats[format as usize]
    }

    /// Picks the representations for the response to `request`. Call it before doing the request's work.
    ///
    /// It reads every Accept line, `?pretty`, `?includeObject` and the User-Agent (curl, Wget and browsers get
    /// indented JSON). A DELETE may ask for either metadata view, and gets the one that fits `shape`.
    ///
    /// # Errors
    ///
    /// A 406 if no clause is usable or the header is over a limit, and a 400 if the best choice is a Table
    /// and `includeObject` is unknown.
    pub fn negotiate(&self, request: &impl RequestHead, shape: Shape) -> Result<Choices, Refusal> {
        self.choose(accept_lines(request), shape, &Hints::of(request))
    }

    /// Picks the representations for an Accept header alone, as for a GET with no query or User-Agent.
    ///
    /// # Errors
    ///
    /// A 406 if no clause is usable or the header is over a limit.
    pub fn negotiate_accept(&self, accept: &str, shape: Shape) -> Result<Choices, Refusal> {
        self.choose(std::iter::once(accept.as_bytes()), shape, &Hints::default())
    }

    fn choose<'a>(
        &self,
        lines: impl Iterator<Item = &'a [u8]>,
        shape: Shape,
        hints: &Hints<'_>,
    ) -> Result<Choices, Refusal> {
        let Some(clauses) = accept::parse(lines, self.limits)? else {
            let format = self.full_formats(shape).next().ok_or_else(|| self.refusal(shape, &[]))?;
            return Ok(Representation::new(format).with_pretty(hints.pretty && shape != Shape::Watch).into());
        };
        let (mut choices, mut skips) = (None, Vec::new());
        for clause in clauses.iter().filter(|clause| clause.formats().next().is_some()) {
            let mut asked = match self.read(clause, shape, hints) {
                Ok(asked) => asked,
                Err(skip) => {
                    skips.push(skip);
                    continue;
                }
            };
            if let View::Table(_) = asked.view() {
                match hints.include_object() {
                    Ok(include_object) => asked = asked.with_include_object(include_object),
                    Err(refusal) if choices.is_none() => return Err(refusal),
                    Err(_) => continue,
                }
            }
            for format in clause.formats().filter(|&format| self.check(format, &asked, shape).is_ok()) {
                Choices::push(&mut choices, asked.clone().with_format(format));
            }
        }
        choices.ok_or_else(|| self.refusal(shape, &skips))
    }

    /// What `clause` asks for, if at least one of its formats can give it. The format is left as JSON, which
    /// can hold every option.
    fn read(&self, clause: &Clause<'_>, shape: Shape, hints: &Hints<'_>) -> Result<Representation, Skip> {
        clause.names_server_version()?;
        let asked = Representation::new(Format::Json)
            .with_view(self.fit(clause.view()?, shape, hints.is_delete)?)
            .with_stream(clause.is_stream()?)
            .with_pretty(shape != Shape::Watch && (clause.is_pretty() || hints.pretty))
            .with_filter(clause.filter()?)
            .with_pinned_managed_fields(clause.pins_managed_fields());
        self.filters.check(asked.filter())?;
        clause.formats().map(|format| self.check(format, &asked, shape)).reduce(Result::or).transpose()?;
        Ok(asked)
    }

    fn fit(&self, view: View, shape: Shape, is_delete: bool) -> Result<View, &'static str> {
        match view {
            View::Table(_) if !self.table => Err("this resource has no Table view"),
            View::Full | View::Table(_) => Ok(view),
            _ if !self.metadata => Err("this resource has no metadata view"),
            View::Metadata(version) | View::MetadataList(version) => {
                let (fitting, advice) = match shape {
                    Shape::List => (View::MetadataList(version), "a list needs as=PartialObjectMetadataList"),
                    _ => (View::Metadata(version), "an object or a watch needs as=PartialObjectMetadata"),
                };
                // client-go's metadata client deletes collections with the Accept header of one object.
                if view == fitting || is_delete { Ok(fitting) } else { Err(advice) }
            }
        }
    }

    fn check(&self, format: Format, asked: &Representation, shape: Shape) -> Result<(), &'static str> {
        match (asked.view(), format) {
            (_, Format::Yaml) if shape == Shape::Watch || asked.is_stream() => {
                Err("a watch has no YAML form")
            }
            (View::Table(_), Format::Protobuf | Format::Cbor) => Err("a Table is only sent as JSON or YAML"),
            (View::Metadata(_) | View::MetadataList(_), Format::Protobuf) => Ok(()),
            _ if self.offers(format) => Ok(()),
            _ => Err("this resource does not have the format asked for"),
        }
    }

    fn full_formats(&self, shape: Shape) -> impl Iterator<Item = Format> {
        let is_usable =
            move |&format: &Format| self.check(format, &Representation::new(format), shape).is_ok();
        Format::ALL.into_iter().filter(is_usable)
    }

    #[cold]
    fn refusal(&self, shape: Shape, skips: &[Skip]) -> Refusal {
        let offered: Vec<_> = self.full_formats(shape).map(Format::media_type).collect();
        let mut message = format!("only the following media types are accepted: {}", offered.join(", "));
        let mut reasons = Vec::new();
        for skip in skips {
            if reasons.len() < MAX_REASONS && !reasons.contains(&&**skip) {
                reasons.push(&**skip);
            }
        }
        if !reasons.is_empty() {
            message = format!("{message} ({})", reasons.join("; "));
        }
        Refusal::not_acceptable(message)
    }
}

/// Picks the representation of an error's Status, as kube-apiserver does in a second negotiation.
///
/// Clauses that ask for a view are skipped, and filters are ignored. With `None`, nothing is left or the header
/// is over the default limits: kube-apiserver then keeps the error's code and sends indented JSON.
///
/// ```
/// use kubecodec_negotiation::{Format, negotiate_error};
///
/// let accept = "application/json;as=Table;g=meta.k8s.io;v=v1, application/yaml";
/// let request = http::Request::get("/").header("accept", accept).body(())?;
/// assert_eq!(negotiate_error(&request).map(|chosen| chosen.format()), Some(Format::Yaml));
/// # Ok::<(), http::Error>(())
/// ```
pub fn negotiate_error(request: &impl RequestHead) -> Option<Representation> {
    let pretty = Hints::of(request).pretty;
    let Some(clauses) = accept::parse(accept_lines(request), AcceptLimits::DEFAULT).ok()? else {
        return Some(Representation::new(Format::Json).with_pretty(pretty));
    };
    clauses.iter().find_map(|clause| {
        if clause.names_view() || clause.names_server_version().ok()? {
            return None;
        }
        let is_stream = clause.is_stream().ok()?;
        let format = clause.formats().find(|&format| !is_stream || format != Format::Yaml)?;
        Some(Representation::new(format).with_pretty(pretty || clause.is_pretty()))
    })
}
