//! From a field's number to what it is in JSON.

use kubecodec_schema::ValueType;

/// Numbers below this are looked up by index.
const DENSE_NUMBERS: usize = 256;

#[derive(Default)]
pub(super) struct Routes {
    dense: Vec<Option<Route>>,
    sparse: Vec<Route>,
    pub inlines: Vec<Routes>,
}

#[derive(Clone, Copy)]
pub(super) struct Route {
    /// The number and wire type, as Go writes them.
    pub tag: u32,
    pub wire: Wire,
    pub target: Target,
    /// Into the members of the plan, or into [`Routes::inlines`].
    pub index: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Member,
    /// A member for which zero and absent are the same.
    PlainMember,
    ManagedFields,
    Inline,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wire {
    Varint = 0,
    Fixed64 = 1,
    Delimited = 2,
}

impl Wire {
    #[inline]
    pub(super) fn of(value_type: ValueType) -> Self {
        match value_type {
            ValueType::Bool | ValueType::Int32 | ValueType::Int64 => Self::Varint,
            ValueType::Double => Self::Fixed64,
            _ => Self::Delimited,
        }
    }
}

impl Route {
    pub(super) fn new(number: u32, wire: Wire, target: Target, index: usize) -> Self {
        Self { tag: number << 3 | wire as u32, wire, target, index: index as u32 }
    }
}

impl Routes {
    pub(super) fn get(&self, number: u32) -> Option<&Route> {
        self.get_dense(number).or_else(|| self.sparse.iter().find(|route| route.tag >> 3 == number))
    }

    #[inline(always)]
    pub(super) fn get_dense(&self, number: u32) -> Option<&Route> {
        self.dense.get(number as usize)?.as_ref()
    }

    pub(super) fn insert(&mut self, route: Route) {
        let number = (route.tag >> 3) as usize;
        if number >= DENSE_NUMBERS {
            return self.sparse.push(route);
        }
        self.dense.resize(self.dense.len().max(number + 1), None);
        self.dense[number] = Some(route);
    }

    pub(super) fn insert_inline(&mut self, number: u32, inner: Self) {
        self.insert(Route::new(number, Wire::Delimited, Target::Inline, self.inlines.len()));
        self.inlines.push(inner);
    }
}
