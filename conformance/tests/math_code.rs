//! Reads the IR of the float methods, which this program dumps when it is run again.

use std::fs;

use sycl_rs::math::*;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{child_says, each_device, scratch};

macro_rules! every_method {
    ($($unary:ident)*; $($binary:ident)*) => {
        #[kernel(fast_math)]
        fn every_method<T: Real>(x: T, y: T, n: i32, out: &mut [T]) {
            let results = [$(x.$unary(),)* $(x.$binary(y),)* x.powi(n), erf(x), erfc(x), rsqrt(x),
                exp10(x), tgamma(x), lgamma(x), tanpi(x), ldexp(x, n), remainder(x, y), smoothstep(x, y, x)];
            for (place, &result) in out.iter_mut().zip(results.iter()) {
                *place = result;
            }
        }
    };
}

every_method! {
    exp exp2 exp_m1 ln log2 log10 ln_1p cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
    fract signum recip to_degrees to_radians next_up next_down round;
    log powf hypot atan2 midpoint div_euclid rem_euclid
}

fn all_give_numbers<T: Real>() {
    each_device(|queue| {
        let mut out = Buffer::zeroed(64);
        queue.single_task(every_method(T::ONE, T::from_f64(2.0), 3, &mut out))?;
        assert!(!out.to_vec()?.into_iter().any(T::is_nan));
        Ok(())
    });
}

#[test]
fn of_f32() {
    all_give_numbers::<f32>();
}

#[test]
fn of_f64() {
    all_give_numbers::<f64>();
}

#[test]
fn methods_keep_to_their_type_and_cannot_panic() {
    for (program, own, other) in [("of_f32", ": f32", ": f64"), ("of_f64", ": f64", ": f32")] {
        let folder = scratch(env!("CARGO_TARGET_TMPDIR"), "math_code");
        child_says(program, &[("SYCL_RS_DEVICE", "check"), ("SYCL_RS_DUMP", folder.to_str().unwrap())], &[]);
        let mut files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let ir = fs::read_to_string(files.find(|path| path.extension().is_some_and(|it| it == "ir")).unwrap()).unwrap();

        assert!(ir.contains(own) && ir.contains("mul_add"));
        // A panic claims the fault record with an atomic.
        for unwanted in [other, ".fast", "atomic"] {
            assert_eq!(ir.lines().find(|line| line.contains(unwanted)), None);
        }
    }
}
