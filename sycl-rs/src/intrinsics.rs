//! The compiler's primitives, on which the rest of the device library is written.
//!
//! The attribute says what each is in device code. Its body is what it does on the host, where the library's safe
//! functions on numbers and atomics can be called too. The others need an item, and the host cannot make one.

use std::cell::Cell;

use sycl_rs_codegen::ir::{
    self, Approximation, AsyncOp, AtomicOp, BinaryOp, Fence, Id, MatrixOp, Op, Scope, Shuffle, UnaryOp,
};
use sycl_rs_codegen::quote::Intrinsic::{self, Inst};
use sycl_rs_macros::intrinsic;

use crate::host::data::{Leaf, Scalar};
use crate::host::function::Callable;
use crate::matrix::{Element, Share};
use crate::{Atomic, DeviceType};

#[cfg_attr(not(debug_assertions), inline(always))]
fn compute<T: Leaf, R: Leaf>(op: Op, operands: &[T]) -> R {
    let leaves = std::array::from_fn(|index| operands.get(index).map_or(0, |&operand| T::__leaf(operand)));
    R::__assemble(&[ir::evaluate(op, T::SCALAR, leaves).expect("the library passes valid operands")])
}

macro_rules! arithmetic {
    ($($name:ident($($operand:ident),*) -> $result:ty = $op:expr;)*) => {$(
        #[intrinsic(Inst($op))]
        #[allow(dead_code, reason = "some are used only by standard twins, which have no host code")]
        pub(crate) fn $name<T: Scalar>($($operand: T),*) -> $result {
            compute($op, &[$($operand),*])
        }
    )*};
}

arithmetic! {
    add(x, y) -> T = Op::Binary(BinaryOp::Add);
    sub(x, y) -> T = Op::Binary(BinaryOp::Sub);
    mul(x, y) -> T = Op::Binary(BinaryOp::Mul);
    div(x, y) -> T = Op::Binary(BinaryOp::Div);
    rem(x, y) -> T = Op::Binary(BinaryOp::Rem);
    min(x, y) -> T = Op::Binary(BinaryOp::Min);
    max(x, y) -> T = Op::Binary(BinaryOp::Max);
    add_overflows(x, y) -> bool = Op::Overflows(BinaryOp::Add);
    sub_overflows(x, y) -> bool = Op::Overflows(BinaryOp::Sub);
    mul_overflows(x, y) -> bool = Op::Overflows(BinaryOp::Mul);
    count_ones(x) -> T = Op::Unary(UnaryOp::CountOnes);
    leading_zeros(x) -> T = Op::Unary(UnaryOp::LeadingZeros);
    trailing_zeros(x) -> T = Op::Unary(UnaryOp::TrailingZeros);
    abs(x) -> T = Op::Unary(UnaryOp::Abs);
    sqrt(x) -> T = Op::Unary(UnaryOp::Sqrt);
    floor(x) -> T = Op::Unary(UnaryOp::Floor);
    ceil(x) -> T = Op::Unary(UnaryOp::Ceil);
    trunc(x) -> T = Op::Unary(UnaryOp::Trunc);
    round_ties_even(x) -> T = Op::Unary(UnaryOp::RoundTiesEven);
    mul_add(x, y, z) -> T = Op::MulAdd;
    from_half(bits) -> f32 = Op::FromHalf;
    to_half(x) -> u16 = Op::ToHalf;
    from_bfloat(bits) -> f32 = Op::FromBfloat;
    to_bfloat(x) -> u16 = Op::ToBfloat;
    approximate_recip(x) -> T = Op::Approximate(Approximation::Recip);
    approximate_sqrt(x) -> T = Op::Approximate(Approximation::Sqrt);
    approximate_rsqrt(x) -> T = Op::Approximate(Approximation::Rsqrt);
    approximate_exp2(x) -> T = Op::Approximate(Approximation::Exp2);
    approximate_log2(x) -> T = Op::Approximate(Approximation::Log2);
    approximate_sin(x) -> T = Op::Approximate(Approximation::Sin);
    approximate_cos(x) -> T = Op::Approximate(Approximation::Cos);
}

/// The condition, with the hint that it nearly always holds.
#[intrinsic(Inst(Op::Expect(true)))]
pub(crate) fn likely(condition: bool) -> bool {
    condition
}

/// The condition, with the hint that it hardly ever holds.
#[intrinsic(Inst(Op::Expect(false)))]
pub(crate) fn unlikely(condition: bool) -> bool {
    condition
}

