//! Vectors of two, three and four lanes.

use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};
use sycl_rs_macros::standard;

use super::{USES_NEON, USES_SSE2, describe, operator, updates};
use crate::intrinsics::zeroed;
use crate::quotation::twin::callee_of;
use crate::standard::operators::{Op, op, tag};
use crate::{DeviceType, Number, Real};

pub(super) mod methods {
    pub use super::{Casts2 as _, Casts2List as _, Casts3 as _, Casts3List as _, Casts4 as _, Casts4List as _};
    pub use super::{FloatMethods as _, FloatMethodsList as _, SignedMethods as _, SignedMethodsList as _};
    pub use super::{Vector2Methods as _, Vector2MethodsList as _, Vector3Methods as _, Vector3MethodsList as _};
    pub use super::{Vector4Methods as _, Vector4MethodsList as _, VectorMethods as _, VectorMethodsList as _};
}

/// A vector's types, and how the host computes with it.
pub trait Vector: DeviceType + Copy {
    type Scalar: Number;
    type Array;

    const ON_SSE2: bool;
    const ON_NEON: bool;
}

/// The vector of two, three and four lanes of a scalar.
pub trait Family: Number {
    type Two: Lanes<Scalar = Self, Array = [Self; 2]>;
    type Three: Lanes<Scalar = Self, Array = [Self; 3]>;
    type Four: Lanes<Scalar = Self, Array = [Self; 4]>;
}

/// The steps over a vector's lanes, from which all its methods are made. They are written out, and so need no loop.
#[standard]
pub trait Lanes: Vector {
    fn of_lanes(array: Self::Array) -> Self;
    fn lanes(self) -> Self::Array;
    fn zip_lanes(self, other: Self, f: impl Fn(Self::Scalar, Self::Scalar) -> Self::Scalar) -> Self;
    /// Combines the lanes from left to right.
    fn fold_lanes(self, f: impl Fn(Self::Scalar, Self::Scalar) -> Self::Scalar) -> Self::Scalar;
    /// Combines four lanes as two pairs, which are neighbours unless `is_interleaved`. Fewer lanes are folded.
    fn fold_pairs(self, is_interleaved: bool, f: impl Fn(Self::Scalar, Self::Scalar) -> Self::Scalar) -> Self::Scalar;

    fn map_lanes(self, f: impl Fn(Self::Scalar) -> Self::Scalar) -> Self {
        self.zip_lanes(self, |lane, _| f(lane))
    }
}

/// glam's `min`, which unlike the standard one gives `b` if either is NaN.
#[standard]
fn lesser<T: Number>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[standard]
fn greater<T: Number>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// A whole number as glam gives it. On SSE2 glam rounds through integers, which have no negative zero.
#[standard]
fn rounded<V: Vector, T: Real>(whole: T) -> T {
    if V::ON_SSE2 { whole + T::ZERO } else { whole }
}

#[standard(inherent)]
pub trait VectorMethods: Lanes {
    fn splat(value: Self::Scalar) -> Self {
        zeroed::<Self>().map_lanes(|_| value)
    }

    fn from_array(array: Self::Array) -> Self {
        Self::of_lanes(array)
    }

    fn to_array(&self) -> Self::Array {
        self.lanes()
    }

    #[inherit_overflow_checks]
    fn element_sum(self) -> Self::Scalar {
        if Self::ON_SSE2 || Self::ON_NEON {
            self.fold_pairs(false, |a, b| a + b)
        } else {
            self.fold_lanes(|a, b| a + b)
        }
    }

    #[inherit_overflow_checks]
    fn dot(self, other: Self) -> Self::Scalar {
        let products = self.zip_lanes(other, |a, b| a * b);
        if Self::ON_SSE2 { products.fold_pairs(true, |a, b| a + b) } else { products.element_sum() }
    }

    fn length_squared(self) -> Self::Scalar {
        self.dot(self)
    }

    fn min(self, other: Self) -> Self {
        self.zip_lanes(other, |a, b| lesser(a, b))
    }

    fn max(self, other: Self) -> Self {
        self.zip_lanes(other, |a, b| greater(a, b))
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        self.max(min).min(max)
    }

    fn min_element(self) -> Self::Scalar {
        self.fold_pairs(false, |a, b| lesser(a, b))
    }

