//! The host's access to a buffer's elements.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, slice};

use sycl_rs_runtime::{Loans, host_vec};

use super::encoding::{self, is_plain};
use crate::{DeviceType, Result};

/// Elements in the host's memory, as a slice. Forgetting one can lose what was written to it, and does no other harm.
pub struct View<'a, T: DeviceType> {
    start: *mut u8,
    len: usize,
    /// Their values, unless the bytes are such.
    decoded: Option<Vec<T>>,
    is_written: bool,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: it is a reference to a slice, of a type that cannot be changed through a shared one.
unsafe impl<T: DeviceType> Send for View<'_, T> {}
// SAFETY: as above.
unsafe impl<T: DeviceType + Sync> Sync for View<'_, T> {}

impl<T: DeviceType> View<'_, T> {
    /// # Safety
    /// So many elements are at `start` for as long as the view lasts. Nothing else writes them meanwhile, and if they
    /// are to be written, nothing else reads them.
    pub(super) unsafe fn new(start: *mut u8, len: usize, is_written: bool) -> Result<Self> {
        let mut decoded = None;
        if !is_plain::<T>() || !start.cast::<T>().is_aligned() {
            // SAFETY: as the caller says.
            let bytes = unsafe { slice::from_raw_parts(start, len * encoding::stride::<T>()) };
            decoded.insert(host_vec(len)?).extend(encoding::decode::<T>(bytes, len));
        }
        Ok(Self { start, len, decoded, is_written, borrow: PhantomData })
    }

    pub(super) fn elements(&self) -> &[T] {
        // SAFETY: the bytes are aligned and of a plain type, and by the contract of `new` they stay as they are.
        self.decoded.as_deref().unwrap_or_else(|| unsafe { slice::from_raw_parts(self.start.cast(), self.len) })
    }

    pub(super) fn elements_mut(&mut self) -> &mut [T] {
        assert!(self.is_written);
        // SAFETY: as above, and they are this view's alone.
        self.decoded.as_deref_mut().unwrap_or_else(|| unsafe { slice::from_raw_parts_mut(self.start.cast(), self.len) })
    }
}

impl<T: DeviceType> Drop for View<'_, T> {
    fn drop(&mut self) {
        if let Some(elements) = self.decoded.as_ref().filter(|_| self.is_written) {
            // SAFETY: by the contract of `new`.
            unsafe { encoding::encode(elements, self.start) };
        }
    }
}

/// What [`Span::read`](crate::Span::read) returns. It dereferences to a slice. Until it is dropped, no graph that
/// writes the elements can be replayed.
pub struct ReadGuard<'a, T: DeviceType> {
    pub(super) view: View<'a, T>,
    pub(super) _loan: Loans,
}

/// What [`Span::write`](crate::Span::write) returns. It dereferences to a slice. Until it is dropped, no graph that
/// uses the elements can be replayed.
pub struct WriteGuard<'a, T: DeviceType> {
    pub(super) view: View<'a, T>,
    /// It comes last, since the view writes its elements back when it is dropped.
    pub(super) _loan: Loans,
}

impl<T: DeviceType> Deref for ReadGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.view.elements()
    }
}

impl<T: DeviceType> Deref for WriteGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.view.elements()
    }
}

impl<T: DeviceType> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.view.elements_mut()
    }
}

impl<T: DeviceType + fmt::Debug> fmt::Debug for ReadGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: DeviceType + fmt::Debug> fmt::Debug for WriteGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}
