//! Matches the brackets of a batch, and tells which of its bytes lie in arrays or near the root.

use std::hint::select_unpredictable;

use crate::format::json::simd::{BATCH, BLOCK, Lanes, Masks, Words, set_bits};

/// How many brackets one table look-up matches.
const GROUP: u32 = 4;
const GROUP_MASK: u64 = (1 << GROUP) - 1;

pub(super) struct Brackets {
    all: Words,
    /// Where there is a bracket, whether it closes, and whether it is square.
    closes: Words,
    squares: Words,
}

impl Brackets {
    /// Leaves out `{}` and `[]`: they change nothing, and managedFields is full of them.
    #[inline(always)]
    pub(super) fn new<L: Lanes>(opens: Masks<L>, closes: Masks<L>, squares: Masks<L>) -> Self {
        let empty = opens & closes.before() & !(squares ^ squares.before());
        let all = (opens | closes) ^ empty ^ empty.add(empty);
        Self { all: all.words(), closes: closes.words(), squares: squares.words() }
    }

    /// The bytes of a block that lie in the first level, and in the first two, if it starts at `depth`.
    #[inline(always)]
    pub(super) fn near_root(&self, block: usize, depth: u8) -> (u64, u64) {
        let (mut depth, mut first, mut first_two) =
            (u64::from(depth), all_if(depth <= 1), all_if(depth <= 2));
        for position in set_bits(self.all[block]) {
            let opening = !self.closes[block] >> position & 1;
            // The deeper of the two levels that this bracket separates.
            let crossed = depth.wrapping_add(opening);
            depth = crossed.wrapping_add(opening).wrapping_sub(1);
            first ^= all_if(crossed == 2) << position;
            first_two ^= all_if(crossed == 3) << position;
        }
        (first, first_two)
    }
}

#[derive(Default)]
pub(super) struct Levels {
    /// It says nothing of the brackets themselves.
    pub in_array: Words,
    /// The depth at which each block starts, and the least that it comes to.
    pub start: [u8; BATCH],
    pub least: [u8; BATCH],
}

#[derive(Clone, Copy)]
pub(super) struct Nesting {
    depth: u32,
    /// A bit for each open container, the innermost lowest: 1 for an array.
    arrays: u64,
    limit: u32,
}

/// The brackets do not match, or may be too deep.
pub(super) struct Refused;

#[inline(always)]
fn all_if(condition: bool) -> u64 {
    u64::from(condition).wrapping_neg()
}

impl Nesting {
    pub(super) fn new(max_nesting: usize) -> Self {
        Self { depth: 0, arrays: 0, limit: max_nesting.min((u64::BITS - 2 * GROUP) as usize) as u32 }
    }

    /// If the root ends in this batch, gives the position just past it, and leaves the later blocks alone.
    #[inline(always)]
    pub(super) fn next<L: Lanes>(
        &mut self,
        lanes: L,
        brackets: &Brackets,
        levels: &mut Levels,
    ) -> Result<Option<usize>, Refused> {
        for index in 0..BATCH {
            let block @ [all, ..] = [brackets.all[index], brackets.closes[index], brackets.squares[index]];
            let before = *self;
            let (into_array, least, end) = match self.by_groups(lanes, block) {
                Some((into_array, least)) => (into_array, least, None),
                None => self.one_by_one(block)?,
            };
            // The borrow of a subtraction fills the way from each of these brackets to the next.
            levels.in_array[index] = all.wrapping_sub(into_array << 1 | before.arrays & 1);
            (levels.start[index], levels.least[index]) = (before.depth as u8, least as u8);
            if let Some(end) = end {
                return Ok(Some(index * BLOCK + end));
            }
        }
        Ok(None)
    }

    /// Gives the brackets after which we are in an array, and the least depth, or leaves that to `one_by_one`.
    /// Most blocks take one turn of the loop, which spares the mispredicted branch that a loop over single
    /// brackets ends in.
    #[inline(always)]
    fn by_groups<L: Lanes>(&mut self, lanes: L, [all, closes, squares]: [u64; 3]) -> Option<(u64, u32)> {
        let (mut closes, mut squares) = (lanes.gather(closes, all)?, lanes.gather(squares, all)?);
        let mut next = *self;
        let count = all.count_ones();
        let (mut into_array, mut least) = next.group(closes, squares)?;
        let mut done = GROUP;
        while done < count {
            (closes, squares) = (closes >> GROUP, squares >> GROUP);
            let (more, depth) = next.group(closes, squares)?;
            (into_array, least, done) = (into_array | more << done, least.min(depth), done + GROUP);
        }
        // Zeros filled up the last group, and were read as `{`.
        let padding = done - count;
        let into_array = lanes.scatter(into_array, all)?;
        (self.depth, self.arrays) = (next.depth - padding, next.arrays >> padding);
        Some((into_array, least))
    }

