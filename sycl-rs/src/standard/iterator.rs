//! Iterator adapters.

use std::iter::{Enumerate, Rev, StepBy};

use sycl_rs_codegen::quote::{Callee, Intrinsic};
use sycl_rs_macros::{library, standard};

use super::operators::{Op, op, tag};
use super::receiver::In;
use crate::intrinsics::same;

pub enum Iterators {}

impl<I: Iterator> In<Iterators> for I {
    type Target = I;
}

op!([I: Op<tag::Iterator, ()>] I: IntoIterator<()> = Callee::Intrinsic(Intrinsic::Same));

/// An iterator that can drop its next items in constant time, as a grid-stride loop needs.
#[library]
#[diagnostic::on_unimplemented(message = "in device code, `step_by` takes a range or a slice's iterator, not `{Self}`")]
pub trait Skip {
    fn skip_front(&mut self, count: usize);
}

/// The same for its last items.
#[library]
pub trait SkipBack {
    fn skip_back(&mut self, count: usize);
}

/// Stands in for `StepBy`.
#[library]
struct Stepped<I> {
    inner: I,
    gap: usize,
}

/// Stands in for `Enumerate`.
#[library]
struct Counted<I> {
    inner: I,
    count: usize,
}

#[standard(Iterators)]
impl<I: Sized> I {
    // A tuple of one stands in for `Rev`.
    fn rev(self) -> Rev<I> {
        same((self,))
    }

    fn step_by(self, step: usize) -> StepBy<I>
    where
        I: Skip,
    {
        assert!(step != 0);
        same(Stepped { inner: self, gap: step - 1 })
    }

    fn enumerate(self) -> Enumerate<I> {
        same(Counted { inner: self, count: 0 })
    }
}

#[library]
fn reversed<I>(rev: &mut Rev<I>) -> &mut I {
    &mut same::<_, &mut (I,)>(rev).0
}

#[standard]
impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    fn next(&mut self) -> Option<I::Item> {
        DoubleEndedIterator::next_back(reversed(self))
    }
}

#[library]
impl<I: SkipBack> Skip for Rev<I> {
    fn skip_front(&mut self, count: usize) {
        reversed(self).skip_back(count);
    }
}

#[standard]
impl<I: Iterator + Skip> Iterator for StepBy<I> {
    fn next(&mut self) -> Option<I::Item> {
        let this: &mut Stepped<I> = same(self);
        let item = Iterator::next(&mut this.inner)?;
        this.inner.skip_front(this.gap);
        Some(item)
    }
}

#[standard]
impl<I: Iterator> Iterator for Enumerate<I> {
    fn next(&mut self) -> Option<(usize, I::Item)> {
        let this: &mut Counted<I> = same(self);
        let item = Iterator::next(&mut this.inner)?;
        this.count += 1;
        Some((this.count - 1, item))
    }
}