    fn max_element(self) -> Self::Scalar {
        self.fold_pairs(false, |a, b| greater(a, b))
    }
}

/// The methods of floats and of signed integers.
#[standard(inherent)]
pub trait SignedMethods: VectorMethods {
    fn abs(self) -> Self;

    #[inherit_overflow_checks]
    fn distance_squared(self, other: Self) -> Self::Scalar {
        self.zip_lanes(other, |a, b| a - b).length_squared()
    }
}

#[standard(inherent)]
pub trait FloatMethods: SignedMethods + Vector<Scalar: Real> {
    fn length(self) -> Self::Scalar {
        self.dot(self).sqrt()
    }

    fn length_recip(self) -> Self::Scalar {
        self.length().recip()
    }

    fn distance(self, other: Self) -> Self::Scalar {
        self.distance_squared(other).sqrt()
    }

    fn normalize(self) -> Self {
        let length = self.length();
        let inverse = length.recip();
        self.map_lanes(|lane| if Self::ON_SSE2 { lane / length } else { lane * inverse })
    }

    fn try_normalize(self) -> Option<Self> {
        let inverse = self.length_recip();
        (inverse.is_finite() && inverse > Number::ZERO).then(|| self.map_lanes(|lane| lane * inverse))
    }

    fn normalize_or(self, fallback: Self) -> Self {
        self.try_normalize().unwrap_or(fallback)
    }

    fn normalize_or_zero(self) -> Self {
        self.normalize_or(zeroed())
    }

    fn floor(self) -> Self {
        self.map_lanes(|lane| rounded::<Self, _>(lane.floor()))
    }

    fn ceil(self) -> Self {
        self.map_lanes(|lane| rounded::<Self, _>(lane.ceil()))
    }

    fn recip(self) -> Self {
        self.map_lanes(|lane| lane.recip())
    }

    fn exp(self) -> Self {
        self.map_lanes(|lane| lane.exp())
    }

    fn powf(self, exponent: Self::Scalar) -> Self {
        self.map_lanes(|lane| lane.powf(exponent))
    }

    fn lerp(self, other: Self, t: Self::Scalar) -> Self {
        self.zip_lanes(other, |a, b| a * (<Self::Scalar>::ONE - t) + b * t)
    }

    fn reflect(self, normal: Self) -> Self {
        let along = self.dot(normal);
        self.zip_lanes(normal, |lane, normal| lane - (along + along) * normal)
    }

    fn refract(self, normal: Self, eta: Self::Scalar) -> Self {
        let (along, one) = (normal.dot(self), <Self::Scalar>::ONE);
        let square = one - eta * eta * (one - along * along);
        let bend = eta * along + square.sqrt();
        if square >= Number::ZERO {
            self.zip_lanes(normal, |lane, normal| eta * lane - bend * normal)
        } else {
            zeroed()
        }
    }

    fn is_finite(self) -> bool {
        self.map_lanes(|lane| lane - lane).element_sum().is_finite()
    }

    fn is_nan(self) -> bool {
        self.fold_lanes(|a, b| if a.is_nan() { a } else { b }).is_nan()
    }
}

#[standard(inherent)]
pub trait Vector2Methods: VectorMethods + Vector<Scalar: Family, Array = [<Self as Vector>::Scalar; 2]> {
    fn new(x: Self::Scalar, y: Self::Scalar) -> Self {
        Self::of_lanes([x, y])
    }

    fn extend(self, z: Self::Scalar) -> <Self::Scalar as Family>::Three {
        let [x, y] = self.lanes();
        Lanes::of_lanes([x, y, z])
    }
}

#[standard(inherent)]
pub trait Vector3Methods: VectorMethods + Vector<Scalar: Family, Array = [<Self as Vector>::Scalar; 3]> {
    fn new(x: Self::Scalar, y: Self::Scalar, z: Self::Scalar) -> Self {
        Self::of_lanes([x, y, z])
    }

    fn extend(self, w: Self::Scalar) -> <Self::Scalar as Family>::Four {
        let [x, y, z] = self.lanes();
        Lanes::of_lanes([x, y, z, w])
    }

    fn truncate(self) -> <Self::Scalar as Family>::Two {
        let [x, y, _] = self.lanes();
        Lanes::of_lanes([x, y])
    }

