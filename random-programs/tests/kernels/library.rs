//! The device functions that random kernels call. Through them a kernel runs the library code that a user's would.

use sycl_rs::__private::{Callee, Quote, Signature, Twin};
use sycl_rs::prelude::*;
use sycl_rs::{AtomicNumber, Chunk, Fragment};

use crate::kernel::{self, CHUNK, Collective, Group, Id, LOCAL_ARRAY, Type};

/// Evaluates `$body` with `$T` as the Rust type of an integer [`Type`]. A `usize` is a `u64` on every device.
macro_rules! with_type {
    ($ty:expr, $T:ident => $body:expr) => {
        with_type!($ty, $T => $body, U8 u8 U16 u16 U32 u32 U64 u64 Usize u64 I8 i8 I32 i32 I64 i64)
    };
    ($ty:expr, $T:ident => $body:expr, $($variant:ident $rust:ident)*) => {
        match $ty {
            $($crate::kernel::Type::$variant => {
                type $T = $rust;
                $body
            })*
            other => unreachable!("the generator uses no {other} here"),
        }
    };
}
pub(crate) use with_type;

/// The types that atomics and collectives are built for. Each one takes rustc some seconds.
pub(crate) const ATOMIC_TYPES: [Type; 3] = [Type::U32, Type::I32, Type::U64];
pub(crate) const COLLECTIVE_TYPES: [Type; 3] = [Type::U8, Type::I32, Type::U64];

/// The callee that a twin names.
fn callee<A, Q: Quote, R, B>(_: impl Signature<A, Output = Twin<Q, R, B>>) -> Callee {
    Q::callee()
}

/// Defines a module of device functions with one list of generic parameters, and a `find` that takes their names.
macro_rules! functions {
    (mod $module:ident $generics:tt { $(fn $name:ident $params:tt -> $result:ty $body:block)* }) => {
        mod $module {
            use super::*;

            $(functions!(@define $generics $name $params $result $body);)*
            functions!(@find $generics $generics $($name)*);
        }
    };
    (@define [$($T:ident: [$($bound:tt)*]),*] $name:ident $params:tt $result:ty $body:block) => {
        #[device]
        #[allow(dead_code, clippy::extra_unused_type_parameters, reason = "only the twin is used")]
        fn $name<$($T: $($bound)*),*> $params -> $result $body
    };
    (@find [$($T:ident: [$($bound:tt)*]),*] $generics:tt $($name:ident)*) => {
        pub(super) fn find<$($T: $($bound)*),*>(name: &str) -> Callee {
            match name {
                $(stringify!($name) => functions!(@callee $generics $name),)*
                _ => unreachable!("there is no `{name}` here"),
            }
        }
    };
    (@callee [$($T:ident: [$($bound:tt)*]),*] $name:ident) => {
        callee($name::twin::<$($T),*>)
    };
}

functions! {
    mod items [] {
        fn local_id(item: NdItem<2>) -> usize { item.local_linear_id() }
        fn row(item: NdItem<2>) -> usize { item.local_id()[0] }
        fn column(item: NdItem<2>) -> usize { item.local_id()[1] }
        fn global_id(item: NdItem<2>) -> usize { item.global_linear_id() }
        fn group_id(item: NdItem<2>) -> usize { item.group_id()[1] }
        fn sub_group_id(item: NdItem<2>) -> usize { item.sub_group().group_id() as usize }
        fn lane(item: NdItem<2>) -> usize { item.sub_group().local_id() as usize }
        fn lanes(item: NdItem<2>) -> usize { item.sub_group().size() as usize }

        fn work_group(item: NdItem<2>) -> WorkGroup { item.group() }
        fn sub_group(item: NdItem<2>) -> SubGroup { item.sub_group() }
        fn chunk(item: NdItem<2>) -> Chunk<{ CHUNK as u32 }> { item.sub_group().chunk() }
        fn fragment(item: NdItem<2>, side: bool) -> Fragment { item.sub_group().split(side) }
    }
}

functions! {
    mod memory [T: [Integer]] {
        fn local_array(item: NdItem<2>) -> &'static mut [T; LOCAL_ARRAY] { item.local_array() }
        fn swap(first: &mut T, second: &mut T) -> () { std::mem::swap(first, second) }
    }
}

