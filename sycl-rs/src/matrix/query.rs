//! Says which products a device's matrix unit makes.

use std::fmt;

use super::SIDE;
use super::layout::UNIT_LANES;
use crate::{Aspect, Device};

/// A product of joint matrices that a matrix unit makes. It prints as `16x16x16 f16 to f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Combination {
    /// The rows and the columns of the sums, and the number of terms in each.
    #[doc(alias = "msize", alias = "nsize", alias = "ksize")]
    pub shape: [usize; 3],
    /// The type of both factors.
    pub factors: ElementType,
    /// The type of the sums.
    pub sums: ElementType,
    /// The lanes that the kernel's sub-groups need.
    pub sub_group_size: u32,
    /// The aspect that stands for the combination, as in [`Element::ASPECT`](super::Element::ASPECT).
    pub aspect: Aspect,
}

/// The type of a joint matrix's elements. It prints as its name in Rust.
#[doc(alias = "matrix_type")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ElementType {
    /// `i8`
    I8,
    /// `i32`
    I32,
    /// `half::f16`
    F16,
    /// `half::bf16`
    Bf16,
    /// [`Tf32`](super::Tf32)
    Tf32,
    /// `f32`
    F32,
    /// `f64`
    F64,
}

/// The products that a device makes on its matrix unit. Every other product of joint matrices works too, by ordinary
/// arithmetic, so the list is empty for a device without such a unit.
///
/// ```
/// use sycl_rs::matrix::{self, ElementType};
///
/// let queue = sycl_rs::Queue::new()?;
/// let native = matrix::combinations(queue.device());
/// match native.iter().find(|combination| combination.factors == ElementType::Bf16) {
///     Some(combination) => println!("{combination}, in sub-groups of {}", combination.sub_group_size),
///     None => println!("`bf16` is no faster than `f32`"),
/// }
/// # Ok::<(), sycl_rs::Error>(())
/// ```
#[doc(alias = "matrix_combinations")]
pub fn combinations(device: &Device) -> Vec<Combination> {
    use ElementType::*;
    let all = [
        (Aspect::MatrixF16, F16, F32),
        (Aspect::MatrixBf16, Bf16, F32),
        (Aspect::MatrixTf32, Tf32, F32),
        (Aspect::MatrixI8, I8, I32),
        (Aspect::MatrixF64, F64, F64),
    ];
    let combination =
        |(aspect, factors, sums)| Combination { shape: [SIDE; 3], factors, sums, sub_group_size: UNIT_LANES, aspect };
    all.into_iter().filter(|&(aspect, ..)| device.has(aspect)).map(combination).collect()
}

impl fmt::Display for Combination {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { shape: [rows, columns, depth], factors, sums, .. } = self;
        write!(f, "{rows}x{columns}x{depth} {factors} to {sums}")
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::I8 => "i8",
            Self::I32 => "i32",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::Tf32 => "Tf32",
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}