    #[inherit_overflow_checks]
    fn cross(self, other: Self) -> Self {
        let ([a, b, c], [x, y, z]) = (self.lanes(), other.lanes());
        Self::of_lanes([b * z - c * y, c * x - a * z, a * y - b * x])
    }
}

#[standard(inherent)]
pub trait Vector4Methods: VectorMethods + Vector<Scalar: Family, Array = [<Self as Vector>::Scalar; 4]> {
    fn new(x: Self::Scalar, y: Self::Scalar, z: Self::Scalar, w: Self::Scalar) -> Self {
        Self::of_lanes([x, y, z, w])
    }

    fn truncate(self) -> <Self::Scalar as Family>::Three {
        let [x, y, z, _] = self.lanes();
        Lanes::of_lanes([x, y, z])
    }
}

/// Declares a trait of the casts among the vectors of one length, and implements it for each of them.
macro_rules! casts {
    ($name:ident: $($method:ident $ty:ident),*) => {
        #[standard(inherent)]
        pub trait $name: Sized {
            $(fn $method(self) -> $ty;)*
        }
        casts!(@each $name [$($method $ty),*] $($ty)*);
    };
    (@each $name:ident $methods:tt $($from:ident)*) => { $(casts!(@impl $name $from $methods);)* };
    (@impl $name:ident $from:ident [$($method:ident $ty:ident),*]) => {
        #[standard]
        impl $name for $from {
            $(fn $method(self) -> $ty {
                $ty::of_lanes(self.lanes().map(|lane| lane.cast()))
            })*
        }
    };
}

casts!(Casts2: as_vec2 Vec2, as_dvec2 DVec2, as_ivec2 IVec2, as_uvec2 UVec2);
casts!(Casts3: as_vec3 Vec3, as_dvec3 DVec3, as_ivec3 IVec3, as_uvec3 UVec3);
casts!(Casts4: as_vec4 Vec4, as_dvec4 DVec4, as_ivec4 IVec4, as_uvec4 UVec4);

/// Defines a module for each operator, with its functions of two vectors and of a vector and a scalar in either order.
macro_rules! lanewise {
    ($($module:ident<$vector:ident> |$a:ident, $b:ident| $lane:expr;)*) => {$(
        mod $module {
            use super::*;

            #[standard]
            #[inherit_overflow_checks]
            pub(super) fn vectors<$vector: Lanes>(left: $vector, right: $vector) -> $vector {
                left.zip_lanes(right, |$a, $b| $lane)
            }

            #[standard]
            pub(super) fn scalar_right<V: VectorMethods>(left: V, right: V::Scalar) -> V {
                vectors(left, V::splat(right))
            }

            #[standard]
            pub(super) fn scalar_left<V: VectorMethods>(left: V::Scalar, right: V) -> V {
                vectors(V::splat(left), right)
            }
        }
    )*};
}

lanewise! {
    add<V> |a, b| a + b;
    sub<V> |a, b| a - b;
    mul<V> |a, b| a * b;
    div<V> |a, b| a / b;
    // In a register, which holds `f32`s, glam's remainder has the sign of the divisor.
    rem<V> |a, b| match V::ON_SSE2 || V::ON_NEON {
        true => a - rounded::<V, f32>((a / b).cast::<f32>().floor()).cast::<V::Scalar>() * b,
        false => a % b,
    };
}

#[standard]
fn from_array<V: Lanes>(array: V::Array) -> V {
    V::of_lanes(array)
}

#[standard]
fn to_array<V: Lanes>(vector: V) -> V::Array {
    vector.lanes()
}

