//! The traits behind `?`.

use sycl_rs_macros::library;

/// The first step of `?`, which splits a value into its output and its residual.
#[library]
pub trait Try {
    type Output;
    type Residual;

    fn branch(self) -> Result<Self::Output, Self::Residual>;
    fn from_output(output: Self::Output) -> Self;
}

/// The last step of `?`, which makes the function's result from a residual.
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

    fn from_output(output: T) -> Self {
        Some(output)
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

    fn from_output(output: T) -> Self {
        Ok(output)
    }
}

#[library]
impl<T, E, F: From<E>> FromResidual<E> for Result<T, F> {
    fn from_residual(error: E) -> Self {
        Err(F::from(error))
    }
}
