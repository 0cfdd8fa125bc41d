//! The parser's events to compact JSON.

use granit_parser::{Event, ScalarStyle};

use super::anchors::{Anchored, Anchors};
use super::budget::Budget;
use super::mask::unmask;
use super::scalar::Scalar;
use crate::error::{Error, Result};
use crate::format::json::reorder::{Draft, Mark, Part};
use crate::format::pieces::{ByKey, EntriesKey, Piece};
use crate::limits::Limits;

/// A list puts a map and an array around its items.
const LIST_LEVELS: usize = 2;
/// Upstream stops at as many. Each path can be nearly as long as the input.
const DUPLICATES_MAX: usize = 100;

pub(super) fn max_depth(limits: &Limits) -> usize {
    limits.nesting().saturating_add(LIST_LEVELS)
}

pub(super) struct Builder<'a> {
    limits: Limits,
    /// Whether the entries of a list are given out one by one.
    splits: bool,
    budget: Budget,
    /// The paths of repeated keys, of documents that are read whole.
    pub duplicates: Vec<String>,
    document: Document<'a>,
    /// What the current event has completed.
    piece: Option<Piece>,
    /// A document waits for the start of the next, as stray text after it is the error to report.
    finished: Option<Piece>,
}

#[derive(Default)]
struct Document<'a> {
    draft: Draft,
    open: Vec<Open>,
    anchors: Anchors<'a>,
    /// The root's latest key, if entries may stand under it.
    key: Option<EntriesKey>,
    /// Where the current entry starts in the draft.
    entry_start: Mark,
    /// The `[]` that stands for entries that were given out. A repeated or merged key may replace it.
    gaps: ByKey<Option<Part>>,
}

struct Open {
    /// 0 for none.
    anchor: usize,
    expects: Expects,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expects {
    Element,
    /// An element that is given out, and not kept.
    Entry(EntriesKey),
    Key,
    Value,
    /// The value of `<<`.
    Merge,
}

impl<'a> Builder<'a> {
    /// Gives each document as an outline that lacks nothing.
    pub(super) fn whole(limits: Limits) -> Self {
        let (budget, document) = (Budget::new(limits), Document::default());
        Self { limits, splits: false, budget, duplicates: Vec::new(), document, piece: None, finished: None }
    }

    pub(super) fn in_pieces(limits: Limits) -> Self {
        Self { splits: true, ..Self::whole(limits) }
    }

    /// More input allows more aliases.
    pub(super) fn add_input(&mut self, bytes: usize) {
        self.budget.add_input(bytes);
    }

    pub(super) fn event(&mut self, event: Event<'a>) -> Result<Option<Piece>> {
        match event {
            Event::DocumentEnd { .. } => {
                self.document = Document::default();
                self.budget.next_object();
            }
            Event::DocumentStart { .. } | Event::StreamEnd { .. } => {
                self.piece = self.finished.take().or(Some(Piece::Nothing));
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                if self.expects().is_none() && matches!(style, ScalarStyle::Plain { implicit: true, .. }) {
                    return Ok(None);
                }
                let value = unmask(value, matches!(style, ScalarStyle::DoubleQuoted { .. }));
                let scalar = Scalar::new(value, style, tag.as_deref())?;
                self.scalar(&scalar, Self::spell)?;
                if anchor_id != 0 {
                    self.document.anchors.insert(anchor_id, Anchored::Scalar(scalar));
                }
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id)?,
            Event::SequenceStart { anchor_id, .. } => self.open(anchor_id, Expects::Element)?,
            Event::MappingStart { anchor_id, .. } => self.open(anchor_id, Expects::Key)?,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close()?,
            _ => {}
        }
        Ok(self.piece.take())
    }

    fn expects(&self) -> Option<Expects> {
        self.document.open.last().map(|open| open.expects)
    }

    fn expect(&mut self, next: Expects) {
        if let Some(open) = self.document.open.last_mut() {
            open.expects = next;
        }
    }

    /// A document that is read whole may be a list, which has no such limit.
    fn spell(&mut self, bytes: usize) -> Result<()> {
        if self.splits { self.budget.spell(bytes) } else { Ok(()) }
    }

    /// Adds a key or a value, once `charge` has allowed its size.
    fn scalar(&mut self, scalar: &Scalar<'_>, charge: impl Fn(&mut Self, usize) -> Result<()>) -> Result<()> {
        if self.expects() != Some(Expects::Key) {
            let part = scalar.to_value(&mut self.document.draft)?;
            charge(self, part.size())?;
            return self.add(part);
        }
        let key = scalar.to_key()?;
        if self.document.open.len() == 1 {
            self.document.key = EntriesKey::named(&key);
        }
        if matches!(scalar, Scalar::Merge) {
            self.expect(Expects::Merge);
        } else {
            self.document.draft.key(&key, 0);
            self.expect(Expects::Value);
        }
        charge(self, key.len())
    }

