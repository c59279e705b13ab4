//! Slots, and the functions with which the copy of a body fills them. The copy never runs.

pub use std::marker::PhantomData;

/// A variable of no size, whose type rustc infers.
pub struct Slot<T: ?Sized>(pub PhantomData<*mut T>);

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

pub fn slot<T: ?Sized>() -> Slot<T> {
    Slot(PhantomData)
}

pub fn slot_of<T>(_: &T) -> Slot<T> {
    slot()
}

/// Notes the type of a value.
pub fn is<T>(_: Slot<T>, value: T) -> T {
    value
}

/// Notes the type of a place, and stands in for it.
pub fn place<'a, T: ?Sized>(_: Slot<T>, _: &T) -> &'a mut T {
    never_run()
}

/// Stands in for a value of the slot's type.
pub fn get<T>(_: Slot<T>) -> T {
    never_run()
}

/// Stands in for a value of any type.
pub fn any<T>() -> T {
    never_run()
}

/// Notes what a body returns.
pub fn returns<T>(_: Slot<T>, _: impl FnOnce() -> T) {}

/// Notes two types in one slot.
pub fn pair<A, B>(_: Slot<(A, B)>, _: Slot<A>, _: Slot<B>) {}

/// Lets an expression carry a check along.
pub fn first<T>(value: T, (): ()) -> T {
    value
}

pub(crate) fn never_run() -> ! {
    unreachable!("this function only exists for type checking")
}

/// `!`, which stable Rust cannot write as a generic argument.
pub type Never = <fn() -> ! as Returns>::Output;

/// `T`, written so that rustc does not see a type parameter.
pub type Disguised<T> = <fn() -> T as Returns>::Output;

pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}
