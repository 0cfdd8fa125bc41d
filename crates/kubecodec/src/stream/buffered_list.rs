//! The items of a list that cannot be written before it has ended.

use kubecodec_negotiation::{Filter, Representation, View};

use super::Transformer;
use super::remaining_filter::RemainingFilter;
use super::rewriter::Output;
use crate::error::Result;
use crate::object::{Content, List, Object, TypeMeta};

/// About what an object costs beside its bytes.
const OVERHEAD: usize = 256;

pub(super) struct BufferedList {
    transformer: Transformer,
    /// What is left to do with the entries.
    candidates: Vec<Representation>,
    remaining: RemainingFilter,
    entries: Vec<Object>,
    size: usize,
}

impl BufferedList {
    /// Each entry loses on arrival what none of the candidates needs.
    pub(super) fn new(transformer: &Transformer, list_type: &TypeMeta) -> Self {
        let mut candidates = transformer.candidates(list_type);
        let best = candidates[0].clone();
        let mut early = Representation::new(best.format());
        let makes_cells =
            |asked: &Representation| matches!(asked.view(), View::Table(_)) && !list_type.is_table();
        if candidates.iter().all(|asked| asked.filter() == best.filter())
            && !(best.filter().is_free_form() && candidates.iter().any(makes_cells))
            && can_filter(best.filter(), list_type)
        {
            early = early.with_filter(best.filter().clone());
            candidates = candidates.into_iter().map(|asked| asked.with_filter(Filter::new())).collect();
            if candidates.iter().all(|asked| matches!(asked.view(), View::MetadataList(_))) {
                early = early.with_view(best.view());
            }
        }
        let remaining = RemainingFilter::new(transformer, early);
        Self { transformer: transformer.clone(), candidates, remaining, entries: Vec::new(), size: 0 }
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn count(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn add(&mut self, entry: &Object) -> Result<()> {
        let trimmed = self.remaining.encoder_for(entry)?.trimmed(entry)?;
        self.size += self.entries.push_mut(trimmed).bytes().len() + OVERHEAD;
        Ok(())
    }

    /// Writes `list` with the buffered entries before its own.
    pub(super) fn finish(mut self, mut list: List, output: &mut Output) -> Result<()> {
        for (index, entry) in list.entries.iter().enumerate() {
            self.add(entry).map_err(|error| error.in_element(index).in_field(list.key()))?;
        }
        // The list's kind may have come after its items.
        let implied = list.type_meta.of_items();
        let typed = |entry: Object| match entry.content() {
            Content::Json { .. } if !entry.type_meta().is_complete() => {
                Object::from_compact(entry.bytes().clone(), &implied)
            }
            _ => Ok(entry),
        };
        list.entries = self.entries.into_iter().map(typed).collect::<Result<_>>()?;
        output.send(&self.candidates, |asked| {
            self.transformer
                .encoder(asked.clone())
                .list(&list)
                .inspect_err(|error| self.transformer.note_failure(asked, error))
        })
    }
}

/// Ownership is recorded by apiVersion, which items may leave to their list to state.
pub(super) fn can_filter(filter: &Filter, list_type: &TypeMeta) -> bool {
    filter.manager().is_none() || !list_type.api_version().is_empty()
}
