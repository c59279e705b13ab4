//! Values that can cross between host and device.

use std::sync::Arc;

use sycl_rs_codegen::ir;
use sycl_rs_codegen::quote::{HostLayout, Shape, Variant, Witness};
use sycl_rs_codegen::types::{Ty, Type};

/// A type that can be an argument, a constant or a buffer's element.
///
/// These are the integers, `f32`, `f64` and `bool`; arrays, tuples, `Option`s, `Result`s and ranges of
/// such types; and [`#[device]`](macro@crate::device) structs and enums whose fields are all such types.
///
/// A buffer can start as zeros, and racing items can mix the fields of different values. So a `#[device]` type must
/// not rely for memory safety on a relation between its fields.
///
/// # Safety
/// Only `#[device]` may implement this.
#[doc(alias = "device_copyable")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent to a device",
    note = "use numbers, `bool`, arrays, tuples, or a #[device] struct or enum of yours whose fields are all such types",
    note = "write a struct of slices with its lifetime, as `Fields<'_>`, and give it #[device(from = &Host)]",
    note = "`Complex`, glam's types, `f16` and `bf16` need sycl-rs's features `num-complex`, `glam` and `half`"
)]
pub unsafe trait DeviceType: Sized + Send + 'static {
    #[doc(hidden)]
    const __LEAVES: usize;

    /// The type as a device holds it. If the description is plain, values are copied byte for byte.
    #[doc(hidden)]
    fn __describe() -> Ty;

    /// Appends exactly `__LEAVES` leaves.
    #[doc(hidden)]
    fn __flatten(value: &Self, leaves: &mut Vec<u64>);

    /// Makes a valid value from any `__LEAVES` leaves.
    #[doc(hidden)]
    fn __assemble(leaves: &[u64]) -> Self;
}

/// Assembles a value from the first of `leaves`, and moves past them.
pub fn take<T: DeviceType>(leaves: &mut &[u64]) -> T {
    T::__assemble(leaves.split_off(..T::__LEAVES).expect("there are leaves enough"))
}

/// The leaves of a struct or an enum: the variant's index, if there are several, and then all `N` variants' fields.
pub struct VariantLeaves<const N: usize> {
    starts: [usize; N],
    /// The number of leaves.
    pub total: usize,
}

impl<const N: usize> VariantLeaves<N> {
    /// Takes the number of leaves in each variant's fields.
    pub const fn new(sizes: [usize; N]) -> Self {
        let (mut starts, mut total, mut variant) = ([0; N], (N > 1) as usize, 0);
        while variant < N {
            starts[variant] = total;
            total += sizes[variant];
            variant += 1;
        }
        Self { starts, total }
    }

    /// Appends a value's leaves. `append_fields` appends those of its own variant, and the others are zeros.
    #[inline]
    pub fn flatten(&self, variant: usize, leaves: &mut Vec<u64>, append_fields: impl FnOnce(&mut Vec<u64>)) {
        let start = leaves.len();
        leaves.extend((N > 1).then_some(variant as u64));
        leaves.resize(start + self.starts[variant], 0);
        append_fields(leaves);
        leaves.resize(start + self.total, 0);
    }

    /// A value's variant, and its leaves from that variant's fields on. An index past the last variant means the last,
    /// as it does on a device.
    #[inline]
    pub fn fields<'a>(&self, leaves: &'a [u64]) -> (usize, &'a [u64]) {
        let variant = if N > 1 { (leaves[0] as usize).min(N - 1) } else { 0 };
        (variant, &leaves[self.starts[variant]..])
    }
}

/// A struct or an enum that device code can build.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be built in device code",
    note = "if the type is yours, put #[device] on its definition",
    note = "another crate's type cannot be marked; use a tuple, an array or a type of your own in its place"
)]
pub trait Aggregate {
    /// Whether this is a standard type such as `Option`, which needs `Drop` only for the sake of what it holds.
    const IS_STANDARD: bool;

    /// The type's variants and fields.
    fn shape() -> Shape;

    /// The index of a value's variant there.
    fn __variant(&self) -> usize;
}

/// Takes the offset and size of each field.
pub fn host_layout<T>(fields: &[(usize, usize)]) -> Option<HostLayout> {
    Some(HostLayout { size: size_of::<T>(), align: align_of::<T>(), fields: fields.to_vec() })
}

/// Describes a struct or an enum, given the types of each variant's fields.
pub fn record<T: Aggregate>(variants: Vec<Vec<Ty>>) -> Ty {
    const { assert!(!std::mem::needs_drop::<T>(), "a type that needs `Drop` cannot be sent to a device") };
    Type::record(Some(Arc::new(T::shape())), variants)
}

