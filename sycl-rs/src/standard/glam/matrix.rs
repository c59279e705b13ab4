//! Square matrices, which glam holds as columns.

use glam::{DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, Mat2, Mat3, Mat4, Quat, Vec2, Vec3, Vec4};
use sycl_rs_macros::standard;

use super::{describe, operator, updates};
use crate::intrinsics::zeroed;
use crate::standard::operators::op;

/// The methods of every size. `V` is a column.
#[standard(inherent)]
pub trait MatrixMethods<V>: Sized {
    fn from_diagonal(diagonal: V) -> Self;
    fn col(&self, index: usize) -> V;
    fn row(&self, index: usize) -> V;
    fn transpose(&self) -> Self;
}

#[standard(inherent)]
pub trait Matrix2Methods<V, T>: Sized {
    fn from_cols(x_axis: V, y_axis: V) -> Self;
    fn mul_vec2(&self, vector: V) -> V;
    fn determinant(&self) -> T;
}

#[standard(inherent)]
pub trait Matrix3Methods<V, T, Q>: Sized {
    fn from_cols(x_axis: V, y_axis: V, z_axis: V) -> Self;
    fn from_quat(rotation: Q) -> Self;
    fn mul_vec3(&self, vector: V) -> V;
    fn determinant(&self) -> T;
    fn inverse(&self) -> Self;
}

/// `P` is a point in three dimensions.
#[standard(inherent)]
pub trait Matrix4Methods<V, P>: Sized {
    fn from_cols(x_axis: V, y_axis: V, z_axis: V, w_axis: V) -> Self;
    fn from_translation(translation: P) -> Self;
    fn mul_vec4(&self, vector: V) -> V;
    fn transform_point3(&self, point: P) -> P;
    fn transform_vector3(&self, vector: P) -> P;
}

/// Implements what every size has, and the trait of one size with these further methods.
macro_rules! matrix {
    ($module:ident, $ty:ident: $column:ident $scalar:ident, $product:ident, [$($axis:ident $lane:ident $index:literal),*]
        impl $methods:path { $($further:tt)* }) => {
        describe!($ty: $column, $($axis)*);

        #[standard]
        impl $methods for $ty {
            fn from_cols($($axis: $column),*) -> Self {
                let mut matrix: Self = zeroed();
                $(matrix.$axis = $axis;)*
                matrix
            }

            fn $product(&self, vector: $column) -> $column {
                // Adding to negative zero changes nothing.
                $column::splat(-0.0) $(+ self.$axis * vector.$lane)*
            }

            $($further)*
        }

        #[standard]
        impl MatrixMethods<$column> for $ty {
            fn from_diagonal(diagonal: $column) -> Self {
                let mut matrix: Self = zeroed();
                $(matrix.$axis.$lane = diagonal.$lane;)*
                matrix
            }

            fn col(&self, index: usize) -> $column {
                match index {
                    $($index => self.$axis,)*
                    _ => panic!("index out of bounds"),
                }
            }

            fn row(&self, index: usize) -> $column {
                $column::new($(self.$axis[index]),*)
            }

            fn transpose(&self) -> Self {
                Self::from_cols($(self.row($index)),*)
            }
        }

        #[standard]
        impl Default for $ty {
            fn default() -> Self {
                $ty::IDENTITY
            }
        }

        mod $module {
            use super::*;

            #[standard]
            pub(super) fn sum(left: $ty, right: $ty) -> $ty {
                $ty::from_cols($(left.$axis + right.$axis),*)
            }

            #[standard]
            pub(super) fn difference(left: $ty, right: $ty) -> $ty {
                $ty::from_cols($(left.$axis - right.$axis),*)
            }

            #[standard]
            pub(super) fn product(left: $ty, right: $ty) -> $ty {
                $ty::from_cols($(left * right.$axis),*)
            }

            #[standard]
            pub(super) fn applied(matrix: $ty, vector: $column) -> $column {
                matrix.$product(vector)
            }

            #[standard]
            pub(super) fn scaled(matrix: $ty, factor: $scalar) -> $ty {
                $ty::from_cols($(matrix.$axis * factor),*)
            }

            #[standard]
            pub(super) fn scaled_from_left(factor: $scalar, matrix: $ty) -> $ty {
                matrix * factor
            }
        }

        operator!($ty, Add AddAssign, $ty = $module::sum::twin);
        operator!($ty, Sub SubAssign, $ty = $module::difference::twin);
        operator!($ty, Mul MulAssign, $ty = $module::product::twin);
        operator!($ty, Mul, $column = $module::applied::twin);
        operator!($ty, Mul MulAssign, $scalar = $module::scaled::twin);
        operator!($scalar, Mul, $ty = $module::scaled_from_left::twin);
    };
}

macro_rules! matrices {
    ($scalar:ident $quat:ident: $module2:ident $mat2:ident $vec2:ident, $module3:ident $mat3:ident $vec3:ident,
        $module4:ident $mat4:ident $vec4:ident) => {
        matrix! { $module2, $mat2: $vec2 $scalar, mul_vec2, [x_axis x 0, y_axis y 1]
            impl Matrix2Methods<$vec2, $scalar> {
                fn determinant(&self) -> $scalar {
                    self.x_axis.x * self.y_axis.y - self.x_axis.y * self.y_axis.x
                }
            }
        }

        matrix! { $module3, $mat3: $vec3 $scalar, mul_vec3, [x_axis x 0, y_axis y 1, z_axis z 2]
            impl Matrix3Methods<$vec3, $scalar, $quat> {
                fn from_quat(rotation: $quat) -> Self {
                    let twice = rotation.xyz() + rotation.xyz();
                    let [x, y, z, w] = [rotation.x * twice, rotation.y * twice, rotation.z * twice, rotation.w * twice];
                    Self::from_cols(
                        $vec3::new(1.0 - (y.y + z.z), x.y + w.z, x.z - w.y),
                        $vec3::new(x.y - w.z, 1.0 - (x.x + z.z), y.z + w.x),
                        $vec3::new(x.z + w.y, y.z - w.x, 1.0 - (x.x + y.y)),
                    )
                }

                fn determinant(&self) -> $scalar {
                    self.x_axis.dot(self.y_axis.cross(self.z_axis))
                }

                fn inverse(&self) -> Self {
                    let (x, y, z) = (self.x_axis, self.y_axis, self.z_axis);
                    Self::from_cols(y.cross(z), z.cross(x), x.cross(y)).transpose() * self.determinant().recip()
                }
            }
        }

        matrix! { $module4, $mat4: $vec4 $scalar, mul_vec4, [x_axis x 0, y_axis y 1, z_axis z 2, w_axis w 3]
            impl Matrix4Methods<$vec4, $vec3> {
                fn from_translation(translation: $vec3) -> Self {
                    Self::from_cols($vec4::X, $vec4::Y, $vec4::Z, translation.extend(1.0))
                }

                fn transform_point3(&self, point: $vec3) -> $vec3 {
                    self.transform_vector3(point) + self.w_axis.truncate()
                }

                fn transform_vector3(&self, vector: $vec3) -> $vec3 {
                    (self.x_axis * vector.x + self.y_axis * vector.y + self.z_axis * vector.z).truncate()
                }
            }
        }
    };
}

matrices!(f32 Quat: mat2 Mat2 Vec2, mat3 Mat3 Vec3, mat4 Mat4 Vec4);
matrices!(f64 DQuat: dmat2 DMat2 DVec2, dmat3 DMat3 DVec3, dmat4 DMat4 DVec4);
