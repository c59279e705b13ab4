//! What the macros' expansions are made of. `docs/architecture.md` shows how the pieces fit.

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
    const { assert!(size_of::<F>() == 0, "device code uses a variable of the host that it has not captured") };
    // SAFETY: there are no bytes to get wrong, and the caller vouches for what the value means.
    unsafe { std::mem::zeroed() }
}