    fn alias(&mut self, anchor: usize) -> Result<()> {
        let charge = |builder: &mut Self, bytes| builder.budget.alias(bytes);
        match self.document.anchors.get(anchor, &mut self.document.draft) {
            // The parser refuses unknown anchors, so this one is still open.
            None => Err(Error::invalid("an alias refers to a value that contains it")),
            Some(Anchored::Scalar(Scalar::Merge)) => self.scalar(&Scalar::String("<<".into()), charge),
            Some(Anchored::Scalar(scalar)) => self.scalar(&scalar, charge),
            Some(Anchored::Collection(part)) => {
                let is_merge = self.expects() == Some(Expects::Merge);
                if is_merge && !part.is_map() {
                    return Err(not_mergeable());
                }
                self.check_collection(part.depth() - usize::from(is_merge))?;
                charge(self, part.size())?;
                self.add(part)
            }
        }
    }

    /// Whether a collection of so many levels may come next.
    fn check_collection(&self, levels: usize) -> Result<()> {
        if self.expects() == Some(Expects::Key) {
            Err(Error::invalid("a key cannot be a map or a sequence"))
        } else if self.document.open.len() + levels > max_depth(&self.limits) {
            Err(self.limits.too_deep())
        } else {
            Ok(())
        }
    }

    fn open(&mut self, anchor: usize, mut expects: Expects) -> Result<()> {
        self.check_collection(1)?;
        self.spell(2)?;
        let Document { draft, open, anchors, key, entry_start, .. } = &mut self.document;
        match (expects, &open[..], *key) {
            // An alias may need a sequence with an anchor again, so that one stays whole.
            (Expects::Element, [Open { expects: Expects::Value, .. }], Some(key))
                if self.splits && anchor == 0 =>
            {
                anchors.keep_recent();
                self.budget.enter_entries();
                (expects, *entry_start) = (Expects::Entry(key), draft.mark());
                self.piece = Some(Piece::Opened(key));
            }
            (Expects::Key, ..) => draft.open_map(),
            _ => draft.open_array(),
        }
        open.push(Open { anchor, expects });
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let Document { draft, open, anchors, gaps, .. } = &mut self.document;
        let Some(closed) = open.pop() else { return Ok(()) };
        if let Expects::Entry(key) = closed.expects {
            self.budget.leave_entries();
            let gap = *gaps[key].insert(draft.literal("[]"));
            return self.add(gap);
        }
        let mut repeated = Vec::new();
        let Some(part) = draft.close(|name, _| repeated.push(name.to_owned())) else { return Ok(()) };
        for name in repeated.into_iter().take(DUPLICATES_MAX.saturating_sub(self.duplicates.len())) {
            let path = draft.path();
            self.duplicates.push(if path.is_empty() { name } else { format!("{path}.{name}") });
        }
        if closed.anchor != 0 {
            anchors.insert(closed.anchor, Anchored::Collection(part));
        }
        self.add(part)
    }

    fn add(&mut self, part: Part) -> Result<()> {
        let expects = self.expects();
        let Document { draft, anchors, entry_start, gaps, .. } = &mut self.document;
        let mut json = Vec::new();
        match expects {
            None => {
                draft.write(part, &mut json);
                let has_gap = gaps.map(|gap| gap.is_some_and(|gap| draft.holds(part, gap)));
                self.finished = Some(Piece::Document { outline: json, has_gap });
            }
            Some(Expects::Entry(key)) => {
                draft.write(part, &mut json);
                if anchors.copy_recent(draft, json.len()) {
                    draft.rewind(*entry_start);
                }
                *entry_start = draft.mark();
                self.budget.next_object();
                self.piece = Some(Piece::Entry(key, json.into()));
            }
            Some(Expects::Element) => draft.add(part),
            Some(Expects::Key | Expects::Value) => {
                draft.add(part);
                self.expect(Expects::Key);
            }
            Some(Expects::Merge) => {
                self.merge(part)?;
                self.expect(Expects::Key);
            }
        }
        Ok(())
    }

    /// As in go-yaml v2, merged members also replace those that stand before the `<<`.
    fn merge(&mut self, source: Part) -> Result<()> {
        self.budget.merge(source.size())?;
        let draft = &mut self.document.draft;
        // The first map of a sequence wins, so it goes in last.
        for map in draft.elements(source).unwrap_or_else(|| vec![source]).into_iter().rev() {
            if !map.is_map() {
                return Err(not_mergeable());
            }
            draft.merge(map);
        }
        Ok(())
    }
}

fn not_mergeable() -> Error {
    Error::invalid("`<<` needs a map or a sequence of maps")
}
