//! `Option`, `Result` and `?`. To the compiler they are enums like any other.

use std::fmt::Debug;
use std::ops::Deref;

use sycl_rs_macros::{library, standard};

use super::receiver::family;
use crate::DeviceType;

#[standard]
#[derive(Clone, PartialEq)]
enum Option<T> {
    None,
    Some(T),
}

#[standard]
#[derive(Clone, PartialEq)]
enum Result<T, E> {
    Ok(T),
    Err(E),
}

#[standard]
impl<T> Default for Option<T> {
    fn default() -> Self {
        None
    }
}

family!(Options: [T] Option<T> => Option<T>);
family!(Results: [T, E] Result<T, E> => Result<T, E>);

#[standard(Options)]
impl<T> Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    fn is_none(&self) -> bool {
        matches!(self, None)
    }

    fn unwrap(self) -> T {
        let Some(value) = self else { panic!("called `Option::unwrap()` on a `None` value") };
        value
    }

    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }

    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T {
        if let Some(value) = self { value } else { default() }
    }

    fn map<U, F: FnOnce(T) -> U>(self, function: F) -> Option<U> {
        Some(function(self?))
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, function: F) -> Option<U> {
        function(self?)
    }

    fn copied<U>(self) -> Option<U>
    where
        T: Deref<Target = U>,
    {
        Some(*self?)
    }
}

#[standard(Results)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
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

    fn unwrap_or(self, default: T) -> T {
        if let Ok(value) = self { value } else { default }
    }
}

/// What `?` does first.
#[library]
pub trait Try {
    type Output;
    type Residual;

    fn branch(self) -> Result<Self::Output, Self::Residual>;
}

/// What `?` returns.
#[library]
pub trait FromResidual<Residual> {
    fn from_residual(residual: Residual) -> Self;
}

#[library]
impl<T> Try for Option<T> {
    type Output = T;
    type Residual = ();

    fn branch(self) -> Result<T, ()> {
        if let Some(value) = self { Ok(value) } else { Err(()) }
    }
}

#[library]
impl<T> FromResidual<()> for Option<T> {
    fn from_residual((): ()) -> Self {
        None
    }
}

#[library]
impl<T, E> Try for Result<T, E> {
    type Output = T;
    type Residual = E;

    fn branch(self) -> Self {
        self
    }
}

#[library]
impl<T, E, F: From<E>> FromResidual<E> for Result<T, F> {
    fn from_residual(error: E) -> Self {
        Err(F::from(error))
    }
}
