//! Buffers, and the ways to make one.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use sycl_rs_runtime::Region;

use super::encoding::{self, is_plain};
use crate::{DeviceType, Result, Span};

/// An array that kernels can use. It belongs to no queue, and moves to the device where it is needed.
///
/// A buffer is to a [`Span`] what a `Vec` is to a slice, and has most of its methods from there.
///
/// Borrows take the place of SYCL's accessors: a kernel reads a `&Buffer` and may write a `&mut Buffer`, and commands
/// are ordered accordingly. The borrow ends when the command is submitted. A buffer can be dropped at any time.
#[doc(alias = "accessor", alias = "cudaMalloc")]
pub struct Buffer<T> {
    region: Region,
    elements: PhantomData<fn() -> T>,
}

impl<T: DeviceType> Buffer<T> {
    pub(crate) fn new(region: Region) -> Self {
        Self { region, elements: PhantomData }
    }

    /// A buffer whose numbers are all zero, whose `bool`s are false, and whose enums hold their first variant.
    ///
    /// The buffer takes no memory until it is used, and a lack of memory is reported then.
    #[doc(alias = "cudaMemset")]
    pub fn zeroed(len: usize) -> Self {
        Self::new(Region::zeroed(len, encoding::stride::<T>()))
    }

    /// A buffer for kernels that write every element before they read it. If they cannot panic, no zeros are written.
    pub(crate) fn scratch(len: usize) -> Self {
        Self::new(Region::scratch(len, encoding::stride::<T>()))
    }

    /// Returns the elements as [`to_vec`](Span::to_vec) does. A buffer that was made of a `Vec` of plain numbers, and
    /// has been written only on the host, gives that same vector back.
    ///
    /// # Errors
    /// As for [`to_vec`](Span::to_vec).
    pub fn into_vec(mut self) -> Result<Vec<T>> {
        let own = if is_plain::<T>() { self.region.surrender()? } else { None };
        own.map_or_else(|| self.to_vec(), Ok)
    }
}

/// An empty buffer.
impl<T: DeviceType> Default for Buffer<T> {
    fn default() -> Self {
        Self::zeroed(0)
    }
}

impl<T> Deref for Buffer<T> {
    type Target = Span<T>;

    fn deref(&self) -> &Span<T> {
        Span::of(&self.region)
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut Span<T> {
        Span::of_mut(&mut self.region)
    }
}

impl<T: DeviceType> From<&[T]> for Buffer<T> {
    fn from(elements: &[T]) -> Self {
        let (len, stride) = (elements.len(), encoding::stride::<T>());
        if is_plain::<T>() {
            let mut copy = Vec::<T>::with_capacity(len);
            // SAFETY: there is room, and a plain type is no more than its bytes.
            unsafe {
                copy.as_mut_ptr().copy_from_nonoverlapping(elements.as_ptr(), len);
                copy.set_len(len);
            }
            return Self::from(copy);
        }
        let mut words = vec![0_u64; (len * stride).div_ceil(size_of::<u64>())];
        // SAFETY: the words hold that many bytes, and are aligned for any number.
        unsafe {
            encoding::encode(elements, words.as_mut_ptr().cast());
            Self::new(Region::adopt(words, len, stride))
        }
    }
}

impl<T: DeviceType> From<Vec<T>> for Buffer<T> {
    fn from(elements: Vec<T>) -> Self {
        let len = elements.len();
        if is_plain::<T>() {
            // SAFETY: a plain type has no padding, and any bytes are a value of it.
            Self::new(unsafe { Region::adopt(elements, len, size_of::<T>()) })
        } else {
            Self::from(&elements)
        }
    }
}

impl<T: DeviceType> From<&Vec<T>> for Buffer<T> {
    fn from(elements: &Vec<T>) -> Self {
        Self::from(&elements[..])
    }
}

impl<T: DeviceType, const N: usize> From<&[T; N]> for Buffer<T> {
    fn from(elements: &[T; N]) -> Self {
        Self::from(&elements[..])
    }
}

impl<T: DeviceType, const N: usize> From<[T; N]> for Buffer<T> {
    fn from(elements: [T; N]) -> Self {
        Self::from(&elements[..])
    }
}

impl<T: DeviceType> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self::from(Vec::from_iter(elements))
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.len()).finish_non_exhaustive()
    }
}
