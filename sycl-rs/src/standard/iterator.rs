//! The methods that run an iterator.

use std::iter::{Product, Sum};
use std::ops::{AddAssign, MulAssign};

use sycl_rs_codegen::quote::{Callee, Intrinsic};
use sycl_rs_macros::{library, standard};

use super::operators::{Op, op, tag};
use super::receiver::In;
use crate::Number;
use crate::intrinsics::{mul, sub};

pub enum Iterators {}

impl<I: Iterator> In<Iterators> for I {
    type Target = I;
}

op!([I: Op<tag::Iterator, ()>] I: IntoIterator<()> = Callee::Intrinsic(Intrinsic::Same));

// Lowering follows the surplus reference.
op!([I: Op<tag::Iterator, ()> + ?Sized] &mut I: Iterator<()> = I::callee());

/// An iterator that can drop its next items in constant time, as a grid-stride loop needs.
#[library]
#[diagnostic::on_unimplemented(
    message = "in device code, `skip` and `step_by` take a bounded range or a slice's iterator, not `{Self}`",
    note = "call them earlier in the chain"
)]
pub trait Skip {
    fn skip_front(&mut self, count: usize);
}

/// The same for its last items.
#[library]
pub trait SkipBack {
    fn skip_back(&mut self, count: usize);
}

#[standard(Iterators)]
impl<I: Iterator> I {
    fn fold<B, F: FnMut(B, I::Item) -> B>(self, mut folded: B, mut function: F) -> B {
        for item in self {
            folded = function(folded, item);
        }
        folded
    }

    fn for_each<F: FnMut(I::Item)>(self, mut function: F) {
        for item in self {
            function(item);
        }
    }

    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }

    #[inherit_overflow_checks]
    fn sum<S: Sum<I::Item> + Number + AddAssign<I::Item>>(self) -> S {
        // A sum of no floats is minus zero.
        let mut sum = mul(S::ZERO, sub(S::ZERO, S::ONE));
        for item in self {
            sum += item;
        }
        sum
    }

    #[inherit_overflow_checks]
    fn product<P: Product<I::Item> + Number + MulAssign<I::Item>>(self) -> P {
        let mut product = P::ONE;
        for item in self {
            product *= item;
        }
        product
    }

    fn position<P: FnMut(I::Item) -> bool>(&mut self, mut predicate: P) -> Option<usize> {
        let mut position = 0;
        while !predicate(Iterator::next(self)?) {
            position += 1;
        }
        Some(position)
    }

    fn any<P: FnMut(I::Item) -> bool>(&mut self, predicate: P) -> bool {
        (*self).position(predicate).is_some()
    }

    fn all<P: FnMut(I::Item) -> bool>(&mut self, mut predicate: P) -> bool {
        !(*self).any(|item| !predicate(item))
    }
}