/// The name, the discriminant and the fields of a variant, as a constant. rustc takes a table of those in linear time,
/// unlike code that builds each variant.
type ListedVariant = (&'static str, i128, &'static [(&'static str, fn() -> Witness)]);

/// The variants of a [`Shape`].
pub fn list_variants(table: &[ListedVariant]) -> Vec<Variant> {
    let variant = |&(name, discriminant, fields): &ListedVariant| Variant {
        name,
        discriminant,
        fields: fields.iter().map(|&(name, witness)| (name, witness())).collect(),
    };
    table.iter().map(variant).collect()
}

/// The argument of [`record`].
pub fn list_fields(table: &[&[fn() -> Ty]]) -> Vec<Vec<Ty>> {
    table.iter().map(|fields| fields.iter().map(|describe| describe()).collect()).collect()
}

/// A type that a device holds as one scalar: a number, a `bool`, or an `f16` or a `bf16` as its bits.
pub trait Leaf: DeviceType + Copy {
    #[doc(hidden)]
    const SCALAR: ir::Scalar;

    /// The value's bits, extended with zeros.
    #[doc(hidden)]
    fn __leaf(value: Self) -> u64;
}

/// A primitive number or a `bool`, on which the compiler's instructions compute.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a type that device code can compute with",
    note = "there are the integers to 64 bits, `f32`, `f64` and `bool`"
)]
pub trait Scalar: Leaf {}

macro_rules! scalars {
    ($($ty:ty: $scalar:ident, |$value:ident| $leaf:expr, |$bits:ident| $read:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Scalar for $ty {}

        #[diagnostic::do_not_recommend]
        impl Leaf for $ty {
            const SCALAR: ir::Scalar = ir::Scalar::$scalar;

            #[inline]
            fn __leaf($value: Self) -> u64 {
                $leaf
            }
        }

        // SAFETY: the description is the scalar of the same size, and says that only `bool` is not plain.
        #[diagnostic::do_not_recommend]
        unsafe impl DeviceType for $ty {
            const __LEAVES: usize = 1;

            fn __describe() -> Ty {
                Type::scalar(Self::SCALAR)
            }

            #[inline]
            fn __flatten(value: &Self, leaves: &mut Vec<u64>) {
                leaves.push(Self::__leaf(*value));
            }

            #[inline]
            fn __assemble(leaves: &[u64]) -> Self {
                let $bits = leaves[0];
                $read
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty: $scalar:ident),*) => {
        scalars! { $($ty: $scalar, |n| n as u64 & u64::MAX >> (64 - <$ty>::BITS), |bits| bits as $ty;)* }
    };
}

integers!(i8: I8, i16: I16, i32: I32, i64: I64, isize: I64, u8: U8, u16: U16, u32: U32, u64: U64, usize: U64);
scalars! {
    f32: F32, |x| x.to_bits().into(), |bits| f32::from_bits(bits as u32);
    f64: F64, |x| x.to_bits(), |bits| f64::from_bits(bits);
    bool: Bool, |flag| flag.into(), |bits| bits != 0;
}

// SAFETY: an array is plain if its elements are.
#[diagnostic::do_not_recommend]
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    const __LEAVES: usize = N * T::__LEAVES;

    fn __describe() -> Ty {
        Type::array(T::__describe(), N as u64)
    }

    fn __flatten(value: &Self, leaves: &mut Vec<u64>) {
        value.iter().for_each(|element| T::__flatten(element, leaves));
    }

    fn __assemble(mut leaves: &[u64]) -> Self {
        std::array::from_fn(|_| take(&mut leaves))
    }
}

/// Calls a macro for each length of tuple, with a type parameter and an index for each field.
macro_rules! for_each_tuple {
    ($apply:ident) => {
        $apply!();
        $apply!(A 0);
        $apply!(A 0 B 1);
        $apply!(A 0 B 1 C 2);
        $apply!(A 0 B 1 C 2 D 3);
        $apply!(A 0 B 1 C 2 D 3 E 4);
        $apply!(A 0 B 1 C 2 D 3 E 4 F 5);
        $apply!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
        $apply!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
        $apply!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8);
        $apply!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);
        $apply!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10);
        $apply!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
}
pub(crate) use for_each_tuple;

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        // SAFETY: a tuple is never described as plain.
        #[diagnostic::do_not_recommend]
        #[allow(unused, clippy::unused_unit, reason = "`()` has no fields")]
        unsafe impl<$($name: DeviceType),*> DeviceType for ($($name,)*) {
            const __LEAVES: usize = 0 $(+ $name::__LEAVES)*;

            fn __describe() -> Ty {
                Type::tuple(vec![$($name::__describe()),*])
            }

            fn __flatten(value: &Self, leaves: &mut Vec<u64>) {
                $($name::__flatten(&value.$index, leaves);)*
            }

            fn __assemble(mut leaves: &[u64]) -> Self {
                ($(take::<$name>(&mut leaves),)*)
            }
        }
    };
}
for_each_tuple!(tuple);
