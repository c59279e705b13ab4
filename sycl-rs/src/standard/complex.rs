//! `num_complex::Complex`. Each formula rounds where that crate's does, so that the bits are the same
//! unless it uses a math function.
//!
//! Its operators need bounds from `num_traits`, which `Real` does not give. So the twins call the functions here.

use num_complex::Complex;
use sycl_rs_macros::standard;

use super::operators::{Op, op, tag};
use crate::Real;

#[standard]
#[derive(Clone, Default, PartialEq)]
struct Complex<T> {
    re: T,
    im: T,
}

#[standard]
fn complex<T>(re: T, im: T) -> Complex<T> {
    Complex { re, im }
}

#[standard]
fn mirrored<T>(z: Complex<T>) -> Complex<T> {
    complex(z.im, z.re)
}

#[standard]
fn times<T: Real>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    complex(z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re)
}

/// Implements an operator for values and references, and its assigning form if one is named.
macro_rules! operators {
    (@ [$($generics:tt)*] $part:ty, $tag:ident, $x:ident: $left:ty, $y:ident: $right:ty, $body:expr) => {
        #[standard]
        impl<$($generics)*> $tag<$right> for $left {
            fn apply(self, $y: $right) -> Complex<$part> {
                let $x = self;
                $body
            }
        }

        // Lowering follows the surplus references.
        op!([$($generics)*] &$left: $tag<$right> = <$left as Op<tag::$tag, $right>>::callee());
    };
    (@assign [$($generics:tt)*] $assign:ident, $x:ident: $left:ty, $y:ident: $right:ty, $body:expr) => {
        #[standard]
        impl<$($generics)*> $assign<$right> for $left {
            fn apply(&mut self, $y: $right) {
                let $x = *self;
                *self = $body;
            }
        }
    };
    (@assign $generics:tt, $($rest:tt)*) => {};
    ($generics:tt $part:ty: $(
        $tag:ident $($assign:ident)? |$x:ident: $left:ty, $y:ident: $right:ty| $body:expr;
    )*) => {$(
        operators!(@ $generics $part, $tag, $x: $left, $y: $right, $body);
        operators!(@assign $generics $($assign)?, $x: $left, $y: $right, $body);
    )*};
}

operators! { [T: Real] T:
    Add AddAssign |z: Complex<T>, w: Complex<T>| complex(z.re + w.re, z.im + w.im);
    Sub SubAssign |z: Complex<T>, w: Complex<T>| complex(z.re - w.re, z.im - w.im);
    Mul MulAssign |z: Complex<T>, w: Complex<T>| times(z, w);
    Div DivAssign |z: Complex<T>, w: Complex<T>| times(z, w.conj()).unscale(w.norm_sqr());

    Add AddAssign |z: Complex<T>, x: T| complex(z.re + x, z.im);
    Sub SubAssign |z: Complex<T>, x: T| complex(z.re - x, z.im);
    Mul MulAssign |z: Complex<T>, x: T| z.scale(x);
    Div DivAssign |z: Complex<T>, x: T| z.unscale(x);
}

macro_rules! by_reference {
    ($($tag:ident $assign:ident)*) => {$(
        op!([T: Real] Complex<T>: $tag<&Complex<T>> = <Self as Op<tag::$tag, Self>>::callee());
        op!([T: Real] &Complex<T>: $tag<&Complex<T>> = <Complex<T> as Op<tag::$tag, Complex<T>>>::callee());
        op!([T: Real] Complex<T>: $assign<&Complex<T>> = <Self as Op<tag::$assign, Self>>::callee());
        by_reference!(@ $tag $assign f32 f64);
    )*};
    (@ $tag:ident $assign:ident $($real:ident)*) => {$(
        op!([] Complex<$real>: $tag<&$real> = <Self as Op<tag::$tag, $real>>::callee());
        op!([] &Complex<$real>: $tag<&$real> = <Complex<$real> as Op<tag::$tag, $real>>::callee());
        op!([] Complex<$real>: $assign<&$real> = <Self as Op<tag::$assign, $real>>::callee());
        op!([] $real: $tag<&Complex<$real>> = <Self as Op<tag::$tag, Complex<$real>>>::callee());
        op!([] &$real: $tag<&Complex<$real>> = <$real as Op<tag::$tag, Complex<$real>>>::callee());
    )*};
}
by_reference!(Add AddAssign Sub SubAssign Mul MulAssign Div DivAssign);

// Subtracting from zero gives another zero than negating does.
macro_rules! real_first {
    ($($real:ident)*) => {$(
        operators! { [] $real:
            Add |x: $real, z: Complex<$real>| complex(x + z.re, z.im);
            Sub |x: $real, z: Complex<$real>| complex(x - z.re, 0.0 - z.im);
            Mul |x: $real, z: Complex<$real>| z.scale(x);
            Div |x: $real, z: Complex<$real>| complex(x * z.re / z.norm_sqr(), 0.0 - x * z.im / z.norm_sqr());
        }
    )*};
}
real_first!(f32 f64);

#[standard]
impl<T: Real> Neg for Complex<T> {
    fn neg(self) -> Self {
        complex(-self.re, -self.im)
    }
}

op!([T: Real] &Complex<T>: Neg<()> = <Complex<T> as Op<tag::Neg, ()>>::callee());

