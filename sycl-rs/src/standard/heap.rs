//! Devices have no heap. What needs one has a twin with a bound that cannot hold, so that the error says why.
//!
//! The result has a type that is left `Open`, so that rustc reports nothing about its uses. For a method that is a
//! parameter of the trait, since the twin's own have to be those of the original.
#![expect(non_snake_case, reason = "twins are named by the macros' rule")]

use std::marker::PhantomData;

use crate::quotation::slot::{Slot, never_run};

/// A bound that no type meets, whose error says that there is no heap.
#[diagnostic::on_unimplemented(
    message = "device code has no heap, and so no `{Self}`",
    label = "this needs a heap",
    note = "use an array, which `array::from_fn` can fill, or take a slice"
)]
pub trait OnDevice {}

/// Does the same where the type of the result may still be unknown.
#[diagnostic::on_unimplemented(
    message = "device code has no heap, and so cannot collect an iterator",
    label = "this needs a heap",
    note = "use an array, which `array::from_fn` can fill, or loop over the iterator"
)]
pub trait CollectsOnDevice {}

/// Stands in for the `Twin` of a constructor. A bound on the constructor would be reported for each mention of it.
pub struct Allocation<T>(PhantomData<T>);

impl<T> Allocation<T> {
    pub fn agrees<Open>(self, _: T) -> Open
    where
        T: OnDevice,
    {
        never_run()
    }
}

pub trait CollectionTwin: Sized {
    fn new__needs_device_attribute() -> Allocation<Self> {
        never_run()
    }

    fn with_capacity__needs_device_attribute(_: usize) -> Allocation<Self> {
        never_run()
    }
}

pub trait BoxTwin<T>: Sized {
    fn new__needs_device_attribute(_: T) -> Allocation<Self> {
        never_run()
    }
}

pub trait CollectTwin<Open>: Sized {
    fn collect__needs_device_attribute<T>(self) -> Open
    where
        Self: CollectsOnDevice,
    {
        never_run()
    }
}

pub trait ToVecTwin<T, Open> {
    fn to_vec__needs_device_attribute(&self) -> Open
    where
        Vec<T>: OnDevice,
    {
        never_run()
    }
}

pub trait ToStringTwin<Text, Open> {
    fn to_string__needs_device_attribute(&self) -> Open
    where
        Text: OnDevice,
    {
        never_run()
    }
}

impl<T> CollectionTwin for Vec<T> {}
impl CollectionTwin for String {}
impl<T> BoxTwin<T> for Box<T> {}
impl<I: Iterator, Open> CollectTwin<Open> for I {}
impl<T, Open> ToVecTwin<T, Open> for [T] {}
impl<T: ToString + ?Sized, Open> ToStringTwin<String, Open> for T {}

/// Refuses a parameter that is a standard `Vec`, `String` or `Box`. Method lookup tries this first.
pub trait Allocated<T>: Sized {
    fn __needs_no_heap<Open>(self) -> Open
    where
        T: OnDevice,
    {
        never_run()
    }
}

impl<T> Allocated<Vec<T>> for Slot<Vec<T>> {}
impl Allocated<String> for Slot<String> {}
impl<T: ?Sized> Allocated<Box<T>> for Slot<Box<T>> {}

/// Accepts a parameter whose type is the user's own, and only has the name of one that allocates.
pub trait Namesake: Copy {
    fn __needs_no_heap(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Namesake for Slot<T> {}
