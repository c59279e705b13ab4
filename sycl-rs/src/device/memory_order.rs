//! Fences, and atomics that order other accesses.
//!
//! An ordered atomic is a relaxed one with a fence before it, after it, or both.

use sycl_rs_macros::library;

use crate::intrinsics::fence;
use crate::{Atomic, AtomicNumber, Integer};

/// Which other accesses an atomic or a fence orders, as in [`std::sync::atomic::Ordering`].
#[doc(alias = "memory_order", alias = "Ordering")]
#[library]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryOrder {
    /// The operation orders no other access.
    Relaxed,
    /// Accesses after a read see the accesses that came before the release that it has read from.
    Acquire,
    /// Accesses before a write are seen by the accesses after an acquire that reads it.
    Release,
    /// The operation both acquires and releases.
    AcqRel,
    /// The operation both acquires and releases, and all such operations have one order that all items agree on.
    SeqCst,
}

/// The items for which the order holds. A narrower scope is cheaper.
#[doc(alias = "memory_scope", alias = "thread_scope")]
#[library]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryScope {
    /// The items of the sub-group.
    SubGroup,
    /// The items of the work-group.
    WorkGroup,
    /// All items on the device.
    Device,
}

/// Orders this item's accesses to buffers and local memory, as [`std::sync::atomic::fence`] does. It waits for no other
/// item. A relaxed fence does nothing.
#[doc(alias = "__threadfence", alias = "__threadfence_block", alias = "fence")]
#[library]
pub fn atomic_fence(order: MemoryOrder, scope: MemoryScope) {
    match (order, scope) {
        (MemoryOrder::Relaxed, _) => {}
        (MemoryOrder::SeqCst, MemoryScope::Device) => fence::<true, true>(),
        (MemoryOrder::SeqCst, _) => fence::<true, false>(),
        (_, MemoryScope::Device) => fence::<false, true>(),
        _ => fence::<false, false>(),
    }
}

/// An [`Atomic`] whose operations have an order and a scope, from [`Atomic::ordered`].
///
/// A load takes the acquiring part of the order, a store the releasing part, and the others both.
#[doc(alias = "atomic_ref")]
#[library]
#[derive(Clone, Copy, Debug)]
pub struct OrderedAtomic<'a, T: AtomicNumber> {
    atomic: &'a Atomic<T>,
    order: MemoryOrder,
    scope: MemoryScope,
}

#[library]
impl<T: AtomicNumber> Atomic<T> {
    /// Gives this atomic operations that also order other accesses.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// #[device]
    /// fn publish(message: &mut f64, is_ready: &Atomic<u32>) {
    ///     *message = 42.0;
    ///     is_ready.ordered(MemoryOrder::Release, MemoryScope::Device).store(1);
    /// }
    /// ```
    pub fn ordered(&self, order: MemoryOrder, scope: MemoryScope) -> OrderedAtomic<'_, T> {
        OrderedAtomic { atomic: self, order, scope }
    }
}

#[library]
impl<T: AtomicNumber> OrderedAtomic<'_, T> {
    /// Does [`Atomic::load`] in this order and scope.
    pub fn load(self) -> T {
        if let MemoryOrder::SeqCst = self.order {
            self.release();
        }
        self.acquire(self.atomic.load())
    }

    /// Does [`Atomic::store`] in this order and scope.
    pub fn store(self, value: T) {
        self.release();
        self.atomic.store(value);
    }

    /// Does [`Atomic::compare_exchange`] in this order and scope.
    pub fn compare_exchange(self, current: T, new: T) -> Result<T, T> {
        self.release();
        self.acquire(self.atomic.compare_exchange(current, new))
    }

    fn release(&self) {
        if !matches!(self.order, MemoryOrder::Acquire) {
            atomic_fence(self.order, self.scope);
        }
    }

    fn acquire<R>(&self, read: R) -> R {
        if !matches!(self.order, MemoryOrder::Relaxed | MemoryOrder::Release) {
            atomic_fence(MemoryOrder::Acquire, self.scope);
        }
        read
    }
}

macro_rules! updates {
    ($([$($bounds:tt)*] $($name:ident)*;)*) => {$(
        #[library]
        impl<T: $($bounds)*> OrderedAtomic<'_, T> {
            $(#[doc = concat!("Does [`Atomic::", stringify!($name), "`] in this order and scope.")]
            pub fn $name(self, value: T) -> T {
                self.release();
                self.acquire(self.atomic.$name(value))
            })*
        }
    )*};
}

updates! {
    [AtomicNumber] swap fetch_add fetch_sub fetch_min fetch_max;
    [AtomicNumber + Integer] fetch_and fetch_or fetch_xor;
}
