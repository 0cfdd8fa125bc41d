//! Values that are computed once from a schema and live as long as it does.

use std::any::Any;
use std::sync::OnceLock;

/// A list with one value of each type. It only grows, so reading takes no lock.
#[derive(Default)]
pub(crate) struct Derived(OnceLock<Box<Link>>);

struct Link {
    cell: Box<dyn Any + Send + Sync>,
    next: Derived,
}

impl Derived {
    pub(crate) const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub(crate) fn cell<T: Any + Send + Sync>(&self) -> &OnceLock<T> {
        let link =
            self.0.get_or_init(|| Box::new(Link { cell: Box::new(OnceLock::<T>::new()), next: Self::new() }));
        link.cell.downcast_ref().unwrap_or_else(|| link.next.cell())
    }
}
