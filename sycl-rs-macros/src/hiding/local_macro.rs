// This file is no module of this crate. `through_local_macro` in `lints.rs` has the user's crate read it.

macro_rules! __define_local_macro {
    ($name:ident $body:tt) => {
        macro_rules! $name {
            () => {
                $body
            };
        }
    };
}
