//! Declares the functions of a library that is opened at run time. Each returns a status.

use std::ffi::c_void;

/// Declares functions that a driver has either all or none of. They can be called once `$group::find` has succeeded.
macro_rules! functions {
    ($(#[$doc:meta])* mod $group:ident { $(fn $name:ident($($param:ident: $ty:ty),* $(,)?);)* }) => {
        $(#[$doc])*
        pub(super) mod $group {
            use std::sync::OnceLock;

            use libloading::Library;

            use super::*;

            pub(super) struct Table {
                $(pub $name: unsafe extern "C" fn($($ty),*) -> $crate::backends::cuda_like::Status,)*
            }

            pub(super) static TABLE: OnceLock<Table> = OnceLock::new();

            /// The error is the name of one that is missing.
            pub(in crate::backends) fn find(driver: &'static Library) -> Result<(), &'static str> {
                if TABLE.get().is_none() {
                    // SAFETY: each has that type, and the library is never closed.
                    let table = unsafe { Table { $($name: $crate::backends::cuda_like::symbol(driver, stringify!($name))?,)* } };
                    TABLE.get_or_init(|| table);
                }
                Ok(())
            }
        }

        $(#[inline]
        pub(super) unsafe fn $name($($param: $ty),*) -> $crate::backends::cuda_like::Status {
            let table = $group::TABLE.get().expect("nothing is called before it is found");
            // SAFETY: the caller keeps to the function's contract.
            unsafe { (table.$name)($($param),*) }
        })*
    };
}
pub(in crate::backends) use functions;

/// # Safety
/// `F` must be the type of a pointer to that function.
pub(in crate::backends) unsafe fn symbol<F>(
    driver: &libloading::Library,
    name: &'static str,
) -> Result<F, &'static str> {
    // SAFETY: any symbol is an address. Asking for that compiles the search once, rather than for each `F`.
    unsafe { driver.get::<*const c_void>(name).map(|address| std::mem::transmute_copy(&*address)).or(Err(name)) }
}