/// The call that `#[unroll]` is rewritten to.
#[intrinsic(Intrinsic::Unroll(ROUNDS))]
pub fn unroll<const ROUNDS: usize>() {}

/// The position of a value's variant when the variants are sorted by their discriminants. Only derives call this.
#[intrinsic(Intrinsic::VariantRank)]
pub fn variant_rank<T>(_: &T) -> u32 {
    unreachable!("the host has derives of its own")
}

/// `x as R`
#[intrinsic(Inst(Op::Convert(R::SCALAR)))]
pub(crate) fn convert<T: Scalar, R: Scalar>(x: T) -> R {
    compute(Op::Convert(R::SCALAR), &[x])
}

/// Reinterprets the bits of `x`. Both types must have the same size.
#[intrinsic(Inst(Op::Bitcast(R::SCALAR)))]
pub(crate) fn bitcast<T: Leaf, R: Leaf>(x: T) -> R {
    compute(Op::Bitcast(R::SCALAR), &[x])
}

#[intrinsic(Intrinsic::Same)]
pub(crate) fn as_atomic<T>(value: &mut T) -> &Atomic<T> {
    // SAFETY: `Atomic<T>` is a transparent wrapper of `Cell<T>`.
    unsafe { &*std::ptr::from_ref(Cell::from_mut(value)).cast() }
}

#[intrinsic(Inst(Op::AtomicLoad(T::SCALAR)))]
pub(crate) fn atomic_load<T: Leaf>(atomic: &Atomic<T>) -> T {
    atomic.0.get()
}

#[intrinsic(Inst(Op::AtomicStore))]
pub(crate) fn atomic_store<T: Leaf>(atomic: &Atomic<T>, value: T) {
    atomic.0.set(value);
}

#[intrinsic(Inst(Op::Atomic(AtomicOp::Swap)))]
pub(crate) fn atomic_swap<T: Leaf>(atomic: &Atomic<T>, value: T) -> T {
    atomic.0.replace(value)
}

/// `Bits` is the unsigned integer of `T`'s size.
#[intrinsic(Inst(Op::CompareExchange))]
pub(crate) fn atomic_compare_exchange<T: Leaf, Bits: Scalar>(atomic: &Atomic<T>, expected: Bits, new: Bits) -> Bits {
    let old = atomic.0.get();
    if T::__leaf(old) == Bits::__leaf(expected) {
        atomic.0.set(bitcast(new));
    }
    bitcast(old)
}

/// These updates and [`atomic_swap`] take only numbers of 32 or 64 bits.
macro_rules! atomic_updates {
    ($($name:ident = $op:ident;)*) => {$(
        #[intrinsic(Inst(Op::Atomic(AtomicOp::Fetch(BinaryOp::$op))))]
        pub(crate) fn $name<T: Leaf>(atomic: &Atomic<T>, value: T) -> T {
            atomic.0.replace(compute(Op::Binary(BinaryOp::$op), &[atomic.0.get(), value]))
        }
    )*};
}

atomic_updates! {
    atomic_add = Add;
    atomic_min = Min;
    atomic_max = Max;
    atomic_and = And;
    atomic_or = Or;
    atomic_xor = Xor;
}

/// An atomic on the host belongs to one thread, so there is nothing to order.
#[intrinsic(Inst(Op::Fence(Fence { is_sequential: SEQUENTIAL, is_device_wide: DEVICE_WIDE })))]
pub(crate) fn fence<const SEQUENTIAL: bool, const DEVICE_WIDE: bool>() {}

#[intrinsic(Intrinsic::Backends)]
pub(crate) fn backends() -> u64 {
    0
}

#[intrinsic(Intrinsic::Aspects)]
pub(crate) fn aspects() -> u64 {
    0
}

