//! Matches the brackets of a batch, and tells which of its bytes lie in arrays or near the root.

use std::hint::select_unpredictable;

use crate::format::json::simd::{BLOCK, Lanes, Masks, Words, set_bits};

/// How many brackets one table look-up matches.
const GROUP: u32 = 4;
const GROUP_MASK: u64 = (1 << GROUP) - 1;
const EVEN_GROUPS: u64 = 0x0f0f_0f0f_0f0f_0f0f;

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

    /// The brackets of all blocks side by side, if they fit in a word and that is quick.
    #[inline(always)]
    fn packed<L: Lanes>(&self, lanes: L) -> Option<Packed> {
        let mut packed = Packed { count: 0, closes: 0, squares: 0 };
        for (index, all) in self.all.into_iter().enumerate() {
            packed.closes |= lanes.gather(self.closes[index], all)?.wrapping_shl(packed.count);
            packed.squares |= lanes.gather(self.squares[index], all)?.wrapping_shl(packed.count);
            packed.count += all.count_ones();
        }
        (packed.count <= u64::BITS - GROUP).then_some(packed)
    }

    /// Gives each byte the state that it lies in. The lowest bit of `states` is the one before the first
    /// bracket, and each bracket has one for the bytes after it.
    #[inline(always)]
    fn spread<L: Lanes>(&self, lanes: L, mut states: u64, out: &mut Words) -> Option<()> {
        for (word, all) in out.iter_mut().zip(self.all) {
            *word = fill(all, lanes.scatter(states, all << 1 | 1)?);
            states = states.wrapping_shr(all.count_ones());
        }
        Some(())
    }

    /// The position just past the first `count` brackets.
    #[inline(always)]
    fn end_of(&self, mut count: u32) -> Option<usize> {
        for (index, all) in self.all.into_iter().enumerate() {
            if count <= all.count_ones() {
                return Some(index * BLOCK + set_bits(all).nth(count as usize - 1)? + 1);
            }
            count -= all.count_ones();
        }
        None
    }
}

/// A bit for each of `count` brackets.
#[derive(Clone, Copy)]
struct Packed {
    count: u32,
    closes: u64,
    squares: u64,
}

/// Where the bytes of a batch lie. It says nothing of the brackets themselves.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Levels {
    pub in_array: Words,
    /// In the root's level, and in that or the next. Both are only set if `has_wanted` is.
    pub first: Words,
    pub first_two: Words,
    /// Whether the batch comes to the depth that was asked for.
    pub has_wanted: bool,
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

/// From each of `starts` to the next of `brackets`, as the borrow of a subtraction runs.
#[inline(always)]
fn fill(brackets: u64, starts: u64) -> u64 {
    brackets.wrapping_sub(starts)
}

impl Nesting {
    pub(super) fn new(max_nesting: usize) -> Self {
        Self { depth: 0, arrays: 0, limit: max_nesting.min((u64::BITS - 2 * GROUP) as usize) as u32 }
    }

    /// If the root ends in this batch, gives the position just past it, and `levels` is right only that far.
    /// The root's members are at depth 1, and `wanted` is that or 2.
    #[inline(always)]
    pub(super) fn next<L: Lanes>(
        &mut self,
        lanes: L,
        brackets: &Brackets,
        wanted: u32,
        levels: &mut Levels,
    ) -> Result<Option<usize>, Refused> {
        match self.by_groups(lanes, brackets, wanted, levels) {
            Some(count) if self.depth == 0 => brackets.end_of(count).map(Some).ok_or(Refused),
            Some(_) => Ok(None),
            None => self.one_by_one(brackets, wanted, levels),
        }
    }

    /// Tells how many of the brackets are the root's, or leaves the batch to `one_by_one`. One loop for the
    /// whole batch spares the mispredicted branch that a loop for each block ends in.
    #[inline(always)]
    fn by_groups<L: Lanes>(
        &mut self,
        lanes: L,
        brackets: &Brackets,
        wanted: u32,
        levels: &mut Levels,
    ) -> Option<u32> {
        let packed @ Packed { mut count, closes, squares } = brackets.packed(lanes)?;
        let Self { mut depth, mut arrays, limit } = *self;
        if depth + count - closes.count_ones() >= limit {
            return None;
        }
        // A byte for each group, and the two words take turns.
        let mut groups = closes & EVEN_GROUPS | (squares & EVEN_GROUPS) << GROUP;
        let mut next_groups = closes >> GROUP & EVEN_GROUPS | squares & !EVEN_GROUPS;
        let (mut into_array, mut least, mut done) = (0, depth, 0);
        while done < count {
            let mut effect = &EFFECTS[usize::from(groups as u8)];
            if depth <= u32::from(effect.closed)
                && let Some(ours) = root_end(depth, groups)
            {
                count = done + ours;
                effect = &EFFECTS[usize::from(groups as u8 & (((1 << ours) - 1) * (1 << GROUP | 1)))];
            }
            let more = effect.into_array[arrays as usize % STACKS];
            if more == MISMATCHED {
                return None;
            }
            into_array |= u64::from(more) << done;
            arrays = arrays >> effect.closed << effect.opened | u64::from(effect.arrays);
            depth -= u32::from(effect.closed);
            least = least.min(depth);
            depth += u32::from(effect.opened);
            (groups, next_groups, done) = (next_groups, groups >> (2 * GROUP), done + GROUP);
        }
        brackets.spread(lanes, into_array << 1 | self.arrays & 1, &mut levels.in_array)?;
        levels.has_wanted = least <= wanted;
        if levels.has_wanted {
            let (first, first_two) = near_root(self.depth, Packed { count, ..packed });
            brackets.spread(lanes, first, &mut levels.first)?;
            brackets.spread(lanes, first_two, &mut levels.first_two)?;
        }
        // Zeros filled up the last group, and were read as `{`.
        let padding = done - count;
        (self.depth, self.arrays) = (depth - padding, arrays >> padding);
        Some(count)
    }

