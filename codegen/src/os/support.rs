//! The functions of this process that a kernel's machine code may call.

/// The functions that LLVM calls where a processor lacks an instruction, with their addresses. All of them are exact.
pub(crate) fn support() -> Vec<(&'static str, usize)> {
    macro_rules! addresses {
        ($($(#[$only:meta])? $name:ident)*) => {{
            // Only their addresses are taken.
            #[allow(clashing_extern_declarations)]
            unsafe extern "C" {
                $($(#[$only])? fn $name();)*
            }
            vec![$($(#[$only])? (stringify!($name), $name as *const () as usize)),*]
        }};
    }
    let mut all = addresses! {
        ceil ceilf floor floorf fma fmaf fmax fmaxf fmin fminf trunc truncf memcpy memmove memset
        // Rust's own library has these two, and passes the half in a vector register as LLVM does, on Windows too.
        #[cfg(target_arch = "x86_64")] __extendhfsf2
        #[cfg(target_arch = "x86_64")] __truncsfhf2
        #[cfg(windows)] __chkstk
        #[cfg(target_os = "macos")] bzero
        #[cfg(target_os = "macos")] memset_pattern16
    };
    all.extend([("roundeven", roundeven as *const () as usize), ("roundevenf", roundevenf as *const () as usize)]);
    all
}

// Of the systems' C libraries, only GNU's has these two.

extern "C" fn roundeven(x: f64) -> f64 {
    x.round_ties_even()
}

extern "C" fn roundevenf(x: f32) -> f32 {
    x.round_ties_even()
}