macro_rules! device_only {
    ($($(#[$doc:meta])* $name:ident $([$($generics:tt)*])? ($($param:ty),*) $(-> $result:ty)?
        = $primitive:expr;)*) => {$(
        $(#[$doc])*
        #[intrinsic($primitive)]
        #[allow(dead_code, reason = "some are used only by standard twins, which have no host code")]
        pub(crate) fn $name $(<$($generics)*>)? ($(_: $param),*) $(-> $result)? {
            unreachable!("this is reached only through an item, and only devices have those")
        }
    )*};
}

device_only! {
    /// Turns a standard type with private fields into its stand-in or back, or makes a type that holds nothing.
    same[T, R](T) -> R = Intrinsic::Same;
    call[A, R](Callable<A, R>, A) -> R = Intrinsic::Call;
    /// Lets an item go on after a panic in the closure, for inline PTX that cannot do without any item.
    contain[F: FnOnce()](F) = Intrinsic::Contain;
    map_words[T, F: FnMut(usize, u32) -> u32](T, F) -> T = Intrinsic::MapWords;
    len[T](&[T]) -> usize = Intrinsic::Len;
    /// Takes a reference to a slice, a start and a length. It checks nothing.
    sub_slice[S](S, usize, usize) -> S = Intrinsic::SubSlice;
    chunks[T, const N: usize](&[T]) -> &[[T; N]] = Intrinsic::Chunks(N);
    repeat[T, const N: usize](T) -> [T; N] = Intrinsic::Repeat(N);

    /// A value whose leaves are all zero, which for an enum is its first variant.
    zeroed[T: DeviceType]() -> T = Intrinsic::Zeroed(T::__describe);
    #[allow(clippy::extra_unused_type_parameters, reason = "the intrinsic names the type")]
    is_plain[T: DeviceType]() -> bool = Intrinsic::IsPlain(T::__describe);
    transmute[T, R: DeviceType](T) -> R = Intrinsic::Transmute(R::__describe);

    /// Takes an index and a length, and gives the index. A reduction that calls this exactly once for each index below
    /// the length, before it reads that element, can be fused with the kernels that write the elements.
    visit(usize, usize) -> usize = Inst(Op::Visit(2));
    global_id(usize) -> usize = Intrinsic::GlobalId;
    global_range(usize) -> usize = Intrinsic::GlobalRange;
    group_id(usize) -> usize = Intrinsic::GroupId;
    local_id(usize) -> usize = Intrinsic::LocalId;
    local_range(usize) -> usize = Intrinsic::LocalRange;
    local_linear_id() -> u32 = Inst(Op::Id(Id::Local));
    sub_group_id() -> u32 = Inst(Op::Id(Id::SubGroup));
    lane() -> u32 = Inst(Op::Id(Id::Lane));
    width() -> u32 = Intrinsic::Width;

    local['a, T: DeviceType]() -> &'a mut T = Intrinsic::Local(T::__describe);
    /// New local memory with one element for each sub-group.
    scratch['a, T: DeviceType]() -> &'a mut [T] = Intrinsic::Scratch(T::__describe);

    can_copy_piece[T](&T, &T) -> bool = Inst(Op::Async(AsyncOp::CanCopy));
    copy_piece[T](&mut T, &T) = Inst(Op::Async(AsyncOp::Copy));
    wait_for_pieces() = Inst(Op::Async(AsyncOp::Wait));

    work_group_barrier() = Inst(Op::Barrier(Scope::WorkGroup));
    sub_group_barrier() = Inst(Op::Barrier(Scope::SubGroup));
    /// A work-group barrier that fills a scratch slice with whether each sub-group has an item here.
    presence_barrier(&mut [bool]) = Inst(Op::PresenceBarrier);
    work_group_any(bool) -> bool = Inst(Op::Any(Scope::WorkGroup));
    /// Whether any item of the work-group is absent. The compiler can often tell.
    any_absent() -> bool = Inst(Op::AnyAbsent);
    sub_group_any(bool) -> bool = Inst(Op::Any(Scope::SubGroup));
    ballot(bool) -> u64 = Inst(Op::Ballot);
    shuffle[T: DeviceType](T, u32) -> T = Intrinsic::Shuffle(Shuffle::Index);
    shuffle_xor[T: DeviceType](T, u32) -> T = Intrinsic::Shuffle(Shuffle::Xor);
    shuffle_down[T: DeviceType](T, u32) -> T = Intrinsic::Shuffle(Shuffle::Down);
    shuffle_up[T: DeviceType](T, u32) -> T = Intrinsic::Shuffle(Shuffle::Up);

    /// Takes the factors and the sums. The type has to have a matrix unit.
    matrix_mul_add[T: Element](Share<T>, Share<T>, Share<T::Sum>) -> Share<T::Sum>
        = Intrinsic::Matrix(MatrixOp::MulAdd(T::__TYPE));
    can_load_matrix[T](&T) -> bool = Inst(Op::Matrix(MatrixOp::CanLoad));
    load_matrix[T, const TRANSPOSED: bool](&T) -> Share<u16>
        = Intrinsic::Matrix(if TRANSPOSED { MatrixOp::LoadTransposed } else { MatrixOp::Load });
}
