//! Sorts the members of one map by a comparison that need not be an ordering.

/// The order in which a format writes keys.
pub(crate) trait KeyOrder {
    /// Whether `a` comes before `b`, which differs from it. This may have cycles.
    fn less(a: &[u8], b: &[u8]) -> bool;

    /// The same as `less` for pairs that cannot be part of a cycle. `None` for equal keys, and in doubt.
    fn surely_less(a: &[u8], b: &[u8]) -> Option<bool>;

    /// A summary of a key, from its length and its first bytes, which are followed by anything.
    /// Where two ranks differ and neither is 0, they compare as `surely_less` does.
    fn rank(start: [u8; 4], len: usize) -> u32;
}

/// A member of a map. Members are numbered in input order.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) number: u32,
    pub(super) rank: u32,
}

/// Insertion sort is quadratic, but the fastest for maps of a struct's size.
const INSERTION_SORT_MAX: usize = 48;

/// Sorts `members` and returns how many are left once only the last of each repeated key is kept.
///
/// The result depends only on the set of keys.
#[inline]
pub(super) fn sort<'a, O: KeyOrder>(members: &mut [Member], key: impl Fn(Member) -> &'a [u8]) -> usize {
    if members.len() <= INSERTION_SORT_MAX && insertion_sort::<O>(members, &key).is_some() {
        return members.len();
    }
    sort_any::<O>(members, &key)
}

/// Gives up at the first doubtful pair.
#[inline]
fn insertion_sort<'a, O: KeyOrder>(members: &mut [Member], key: &impl Fn(Member) -> &'a [u8]) -> Option<()> {
    for start in 1..members.len() {
        let moving = members[start];
        for at in (0..start).rev() {
            let other = members[at];
            let ranks_decide = moving.rank != other.rank && moving.rank != 0 && other.rank != 0;
            let less = if ranks_decide {
                moving.rank < other.rank
            } else {
                O::surely_less(key(moving), key(other))?
            };
            if !less {
                break;
            }
            (members[at], members[at + 1]) = (moving, other);
        }
    }
    Some(())
}

#[inline(never)]
fn sort_any<'a, O: KeyOrder>(members: &mut [Member], key: &impl Fn(Member) -> &'a [u8]) -> usize {
    // Byte order is a fixed starting point, so cycles are always broken in the same place.
    members.sort_unstable_by_key(|&member| (key(member), member.number));
    let mut kept = 0;
    for at in 0..members.len() {
        if members.get(at + 1).is_none_or(|&next| key(next) != key(members[at])) {
            members[kept] = members[at];
            kept += 1;
        }
    }
    merge_sort(&mut members[..kept], &mut Vec::new(), &|a, b| O::less(key(a), key(b)));
    kept
}

/// Unlike the standard sorts, this accepts any `less`.
fn merge_sort(members: &mut [Member], left: &mut Vec<Member>, less: &impl Fn(Member, Member) -> bool) {
    if members.len() < 2 {
        return;
    }
    let middle = members.len() / 2;
    merge_sort(&mut members[..middle], left, less);
    merge_sort(&mut members[middle..], left, less);
    if less(members[middle - 1], members[middle]) {
        return;
    }
    left.clear();
    left.extend_from_slice(&members[..middle]);
    let (mut to, mut right) = (0, middle);
    for &member in left.iter() {
        while right < members.len() && less(members[right], member) {
            members[to] = members[right];
            (to, right) = (to + 1, right + 1);
        }
        members[to] = member;
        to += 1;
    }
}
