//! Twins for the methods of standard traits that are called by name. Each leads to the trait's [`Op`].
//!
//! A trait here is implemented wherever the real one is, so method lookup takes the same path as on the host.
#![expect(non_snake_case, reason = "twins are named by the macros' rule")]

use std::marker::PhantomData;

use sycl_rs_codegen::quote::Callee;

use super::operators::{Op, tag};
use crate::quotation::twin::{Quote, Twin};

pub struct Via<Tag, L: ?Sized, R>(PhantomData<(Tag, R, L)>);

impl<Tag, L: Op<Tag, R> + ?Sized, R> Quote for Via<Tag, L, R> {
    fn callee() -> Callee {
        L::callee()
    }
}

macro_rules! forward {
    ($($name:ident $(<$param:ident>)? for $real:path {
        fn $twin:ident($($inputs:tt)*) -> $output:ty = $tag:ident($left:ty, $right:ty)
    })*) => {$(
        pub trait $name $(<$param>)?: $real + Sized {
            fn $twin($($inputs)*) -> Twin<Via<tag::$tag, $left, $right>, $output> {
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
    Into<T> for std::convert::Into<T> { fn into__needs_device_attribute(self) -> T = From(T, Self) }
    Iterator for std::iter::Iterator {
        fn next__needs_device_attribute(&mut self) -> Option<Self::Item> = Iterator(Self, ())
    }
    DoubleEndedIterator for std::iter::DoubleEndedIterator {
        fn next_back__needs_device_attribute(&mut self) -> Option<Self::Item> = DoubleEndedIterator(Self, ())
    }
    IntoIterator for std::iter::IntoIterator {
        fn into_iter__needs_device_attribute(self) -> Self::IntoIter = IntoIterator(Self, ())
    }
}
