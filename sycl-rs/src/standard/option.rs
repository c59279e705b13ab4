//! `Option`, which to the compiler is an enum like any other.

use std::fmt;
use std::ops::Deref;

use sycl_rs_macros::{library, standard};

use super::receiver::family;
use crate::intrinsics::same;

#[standard]
#[derive(Clone, PartialEq, PartialOrd, Ord)]
enum Option<T> {
    None,
    Some(T),
}

#[standard]
impl<T> Default for Option<T> {
    fn default() -> Self {
        None
    }
}

/// The reason that a failed `expect` of an `Option` adds to its message, which is empty.
#[library]
pub struct NoReason;

impl fmt::Display for NoReason {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        Ok(())
    }
}

/// Names the parts of an option's content, for the methods that only some options have.
pub trait Is<T> {}

impl<T> Is<T> for T {}

family!(Options: [T] Option<T> => Option<T>);
family!(Bools: [] bool => bool);

#[standard(Bools)]
impl bool {
    fn then<T, F: FnOnce() -> T>(self, value: F) -> Option<T> {
        if self { Some(value()) } else { None }
    }

    fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

#[standard(Options)]
impl<T> Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    fn is_none(&self) -> bool {
        matches!(self, None)
    }

    fn is_some_and(self, predicate: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, predicate)
    }

    fn is_none_or(self, predicate: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, predicate)
    }

    fn as_ref<'a>(&self) -> Option<&'a T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn as_mut<'a>(&mut self) -> Option<&'a mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    /// The macros write `expect` in terms of this.
    fn value_or_reason(self) -> Result<T, NoReason> {
        self.ok_or(NoReason)
    }

    fn unwrap(self) -> T {
        let Some(value) = self else { panic!("called `Option::unwrap()` on a `None` value") };
        value
    }

    fn unwrap_unchecked(self) -> T {
        self.unwrap()
    }

    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }

    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T {
        if let Some(value) = self { value } else { default() }
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        if let Some(value) = self { value } else { T::default() }
    }

    fn map<U, F: FnOnce(T) -> U>(self, function: F) -> Option<U> {
        Some(function(self?))
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, function: F) -> U {
        if let Some(value) = self { function(value) } else { default }
    }

    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, function: F) -> U {
        if let Some(value) = self { function(value) } else { default() }
    }

    fn inspect<F: FnOnce(&T)>(self, function: F) -> Option<T> {
        self.as_ref().map(function);
        self
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error) }
    }

    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error()) }
    }

    fn and<U>(self, other: Option<U>) -> Option<U> {
        self?;
        other
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, function: F) -> Option<U> {
        function(self?)
    }

    fn filter<P: FnOnce(&T) -> bool>(self, predicate: P) -> Option<T> {
        if predicate(self.as_ref()?) { self } else { None }
    }

    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }

    fn or_else<F: FnOnce() -> Option<T>>(self, other: F) -> Option<T> {
        if self.is_some() { self } else { other() }
    }

    fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() && other.is_some() { None } else { self.or(other) }
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }

    fn take(&mut self) -> Option<T> {
        std::mem::replace(self, None)
    }

    fn take_if<P: FnOnce(&mut T) -> bool>(&mut self, predicate: P) -> Option<T> {
        if predicate(self.as_mut()?) { self.take() } else { None }
    }

    fn replace(&mut self, value: T) -> Option<T> {
        std::mem::replace(self, Some(value))
    }

    fn insert<'a>(&mut self, value: T) -> &'a mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }

    fn get_or_insert<'a>(&mut self, value: T) -> &'a mut T {
        self.get_or_insert_with(|| value)
    }

    fn get_or_insert_with<'a, F: FnOnce() -> T>(&mut self, value: F) -> &'a mut T {
        if self.is_none() {
            *self = Some(value());
        }
        self.as_mut().unwrap()
    }

    fn copied<U>(self) -> Option<U>
    where
        T: Deref<Target = U>,
    {
        Some(*self?)
    }

    fn cloned<U: Clone>(self) -> Option<U>
    where
        T: Deref<Target = U>,
    {
        Some(Clone::clone(&*self?))
    }

    fn flatten<U>(self) -> Option<U>
    where
        T: Is<Option<U>>,
    {
        same(self?)
    }

    fn unzip<A, B>(self) -> (Option<A>, Option<B>)
    where
        T: Is<(A, B)>,
    {
        if let Some((a, b)) = same::<_, Option<(A, B)>>(self) { (Some(a), Some(b)) } else { (None, None) }
    }

    fn transpose<U, E>(self) -> Result<Option<U>, E>
    where
        T: Is<Result<U, E>>,
    {
        same::<_, Option<Result<U, E>>>(self).map_or(Ok(None), |result| result.map(Some))
    }
}
