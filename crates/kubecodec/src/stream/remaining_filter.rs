//! Decides for each object how much of the filter is still to be applied.

use kubecodec_negotiation::{Filter, Format, Representation};

use super::Transformer;
use crate::encode::Encoder;
use crate::error::{Error, Result};
use crate::object::{Content, Object};

pub(super) struct RemainingFilter {
    pub filtering: Encoder,
    /// For what upstream has filtered. A second `manager=` would find no ownership, and leave nothing.
    pub passing: Encoder,
    /// Shows what the filter would remove, if upstream was required to do that.
    checking: Option<[Encoder; 2]>,
}

impl RemainingFilter {
    pub(super) fn new(transformer: &Transformer, asked: Representation) -> Self {
        let filter = asked.filter();
        let rest =
            if filter.omits_managed_fields() { Filter::without_managed_fields() } else { Filter::new() };
        let checking = transformer.requires_filtered.then(|| {
            let codec = transformer.codec.clone().with_write_guard(false);
            [filter.clone(), Filter::new()]
                .map(|filter| codec.encoder(Representation::new(Format::Json).with_filter(filter)))
        });
        Self {
            passing: transformer.encoder(asked.clone().with_filter(rest)),
            filtering: transformer.encoder(asked),
            checking,
        }
    }

    #[inline]
    pub(super) fn encoder_for(&self, object: &Object) -> Result<&Encoder> {
        Ok(if self.is_filtered(object)? { &self.passing } else { &self.filtering })
    }

    /// Whether upstream has applied a filter beyond omitting managedFields.
    #[inline]
    pub(super) fn is_filtered(&self, object: &Object) -> Result<bool> {
        if let Some(encoders) = &self.checking {
            return check(object, encoders).map(|()| true);
        }
        Ok(self.filtering.representation().filter().is_free_form() && is_partial(object))
    }
}

fn is_partial(object: &Object) -> bool {
    match object.content() {
        Content::Rows(rows) => rows.iter().any(|(_, row)| row.is_partial()),
        _ => object.is_partial(),
    }
}

fn check(object: &Object, encoders @ [filtering, whole]: &[Encoder; 2]) -> Result<()> {
    let has_managed_fields = match object.content() {
        Content::Rows(rows) => return rows.iter().try_for_each(|(_, row)| check(row, encoders)),
        Content::Json { index, .. } => !index.managed_fields.ranges().is_empty(),
        Content::Protobuf { index, .. } => index.trimmed_length(object.bytes()) != object.bytes().len(),
    };
    let filter = filtering.representation().filter();
    let unwanted = if filter.omits_managed_fields() && has_managed_fields {
        "metadata.managedFields"
    } else if filter.is_free_form()
        && !object.is_partial()
        && filtering.trimmed(object)?.bytes().len() < whole.trimmed(object)?.bytes().len()
    {
        "fields that the filter leaves out"
    } else {
        return Ok(());
    };
    let name = object.name().unwrap_or_default();
    Err(Error::unsupported(format!("the server ignored the required filter: {name:?} came with {unwanted}")))
}
