//! Byte ranges whose removal takes members out of an object and leaves valid JSON.

use std::ops::Range;

/// Ranges in ascending order. Go never writes more than one run of the members that we cut.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Cuts {
    #[default]
    None,
    One(Range<usize>),
    Many(Vec<Range<usize>>),
}

impl Cuts {
    #[inline]
    pub(crate) fn ranges(&self) -> &[Range<usize>] {
        match self {
            Self::None => &[],
            Self::One(range) => std::slice::from_ref(range),
            Self::Many(ranges) => ranges,
        }
    }

    fn push(&mut self, range: Range<usize>) {
        match self {
            Self::None => *self = Self::One(range),
            Self::One(first) => *self = Self::Many(vec![first.clone(), range]),
            Self::Many(ranges) => ranges.push(range),
        }
    }
}

/// Works out the cuts, commas included, from where each member of an object starts.
#[derive(Default)]
pub(super) struct Cutter {
    pub cuts: Cuts,
    /// The start of the run of members that is being cut.
    run: Option<usize>,
    kept_any: bool,
}

impl Cutter {
    #[inline]
    pub(super) fn member(&mut self, start: usize, cut: bool) {
        if cut {
            self.run.get_or_insert(start);
            return;
        }
        self.kept_any = true;
        if let Some(run) = self.run.take() {
            self.cuts.push(run..start);
        }
    }

    /// Ends the object, whose `}` is at `brace`. Another may follow.
    #[inline]
    pub(super) fn close(&mut self, brace: usize) {
        if let Some(run) = self.run.take() {
            self.cuts.push(run - usize::from(self.kept_any)..brace);
        }
        self.kept_any = false;
    }
}

/// What is left of `whole` without two sets of ranges, none of which overlap.
#[inline]
pub(crate) fn kept_ranges(
    whole: Range<usize>,
    [mut first, mut second]: [&[Range<usize>]; 2],
) -> impl Iterator<Item = Range<usize>> {
    let mut from = Some(whole.start);
    std::iter::from_fn(move || {
        if second.first().is_some_and(|other| first.first().is_none_or(|cut| other.start < cut.start)) {
            (first, second) = (second, first);
        }
        let cut = first.split_off_first();
        let start = std::mem::replace(&mut from, cut.map(|cut| cut.end))?;
        Some(start..cut.map_or(whole.end, |cut| cut.start))
    })
}

/// Appends the [`kept_ranges`] of `json` from offset `from`.
#[inline]
pub(crate) fn write_except(json: &[u8], from: usize, cuts: [&[Range<usize>]; 2], out: &mut Vec<u8>) {
    kept_ranges(from..json.len(), cuts).for_each(|range| out.extend_from_slice(&json[range]));
}
