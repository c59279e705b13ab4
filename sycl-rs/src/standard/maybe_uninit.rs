//! `MaybeUninit`. A device holds one as a tuple of its value, which starts as zeros.

use std::mem::MaybeUninit;

use sycl_rs_macros::standard;

use super::operators::op;
use super::stand_in::{parts, stand_ins, whole};
use super::values::by_copy;
use crate::DeviceType;
use crate::intrinsics::zeroed;

stand_ins!([T] MaybeUninit<T> => (T,););
op!([T: Copy] MaybeUninit<T>: Clone<()> = by_copy::<Self>());

#[standard(inherent)]
pub trait MaybeUninitMethods<T>: Sized {
    fn new(value: T) -> Self;
    fn write(&mut self, value: T) -> &mut T;
    fn assume_init(self) -> T;
    fn assume_init_read(&self) -> T;
    fn assume_init_ref(&self) -> &T;
    fn assume_init_mut(&mut self) -> &mut T;
}

#[standard]
impl<T> MaybeUninitMethods<T> for MaybeUninit<T> {
    fn new(value: T) -> Self {
        whole((value,))
    }

    fn write(&mut self, value: T) -> &mut T {
        parts(self).0 = value;
        &mut parts(self).0
    }

    fn assume_init(self) -> T {
        parts(&self).0
    }

    fn assume_init_read(&self) -> T {
        parts(self).0
    }

    fn assume_init_ref(&self) -> &T {
        &parts(self).0
    }

    fn assume_init_mut(&mut self) -> &mut T {
        &mut parts(self).0
    }
}

/// The constructor that has no value to take the layout from.
#[standard(inherent)]
pub trait Uninit: Sized {
    fn uninit() -> Self;
}

#[standard]
impl<T: DeviceType> Uninit for MaybeUninit<T> {
    fn uninit() -> Self {
        whole((zeroed(),))
    }
}
