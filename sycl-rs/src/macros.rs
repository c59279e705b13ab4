//! The macros, with their documentation.

use sycl_rs_codegen::types::Ty;

use crate::DeviceType;

/// Makes a function, impl, trait, struct or enum usable in kernels, and leaves it usable on the host.
///
/// ```
/// use sycl_rs::prelude::*;
///
/// #[device]
/// #[derive(Clone, Copy, PartialEq, Debug)]
/// struct Point {
///     x: f32,
///     y: f32,
/// }
///
/// #[device]
/// impl Point {
///     fn norm(self) -> f32 {
///         (self.x * self.x + self.y * self.y).sqrt()
///     }
/// }
///
/// let points = Buffer::from([Point { x: 3.0, y: 4.0 }]);
/// let mut norms = Buffer::<f32>::zeroed(1);
/// Queue::new()?.single_task(lambda!(|| norms[0] = points[0].norm()))?;
/// assert_eq!(norms.to_vec()?, [Point { x: 3.0, y: 4.0 }.norm()]);
/// # Ok::<(), sycl_rs::Error>(())
/// ```
///
/// On a type it goes above `#[derive]`, so that derived `Clone`, `Default` and comparisons work in kernels. Every impl
/// of a `#[device]` trait has to be marked too. A trait that slices implement needs `#[device(unsized)]`, and can then
/// not be used as `dyn` on the host.
///
/// On a struct that holds slices, `#[device(from = &Host)]` or `#[device(from = &mut Host)]` makes it a
/// [`Bundle`](crate::Bundle): one parameter of a kernel, filled from the fields of a struct of buffers.
///
/// # Generic host code
/// `#[device(bounds)]` leaves a function or an impl on the host, and lets the kernels that it launches use the standard
/// traits among the bounds of its named parameters. [`Real`](crate::Real), [`Integer`](crate::Integer),
/// [`Number`](crate::Number) and your own `#[device]` traits need no such mark.
///
/// ```
/// use sycl_rs::prelude::*;
///
/// #[device(bounds)]
/// fn mean<T: DeviceType + Copy + Into<f64>>(queue: &Queue, x: &Buffer<T>) -> sycl_rs::Result<f64> {
///     Ok(queue.transform_reduce(x, Plus, function!(|x: T| -> f64 { x.into() }))? / x.len() as f64)
/// }
///
/// assert_eq!(mean(&Queue::new()?, &Buffer::from([1_u8, 2]))?, 1.5);
/// # Ok::<(), sycl_rs::Error>(())
/// ```
#[doc(alias = "SYCL_EXTERNAL", alias = "__device__")]
pub use sycl_rs_macros::device;

/// Turns a function into one that binds a launch's arguments, and returns a [`Kernel`](crate::Kernel).
///
/// The first parameter is an [`Item`](crate::Item) or an [`NdItem`](crate::NdItem), and is left out on the host. A
/// kernel with neither is a single task.
///
/// | parameter | argument on the host | meaning |
/// |---|---|---|
/// | `T` | `T` | each item has a copy |
/// | `#[specialize] x: T` | `T` | a constant: the kernel is compiled for each value, and the last 64 versions are kept |
/// | `#[variable] x: T` | [`&Variable<T>`](crate::Variable) | a value that can change between the replays of a graph |
/// | `&[T]` | `&Buffer<T>` | read |
/// | `&mut [T]` | `&mut Buffer<T>` | read and written, and shared by all items |
/// | `&[Atomic<T>]` | `&mut Buffer<T>` | updated atomically |
/// | `&[Reducer<T, Op>]` | `&mut Buffer<T>` | values are combined into it |
/// | `#[reset] x: &[Reducer<T, Op>]` | `&mut Buffer<T>` | the same, starting from the operator's identity |
/// | `&Atomic<T>`, `&Reducer<T, Op>` | `&mut Buffer<T>` of one element | that element |
/// | [`Callable<A, R>`](crate::Callable) | `&function!(..)` | a closure |
/// | `&mut [T]`, `&[Atomic<T>]` | `&mut Local::new(len)` | work-group memory |
/// | [`View<'_, T, D>`](crate::View), [`ViewMut<'_, T, D>`](crate::ViewMut) | `&Grid`, `&mut Grid` | a buffer in `D` dimensions |
/// | `Option<&[T]>`, `[&[T]; N]`, `Fields<'_>` | `Some(&buffer)`, `&buffers`, `&mut host` | a [`Bundle`](crate::Bundle) of slices |
///
/// | option | effect |
/// |---|---|
/// | `sub_group_size = N` | requires sub-groups of `N` lanes |
/// | `work_group_size = N` | requires work-groups of `N` items, or with `[A, B]` of that shape |
/// | `contract` | allows a multiplication and an addition to be fused |
/// | `fast_math` | also allows float arithmetic to be reordered and approximated |
///
/// ```
/// use sycl_rs::prelude::*;
///
/// #[kernel(contract)]
/// fn dot(item: NdItem, x: &[f64], y: &[f64], sum: &[Atomic<f64>]) {
///     let i = item.global_id();
///     if i >= x.len() {
///         return;
///     }
///     let part = item.group().reduce(x[i] * y[i], Plus);
///     if item.group().is_leader() {
///         sum[0].fetch_add(part);
///     }
/// }
///
/// let (x, mut sum) = (Buffer::from(vec![2.0; 100]), Buffer::zeroed(1));
/// Queue::new()?.parallel_for(NdRange::covering(x.len(), 64), dot(&x, &x, &mut sum))?;
/// assert_eq!(sum.to_vec()?, [400.0]);
/// # Ok::<(), sycl_rs::Error>(())
/// ```
#[doc(
    alias = "__global__",
    alias = "reqd_sub_group_size",
    alias = "reqd_work_group_size",
    alias = "specialization_constant"
)]
pub use sycl_rs_macros::kernel;

