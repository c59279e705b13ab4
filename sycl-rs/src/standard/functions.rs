//! Free functions, each in a module with the name of its own.

pub mod array {
    use sycl_rs_macros::standard;

    use crate::intrinsics::repeat;

    #[standard]
    pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut element: F) -> [T; N] {
        // Lowering learns the elements' type from the first.
        const { assert!(N > 0, "device code cannot build an empty array from a function") };
        let mut array: [T; N] = repeat(element(0));
        for index in 1..N {
            array[index] = element(index);
        }
        array
    }
}

pub mod cmp {
    use std::cmp::Ordering;

    use sycl_rs_macros::standard;

    #[standard]
    pub fn min<T: Ord>(a: T, b: T) -> T {
        Ord::min(a, b)
    }

    #[standard]
    pub fn max<T: Ord>(a: T, b: T) -> T {
        Ord::max(a, b)
    }

    #[standard]
    pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
        if compare(&a, &b).is_gt() { b } else { a }
    }

    #[standard]
    pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
        if compare(&a, &b).is_gt() { a } else { b }
    }

    #[standard]
    pub fn min_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
        if key(&b) < key(&a) { b } else { a }
    }

    #[standard]
    pub fn max_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
        if key(&b) < key(&a) { a } else { b }
    }
}

pub mod iter {
    use std::iter::{FromFn, Once, Repeat, RepeatN, Successors, Zip};

    use sycl_rs_macros::standard;

    use crate::standard::stand_in::whole;

    #[standard]
    pub fn once<T>(item: T) -> Once<T> {
        whole((Some(item),))
    }

    #[standard]
    pub fn repeat<T: Clone>(item: T) -> Repeat<T> {
        whole((item,))
    }

    #[standard]
    pub fn repeat_n<T: Clone>(item: T, count: usize) -> RepeatN<T> {
        whole((item, count))
    }

    #[standard]
    pub fn from_fn<T, F: FnMut() -> Option<T>>(next: F) -> FromFn<F> {
        whole((next,))
    }

    #[standard]
    pub fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, successor: F) -> Successors<T, F> {
        whole((first, successor))
    }

    #[standard]
    pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
        IntoIterator::into_iter(a).zip(b)
    }
}

pub mod mem {
    use sycl_rs_macros::standard;

    #[standard]
    pub fn swap<T>(a: &mut T, b: &mut T) {
        (*a, *b) = (*b, *a);
    }

    #[standard]
    pub fn replace<T>(place: &mut T, new: T) -> T {
        let old = *place;
        *place = new;
        old
    }

    #[standard]
    pub fn take<T: Default>(place: &mut T) -> T {
        replace(place, T::default())
    }

    #[standard]
    pub fn drop<T>(_: T) {}

    /// The host's answer, even where a device holds the type differently.
    #[standard]
    pub fn size_of<T>() -> usize {
        const { std::mem::size_of::<T>() }
    }

    #[standard]
    pub fn align_of<T>() -> usize {
        const { std::mem::align_of::<T>() }
    }
}

pub mod intrinsics {
    use sycl_rs_macros::standard;

    use crate::DeviceType;

    #[standard]
    pub fn transmute<T, R: DeviceType>(value: T) -> R {
        crate::intrinsics::transmute(value)
    }
}

/// The methods of the operators' traits, for a call or a value such as `Add::add`.
pub mod ops {
    use std::ops;

    use sycl_rs_macros::standard;

    macro_rules! binary {
        ($($name:ident $tag:ident $operator:tt, $update:ident $assign:ident $updater:tt;)*) => {$(
            #[standard]
            #[inherit_overflow_checks]
            pub fn $name<L: ops::$tag<R>, R>(left: L, right: R) -> L::Output {
                left $operator right
            }

            #[standard]
            #[inherit_overflow_checks]
            pub fn $update<L: ops::$assign<R>, R>(left: &mut L, right: R) {
                *left $updater right;
            }
        )*};
    }

    binary! {
        add Add +, add_assign AddAssign +=;
        sub Sub -, sub_assign SubAssign -=;
        mul Mul *, mul_assign MulAssign *=;
        div Div /, div_assign DivAssign /=;
        rem Rem %, rem_assign RemAssign %=;
        bitand BitAnd &, bitand_assign BitAndAssign &=;
        bitor BitOr |, bitor_assign BitOrAssign |=;
        bitxor BitXor ^, bitxor_assign BitXorAssign ^=;
        shl Shl <<, shl_assign ShlAssign <<=;
        shr Shr >>, shr_assign ShrAssign >>=;
    }

    macro_rules! comparisons {
        ($($name:ident $tag:ident $operator:tt;)*) => {$(
            #[standard]
            pub fn $name<L: $tag<R> + ?Sized, R: ?Sized>(left: &L, right: &R) -> bool {
                *left $operator *right
            }
        )*};
    }

    comparisons! {
        eq PartialEq ==;
        ne PartialEq !=;
        lt PartialOrd <;
        le PartialOrd <=;
        gt PartialOrd >;
        ge PartialOrd >=;
    }

    #[standard]
    #[inherit_overflow_checks]
    pub fn neg<T: ops::Neg>(operand: T) -> T::Output {
        -operand
    }

    #[standard]
    pub fn not<T: ops::Not>(operand: T) -> T::Output {
        !operand
    }
}
