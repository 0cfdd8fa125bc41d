//! Runs the steps of a path. Each step sees all matches of the one before, because a mismatch in
//! any of them empties the cell.

use super::document::{Child, is_container};
use super::{Comparison, Document, Filter, Found, Literal, Segment, Slice};
use crate::error::{Error, ErrorKind, Result};
use crate::format::json::compact::{Kind, Value};

/// Unions and `..` can repeat matches without end, so work is bounded by the size of the object.
const MAX_PASSES: usize = 64;
/// Small objects count as this large.
const MIN_SIZE: usize = 1 << 16;
/// For all columns of a row together, and for each byte of its object.
const MAX_ROW_VISITS: usize = 4;
/// Passing over this many bytes of text takes as long as a visit.
const BYTES_PER_VISIT: usize = 64;

pub(super) fn first<'a>(steps: &'a [Segment], document: &Document<'a>) -> Result<Option<Found<'a>>> {
    let size = document.root().bytes().len().max(MIN_SIZE);
    if document.visits.get() / MAX_ROW_VISITS > size {
        let cause =
            format!("over the JSONPath work limit: {MAX_ROW_VISITS} steps a byte for all columns together");
        return Err(Error::new(ErrorKind::Limit, cause));
    }
    let mut run = Run { document, work_left: size.saturating_mul(MAX_PASSES), max_matches: size };
    match run.steps(steps, vec![Match::Json(document.root())]) {
        Ok(matches) => Ok(matches.first().map(|first| first.found())),
        Err(Halt::Mismatch | Halt::StrayWord) => Ok(None),
        Err(Halt::Spent) => Err(Error::new(
            ErrorKind::Limit,
            format!("over the JSONPath work limit: {MAX_PASSES} passes over the object, one match a byte"),
        )),
    }
}

#[derive(Clone, Copy)]
enum Match<'a> {
    Json(Value<'a>),
    Literal(&'a Literal),
    Byte(u8),
}

impl<'a> Match<'a> {
    fn found(self) -> Found<'a> {
        match self {
            Self::Json(value) => value.into(),
            Self::Literal(literal) => literal.into(),
            Self::Byte(byte) => Found::Byte(byte),
        }
    }

    fn of_kind(self, kind: Kind) -> Option<Value<'a>> {
        match self {
            Self::Json(value) if value.kind() == kind => Some(value),
            _ => None,
        }
    }

    /// How many bytes it takes to read this match, without looking into containers.
    fn cost(self) -> usize {
        match self {
            Self::Json(value) if !is_container(value.kind()) => value.bytes().len(),
            _ => 1,
        }
    }

    fn has_children(self) -> bool {
        match self {
            Self::Json(value) => matches!(value.bytes(), [b'{' | b'[' | b'"', _, _, ..]),
            Self::Literal(literal) => matches!(literal, Literal::Text(text) if !text.is_empty()),
            Self::Byte(_) => false,
        }
    }
}

enum Halt {
    /// A step does not apply to a value: an index out of range, a comparison of unlike types.
    Mismatch,
    /// A bare word after steps that matched nothing.
    StrayWord,
    Spent,
}

type Matches<'a> = Vec<Match<'a>>;

struct Run<'a, 'd> {
    document: &'d Document<'a>,
    work_left: usize,
    max_matches: usize,
}