    #[inline(always)]
    fn one_by_one(
        &mut self,
        brackets: &Brackets,
        wanted: u32,
        levels: &mut Levels,
    ) -> Result<Option<usize>, Refused> {
        (levels.first, levels.first_two, levels.has_wanted) = Default::default();
        for (index, all) in brackets.all.into_iter().enumerate() {
            let (closes, squares) = (brackets.closes[index], brackets.squares[index]);
            let (before, mut least, mut into_array, mut end) = (*self, self.depth, 0, None);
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
                    end = Some(index * BLOCK + position + 1);
                    break;
                }
            }
            levels.in_array[index] = fill(all, into_array << 1 | before.arrays & 1);
            // A key of the root may have begun a member whose keys are wanted too.
            if least <= if levels.has_wanted { 2 } else { wanted } {
                levels.has_wanted = true;
                (levels.first[index], levels.first_two[index]) =
                    near_root_in_block(before.depth, all, closes);
            }
            if end.is_some() {
                return Ok(end);
            }
        }
        Ok(None)
    }
}

/// How many brackets of a group it takes to close the root, if they do.
#[inline(always)]
fn root_end(depth: u32, closes: u64) -> Option<u32> {
    (1..=GROUP).find(|count| depth + count == 2 * (closes & ((1 << count) - 1)).count_ones())
}

/// Whether we are in the first level, and in the first two: at `depth`, and then after each bracket.
#[inline(always)]
fn near_root(mut depth: u32, Packed { count, closes, .. }: Packed) -> (u64, u64) {
    let (mut first, mut first_two) = (u64::from(depth <= 1), u64::from(depth <= 2));
    for done in (0..count).step_by(GROUP as usize) {
        let group = closes >> done & GROUP_MASK;
        let [one, two] = NEAR_ROOT[(depth as usize).min(FAR)][group as usize];
        first |= u64::from(one) << 1 << done;
        first_two |= u64::from(two) << 1 << done;
        depth = (depth + GROUP).wrapping_sub(2 * group.count_ones());
    }
    (first, first_two)
}

/// The bytes of a block that lie in the first level, and in the first two, if it starts at `depth`.
#[inline(always)]
fn near_root_in_block(depth: u32, brackets: u64, closes: u64) -> (u64, u64) {
    let (mut depth, mut first, mut first_two) = (u64::from(depth), all_if(depth <= 1), all_if(depth <= 2));
    for position in set_bits(brackets) {
        let opening = !closes >> position & 1;
        // The deeper of the two levels that this bracket separates.
        let crossed = depth.wrapping_add(opening);
        depth = crossed.wrapping_add(opening).wrapping_sub(1);
        first ^= all_if(crossed == 2) << position;
        first_two ^= all_if(crossed == 3) << position;
    }
    (first, first_two)
}

/// From this depth on, no group comes to the second level.
const FAR: usize = 3 + GROUP as usize;

/// After which brackets we are in the first level, and in the first two, by the depth and which of them close.
static NEAR_ROOT: [[[u8; 2]; 1 << GROUP]; FAR + 1] = {
    let mut table = [[[0; _]; _]; _];
    let mut index = 0;
    while index < FAR << GROUP {
        let (start, closes) = (index >> GROUP, index & GROUP_MASK as usize);
        let (mut depth, mut position) = (start as i32, 0);
        while position < GROUP {
            depth += if closes >> position & 1 == 0 { 1 } else { -1 };
            table[start][closes][0] |= ((depth <= 1) as u8) << position;
            table[start][closes][1] |= ((depth <= 2) as u8) << position;
            position += 1;
        }
        index += 1;
    }
    table
};

/// What four brackets do, if they match.
#[derive(Clone, Copy)]
#[repr(align(4))]
struct Effect {
    /// How many of the containers that were open they close.
    closed: u8,
    /// How many they leave open, and which of those are arrays.
    opened: u8,
    arrays: u8,
    /// After which of them we are in an array, by the low bits of `Nesting::arrays`.
    into_array: [u8; STACKS],
}

const GROUPS: usize = 1 << (2 * GROUP);
/// Four brackets can come out into the fifth container.
const STACKS: usize = 1 << (GROUP + 1);
const MISMATCHED: u8 = u8::MAX;

/// By which brackets close and which are square.
static EFFECTS: [Effect; GROUPS] = {
    let mut effects = [follow(0, 0).0; _];
    let mut index = 0;
    while index < GROUPS * STACKS {
        let (group, arrays) = (index / STACKS, index % STACKS);
        let (effect, into_array) = follow(group, arrays as u8);
        if arrays == 0 {
            effects[group] = effect;
        }
        effects[group].into_array[arrays] = into_array;
        index += 1;
    }
    effects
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
    (Effect { closed, opened, arrays, into_array: [0; _] }, into_array)
}
