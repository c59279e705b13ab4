//! Operators of the kind that users write.

use sycl_rs::prelude::*;

/// Composes maps `x -> a * x + b`, which does not commute.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct Compose;

#[device]
impl Operator<(u32, u32)> for Compose {
    fn identity(&self) -> (u32, u32) {
        (1, 0)
    }

    fn combine(&self, (a, b): (u32, u32), (c, d): (u32, u32)) -> (u32, u32) {
        (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))
    }
}

/// A map for [`Compose`], from random bits.
pub(crate) fn affine(bits: u64) -> (u32, u32) {
    (bits as u32 | 1, (bits >> 20) as u32)
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Peak {
    pub height: f32,
    pub at: u16,
}

impl Peak {
    pub(crate) fn from_bits(bits: u64) -> Self {
        Self { height: (bits % 50) as f32, at: (bits >> 32) as u16 }
    }
}

/// The highest peak, and of equal ones the nearest.
#[device]
#[derive(Clone, Copy)]
pub(crate) struct ArgMax;

#[device]
impl Operator<Peak> for ArgMax {
    const COMMUTES: bool = true;

    fn identity(&self) -> Peak {
        Peak { height: f32::NEG_INFINITY, at: u16::MAX }
    }

    fn combine(&self, a: Peak, b: Peak) -> Peak {
        if (a.height, b.at) >= (b.height, a.at) { a } else { b }
    }
}

/// What a scan gives, on the host.
pub(crate) fn scanned<T: Copy>(values: &[T], first: T, op: impl Operator<T>, inclusive: bool) -> Vec<T> {
    let step = |sum: &mut T, &x| {
        let before = std::mem::replace(sum, op.combine(*sum, x));
        Some(if inclusive { *sum } else { before })
    };
    values.iter().scan(first, step).collect()
}

pub(crate) fn folded<T: Copy>(values: &[T], first: T, op: impl Operator<T>) -> T {
    values.iter().fold(first, |sum, &x| op.combine(sum, x))
}