    /// The same for four brackets. With two tables, the next four need not wait for a look-up by `arrays`.
    #[inline(always)]
    fn group(&mut self, closes: u64, squares: u64) -> Option<(u64, u32)> {
        let group = (closes & GROUP_MASK | (squares & GROUP_MASK) << GROUP) as usize;
        let (effect, into_array) = (&EFFECTS[group], INTO_ARRAY[self.arrays as usize % STACKS][group]);
        let (closed, opened) = (u32::from(effect.closed), u32::from(effect.opened));
        if into_array == MISMATCHED || self.depth <= closed || self.depth >= self.limit.saturating_sub(GROUP)
        {
            return None;
        }
        let least = self.depth - closed;
        self.arrays = self.arrays >> closed << opened | u64::from(effect.arrays);
        self.depth = least + opened;
        Some((into_array.into(), least))
    }

    /// Also gives the position just past the root's `}`.
    #[inline(always)]
    fn one_by_one(&mut self, [all, closes, squares]: [u64; 3]) -> Result<(u64, u32, Option<usize>), Refused> {
        let mut into_array = 0;
        let mut least = self.depth;
        for position in set_bits(all) {
            let (closing, square) = (closes >> position & 1, squares >> position & 1);
            let mismatched = closing & (square ^ self.arrays);
            self.arrays = select_unpredictable(closing != 0, self.arrays >> 1, self.arrays << 1 | square);
            self.depth = self.depth + 1 - 2 * closing as u32;
            if mismatched != 0 || self.depth >= self.limit {
                return Err(Refused);
            }
            into_array |= (self.arrays & 1) << position;
            least = least.min(self.depth);
            if self.depth == 0 {
                return Ok((into_array, least, Some(position + 1)));
            }
        }
        Ok((into_array, least, None))
    }
}

/// What four brackets do, if they match.
#[derive(Clone, Copy)]
#[repr(align(4))]
struct Effect {
    /// How many of the containers that were open they close.
    closed: u8,
    /// How many they leave open, and which of those are arrays.
    opened: u8,
    arrays: u8,
}

const GROUPS: usize = 1 << (2 * GROUP);
/// Four brackets can come out into the fifth container.
const STACKS: usize = 1 << (GROUP + 1);
const MISMATCHED: u8 = u8::MAX;

/// By which brackets close and which are square.
static EFFECTS: [Effect; GROUPS] = {
    let mut effects = [follow(0, 0).0; _];
    let mut group = 0;
    while group < GROUPS {
        effects[group] = follow(group, 0).0;
        group += 1;
    }
    effects
};

/// After which of the brackets we are in an array, by the low bits of `Nesting::arrays` and then as above.
static INTO_ARRAY: [[u8; GROUPS]; STACKS] = {
    let mut table = [[0; _]; _];
    let mut index = 0;
    while index < GROUPS * STACKS {
        table[index / GROUPS][index % GROUPS] = follow(index % GROUPS, (index / GROUPS) as u8).1;
        index += 1;
    }
    table
};

const fn follow(group: usize, mut arrays: u8) -> (Effect, u8) {
    let (mut closed, mut opened, mut into_array) = (0, 0, 0);
    let mut position = 0;
    while position < GROUP {
        let square = (group >> (GROUP + position) & 1) as u8;
        if group >> position & 1 == 0 {
            (arrays, opened) = (arrays << 1 | square, opened + 1);
        } else {
            if arrays & 1 != square {
                into_array = MISMATCHED;
            }
            arrays >>= 1;
            if opened > 0 { opened -= 1 } else { closed += 1 }
        }
        into_array |= (arrays & 1) << position;
        position += 1;
    }
    (Effect { closed, opened, arrays }, into_array)
}
