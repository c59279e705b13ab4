//! glam's vectors, matrices and quaternions.

use glam::{DMat2, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, IVec2, IVec3, Mat2, Mat3, Mat4, Quat, UVec4};
use glam::{Vec2, Vec3, Vec4};
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, each_device, same_as_host};

/// Arrays of numbers whose sums round differently in each order, and some with special values among them.
fn inputs<T: Real, const N: usize>() -> Vec<[T; N]> {
    let mut random = Random(1);
    let special = [0.0, -0.0, -0.5, f64::NAN, f64::INFINITY, 1e30];
    let mut number = |is_special: bool| {
        let bits = random.next().unwrap();
        let plain = (bits >> 11) as f64 / (1_u64 << 52) as f64 - 1.0;
        T::from_f64(if is_special && bits & 1 == 0 { special[(bits >> 8) as usize % special.len()] } else { plain })
    };
    (0..60).map(|n| [(); N].map(|()| number(n % 3 == 0))).chain([[T::ZERO; N], [-T::ZERO; N]]).collect()
}

macro_rules! float_vectors {
    ($($name:ident: $ty:ident $scalar:ident $lanes:literal;)*) => {$(
        #[test]
        fn $name() {
            #[device]
            fn all((a, b, t): ($ty, $ty, $scalar)) -> ([$ty; 22], [$scalar; 10], [bool; 3], Option<$ty>) {
                let mut updated = $ty::default();
                updated += a;
                updated *= t;
                updated[1] -= b[(t > 0.0) as usize];
                updated.x = -updated.y;
                (
                    [
                        a + b, a - t, t * &b, a / b, a % t, -a, updated, [a, b].iter().sum(), $ty::splat(t) + $ty::ONE,
                        a.min(b), a.max(b), a.abs(), a.normalize(), a.normalize_or_zero(),
                        a.floor(), a.ceil(), a.recip(),
                        a.lerp(b, t), a.reflect(b), a.refract(b, t), $ty::from_array(b.into()),
                        a.clamp($ty::ZERO, $ty::ONE),
                    ],
                    [
                        a.dot(b), a.length(), a.length_squared(), a.length_recip(),
                        a.distance(b), a.distance_squared(b),
                        a.element_sum(), a.min_element(), a.max_element(), $ty::from(a.to_array()).y,
                    ],
                    [a == b, a.is_finite(), a.is_nan()],
                    b.try_normalize(),
                )
            }
            let vector = |lanes: &[$scalar]| $ty::from_slice(&lanes[..$lanes]);
            same_as_host!(all, inputs::<$scalar, 9>().iter().map(|x| (vector(x), vector(&x[4..]), x[8])));
        }
    )*};
}

float_vectors! {
    vec2: Vec2 f32 2;
    vec3: Vec3 f32 3;
    vec4: Vec4 f32 4;
    dvec4: DVec4 f64 4;
}

#[test]
fn integer_vectors_and_conversions() {
    #[device]
    fn all((a, index): (IVec3, usize)) -> ([IVec3; 3], i32, UVec4, DVec2, IVec2) {
        let b = IVec3 { x: 2, ..IVec3::splat(-3) };
        let cell = (a.as_vec3() * 0.3).floor().as_ivec3();
        let unsigned = a.abs().as_uvec3().extend(7) % 5;
        ([a.cross(b), cell, 100 / a], a.dot(b) + a[index], unsigned, a.truncate().as_dvec2(), IVec2::new(a.z, 1))
    }
    let vectors = [IVec3::new(7, -8, 9), IVec3::new(1, 0, 1), IVec3::new(i32::MAX, 1, 1)];
    same_as_host!(all, crate::pairs(&vectors, &[2, 3]), InMacro);
}

macro_rules! transforms {
    ($($name:ident: $scalar:ident $quat:ident $mat2:ident $mat3:ident $mat4:ident
        $vec2:ident $vec3:ident $vec4:ident;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn quaternions() {
                #[device]
                fn all((p, q, v): ($quat, $quat, $vec3)) -> ([$quat; 8], [$scalar; 2], $vec3, $mat3) {
                    let mut chained = $quat::default();
                    chained *= p;
                    let straight = $quat::from_axis_angle(v, 0.0);
                    let all =
                        [p * q, chained, p + q * 2.0 - p, -p, p.inverse(), q.normalize(), straight, $quat::from_array(p.to_array())];
                    (all, [p.dot(q), p.length()], p * v, $mat3::from_quat(p))
                }
                let split =
                    |x: &[$scalar; 11]| ($quat::from_slice(x), $quat::from_slice(&x[4..]), $vec3::from_slice(&x[8..]));
                same_as_host!(all, inputs().iter().map(split));
            }

            #[test]
            fn matrices() {
                #[device]
                fn all((m, v): ($mat4, $vec4))
                    -> ([$mat4; 3], [$mat3; 2], $mat2, [$vec4; 2], [$vec3; 3], $vec2, [$scalar; 2]) {
                    let (p, three) =
                        (v.truncate(), $mat3::from_cols(m.x_axis.truncate(), m.col(1).truncate(), m.row(2).truncate()));
                    let two = $mat2::from_cols(p.truncate(), three.y_axis.truncate());
                    (
                        [m * m.transpose(), 2.0 * m - $mat4::from_diagonal(v),
                        $mat4::from_translation(p) + $mat4::default()],
                        [three.inverse(), three * three],
                        two * two.transpose(),
                        [m * v, m.mul_vec4(v)],
                        [m.transform_point3(p), m.transform_vector3(p), three * p],
                        two * p.truncate(),
                        [two.determinant(), three.determinant()],
                    )
                }
                same_as_host!(all, inputs::<$scalar, 20>().iter()
                    .map(|x| ($mat4::from_cols_slice(x), $vec4::from_slice(&x[16..]))));
            }
        }
    )*};
}

transforms! {
    single: f32 Quat Mat2 Mat3 Mat4 Vec2 Vec3 Vec4;
    double: f64 DQuat DMat2 DMat3 DMat4 DVec2 DVec3 DVec4;
}

#[test]
fn buffers_and_captures_hold_glam_types() {
    each_device(|queue| {
        let (turn, mut points) = (Quat::from_rotation_z(1.0), Buffer::from([Vec4::X, Vec4::new(1.0, 2.0, 3.0, 4.0)]));
        let expected = Vec::from_iter(points.to_vec()?.into_iter().map(|p| (turn * p.truncate().exp()).extend(p.w)));
        let kernel = lambda!(|item: Item| {
            let point = &mut points[item.id()];
            *point = (Quat::from_axis_angle(Vec3::Z, 0.5) * (turn * point.truncate().exp().powf(1.0))).extend(point.w);
        });
        queue.parallel_for(2, kernel)?;
        let turned = |p: Vec4| (Quat::from_rotation_z(0.5) * p.truncate()).extend(p.w);
        assert!(points.to_vec()?.into_iter().zip(expected).all(|(found, p)| found.abs_diff_eq(turned(p), 1e-4)));
        Ok(())
    });
}
