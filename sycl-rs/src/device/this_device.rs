//! Lets a kernel branch on the device that it is compiled for.
//!
//! The answers are constants, and the branch that is not taken is gone before the kernel's needs are read. So it may
//! hold what the device lacks. On the host both functions say no.
//!
//! ```
//! use sycl_rs::prelude::*;
//! use sycl_rs::this_device;
//!
//! #[device]
//! fn mean(x: f32, y: f32) -> f32 {
//!     if this_device::has(Aspect::Fp64) { ((x as f64 + y as f64) / 2.0) as f32 } else { x / 2.0 + y / 2.0 }
//! }
//!
//! assert_eq!(mean(1.0, 2.0), 1.5);
//! ```

use std::fmt::Debug;
use std::sync::LazyLock;

use sycl_rs_codegen::quote::{Shape, Variant};
use sycl_rs_macros::library;

use crate::host::data::Aggregate;
use crate::intrinsics::{aspects, backends};
use crate::{Aspect, Backend};

/// Whether the device is driven by this back end.
#[doc(alias = "__CUDA_ARCH__", alias = "if_architecture_is")]
#[library]
pub fn is(backend: Backend) -> bool {
    backends() >> backend as u32 & 1 != 0
}

/// Whether the device has this aspect.
#[doc(alias = "if_device_has")]
#[library]
pub fn has(aspect: Aspect) -> bool {
    aspects() >> aspect as u32 & 1 != 0
}

fn names(variants: &[impl Debug]) -> Vec<String> {
    variants.iter().map(|variant| format!("{variant:?}")).collect()
}

macro_rules! nameable {
    ($($ty:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Aggregate for $ty {
            const IS_STANDARD: bool = true;
            fn shape() -> Shape {
                static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| names(<$ty>::ALL));
                let variants = NAMES
                    .iter()
                    .zip(<$ty>::ALL)
                    .map(|(name, &it)| Variant { name, discriminant: it as i128, fields: vec![] });
                Shape { this: None, host: None, variants: variants.collect() }
            }

            fn __variant(&self) -> usize {
                <$ty>::ALL.iter().position(|it| it == self).expect("all are listed")
            }
        }
    )*};
}
nameable!(Aspect Backend);
