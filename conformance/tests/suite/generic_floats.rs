//! Code that is generic over `num_traits::Float`.

use std::num::FpCategory;

use half::{bf16, f16};
use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, same_as_host};

use crate::pairs;

type Results<T> = ([T; 18], [T; 10], [bool; 8], FpCategory, (Option<f32>, Option<f64>));

#[device]
fn exact<T: num_traits::Float>((x, y): (T, T)) -> Results<T> {
    let (half, seven) = (T::from(0.5).unwrap(), T::from(7_u8).unwrap());
    (
        [
            x + y,
            x - y,
            x * y / seven,
            x % y,
            -x,
            x.floor(),
            x.ceil(),
            x.round(),
            x.trunc(),
            x.fract(),
            x.abs(),
            x.signum(),
            x.recip(),
            x.sqrt(),
            x.copysign(y),
            x.mul_add(y, half),
            x.min(half).max(-seven),
            x.clamp(half, seven),
        ],
        [
            T::zero(),
            T::one(),
            T::neg_zero(),
            T::nan(),
            T::infinity(),
            T::neg_infinity(),
            T::epsilon(),
            T::min_value(),
            T::max_value(),
            T::min_positive_value(),
        ],
        [x < y, x == y, x.is_zero(), x.is_nan(), x.is_finite(), x.is_normal(), x.is_subnormal(), x.is_sign_negative()],
        x.classify(),
        (x.to_f32(), y.to_f64()),
    )
}

fn operands<T: num_traits::Float>() -> Vec<(T, T)> {
    let numbers = [0.0, -0.0, 0.1, -2.5, 3e-6, 1e-39, 1234.5, f64::INFINITY, f64::NAN].map(|x| T::from(x).unwrap());
    pairs(&numbers, &numbers)
}

#[test]
fn exact_methods_give_the_bits_of_the_host() {
    same_as_host!(exact, operands::<f32>());
    same_as_host!(exact, operands::<f64>());
    same_as_host!(exact, operands::<f16>());
    same_as_host!(exact, operands::<bf16>());
}

#[test]
fn a_generic_kernel_has_the_math_functions() {
    #[device]
    fn wave<T: num_traits::Float>(x: T) -> T {
        x.sin_cos().1 * (-x.powi(2)).exp() + x.atan2(T::one()).hypot(x.tanh())
    }

    #[kernel]
    fn apply<T: num_traits::Float>(item: Item, x: &mut [T]) {
        x[item.id()] = wave(x[item.id()]);
    }

    #[device(bounds)]
    fn check<T: num_traits::Float + DeviceType>() {
        each_device(|queue| {
            let inputs = [0.0, 0.3, 1.0].map(|x| T::from(x).unwrap());
            let mut x = Buffer::from(inputs);
            queue.parallel_for(3, apply(&mut x))?;
            let tolerance = T::epsilon() * T::from(8).unwrap();
            assert!(x.to_vec()?.into_iter().zip(inputs).all(|(found, x)| (found - wave(x)).abs() <= tolerance));
            Ok(())
        });
    }
    check::<f64>();
    check::<f16>();
}
