//! Atomics.

use std::cell::Cell;
use std::fmt;

use sycl_rs_macros::library;

use super::number::is_half;
use super::operator::Instruction;
use crate::intrinsics::{self, bitcast};
use crate::{Integer, Max, Min, Number, Operator, Plus, Times};

/// A number that many items can update at once, in a buffer or in local memory.
///
/// Every operation is relaxed: it is indivisible, and orders no other access unless it is made
/// [`ordered`](Self::ordered). Integers wrap.
#[doc(alias = "atomic_ref")]
#[repr(transparent)]
pub struct Atomic<T>(pub(crate) Cell<T>);

/// A number that can be [`Atomic`]: an integer of 32 or 64 bits, or a [float](crate::Real).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be atomic",
    note = "atomics are floats, and integers of 32 or 64 bits"
)]
pub trait AtomicNumber: Number {
    /// The unsigned integer of the same size.
    #[doc(hidden)]
    type Bits: Integer;
}

macro_rules! atomic_numbers {
    ($($bits:ty: $($ty:ty)*;)*) => {$($(
        impl AtomicNumber for $ty {
            type Bits = $bits;
        }
    )*)*};
}

atomic_numbers! {
    u32: i32 u32 f32;
    u64: i64 u64 f64 isize usize;
}

#[library]
impl<T: AtomicNumber> Atomic<T> {
    /// Makes one element of a mutable slice atomic.
    pub fn from_mut(value: &mut T) -> &Self {
        intrinsics::as_atomic(value)
    }

    /// Reads the value.
    pub fn load(&self) -> T {
        intrinsics::atomic_load(self)
    }

    /// Writes a value.
    pub fn store(&self, value: T) {
        intrinsics::atomic_store(self, value);
    }

    /// Writes a value, and returns the old one.
    #[doc(alias = "exchange", alias = "atomicExch")]
    pub fn swap(&self, value: T) -> T {
        if const { is_half::<T>() } { self.update(|_| value) } else { intrinsics::atomic_swap(self, value) }
    }

    /// Writes `new` if the value has the same bits as `current`.
    ///
    /// Returns the old value: in `Ok` if it was replaced, and in `Err` if not.
    #[doc(alias = "compare_exchange_strong", alias = "atomicCAS")]
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        let expected: T::Bits = bitcast(current);
        let old = intrinsics::atomic_compare_exchange(self, expected, bitcast(new));
        if old == expected { Ok(bitcast(old)) } else { Err(bitcast(old)) }
    }

    /// Adds to the value, and returns the old one.
    #[doc(alias = "atomicAdd")]
    pub fn fetch_add(&self, value: T) -> T {
        self.fetch(value, &Plus)
    }

    /// Subtracts from the value, and returns the old one.
    #[doc(alias = "atomicSub")]
    pub fn fetch_sub(&self, value: T) -> T {
        // Unlike a subtraction from zero, this gets the sign of a zero right.
        self.fetch_add(Times.combine(value, (-1_i32).cast()))
    }

    /// Keeps the lesser value, and returns the old one. A NaN is passed over.
    #[doc(alias = "atomicMin")]
    pub fn fetch_min(&self, value: T) -> T {
        self.fetch(value, &Min)
    }

    /// Keeps the greater value, and returns the old one. A NaN is passed over.
    #[doc(alias = "atomicMax")]
    pub fn fetch_max(&self, value: T) -> T {
        self.fetch(value, &Max)
    }

    /// Combines the value with `x`, and returns the old one.
    pub(super) fn fetch<Op: Operator<T>>(&self, x: T, op: &Op) -> T {
        // Only the branch that the constant takes is compiled, so a float never meets a bitwise one.
        match const { if is_half::<T>() { Instruction::NONE } else { Op::__INSTRUCTION } } {
            Instruction::ADD => intrinsics::atomic_add(self, x),
            Instruction::MIN => intrinsics::atomic_min(self, x),
            Instruction::MAX => intrinsics::atomic_max(self, x),
            Instruction::AND => intrinsics::atomic_and(self, x),
            Instruction::OR => intrinsics::atomic_or(self, x),
            Instruction::XOR => intrinsics::atomic_xor(self, x),
            _ => self.update(|old| op.combine(old, x)),
        }
    }

    /// Makes an update for which there is no instruction, and returns the old value.
    fn update(&self, new: impl Fn(T) -> T) -> T {
        let mut seen = self.load();
        while let Err(actual) = self.compare_exchange(seen, new(seen)) {
            seen = actual;
        }
        seen
    }
}

#[library]
impl<T: AtomicNumber + Integer> Atomic<T> {
    /// Applies `&`, and returns the old value.
    #[doc(alias = "atomicAnd")]
    pub fn fetch_and(&self, value: T) -> T {
        intrinsics::atomic_and(self, value)
    }

    /// Applies `|`, and returns the old value.
    #[doc(alias = "atomicOr")]
    pub fn fetch_or(&self, value: T) -> T {
        intrinsics::atomic_or(self, value)
    }

    /// Applies `^`, and returns the old value.
    #[doc(alias = "atomicXor")]
    pub fn fetch_xor(&self, value: T) -> T {
        intrinsics::atomic_xor(self, value)
    }
}

impl<T: AtomicNumber> fmt::Debug for Atomic<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Atomic").field(&self.load()).finish()
    }
}