impl<'a> Run<'a, '_> {
    fn spend(&mut self, work: usize) -> Result<(), Halt> {
        self.document.visits.update(|visits| visits + 1 + work / BYTES_PER_VISIT);
        self.work_left = self.work_left.checked_sub(work).ok_or(Halt::Spent)?;
        Ok(())
    }

    fn add(&mut self, found: Match<'a>, out: &mut Matches<'a>) -> Result<(), Halt> {
        if out.len() == self.max_matches {
            return Err(Halt::Spent);
        }
        out.push(found);
        self.spend(1)
    }

    fn each_child(&mut self, parent: Value<'a>, mut visit: impl FnMut(Child<'a>)) -> Result<(), Halt> {
        self.document.children(parent).try_for_each(|child| {
            visit(child);
            self.spend(Match::Json(child.value).cost() + child.key.map_or(0, |key| key.raw().len()))
        })
    }

    fn values(&mut self, parent: Value<'a>) -> Result<Matches<'a>, Halt> {
        let mut values = Vec::new();
        self.each_child(parent, |child| values.push(Match::Json(child.value)))?;
        Ok(values)
    }

    fn steps(&mut self, steps: &'a [Segment], mut matches: Matches<'a>) -> Result<Matches<'a>, Halt> {
        let mut next = Vec::new();
        for step in steps {
            self.spend(1 + matches.len())?;
            self.step(step, &matches, &mut next)?;
            std::mem::swap(&mut matches, &mut next);
            next.clear();
        }
        Ok(matches)
    }

    fn step(&mut self, step: &'a Segment, input: &[Match<'a>], out: &mut Matches<'a>) -> Result<(), Halt> {
        let mut each = input.iter().copied();
        match step {
            Segment::Field(name) => each.try_for_each(|parent| self.field(name, parent, out)),
            Segment::Children => each.try_for_each(|parent| self.children(parent, out)),
            Segment::Descendants => each.try_for_each(|parent| self.descendants(parent, out)),
            Segment::Slice(slice) => self.slice(slice, input, out),
            Segment::Union(branches) => branches.iter().try_for_each(|branch| {
                self.steps(branch, input.to_vec())?.into_iter().try_for_each(|found| self.add(found, out))
            }),
            Segment::Filter(filter) => each.try_for_each(|parent| self.filter(filter, parent, out)),
            Segment::Literal(text @ Literal::Text(_)) => self.add(Match::Literal(text), out),
            Segment::Literal(other) => each.try_for_each(|_| self.add(Match::Literal(other), out)),
            Segment::Word if input.is_empty() => Err(Halt::StrayWord),
            Segment::Word => Err(Halt::Mismatch),
        }
    }

    fn field(&mut self, name: &str, parent: Match<'a>, out: &mut Matches<'a>) -> Result<(), Halt> {
        let Some(object) = parent.of_kind(Kind::Object) else { return Ok(()) };
        let mut last = None;
        self.each_child(object, |child| {
            if child.key.is_some_and(|key| key.is(name)) {
                last = Some(child.value);
            }
        })?;
        last.map_or(Ok(()), |value| self.add(Match::Json(value), out))
    }

    fn children(&mut self, parent: Match<'a>, out: &mut Matches<'a>) -> Result<(), Halt> {
        self.spend(parent.cost())?;
        match parent.found() {
            Found::Other(value) => self.values(value)?.into_iter().try_for_each(|child| self.add(child, out)),
            Found::Text(text) => text.iter().try_for_each(|&byte| self.add(Match::Byte(byte), out)),
            _ => Ok(()),
        }
    }

    /// The value and all below it, parents first, but only those that have children themselves.
    fn descendants(&mut self, top: Match<'a>, out: &mut Matches<'a>) -> Result<(), Halt> {
        let mut stack = vec![top];
        while let Some(next) = stack.pop() {
            if !next.has_children() {
                continue;
            }
            self.add(next, out)?;
            if let Match::Json(parent) = next {
                let first = stack.len();
                self.each_child(parent, |child| stack.push(Match::Json(child.value)))?;
                stack[first..].reverse();
            }
        }
        Ok(())
    }

    fn slice(&mut self, slice: &Slice, input: &[Match<'a>], out: &mut Matches<'a>) -> Result<(), Halt> {
        for parent in input.iter().filter(|parent| parent.of_kind(Kind::Null).is_none()) {
            let elements = self.values(parent.of_kind(Kind::Array).ok_or(Halt::Mismatch)?)?;
            let length = elements.len() as i64;
            let resolve = |bound: i64| if bound < 0 { bound + length } else { bound };
            let (start, end) = (resolve(slice.start), slice.end.map_or(length, resolve));
            // Upstream gives up on the remaining arrays too.
            if start == end {
                break;
            }
            if start < 0 || start > end || end > length || slice.step <= 0 {
                return Err(Halt::Mismatch);
            }
            let step = usize::try_from(slice.step).unwrap_or(usize::MAX);
            for &element in elements[start as usize..end as usize].iter().step_by(step) {
                self.add(element, out)?;
            }
        }
        Ok(())
    }

    fn filter(&mut self, filter: &'a Filter, parent: Match<'a>, out: &mut Matches<'a>) -> Result<(), Halt> {
        for element in self.values(parent.of_kind(Kind::Array).ok_or(Halt::Mismatch)?)? {
            let passes = match filter {
                Filter::Exists(steps) => self.exists(steps, element)?,
                Filter::Compare(left, comparison, right) => self.holds(left, *comparison, right, element)?,
            };
            if passes {
                self.add(element, out)?;
            }
        }
        Ok(())
    }

    fn exists(&mut self, steps: &'a [Segment], element: Match<'a>) -> Result<bool, Halt> {
        match self.steps(steps, vec![element]) {
            Ok(matches) => Ok(!matches.is_empty()),
            // Upstream ignores the error, and looks at what the failed step was given.
            Err(Halt::Mismatch) => Ok(true),
            Err(Halt::StrayWord) => Ok(false),
            Err(Halt::Spent) => Err(Halt::Spent),
        }
    }

    fn holds(
        &mut self,
        left: &'a [Segment],
        comparison: Comparison,
        right: &'a [Segment],
        element: Match<'a>,
    ) -> Result<bool, Halt> {
        let Some(left) = self.operand(left, element)? else { return Ok(false) };
        let Some(right) = self.operand(right, element)? else { return Ok(false) };
        left.compare(comparison, &right).ok_or(Halt::Mismatch)
    }

    fn operand(&mut self, steps: &'a [Segment], element: Match<'a>) -> Result<Option<Found<'a>>, Halt> {
        match self.steps(steps, vec![element])?[..] {
            [] => Ok(None),
            [only] => self.spend(only.cost()).map(|()| Some(only.found())),
            _ => Err(Halt::Mismatch),
        }
    }
}
