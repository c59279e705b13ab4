//! The library's half of the macros' expansions. `docs/architecture.md` shows how the pieces fit.
//!
//! A *slot* is a variable of no size whose type rustc infers. A *twin* is the counterpart of a function that device code
//! calls in its place: it has the function's signature, and its return type names the function's quotation.

pub(crate) mod count;
pub(crate) mod facts;
pub mod hiding;
pub(crate) mod slot;
pub(crate) mod twin;
pub(crate) mod variants;

/// Makes a closure of which only the type is known.
///
/// # Safety
/// Nothing that the closure captures may stand for a permission or a proof. Slots do not.
unsafe fn conjure<F: Copy>() -> F {
    /// A program has thousands of closures, and a debug build would compile `mem::zeroed` for each.
    union Conjured<F: Copy> {
        nothing: (),
        closure: F,
    }

    const { assert!(size_of::<F>() == 0, "device code uses a variable of the host that it has not captured") };
    // SAFETY: there are no bytes to get wrong, and the caller vouches for what the value means.
    unsafe { Conjured { nothing: () }.closure }
}
