//! An ordered map that counts a range without walking it, and whose clones share what they have in common.
//!
//! It is a weight-balanced tree, with the parameters of Hirai and Yamamoto.

use std::cmp::Ordering;
use std::sync::Arc;

/// One side may weigh this many times the other.
const IMBALANCE: usize = 3;
const LEFT: usize = 0;
const RIGHT: usize = 1;

/// A clone takes constant time, and a change after it copies one path.
#[derive(Clone)]
pub(crate) struct RankedMap<V>(Option<Arc<Node<V>>>);

#[derive(Clone)]
struct Node<V> {
    key: Arc<str>,
    value: V,
    len: usize,
    children: [RankedMap<V>; 2],
}

impl<V> Default for RankedMap<V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<V: Clone> RankedMap<V> {
    pub(crate) fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |node| node.len)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&V> {
        let node = self.0.as_ref()?;
        match key.cmp(&node.key) {
            Ordering::Equal => Some(&node.value),
            order => node.children[side(order)].get(key),
        }
    }

    /// The values whose keys have `prefix` and are not before `start`, in order.
    pub(crate) fn range(&self, prefix: &str, start: &str) -> impl ExactSizeIterator<Item = &V> + use<'_, V> {
        let first = self.rank(|key| key < start.max(prefix));
        let end = self.rank(|key| key < prefix || key.starts_with(prefix));
        let mut pending = Vec::new();
        self.descend(first, &mut pending);
        (first..end).map(move |_| {
            let node = pending.pop().expect("each rank has a node");
            node.children[RIGHT].descend(0, &mut pending);
            &node.value
        })
    }

    pub(crate) fn insert(&mut self, key: impl Into<Arc<str>>, value: V) -> Option<V> {
        let key = key.into();
        let Some(node) = self.0.as_mut().map(Arc::make_mut) else {
            self.0 = Some(Arc::new(Node { key, value, len: 1, children: Default::default() }));
            return None;
        };
        let previous = match key.cmp(&node.key) {
            Ordering::Equal => Some(std::mem::replace(&mut node.value, value)),
            order => node.children[side(order)].insert(key, value),
        };
        self.balance();
        previous
    }

    pub(crate) fn remove(&mut self, key: &str) -> Option<V> {
        let node = Arc::make_mut(self.0.as_mut()?);
        let order = key.cmp(&node.key);
        let removed = if order != Ordering::Equal {
            node.children[side(order)].remove(key)
        } else if let Some(next) = node.children[RIGHT].first_key() {
            let value = node.children[RIGHT].remove(&next)?;
            node.key = next;
            Some(std::mem::replace(&mut node.value, value))
        } else {
            let value = node.value.clone();
            *self = std::mem::take(&mut node.children[LEFT]);
            return Some(value);
        };
        self.balance();
        removed
    }

    fn first_key(&self) -> Option<Arc<str>> {
        let node = self.0.as_ref()?;
        node.children[LEFT].first_key().or_else(|| Some(node.key.clone()))
    }

    /// How many keys `is_before` is true of. They must all come before the others.
    fn rank(&self, is_before: impl Fn(&str) -> bool) -> usize {
        match &self.0 {
            None => 0,
            Some(node) if is_before(&node.key) => {
                node.children[LEFT].len() + 1 + node.children[RIGHT].rank(is_before)
            }
            Some(node) => node.children[LEFT].rank(is_before),
        }
    }

    /// Adds the nodes on the way to `rank` that are not before it, so that the one at `rank` is last.
    fn descend<'a>(&'a self, rank: usize, pending: &mut Vec<&'a Node<V>>) {
        let Some(node) = &self.0 else { return };
        let before = node.children[LEFT].len();
        if rank > before {
            node.children[RIGHT].descend(rank - before - 1, pending);
        } else {
            pending.push(node);
            node.children[LEFT].descend(rank, pending);
        }
    }

    fn weights(&self) -> [usize; 2] {
        self.0.as_ref().map_or([1; 2], |node| node.children.each_ref().map(|child| child.len() + 1))
    }

    /// After one key was added or removed below.
    fn balance(&mut self) {
        let weights = self.weights();
        let Some(node) = self.0.as_mut().map(Arc::make_mut) else { return };
        node.count();
        let heavy = usize::from(weights[RIGHT] > weights[LEFT]);
        let light = 1 - heavy;
        if weights[heavy] > IMBALANCE * weights[light] {
            let below = node.children[heavy].weights();
            if below[light] >= 2 * below[heavy] {
                node.children[heavy].lift(light);
            }
            self.lift(heavy);
        }
    }

    /// Makes the child on that side the root.
    fn lift(&mut self, side: usize) {
        let Some(root) = self.0.as_mut().map(Arc::make_mut) else { return };
        let Some(mut lifted) = root.children[side].0.take() else { return };
        let child = Arc::make_mut(&mut lifted);
        root.children[side] = std::mem::take(&mut child.children[1 - side]);
        root.count();
        child.children[1 - side] = std::mem::take(self);
        child.count();
        self.0 = Some(lifted);
    }
}

impl<V: Clone> Node<V> {
    fn count(&mut self) {
        self.len = self.children[LEFT].len() + 1 + self.children[RIGHT].len();
    }
}

fn side(order: Ordering) -> usize {
    if order == Ordering::Less { LEFT } else { RIGHT }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

    use super::*;

    fn is_balanced(map: &RankedMap<u64>) -> bool {
        let [left, right] = map.weights();
        left.max(right) <= IMBALANCE * left.min(right)
            && map.0.iter().flat_map(|node| &node.children).all(is_balanced)
    }

    #[test]
    fn it_and_its_clones_are_as_plain_maps() {
        let random = |seed: (u64, u8)| BuildHasherDefault::<DefaultHasher>::default().hash_one(seed);
        let (mut map, mut plain) = (RankedMap::default(), BTreeMap::new());
        let mut clones = Vec::new();
        for step in 0..5000 {
            let key = (random((step, 0)) % 400).to_string();
            if random((step, 1)) % 5000 > step {
                assert_eq!(map.insert(key.clone(), step), plain.insert(key, step));
            } else {
                assert_eq!(map.remove(&key), plain.remove(&key));
            }
            if step % 50 == 0 {
                clones.push((map.clone(), plain.clone(), (random((step, 2)) % 400).to_string()));
            }
        }
        for (map, plain, start) in clones {
            assert!(is_balanced(&map));
            assert_eq!(map.get(&start), plain.get(&start));
            for prefix in ["", "1", "25", "399", "x"] {
                let within = plain.iter().filter(|(key, _)| key.starts_with(prefix) && **key >= start);
                let expected = Vec::from_iter(within.map(|(_, value)| value));
                assert_eq!(map.range(prefix, &start).len(), expected.len());
                assert_eq!(Vec::from_iter(map.range(prefix, &start)), expected);
            }
        }
    }
}
