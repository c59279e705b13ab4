//! Devices have no heap. What needs one has a twin that names no callee, so that the error says why.
#![expect(non_snake_case, reason = "twins are named by the macros' rule")]

use std::marker::PhantomData;

use sycl_rs_codegen::quote::Callee;

use crate::quotation::slot::{Slot, never_run};
use crate::quotation::twin::{ByRef, ByValue, Quote, Twin};

/// A bound that no type meets, whose error says that there is no heap.
#[diagnostic::on_unimplemented(
    message = "device code has no heap, and so no `{Self}`",
    label = "this needs a heap",
    note = "use an array, which `array::from_fn` can fill, or take a slice"
)]
pub trait OnDevice {}

pub struct Allocation<T>(PhantomData<T>);

impl<T: OnDevice> Quote for Allocation<T> {
    fn callee() -> Callee {
        never_run()
    }
}

type Allocates<T, This = ByValue<()>> = Twin<Allocation<T>, T, This>;

pub trait CollectionTwin: Sized {
    fn new__needs_device_attribute() -> Allocates<Self> {
        never_run()
    }

    fn with_capacity__needs_device_attribute(_: usize) -> Allocates<Self> {
        never_run()
    }
}

pub trait BoxTwin<T>: Sized {
    fn new__needs_device_attribute(_: T) -> Allocates<Self> {
        never_run()
    }
}

pub trait CollectTwin: Sized {
    fn collect__needs_device_attribute<T>(self) -> Allocates<T, ByValue<Self>> {
        never_run()
    }
}

pub trait ToVecTwin<T> {
    fn to_vec__needs_device_attribute(&self) -> Allocates<Vec<T>, ByRef<Self>> {
        never_run()
    }
}

impl<T> CollectionTwin for Vec<T> {}
impl CollectionTwin for String {}
impl<T> BoxTwin<T> for Box<T> {}
impl<I: Iterator> CollectTwin for I {}
impl<T> ToVecTwin<T> for [T] {}

/// Refuses a parameter that is a standard `Vec`, `String` or `Box`. Method lookup tries this first.
pub trait Allocated<T>: Sized {
    fn __needs_no_heap(self)
    where
        T: OnDevice,
    {
    }
}

impl<T> Allocated<Vec<T>> for Slot<Vec<T>> {}
impl Allocated<String> for Slot<String> {}
impl<T: ?Sized> Allocated<Box<T>> for Slot<Box<T>> {}

/// Accepts a parameter whose type is the user's own, and only has the name of one that allocates.
pub trait Namesake {
    fn __needs_no_heap(&self) {}
}

impl<T: ?Sized> Namesake for Slot<T> {}
