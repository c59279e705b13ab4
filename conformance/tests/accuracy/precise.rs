//! The reference for `f64`: arithmetic with many more bits.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

use astro_float_num::{BigFloat, Consts, RoundingMode};

/// Enough for erfc to be taken as 1 - erf, up to [`CONTINUED_FRACTION`].
const BITS: usize = 192;
/// The last of those bits need not be right, and getting them right is slow.
const ROUNDING: RoundingMode = RoundingMode::None;
/// Where erfc changes its method.
const CONTINUED_FRACTION: f64 = 7.0;

thread_local! {
    static CONSTANTS: RefCell<Consts> = RefCell::new(Consts::new().expect("there is memory"));
}

#[derive(Clone)]
pub(crate) struct Precise(BigFloat);

impl From<f64> for Precise {
    fn from(x: f64) -> Self {
        // `from_f64` is not trusted with subnormals.
        if x.is_subnormal() { Self::from(x * 64_f64.exp2()).scaled(-64) } else { Self(BigFloat::from_f64(x, BITS)) }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<T: Into<Precise>> $name<T> for Precise {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self(BigFloat::$method(&self.0, &other.into().0, BITS, ROUNDING))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

macro_rules! functions {
    ($($name:ident)*) => {$(
        pub(crate) fn $name(self) -> Self {
            Self(CONSTANTS.with_borrow_mut(|constants| self.0.$name(BITS, ROUNDING, constants)))
        }
    )*};
}

impl Precise {
    functions!(exp ln sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh);

    pub(crate) fn pi() -> Self {
        Self(CONSTANTS.with_borrow_mut(|constants| constants.pi(BITS, ROUNDING)))
    }

    pub(crate) fn sqrt(self) -> Self {
        Self(self.0.sqrt(BITS, ROUNDING))
    }

    pub(crate) fn exp_m1(self) -> Self {
        if self.is_tiny() { self } else { self.exp() - 1.0 }
    }

    pub(crate) fn ln_1p(self) -> Self {
        if self.is_tiny() { self } else { (self + 1.0).ln() }
    }

    /// |x|ʸ
    pub(crate) fn pow(self, y: impl Into<Self>) -> Self {
        (Self(self.0.abs()).ln() * y).exp()
    }

    /// The series 2/√π exp(-x²) Σ x (2x²)ⁿ / (2n + 1)!!, whose terms have one sign.
    pub(crate) fn erf(x: f64) -> Self {
        if x.abs() >= CONTINUED_FRACTION {
            return (Self::from(1.0) - Self::erfc(x.abs())) * x.signum();
        }
        let (mut term, mut sum, mut odd) = (Self::from(x), Self::from(x), 1.0);
        while sum.exponent() - term.exponent() < BITS as i32 {
            odd += 2.0;
            term = term * x * (2.0 * x) / odd;
            sum = sum + term.clone();
        }
        sum * Self::gaussian(x) * 2.0
    }

    /// Laplace's continued fraction.
    pub(crate) fn erfc(x: f64) -> Self {
        if x < CONTINUED_FRACTION {
            return Self::from(1.0) - Self::erf(x);
        }
        Self::gaussian(x) / (1..50).rev().fold(Self::from(x), |rest, n| Self::from(f64::from(n) / 2.0) / rest + x)
    }

    pub(crate) fn sinpi(x: f64) -> Self {
        (Self::pi() * (x % 2.0)).sin()
    }

    /// ln |Γ(x)|, by Stirling's series from far enough on that its first terms give 115 bits.
    pub(crate) fn ln_gamma(x: f64) -> Self {
        /// B₂ₙ / (2n (2n - 1)), as fractions.
        const SERIES: [(f64, f64); 7] = [
            (1.0, 12.0),
            (-1.0, 360.0),
            (1.0, 1260.0),
            (-1.0, 1680.0),
            (1.0, 1188.0),
            (-691.0, 360_360.0),
            (1.0, 156.0),
        ];
        const SHIFT: u8 = 200;
        if x < 0.0 {
            return Self((Self::pi() / (Self::sinpi(x) * x)).0.abs()).ln() - Self::ln_gamma(-x);
        }
        let factors = (0..SHIFT).fold(Self::from(1.0), |product, n| product * (Self::from(x) + f64::from(n)));
        let z = Self::from(x) + f64::from(SHIFT);
        let square = z.clone() * z.clone();
        let series = SERIES.iter().rfold(Self::from(0.0), |sum, &(a, b)| sum / square.clone() + Self::from(a) / b);
        (z.clone() - 0.5) * z.clone().ln() - z.clone() + (Self::pi() * 2.0).ln() / 2.0 + series / z - factors.ln()
    }

    /// exp(-x²) / √π
    fn gaussian(x: f64) -> Self {
        (Self::from(x) * -x).exp() / Self::pi().sqrt()
    }

    /// Whether its square is lost beside it, even in a measure of ULP.
    fn is_tiny(&self) -> bool {
        self.exponent() < -90
    }

    /// The `n` for which the magnitude is from 2ⁿ⁻¹ up to 2ⁿ.
    pub(crate) fn exponent(&self) -> i32 {
        self.0.exponent().expect("it is finite")
    }

    /// Times 2ⁿ.
    pub(crate) fn scaled(mut self, n: i32) -> Self {
        if !self.0.is_zero() {
            self.0.set_exponent(self.exponent() + n);
        }
        self
    }

    pub(crate) fn magnitude(&self) -> f64 {
        let leading = self.0.mantissa_digits().and_then(<[_]>::last).expect("it is finite");
        *leading as f64 * f64::from(self.exponent() - 64).exp2()
    }
}
