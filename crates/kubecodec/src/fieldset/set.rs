//! A set of paths, held as a tree.

use std::collections::{BTreeMap, btree_map};
use std::fmt;

use super::path::{Path, PathElement};
use crate::budget;

/// What a set takes once it has any child, and for each.
const NODE_BYTES: usize = 768;
const CHILD_BYTES: usize = 192;

/// A set of [`Path`]s, such as the fields that one manager owns. A path and those below it are separate
/// members: a manager can own a list element and not its fields, or the other way round.
///
/// ```
/// use kubecodec::fieldset::{FieldSet, Path};
///
/// let mine = FieldSet::from_json(r#"{"f:spec": {"f:paused": {}, "f:replicas": {}}}"#)?;
/// let theirs = FieldSet::from_iter([Path::from_iter(["spec", "replicas"])]);
/// assert_eq!(mine.difference(&theirs).to_json(), r#"{"f:spec":{"f:paused":{}}}"#);
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct FieldSet {
    /// Whether the path that leads here is in the set. False at the root.
    pub(crate) is_member: bool,
    /// None of them is empty.
    pub(crate) children: BTreeMap<PathElement, Self>,
}

impl FieldSet {
    /// The empty set.
    pub const fn new() -> Self {
        Self { is_member: false, children: BTreeMap::new() }
    }

    /// A member with nothing below it.
    pub(crate) const fn leaf() -> Self {
        Self { is_member: true, children: BTreeMap::new() }
    }

    /// Whether it has no path.
    pub fn is_empty(&self) -> bool {
        !self.is_member && self.children.is_empty()
    }

    /// The number of paths.
    pub fn len(&self) -> usize {
        usize::from(self.is_member) + self.children.values().map(Self::len).sum::<usize>()
    }

    /// Whether exactly this path is in the set.
    pub fn contains(&self, path: &Path) -> bool {
        self.at(&path.0).is_some_and(|node| node.is_member)
    }

    /// Adds a path, and not those above it.
    pub fn insert(&mut self, path: Path) {
        let is_root = path.0.is_empty();
        path.0.into_iter().fold(self, |node, step| node.children.entry(step).or_default()).is_member |=
            !is_root;
    }

    /// Every path, in the order in which kube-apiserver lists conflicts.
    pub fn paths(&self) -> impl Iterator<Item = Path> + use<> {
        let mut paths = Vec::new();
        self.visit(&mut Vec::new(), &mut |path| {
            paths.push(Path(path.iter().copied().cloned().collect()));
            true
        });
        paths.into_iter()
    }

    /// Lends each of the [paths](Self::paths) to `visit`, for as long as that asks for more.
    pub(crate) fn visit<'a>(
        &'a self,
        path: &mut Vec<&'a PathElement>,
        visit: &mut impl FnMut(&[&PathElement]) -> bool,
    ) -> bool {
        let members = self.children.iter().filter(|(_, child)| child.is_member).map(|(step, _)| (step, None));
        let parents = self.children.iter().filter(|(_, child)| !child.children.is_empty());
        members.chain(parents.map(|(step, child)| (step, Some(child)))).all(|(step, below)| {
            path.push(step);
            let wants_more = match below {
                Some(child) => child.visit(path, visit),
                None => visit(path),
            };
            path.pop();
            wants_more
        })
    }

    /// The paths that are in either set.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        let mut union = self.clone();
        union.add(other.clone());
        union
    }

    /// The paths that are in this set and not in `other`.
    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        let mut difference = self.clone();
        difference.subtract(other);
        difference
    }

    /// The paths that are in both sets.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        // Going by the smaller one keeps many small managers of a large object from costing their product.
        let (few, many) =
            if self.children.len() <= other.children.len() { (self, other) } else { (other, self) };
        let mut both = Self { is_member: self.is_member && other.is_member, ..Self::new() };
        for (step, child) in &few.children {
            if let Some(twin) = many.children.get(step) {
                both.attach(|| step.clone(), child.intersection(twin));
            }
        }
        both
    }

    /// Whether the [intersection](Self::intersection) has any path.
    pub(crate) fn intersects(&self, other: &Self) -> bool {
        let (few, many) =
            if self.children.len() <= other.children.len() { (self, other) } else { (other, self) };
        let is_shared =
            |(step, child): (_, &Self)| many.children.get(step).is_some_and(|twin| child.intersects(twin));
        (self.is_member && other.is_member) || few.children.iter().any(is_shared)
    }

    /// What building it has counted against the budget of a write.
    pub(crate) fn memory(&self) -> usize {
        let node = if self.children.is_empty() { 0 } else { NODE_BYTES };
        node + self.children.values().map(|child| CHILD_BYTES + child.memory()).sum::<usize>()
    }

    pub(crate) fn is_subset(&self, other: &Self) -> bool {
        let is_in_other =
            |(step, child): (_, &Self)| other.children.get(step).is_some_and(|twin| child.is_subset(twin));
        (other.is_member || !self.is_member) && self.children.iter().all(is_in_other)
    }

    pub(crate) fn at(&self, steps: &[PathElement]) -> Option<&Self> {
        steps.iter().try_fold(self, |node, step| node.children.get(step))
    }

    /// Adds the paths of `child` below a step, which is made only if there are any.
    pub(crate) fn attach(&mut self, step: impl FnOnce() -> PathElement, child: Self) {
        let node = if self.children.is_empty() { NODE_BYTES } else { 0 };
        if child.is_empty() || budget::hold(node + CHILD_BYTES).is_err() {
            return;
        }
        match self.children.entry(step()) {
            btree_map::Entry::Vacant(place) => _ = place.insert(child),
            btree_map::Entry::Occupied(mut twin) => twin.get_mut().add(child),
        }
    }

    /// The union, in place.
    pub(crate) fn add(&mut self, mut other: Self) {
        if self.children.len() < other.children.len() {
            std::mem::swap(self, &mut other);
        }
        self.is_member |= other.is_member;
        for (step, child) in other.children {
            self.attach(|| step, child);
        }
    }

    /// The difference, in place.
    pub(crate) fn subtract(&mut self, other: &Self) {
        self.is_member &= !other.is_member;
        self.edit_shared(other, Self::subtract);
    }

    /// Removes the paths of `other` and all that is below them.
    pub(crate) fn subtract_trees(&mut self, other: &Self) {
        if other.is_member {
            *self = Self::new();
        }
        self.edit_shared(other, Self::subtract_trees);
    }

    /// Edits the children that `other` has too, in time that follows the smaller of the two.
    fn edit_shared(&mut self, other: &Self, edit: fn(&mut Self, &Self)) {
        if self.children.len() <= other.children.len() {
            return self.children.retain(|step, child| {
                other.children.get(step).into_iter().for_each(|twin| edit(child, twin));
                !child.is_empty()
            });
        }
        for (step, twin) in &other.children {
            let Some(child) = self.children.get_mut(step) else { continue };
            edit(child, twin);
            if child.is_empty() {
                self.children.remove(step);
            }
        }
    }
}

impl FromIterator<Path> for FieldSet {
    fn from_iter<I: IntoIterator<Item = Path>>(paths: I) -> Self {
        let mut set = Self::new();
        paths.into_iter().for_each(|path| set.insert(path));
        set
    }
}

impl fmt::Debug for FieldSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.paths().map(|path| path.to_string())).finish()
    }
}
