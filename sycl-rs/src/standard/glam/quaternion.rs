//! Quaternions. Each computes as the vector of its four parts does.

use glam::{DQuat, DVec3, DVec4, Quat, Vec3, Vec4};
use sycl_rs_macros::standard;

use super::vector::Vector;
use super::{describe, operator, updates};
use crate::intrinsics::zeroed;
use crate::standard::operators::op;

/// `T` is the scalar, and `V` the vector of three.
#[standard(inherent)]
pub trait QuaternionMethods<T, V>: Sized {
    fn from_xyzw(x: T, y: T, z: T, w: T) -> Self;
    fn from_array(array: [T; 4]) -> Self;
    fn from_axis_angle(axis: V, angle: T) -> Self;
    fn to_array(&self) -> [T; 4];
    fn xyz(self) -> V;
    fn conjugate(self) -> Self;
    fn inverse(self) -> Self;
    fn dot(self, other: Self) -> T;
    fn length(self) -> T;
    fn normalize(self) -> Self;
    fn mul_quat(self, other: Self) -> Self;
    fn mul_vec3(self, vector: V) -> V;
}

macro_rules! quaternions {
    ($($module:ident $ty:ident: $scalar:ident $vec3:ident $vec4:ident;)*) => {$(
        describe!($ty: $scalar, x y z w);

        #[standard]
        impl QuaternionMethods<$scalar, $vec3> for $ty {
            fn from_xyzw(x: $scalar, y: $scalar, z: $scalar, w: $scalar) -> Self {
                let mut quaternion: Self = zeroed();
                (quaternion.x, quaternion.y, quaternion.z, quaternion.w) = (x, y, z, w);
                quaternion
            }

            fn from_array([x, y, z, w]: [$scalar; 4]) -> Self {
                Self::from_xyzw(x, y, z, w)
            }

            fn from_axis_angle(axis: $vec3, angle: $scalar) -> Self {
                let (sin, cos) = (0.5 * angle).sin_cos();
                $module::of((axis * sin).extend(cos))
            }

            fn to_array(&self) -> [$scalar; 4] {
                [self.x, self.y, self.z, self.w]
            }

            fn xyz(self) -> $vec3 {
                $module::parts(self).truncate()
            }

            fn conjugate(self) -> Self {
                $module::of((-self.xyz()).extend(self.w))
            }

            fn inverse(self) -> Self {
                self.conjugate()
            }

            fn dot(self, other: Self) -> $scalar {
                $module::parts(self).dot($module::parts(other))
            }

            fn length(self) -> $scalar {
                $module::parts(self).length()
            }

            fn normalize(self) -> Self {
                $module::of($module::parts(self).normalize())
            }

            fn mul_quat(self, other: Self) -> Self {
                let (left, [x, y, z, w]) = ($vec4::new(self.w, self.x, self.y, self.z), other.to_array());
                let part = |right: [$scalar; 4]| (left * $vec4::from_array(right)).element_sum();
                Self::from_xyzw(part([x, w, z, -y]), part([y, -z, w, x]), part([z, y, -x, w]), part([w, -x, -y, -z]))
            }

            fn mul_vec3(self, vector: $vec3) -> $vec3 {
                let (axis, w) = (self.xyz(), self.w);
                let (square, along) = ($module::dot(axis, axis), $module::dot(vector, axis));
                vector * (w * w - square) + axis * (along + along) + $module::cross(axis, vector) * (w + w)
            }
        }

        #[standard]
        impl Default for $ty {
            fn default() -> Self {
                $ty::IDENTITY
            }
        }

        #[standard]
        impl Neg for $ty {
            fn neg(self) -> Self {
                self * -1.0
            }
        }

        mod $module {
            use super::*;

            #[standard]
            pub(super) fn parts(quaternion: $ty) -> $vec4 {
                $vec4::from_array(quaternion.to_array())
            }

            #[standard]
            pub(super) fn of(parts: $vec4) -> $ty {
                $ty::from_array(parts.to_array())
            }

            /// The dot product of vectors that glam has put into the quaternion's kind of register.
            #[standard]
            pub(super) fn dot(a: $vec3, b: $vec3) -> $scalar {
                if $vec4::ON_NEON { a.extend(0.0).dot(b.extend(0.0)) } else { a.dot(b) }
            }

            /// The cross product of such vectors, which is fused where the host has the instruction.
            #[standard]
            pub(super) fn cross(a: $vec3, b: $vec3) -> $vec3 {
                if !($vec4::ON_NEON || $vec4::ON_SSE2 && cfg!(target_feature = "fma")) {
                    return a.cross(b);
                }
                $vec3::new(a.z.mul_add(-b.y, a.y * b.z), a.x.mul_add(-b.z, a.z * b.x), a.y.mul_add(-b.x, a.x * b.y))
            }

            #[standard]
            pub(super) fn sum(left: $ty, right: $ty) -> $ty {
                self::of(self::parts(left) + self::parts(right))
            }

            #[standard]
            pub(super) fn difference(left: $ty, right: $ty) -> $ty {
                self::of(self::parts(left) - self::parts(right))
            }

            #[standard]
            pub(super) fn scaled(quaternion: $ty, factor: $scalar) -> $ty {
                self::of(self::parts(quaternion) * factor)
            }

            #[standard]
            pub(super) fn product(left: $ty, right: $ty) -> $ty {
                left.mul_quat(right)
            }

            #[standard]
            pub(super) fn rotated(rotation: $ty, vector: $vec3) -> $vec3 {
                rotation.mul_vec3(vector)
            }
        }

        operator!($ty, Add AddAssign, $ty = $module::sum::twin);
        operator!($ty, Sub SubAssign, $ty = $module::difference::twin);
        operator!($ty, Mul MulAssign, $scalar = $module::scaled::twin);
        operator!($ty, Mul MulAssign, $ty = $module::product::twin);
        operator!($ty, Mul, $vec3 = $module::rotated::twin);
    )*};
}

quaternions! {
    quat Quat: f32 Vec3 Vec4;
    dquat DQuat: f64 DVec3 DVec4;
}