macro_rules! vector {
    ($ty:ident: $scalar:ident, $is_register:literal, $methods:ident, $first:ident $($field:ident $index:literal)*) => {
        describe!($ty: $scalar, $first $($field)*);

        impl Vector for $ty {
            type Scalar = $scalar;
            type Array = [$scalar; [0, $($index),*].len()];

            const ON_SSE2: bool = USES_SSE2 && $is_register;
            const ON_NEON: bool = USES_NEON && $is_register;
        }

        #[standard]
        impl Lanes for $ty {
            fn of_lanes([$first, $($field),*]: Self::Array) -> Self {
                let mut vector: Self = zeroed();
                vector.$first = $first;
                $(vector.$field = $field;)*
                vector
            }

            fn lanes(self) -> Self::Array {
                [self.$first, $(self.$field),*]
            }

            fn zip_lanes(self, other: Self, f: impl Fn($scalar, $scalar) -> $scalar) -> Self {
                Self::of_lanes([f(self.$first, other.$first), $(f(self.$field, other.$field)),*])
            }

            fn fold_lanes(self, f: impl Fn($scalar, $scalar) -> $scalar) -> $scalar {
                let mut total = self.$first;
                $(total = f(total, self.$field);)*
                total
            }

            fn fold_pairs(self, is_interleaved: bool, f: impl Fn($scalar, $scalar) -> $scalar) -> $scalar {
                match self.lanes()[..] {
                    [x, y, z, w] if is_interleaved => f(f(x, z), f(y, w)),
                    [x, y, z, w] => f(f(x, y), f(z, w)),
                    _ => self.fold_lanes(f),
                }
            }
        }

        #[standard]
        impl VectorMethods for $ty {}

        #[standard]
        impl $methods for $ty {}

        #[standard]
        impl Index<usize> for $ty {
            fn index(&self, index: usize) -> &$scalar {
                match index {
                    0 => &self.$first,
                    $($index => &self.$field,)*
                    _ => panic!("index out of bounds"),
                }
            }
        }

        #[standard]
        impl Default for $ty {
            fn default() -> Self {
                zeroed()
            }
        }

        // Lowering does not tell `&` from `&mut`.
        op!([] $ty: IndexMut<usize> = <Self as Op<tag::Index, usize>>::callee());
        op!([] $ty: From<[$scalar; [0, $($index),*].len()]> = callee_of(from_array::twin::<$ty>));
        op!([] [$scalar; [0, $($index),*].len()]: From<$ty> = callee_of(to_array::twin::<$ty>));
        vector!(@operators $ty $scalar: add Add AddAssign, sub Sub SubAssign, mul Mul MulAssign, div Div DivAssign);
        vector!(@operators $ty $scalar: rem Rem RemAssign);
        vector!(@sum $ty: [] $ty, ['a] &'a $ty);
    };
    (@operators $ty:ident $scalar:ident: $($module:ident $tag:ident $assign:ident),*) => {$(
        operator!($ty, $tag $assign, $ty = $module::vectors::twin::<$ty>);
        operator!($ty, $tag $assign, $scalar = $module::scalar_right::twin::<$ty>);
        operator!($scalar, $tag, $ty = $module::scalar_left::twin::<$ty>);
    )*};
    (@sum $ty:ident: $([$($lifetime:tt)?] $item:ty),*) => {$(
        #[standard]
        impl<$($lifetime)?> Sum<$item> for $ty {
            fn sum<I: Iterator<Item = $item>>(items: I) -> Self {
                items.fold($ty::ZERO, |sum, item| sum + item)
            }
        }
    )*};
}

macro_rules! families {
    ($($scalar:ident: $two:ident $three:ident $four:ident, $is_register:literal;)*) => {$(
        impl Family for $scalar {
            type Two = $two;
            type Three = $three;
            type Four = $four;
        }

        vector!($two: $scalar, false, Vector2Methods, x y 1);
        vector!($three: $scalar, false, Vector3Methods, x y 1 z 2);
        vector!($four: $scalar, $is_register, Vector4Methods, x y 1 z 2 w 3);
    )*};
}

// The flag says that glam may keep the vector of four in a SIMD register.
families! {
    f32: Vec2 Vec3 Vec4, true;
    f64: DVec2 DVec3 DVec4, false;
    i32: IVec2 IVec3 IVec4, false;
    u32: UVec2 UVec3 UVec4, false;
}

macro_rules! signed {
    ($($ty:ident)*) => {$(
        #[standard]
        impl SignedMethods for $ty {
            fn abs(self) -> Self {
                self.map_lanes(|lane| lane.abs())
            }
        }

        #[standard]
        impl Neg for $ty {
            #[inherit_overflow_checks]
            fn neg(self) -> Self {
                self.map_lanes(|lane| -lane)
            }
        }

        op!([] &$ty: Neg<()> = <$ty as Op<tag::Neg, ()>>::callee());
    )*};
}

macro_rules! floats {
    ($($ty:ident)*) => {
        signed!($($ty)*);
        $(#[standard]
        impl FloatMethods for $ty {})*
    };
}

signed!(IVec2 IVec3 IVec4);
floats!(Vec2 Vec3 Vec4 DVec2 DVec3 DVec4);
