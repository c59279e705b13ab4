//! SYCL-style single-source GPU programming for stable Rust.
//!
//! Mark a function [`#[kernel]`](kernel) or write a [`lambda!`], and hand it to a [`Queue`]. It is compiled for the
//! queue's device when it is first launched. It means what the same Rust means on the host, checks included.
//!
//! ```
//! use sycl_rs::prelude::*;
//!
//! #[kernel]
//! fn saxpy(item: Item, a: f32, x: &[f32], y: &mut [f32]) {
//!     let i = item.id();
//!     y[i] += a * x[i];
//! }
//!
//! let queue = Queue::new()?;
//! let x = Buffer::from(vec![1.0_f32, 2.0, 3.0]);
//! let mut y = Buffer::zeroed(3);
//! queue.parallel_for(x.len(), saxpy(2.0, &x, &mut y))?;
//! assert_eq!(y.to_vec()?, [2.0, 4.0, 6.0]);
//! # Ok::<(), sycl_rs::Error>(())
//! ```

// The macros' expansions say `::sycl_rs`, here as anywhere.
extern crate self as sycl_rs;

mod algorithms;
mod device;
mod host;
mod intrinsics;
mod macros;
#[allow(missing_docs, reason = "most of its functions are public only for tests, and are as in `std`")]
pub mod math;
pub mod matrix;
pub mod probes;
#[expect(missing_docs, reason = "public only for the macros")]
mod quotation;
pub mod random;
#[expect(missing_docs, reason = "public only for the macros")]
mod standard;

pub use algorithms::{Ascending, Descending, Input, Order, SortKey};
pub use device::atomic::{Atomic, AtomicNumber};
pub use device::item::{Item, NdItem};
pub use device::mask::Mask;
pub use device::memory_order::{MemoryOrder, MemoryScope, OrderedAtomic, atomic_fence};
pub use device::number::{Integer, Number, Real};
pub use device::operator::{And, Max, Min, Operator, Or, Plus, Times, Xor};
pub use device::parts::{Chunk, Fragment};
pub use device::reducer::{Reducer, ReducerMode, Reproducible, Unordered};
pub use device::sub_group::SubGroup;
pub use device::this_device;
pub use device::view::{View, ViewMut};
pub use device::work_group::WorkGroup;
pub use host::argument::{Atomics, Local, Readable, Reducers, SpanMut, Writable};
pub use host::borrows::Borrows;
pub use host::buffer::Buffer;
pub use host::bundle::{Bundle, IntoBundle};
#[cfg(feature = "cudarc")]
pub use host::cudarc::CudaBorrows;
pub use host::data::DeviceType;
pub use host::function::{Callable, Function};
pub use host::graph::{Graph, Variable};
pub use host::grid::Grid;
pub use host::guard::{ReadGuard, WriteGuard};
pub use host::kernel::Kernel;
pub use host::queue::{Handler, Queue};
pub use host::range::{ExecutionRange, Extent, NdRange, WorkItem};
pub use host::span::{Span, SubBuffer, SubBufferMut};
pub use macros::{device, function, kernel, lambda};
pub use sycl_rs_runtime::{Aspect, Backend, Device, Error, ErrorKind, Event, KernelInfo, LeftOut, Panic, Result};
pub use sycl_rs_runtime::{CheckOptions, Hazard, Occurrence};
pub use sycl_rs_runtime::{EventFuture, Native, Profile};

/// What most programs need. `Result` and `Error` are left out, so that they hide nothing.
pub mod prelude {
    pub use crate::macros::{device, function, kernel, lambda};
    pub use crate::{And, Max, Min, Operator, Or, Plus, Times, Xor};
    pub use crate::{Ascending, Descending};
    pub use crate::{Aspect, Backend, Buffer, Device, DeviceType, Event, Graph, Local, NdRange, Queue, Variable};
    pub use crate::{Atomic, Integer, Item, Mask, NdItem, Number, Real, SubGroup, WorkGroup};
    pub use crate::{Grid, View, ViewMut};
    pub use crate::{MemoryOrder, MemoryScope, Reducer, Reproducible, atomic_fence};
}

/// For the macros' expansions only. It changes without notice.
#[doc(hidden)]
pub mod __private {
    // The crate that has the expansion may be `no_std`.
    pub use std::{format, vec, vec::Vec};

    pub use sycl_rs_codegen::ir::Math;
    pub use sycl_rs_codegen::quote::{Callee, Constant, Fact, Intrinsic, Quotation, Shape, Variant, Witness};
    pub use sycl_rs_codegen::types::Ty;
    pub use sycl_rs_macros::{device_after_others, inherent_methods_are_marked, intrinsic, without_switch};
    pub use sycl_rs_runtime::Options;

    pub use crate::device::reducer::only;
    pub use crate::host::bundle::is_bundle;
    pub use crate::host::capture;
    pub use crate::host::data::{Aggregate, VariantLeaves, host_layout, list_fields, list_variants, record, take};
    pub use crate::host::kernel::Binder;
    pub use crate::intrinsics::{unroll, variant_rank};
    pub use crate::macros::PtxResult;
    pub use crate::quotation::facts::*;
    pub use crate::quotation::hiding;
    pub use crate::quotation::slot::*;
    pub use crate::quotation::twin::*;
    pub use crate::quotation::variants::*;
    pub use crate::standard::compare::OrdTwin;
    pub use crate::standard::float::Floats;
    pub use crate::standard::integer::{Integers, Numbers};
    pub use crate::standard::iterator::{DoubleEndedIteratorTwin, IteratorTwin, ProductTwin, SumTwin};
    pub use crate::standard::num_traits::FloatTwin;
    pub use crate::standard::operators::{Op, Probe, operator, tag};
    pub use crate::standard::question_mark::{FromResidual, Try};
    pub use crate::standard::range::inclusive;
    pub use crate::standard::receiver::{In, Receiver, member, receiver};
    pub use crate::standard::{forward, functions};

    /// The macros and derives that device code can use.
    pub mod standard_macros {
        pub use std::prelude::v1::{Clone, Copy, Default, Ord, PartialEq, PartialOrd};
        pub use std::{assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne};
        pub use std::{cfg, eprint, eprintln, matches, panic, print, println, todo, unimplemented, unreachable};
    }

    /// The traits whose methods a quotation calls.
    pub mod methods {
        pub use crate::quotation::count::{Counted as _, Miscounted as _, OtherCount as _};
        pub use crate::quotation::facts::Shown as _;
        pub use crate::quotation::hiding::{NeedsDeprecation as _, NeedsImport as _, Unsized as _};
        pub use crate::quotation::twin::{
            FunctionValue as _, NoTwin as _, TupleConstructor as _, UnitConstructor as _,
        };
        pub use crate::quotation::variants::OtherVariant as _;
        pub use crate::standard::methods::*;
    }
}

mod sealed {
    /// Keeps a public trait from being implemented elsewhere.
    pub trait Sealed {}
}