functions! {
    mod atomics [T: [AtomicNumber + Integer]] {
        fn load(cell: &mut T) -> T { Atomic::from_mut(cell).load() }
        fn exchange(cell: &mut T, x: T) -> T { Atomic::from_mut(cell).swap(x) }
        fn fetch_add(cell: &mut T, x: T) -> T { Atomic::from_mut(cell).fetch_add(x) }
        fn fetch_min(cell: &mut T, x: T) -> T { Atomic::from_mut(cell).fetch_min(x) }
        fn fetch_max(cell: &mut T, x: T) -> T { Atomic::from_mut(cell).fetch_max(x) }
        fn fetch_and(cell: &mut T, x: T) -> T { Atomic::from_mut(cell).fetch_and(x) }
        fn fetch_or(cell: &mut T, x: T) -> T { Atomic::from_mut(cell).fetch_or(x) }
        fn fetch_xor(cell: &mut T, x: T) -> T { Atomic::from_mut(cell).fetch_xor(x) }

        fn compare_exchange(cell: &mut T, current: T, new: T) -> T {
            let (Ok(old) | Err(old)) = Atomic::from_mut(cell).compare_exchange(current, new);
            old
        }

        fn fetch_mul(cell: &mut T, x: T) -> T {
            let cell = Atomic::from_mut(cell);
            let mut old = cell.load();
            while let Err(found) = cell.compare_exchange(old, Times.combine(old, x)) {
                old = found;
            }
            old
        }
    }
}

/// Defines a module with the collectives that every group has, and some more.
macro_rules! collectives {
    (mod $module:ident for $group:ty { $($more:tt)* }) => {
        functions! {
            mod $module [T: [Integer], O: [Operator<T>]] {
                fn barrier(group: $group) -> () { group.barrier() }
                fn any(group: $group, vote: bool) -> bool { group.any(vote) }
                fn all(group: $group, vote: bool) -> bool { group.all(vote) }
                fn reduce(group: $group, x: T, op: O) -> T { group.reduce(x, op) }
                fn inclusive_scan(group: $group, x: T, op: O) -> T { group.inclusive_scan(x, op) }
                fn exclusive_scan(group: $group, x: T, op: O) -> T { group.exclusive_scan(x, op) }
                $($more)*
            }
        }
    };
    (mod $module:ident for lanes of $group:ty) => {
        collectives! {
            mod $module for $group {
                fn ballot(group: $group, vote: bool) -> u64 { group.ballot(vote).bits() }
                fn shuffle(group: $group, x: T, lane: u32) -> T { group.shuffle(x, lane) }
                fn permute_xor(group: $group, x: T, mask: u32) -> T { group.permute_xor(x, mask) }
                fn shift_left(group: $group, x: T, n: u32) -> T { group.shift_left(x, n) }
                fn shift_right(group: $group, x: T, n: u32) -> T { group.shift_right(x, n) }
                fn rotate_left(group: $group, x: T, n: u32) -> T { group.rotate_left(x, n) }
                fn reverse(group: $group, x: T) -> T { group.reverse(x) }
            }
        }
    };
}

collectives! {
    mod work_groups for WorkGroup {
        fn broadcast(group: WorkGroup, x: T, from: usize) -> T { group.broadcast(x, from) }
    }
}
collectives!(mod sub_groups for lanes of SubGroup);
collectives!(mod chunks for lanes of Chunk<{ CHUNK as u32 }>);
collectives!(mod fragments for lanes of Fragment);

#[device]
struct First;

#[device]
impl<T: Integer> Operator<T> for First {
    fn identity(&self) -> T {
        T::ZERO
    }

    fn combine(&self, left: T, right: T) -> T {
        if left == T::ZERO { right } else { left }
    }
}

pub(crate) fn id(id: Id) -> Callee {
    items::find(id.name())
}

/// The function that takes the item, and for a fragment a condition, and gives the group.
pub(crate) fn group(group: &Group) -> Callee {
    items::find(match group {
        Group::Work => "work_group",
        Group::Sub => "sub_group",
        Group::Chunk => "chunk",
        Group::Fragment(_) => "fragment",
    })
}

pub(crate) fn local_array(ty: Type) -> Callee {
    with_type!(ty, T => memory::find::<T>("local_array"))
}

pub(crate) fn swap(ty: Type) -> Callee {
    with_type!(ty, T => memory::find::<T>("swap"))
}

pub(crate) fn atomic(op: kernel::Atomic, ty: Type) -> Callee {
    with_type!(ty, T => atomics::find::<T>(op.name()), U32 u32 I32 i32 U64 u64)
}

pub(crate) fn barrier(group: &Group) -> Callee {
    method::<u8, Plus>(group, "barrier")
}

/// `ty` is the type of the first operand.
pub(crate) fn collective(group: &Group, op: Collective, ty: Type) -> Callee {
    let name = op.name();
    if ty == Type::Bool {
        return method::<u8, Plus>(group, name);
    }
    with_type!(ty, T => match op.operator() {
        None | Some(kernel::Operator::Plus) => method::<T, Plus>(group, name),
        Some(kernel::Operator::Max) => method::<T, Max>(group, name),
        Some(kernel::Operator::First) => method::<T, First>(group, name),
    }, U8 u8 I32 i32 U64 u64)
}

fn method<T: Integer, O: Operator<T>>(group: &Group, name: &str) -> Callee {
    match group {
        Group::Work => work_groups::find::<T, O>(name),
        Group::Sub => sub_groups::find::<T, O>(name),
        Group::Chunk => chunks::find::<T, O>(name),
        Group::Fragment(_) => fragments::find::<T, O>(name),
    }
}
