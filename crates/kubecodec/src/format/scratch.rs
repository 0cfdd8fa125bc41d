//! Buffers for intermediate forms, reused within a thread.

use std::cell::RefCell;

use bytes::Bytes;

use crate::error::Result;

/// One large object must not pin its size on every thread that met it.
const MAX_KEPT: usize = 256 << 10;

thread_local! {
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// Lends `work` an empty buffer.
#[inline]
pub(crate) fn with<T>(work: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let mut buffer = SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_default();
    let result = work(&mut buffer);
    if buffer.capacity() <= MAX_KEPT {
        buffer.clear();
        _ = SPARE.try_with(|spare| spare.borrow_mut().push(buffer));
    }
    result
}

/// What `write` writes, in an allocation of just that size.
pub(crate) fn collect(write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<Bytes> {
    with(|buffer| write(buffer).map(|()| take(buffer)))
}

/// What a lent buffer holds, in an allocation of just that size.
pub(crate) fn take(buffer: &mut Vec<u8>) -> Bytes {
    if buffer.capacity() <= MAX_KEPT {
        Bytes::copy_from_slice(buffer)
    } else {
        std::mem::take(buffer).into_boxed_slice().into()
    }
}
