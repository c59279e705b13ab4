//! `Result`, which to the compiler is an enum like any other.

use std::fmt::{self, Debug};
use std::ops::Deref;

use sycl_rs_macros::{library, standard};

use super::option::Is;
use super::receiver::family;
use crate::DeviceType;
use crate::intrinsics::same;

#[standard]
#[derive(Clone, PartialEq, PartialOrd, Ord)]
enum Result<T, E> {
    Ok(T),
    Err(E),
}

/// The error that a failed `expect` of a `Result` adds to its message.
#[library]
pub struct Reason<E>(E);

impl<E: Debug> fmt::Display for Reason<E> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, ": {:?}", self.0)
    }
}

family!(Results: [T, E] Result<T, E> => Result<T, E>);

#[standard(Results)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }

    fn is_ok_and<P: FnOnce(T) -> bool>(self, predicate: P) -> bool {
        self.ok().is_some_and(predicate)
    }

    fn is_err_and<P: FnOnce(E) -> bool>(self, predicate: P) -> bool {
        self.err().is_some_and(predicate)
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }

    fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }

    fn as_ref<'a>(&self) -> Result<&'a T, &'a E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn as_mut<'a>(&mut self) -> Result<&'a mut T, &'a mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    /// The macros write `expect` in terms of this.
    fn value_or_reason(self) -> Result<T, Reason<E>> {
        self.map_err(Reason)
    }

    fn unwrap(self) -> T
    where
        E: DeviceType + Debug,
    {
        match self {
            Ok(value) => value,
            Err(error) => panic!("called `Result::unwrap()` on an `Err` value: {error:?}"),
        }
    }

    fn unwrap_err(self) -> E
    where
        T: DeviceType + Debug,
    {
        match self {
            Ok(value) => panic!("called `Result::unwrap_err()` on an `Ok` value: {value:?}"),
            Err(error) => error,
        }
    }

    fn unwrap_or(self, default: T) -> T {
        if let Ok(value) = self { value } else { default }
    }

    fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T {
        self.map_or_else(default, |value| value)
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.ok().unwrap_or_default()
    }

    fn map<U, F: FnOnce(T) -> U>(self, function: F) -> Result<U, E> {
        Ok(function(self?))
    }

    fn map_err<G, F: FnOnce(E) -> G>(self, function: F) -> Result<T, G> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(function(error)),
        }
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, function: F) -> U {
        if let Ok(value) = self { function(value) } else { default }
    }

    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, function: F) -> U {
        match self {
            Ok(value) => function(value),
            Err(error) => default(error),
        }
    }

    fn inspect<F: FnOnce(&T)>(self, function: F) -> Result<T, E> {
        self.as_ref().map(function);
        self
    }

    fn inspect_err<F: FnOnce(&E)>(self, function: F) -> Result<T, E> {
        self.as_ref().map_err(function);
        self
    }

    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self?;
        other
    }

    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, function: F) -> Result<U, E> {
        function(self?)
    }

    fn or<G>(self, other: Result<T, G>) -> Result<T, G> {
        self.map_or(other, Ok)
    }

    fn or_else<G, F: FnOnce(E) -> Result<T, G>>(self, other: F) -> Result<T, G> {
        self.map_or_else(other, Ok)
    }

    fn copied<U>(self) -> Result<U, E>
    where
        T: Deref<Target = U>,
    {
        Ok(*self?)
    }

    fn transpose<U>(self) -> Option<Result<U, E>>
    where
        T: Is<Option<U>>,
    {
        match self {
            Ok(value) => same::<_, Option<U>>(value).map(Ok),
            Err(error) => Some(Err(error)),
        }
    }
}