/// Turns a closure into a [`Kernel`](crate::Kernel). The options of [`#[kernel]`](kernel) may come before it.
///
/// In the closure a captured [`Buffer`](crate::Buffer) is a slice, which is mutable if the closure assigns to it,
/// borrows it with `&mut`, or calls a `&mut self` method on an element. A [`Local`](crate::Local) is a mutable slice,
/// and [`Atomics`](crate::Atomics) are a slice of [`Atomic`](crate::Atomic). A [`Variable`](crate::Variable) is its
/// value, and a [`Grid`](crate::Grid) is a view. An array, a `Vec` or an `Option` of buffers holds slices in their place.
/// Other captures are copied. A path such as `self.dt` captures only that field.
///
/// ```
/// use sycl_rs::prelude::*;
///
/// let (digits, mut counts) = (Buffer::from([3_u8, 1, 4, 1, 5]), Buffer::<u32>::zeroed(6));
/// let bins = counts.atomic();
/// Queue::new()?.parallel_for(digits.len(), lambda!(|item: Item| {
///     bins[digits[item.id()] as usize].fetch_add(1);
/// }))?;
/// assert_eq!(counts.to_vec()?, [0, 2, 0, 1, 1, 1]);
/// # Ok::<(), sycl_rs::Error>(())
/// ```
pub use sycl_rs_macros::lambda;

/// Turns a closure of one typed parameter into a [`Function`](crate::Function), for a kernel or an algorithm such as
/// [`Queue::transform`](crate::Queue::transform) to call.
///
/// It captures as [`lambda!`] does. The options `contract` and `fast_math` may come before it, and then hold for
/// the algorithm's whole kernel, with its operator.
pub use sycl_rs_macros::function;

/// Declares `unsafe` device functions whose bodies are PTX.
///
/// As in CUDA's `asm`, `%0`, `%1` and so on are the operands: first the numbers in the result, and then those in the
/// arguments, in order. They take 16, 32 or 64 bits, and a reference is a generic address. The code is never moved past
/// an access to memory, or removed.
///
/// A kernel that reaches such a function is refused by other devices, and a call on the host panics. Use
/// [`this_device`](crate::this_device) to stay portable:
///
/// ```
/// use sycl_rs::prelude::*;
/// use sycl_rs::this_device;
///
/// sycl_rs::inline_ptx! {
///     /// The position of the highest bit that is set.
///     unsafe fn highest_bit(x: u32) -> u32 = "bfind.u32 %0, %1;";
/// }
///
/// #[device]
/// fn log2(x: u32) -> u32 {
///     // SAFETY: the instruction only computes.
///     if this_device::is(Backend::Cuda) { unsafe { highest_bit(x) } } else { x.ilog2() }
/// }
///
/// let mut x = Buffer::from([1000]);
/// Queue::new()?.single_task(lambda!(|| x[0] = log2(x[0])))?;
/// assert_eq!(x.to_vec()?, [9]);
/// # Ok::<(), sycl_rs::Error>(())
/// ```
///
/// # Safety
/// The code must keep Rust's rules for the memory that it accesses, and must give valid values. It is not told of
/// absent items: an instruction that involves other lanes needs all of those to reach it.
#[doc(alias = "asm")]
#[macro_export]
macro_rules! inline_ptx {
    ($($(#[$attribute:meta])* $visibility:vis unsafe fn $name:ident($($param:ident: $ty:ty),* $(,)?)
        $(-> $result:ty)? = $code:expr;)*) => {$(
        $(#[$attribute])*
        #[$crate::__private::intrinsic($crate::__private::Intrinsic::Ptx(
            $code,
            <($($result,)?) as $crate::__private::PtxResult>::DESCRIBE,
        ))]
        #[allow(unused_variables)]
        $visibility unsafe fn $name($($param: $ty),*) $(-> $result)? {
            ::core::panic!("inline PTX cannot run on the host")
        }
    )*};
}

/// A result that is left out, or one in a tuple of its own.
pub trait PtxResult {
    /// Its type.
    const DESCRIBE: fn() -> Ty;
}

impl PtxResult for () {
    const DESCRIBE: fn() -> Ty = Self::__describe;
}

impl<T: DeviceType> PtxResult for (T,) {
    const DESCRIBE: fn() -> Ty = T::__describe;
}
