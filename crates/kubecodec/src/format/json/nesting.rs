//! Matches the brackets of a block, and tells which of its bytes lie in arrays or near the root.

use crate::format::json::simd::{Lanes, set_bits};

/// How many brackets one table look-up matches.
const GROUP: u32 = 4;
const GROUP_MASK: u64 = (1 << GROUP) - 1;

#[derive(Clone, Copy, Default)]
pub(super) struct Brackets {
    pub opens: u64,
    pub closes: u64,
    /// Where there is a bracket, whether it is square.
    pub squares: u64,
}

/// What surrounds each byte. An opening bracket counts as inside its container.
#[derive(Default)]
pub(super) struct Levels {
    pub in_array: u64,
    pub first: u64,
    pub first_two: u64,
    /// Just past the root's `}`.
    pub end: Option<usize>,
}

pub(super) struct Nesting {
    depth: u32,
    /// A bit for each open container, the innermost lowest: 1 for an array.
    arrays: u64,
    limit: u32,
}

#[inline(always)]
fn all_if(condition: bool) -> u64 {
    u64::from(condition).wrapping_neg()
}

impl Nesting {
    pub(super) fn new(max_nesting: usize) -> Self {
        Self { depth: 0, arrays: 0, limit: max_nesting.min((u64::BITS - 2 * GROUP) as usize) as u32 }
    }

    /// `None` if the brackets do not match, or may be too deep. The masks of the first two levels are
    /// filled in only if the block comes up to the level `watched`.
    #[inline(always)]
    pub(super) fn next<L: Lanes>(&mut self, lanes: L, brackets: Brackets, watched: u32) -> Option<Levels> {
        let Brackets { opens, closes, squares } = brackets;
        // `{}` and `[]` change nothing, and managedFields is full of them. The root's are kept.
        let empty = opens & (closes >> 1) & !(squares ^ (squares >> 1)) & !u64::from(self.depth == 0);
        let brackets = Brackets { opens: opens ^ empty, closes: closes ^ (empty << 1), squares };
        if self.depth + brackets.opens.count_ones() >= self.limit {
            return None;
        }
        match self.by_groups(lanes, brackets, watched) {
            Some(in_array) => Some(Levels { in_array, ..Levels::default() }),
            None => self.one_by_one(brackets),
        }
    }

    /// Gives the bytes in arrays, or leaves the block to `one_by_one`. Most blocks take one turn of the
    /// loop, which spares the mispredicted branch that a loop over single brackets ends in.
    #[inline(always)]
    fn by_groups<L: Lanes>(&mut self, lanes: L, brackets: Brackets, watched: u32) -> Option<u64> {
        let all = brackets.opens | brackets.closes;
        let (mut closes, mut squares) =
            (lanes.gather(brackets.closes, all), lanes.gather(brackets.squares, all));
        let (mut depth, mut arrays) = (self.depth, self.arrays);
        let (count, mut done, mut changes) = (all.count_ones(), 0, 0);
        loop {
            let index = (closes & GROUP_MASK)
                | (squares & GROUP_MASK) << GROUP
                | (arrays & GROUP_MASK) << (2 * GROUP);
            let effect = EFFECTS[index as usize];
            if depth <= watched + u32::from(effect.dip) {
                return None;
            }
            arrays = arrays >> GROUP << effect.height | u64::from(effect.arrays);
            depth = depth + u32::from(effect.height) - GROUP;
            changes |= u64::from(effect.changes) << done;
            done += GROUP;
            if done >= count {
                break;
            }
            (closes, squares) = (closes >> GROUP, squares >> GROUP);
        }
        let in_array = lanes.prefix_xor(lanes.scatter(changes, all)) ^ all_if(self.arrays & 1 != 0);
        // Zeros filled up the last group, and were read as `{`.
        let padding = done - count;
        (self.depth, self.arrays) = (depth - padding, arrays >> padding);
        Some(in_array)
    }

    #[inline(always)]
    fn one_by_one(&mut self, Brackets { opens, closes, squares }: Brackets) -> Option<Levels> {
        let mut levels = Levels {
            in_array: all_if(self.arrays & 1 != 0),
            first: all_if(self.depth <= 1),
            first_two: all_if(self.depth <= 2),
            end: None,
        };
        let mut mismatched = 0;
        for position in set_bits(opens | closes) {
            let (opening, square) = (opens >> position & 1, squares >> position & 1);
            let before = self.arrays;
            mismatched |= !opening & (square ^ before);
            self.arrays = std::hint::select_unpredictable(opening != 0, before << 1 | square, before >> 1);
            // The deeper of the two levels that this bracket separates.
            let crossed = self.depth + opening as u32;
            self.depth = crossed + opening as u32 - 1;
            levels.in_array ^= all_if((before ^ self.arrays) & 1 != 0) << position;
            levels.first ^= all_if(crossed == 2) << position;
            levels.first_two ^= all_if(crossed == 3) << position;
            if self.depth == 0 {
                levels.end = Some(position + 1);
                break;
            }
        }
        (mismatched & 1 == 0).then_some(levels)
    }
}

/// What four brackets do to the four innermost containers.
#[derive(Clone, Copy)]
#[repr(align(4))]
struct Effect {
    /// The containers that take their place, and how many those are.
    arrays: u8,
    height: u8,
    /// The most levels that are closed at any point. What the table cannot settle dips without end.
    dip: u8,
    /// A bit for each bracket after which the innermost container is of the other sort.
    changes: u8,
}

/// By which brackets close, which are square, and the low bits of `Nesting::arrays`.
static EFFECTS: [Effect; 1 << (3 * GROUP)] = {
    let mut effects = [effect(0); _];
    let mut index = 0;
    while index < effects.len() {
        effects[index] = effect(index);
        index += 1;
    }
    effects
};

const fn effect(index: usize) -> Effect {
    let mut effect = Effect { arrays: (index >> (2 * GROUP)) as u8, height: GROUP as u8, dip: 0, changes: 0 };
    let mut position = 0;
    while position < GROUP {
        let (before, square) = (effect.arrays, (index >> (GROUP + position) & 1) as u8);
        if index >> position & 1 == 0 {
            (effect.arrays, effect.height) = (before << 1 | square, effect.height + 1);
        } else {
            (effect.arrays, effect.height) = (before >> 1, effect.height - 1);
            // After four closing brackets the container is one that the index does not tell.
            if before & 1 != square || effect.height == 0 {
                effect.dip = u8::MAX;
            } else if effect.dip < (GROUP as u8).saturating_sub(effect.height) {
                effect.dip += 1;
            }
        }
        effect.changes |= ((before ^ effect.arrays) & 1) << position;
        position += 1;
    }
    effect
}
