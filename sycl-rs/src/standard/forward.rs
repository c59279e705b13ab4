//! Twins for the methods of standard traits that are called by name. Each leads to the trait's [`Op`].
//!
//! A trait here is implemented wherever the real one is, so method lookup takes the same path as on the host.
#![expect(non_snake_case, reason = "twins are named by the macros' rule")]

use std::cmp::Ordering;
use std::marker::PhantomData;

use sycl_rs_codegen::quote::Callee;

use super::operators::{Op, tag};
use crate::quotation::twin::{ByRef, ByValue, Quote, Twin};

pub struct Via<Tag, L: ?Sized, R: ?Sized>(PhantomData<(Tag, *const R, L)>);

impl<Tag, L: Op<Tag, R> + ?Sized, R: ?Sized> Quote for Via<Tag, L, R> {
    fn callee() -> Callee {
        L::callee()
    }
}

macro_rules! takes {
    (&self $($rest:tt)*) => { ByRef<Self> };
    ($($rest:tt)*) => { ByValue<Self> };
}

macro_rules! forward {
    ($($name:ident $(<$param:ident>)? for $real:path {
        fn $twin:ident($($inputs:tt)*) -> $output:ty = $tag:ident($left:ty, $right:ty)
    })*) => {$(
        pub trait $name $(<$param>)?: $real + Sized {
            fn $twin($($inputs)*) -> Twin<Via<tag::$tag, $left, $right>, $output, takes!($($inputs)*)> {
                Twin(PhantomData)
            }
        }

        impl<S: $real $(, $param)?> $name $(<$param>)? for S {}
    )*};
}

forward! {
    Clone for std::clone::Clone { fn clone__needs_device_attribute(&self) -> Self = Clone(Self, ()) }
    Default for std::default::Default { fn default__needs_device_attribute() -> Self = Default(Self, ()) }
    From<T> for std::convert::From<T> { fn from__needs_device_attribute(_: T) -> Self = From(Self, T) }
    Into<T> for std::convert::Into<T> { fn into__needs_device_attribute(self) -> T = Into(Self, T) }
    TryFrom<T> for std::convert::TryFrom<T> {
        fn try_from__needs_device_attribute(_: T) -> Result<Self, Self::Error> = TryFrom(Self, T)
    }
    TryInto<T> for std::convert::TryInto<T> {
        fn try_into__needs_device_attribute(self) -> Result<T, Self::Error> = TryInto(Self, T)
    }
    IntoIterator for std::iter::IntoIterator {
        fn into_iter__needs_device_attribute(self) -> Self::IntoIter = IntoIterator(Self, ())
    }
}

pub trait PartialOrd<T: ?Sized = Self>: std::cmp::PartialOrd<T> {
    fn partial_cmp__needs_device_attribute(
        &self,
        _: &T,
    ) -> Twin<Via<tag::PartialOrd, Self, T>, Option<Ordering>, ByRef<Self>> {
        Twin(PhantomData)
    }
}

impl<S: std::cmp::PartialOrd<T> + ?Sized, T: ?Sized> PartialOrd<T> for S {}
