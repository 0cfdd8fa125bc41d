//! The items of a list that cannot be written before it has ended.

use kubecodec_negotiation::{Filter, Format, Representation, View};

use super::Transformer;
use super::remaining_filter::RemainingFilter;
use crate::encode::{Chunks, first_that_encodes_async};
use crate::error::Result;
use crate::object::{Content, List, Object, TypeMeta};
use crate::steps::{HANDLING, Pace};

pub(super) type Encoded = (Format, Chunks);

/// About what an object costs beside its bytes.
pub(super) const OVERHEAD: usize = 256;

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
        self.transformer.codec.limits.check_held_list(self.size)
    }

    /// `key` is the member of the list that holds them.
    pub(super) async fn add_all(
        &mut self,
        entries: impl Iterator<Item = Result<Object>>,
        key: &str,
        pace: &mut Pace,
    ) -> Result<()> {
        for (index, entry) in entries.enumerate() {
            let entry = entry?;
            pace.before(HANDLING + entry.bytes().len()).await;
            self.add(&entry).map_err(|error| error.in_element(index).in_field(key))?;
        }
        Ok(())
    }

    /// Encodes `list` with the buffered entries before its own, as the first candidate that it has a form for.
    pub(super) async fn finish(mut self, mut list: List, mut pace: Pace) -> Result<Encoded> {
        self.add_all(Vec::from(&*list.entries).into_iter().map(Ok), list.key(), &mut pace).await?;
        // The list's kind may have come after its items.
        let implied = list.type_meta.of_items();
        for entry in &mut self.entries {
            pace.before(HANDLING).await;
            if matches!(entry.content(), Content::Json { .. }) && !entry.type_meta().is_complete() {
                pace.spend(entry.bytes().len() / 4);
                *entry = Object::from_compact(entry.bytes().clone(), &implied)?;
            }
        }
        list.entries = self.entries.into();
        first_that_encodes_async(self.candidates.iter(), |asked| {
            encode(&self.transformer, asked, &list, pace.clone())
        })
        .await
    }
}

async fn encode(
    transformer: &Transformer,
    asked: &Representation,
    list: &List,
    mut pace: Pace,
) -> Result<Encoded> {
    let chunks = transformer.encoder(asked.clone()).list_in_steps(list, &mut pace).await;
    Ok((asked.format(), chunks.inspect_err(|error| transformer.note_failure(asked, error))?.at_pace(pace)))
}

/// Ownership is recorded by apiVersion, which items may leave to their list to state.
pub(super) fn can_filter(filter: &Filter, list_type: &TypeMeta) -> bool {
    filter.manager().is_none() || !list_type.api_version().is_empty()
}
