//! A macro that writes device code, as another crate's might.

/// Defines `area` for the caller's `Square`. None of the function's tokens is the caller's.
#[macro_export]
macro_rules! area {
    () => {
        #[sycl_rs::device]
        pub fn area(square: Square) -> u32 {
            square.area() + square.max(square).0
        }
    };
}