#[standard]
impl<T: Real> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        complex(re, T::ZERO)
    }
}

macro_rules! totals {
    ($($real:ident: [$($lifetime:tt)?] $item:ty;)*) => {$(
        #[standard]
        impl<$($lifetime)?> Sum<$item> for Complex<$real> {
            fn sum<I: Iterator<Item = $item>>(items: I) -> Self {
                items.fold(Self::from(0.0), |sum, item| sum + item)
            }
        }

        #[standard]
        impl<$($lifetime)?> Product<$item> for Complex<$real> {
            fn product<I: Iterator<Item = $item>>(items: I) -> Self {
                items.fold(Self::from(1.0), |product, item| product * item)
            }
        }
    )*};
}

totals! {
    f32: [] Complex<f32>;
    f64: [] Complex<f64>;
    f32: ['a] &'a Complex<f32>;
    f64: ['a] &'a Complex<f64>;
}

/// Declares the twins of its inherent methods as a trait, and implements that.
macro_rules! methods {
    ($(fn $name:ident $params:tt -> $result:ty $body:block)*) => {
        #[standard(inherent)]
        pub trait ComplexMethods<T>: Sized {
            $(fn $name $params -> $result;)*
        }

        #[standard]
        impl<T: Real> ComplexMethods<T> for Complex<T> {
            $(fn $name $params -> $result $body)*
        }
    };
}

methods! {
    fn new(re: T, im: T) -> Self {
        complex(re, im)
    }

    fn i() -> Self {
        complex(T::ZERO, T::ONE)
    }

    fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }

    fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }

    fn scale(&self, factor: T) -> Self {
        complex(self.re * factor, self.im * factor)
    }

    fn unscale(&self, divisor: T) -> Self {
        complex(self.re / divisor, self.im / divisor)
    }

    fn conj(&self) -> Self {
        complex(self.re, -self.im)
    }

    fn inv(&self) -> Self {
        self.conj().unscale(self.norm_sqr())
    }

    // The product starts from its first factor, since multiplying by one would turn an infinity into a NaN.
    fn powu(&self, exponent: u32) -> Self {
        let (mut square, mut power) = (*self, None);
        for bit in 0..u32::BITS - exponent.leading_zeros() {
            if exponent >> bit & 1 == 1 {
                power = Some(if let Some(power) = power { times(power, square) } else { square });
            }
            square = times(square, square);
        }
        power.unwrap_or(complex(T::ONE, T::ZERO))
    }

    fn powi(&self, exponent: i32) -> Self {
        (if exponent < 0 { self.inv() } else { *self }).powu(exponent.unsigned_abs())
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }

    fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    fn is_infinite(self) -> bool {
        !self.is_nan() && !self.is_finite()
    }

    fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    fn cis(angle: T) -> Self {
        let (sin, cos) = angle.sin_cos();
        complex(cos, sin)
    }

    fn from_polar(radius: T, angle: T) -> Self {
        Self::cis(angle).scale(radius)
    }

    fn exp(self) -> Self {
        let Self { re, im } = self;
        match (re.is_infinite(), im.is_finite()) {
            (true, false) if re < T::ZERO => complex(T::ZERO, T::ZERO),
            (true, false) => complex(re, im - im),
            _ if im == T::ZERO && !(re < T::GREATEST) => self,
            _ => Self::from_polar(re.exp(), im),
        }
    }

    fn ln(self) -> Self {
        complex(self.norm().ln(), self.arg())
    }

    // On an axis the root is exact.
    fn sqrt(self) -> Self {
        let (Self { re, im }, half) = (self, T::from_f64(0.5));
        if im == T::ZERO {
            let root = re.abs().sqrt();
            if re.is_sign_positive() { complex(root, im) } else { complex(T::ZERO, root.copysign(im)) }
        } else if re == T::ZERO {
            let part = (im.abs() * half).sqrt();
            complex(part, part.copysign(im))
        } else {
            Self::from_polar(self.norm().sqrt(), self.arg() * half)
        }
    }

    fn powf(self, exponent: T) -> Self {
        if exponent == T::ZERO {
            return complex(T::ONE, T::ZERO);
        }
        Self::from_polar(self.norm().powf(exponent), self.arg() * exponent)
    }

    fn powc(self, exponent: Self) -> Self {
        if exponent == complex(T::ZERO, T::ZERO) { complex(T::ONE, T::ZERO) } else { times(exponent, self.ln()).exp() }
    }

    fn sin(self) -> Self {
        let (sin, cos) = self.re.sin_cos();
        complex(sin * self.im.cosh(), cos * self.im.sinh())
    }

    fn cos(self) -> Self {
        let (sin, cos) = self.re.sin_cos();
        complex(cos * self.im.cosh(), -sin * self.im.sinh())
    }

    fn tan(self) -> Self {
        let ((sin, cos), twice) = ((self.re + self.re).sin_cos(), self.im + self.im);
        complex(sin, twice.sinh()).unscale(cos + twice.cosh())
    }

    fn sinh(self) -> Self {
        mirrored(mirrored(self).sin())
    }

    fn cosh(self) -> Self {
        mirrored(self).cos().conj()
    }

    fn tanh(self) -> Self {
        mirrored(mirrored(self).tan())
    }
}
