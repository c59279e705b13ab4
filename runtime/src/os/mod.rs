//! All that the runtime needs from the operating system. The modules of the systems have the same items, and those of
//! `linux` and `unix` say what each is for.

pub(crate) mod drivers;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
#[cfg(unix)]
mod unix;

pub(crate) use system::*;
#[cfg(unix)]
pub(crate) use unix::*;

/// Who can change a file or a folder.
pub(crate) struct Access {
    /// Whether the file belongs to the user.
    pub is_own: bool,
    /// Whether nobody can change the file but the user and the system's administrator.
    pub is_private: bool,
}

/// Has the loader run an expression before `main`, or as it loads the shared library that this crate is in.
macro_rules! at_start {
    ($work:expr) => {
        #[used]
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
        #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
        static AT_START: extern "C" fn() = {
            extern "C" fn start() {
                $work
            }
            start
        };
    };
}
pub(crate) use at_start;

/// Whether the C library is linked statically, and so crashes in what it opens or opens nothing. Windows opens libraries
/// without it.
pub(crate) const IS_STATIC: bool = cfg!(all(unix, target_feature = "crt-static"));
