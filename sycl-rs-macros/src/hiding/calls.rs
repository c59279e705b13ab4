//! Checks of method calls: that rustc finds no method of the same name at an earlier step than it has found the twin.
//!
//! A *probe* is a method of that name which every type has. It is called on a value for each of those steps. Any other
//! method there either clashes with it, or is called in its place and returns another type.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

/// The length of the library's list of earlier steps.
const STEPS: usize = 13;

#[derive(Default)]
pub(crate) struct Calls {
    names: BTreeSet<Ident>,
    /// The statements that need the probes in scope, and those that must not see them.
    probing: TokenStream,
    converting: TokenStream,
}

impl Calls {
    /// `call` and `callee` are the call's slots.
    pub(crate) fn check(&mut self, name: &Ident, call: &Ident, callee: &Ident) {
        let (at, steps) = (name.span(), (0..STEPS).map(syn::Index::from));
        self.names.insert(name.clone());
        self.probing.extend(quote_spanned! {at=> {
            let (__call, __search) = __sycl::hiding::call::<&dyn __NoStep, _, _, _>(#call);
            __call.has_known_impl();
            let __steps = __search.earlier();
            __sycl::hiding::is_first((#(__steps.#steps.#name()),*));
        }});
        // Every type has these two by a blanket impl, so no impl of the user's has looked for inherent ones.
        if name == "into" || name == "try_into" {
            let mut ty = quote_spanned!(at=> __sycl::hiding::NotHiddenByAnUnmarkedInherentMethod<_>);
            if name == "try_into" {
                ty = quote!(::core::result::Result<#ty, _>);
            }
            self.converting.extend(quote_spanned!(at=> let _: #ty = #callee.converted_value().#name();));
        }
    }

    /// A statement that uses the slots, once the copy has filled them.
    pub(crate) fn finish(self) -> Option<TokenStream> {
        let Self { names, probing, converting } = self;
        // The error for a clash shows the probes' trait. A trait object's methods come before those of any trait in
        // scope, and need no bodies.
        (!names.is_empty()).then(|| {
            quote!(if false {
                loop {}
                #converting
                {
                    trait NoMethodMayPrecedeTheOneThatDeviceCodeCalls: ::core::marker::Sized {
                        #(fn #names(self) -> __sycl::hiding::Absent { loop {} })*
                    }
                    impl<T> NoMethodMayPrecedeTheOneThatDeviceCodeCalls for T {}
                    trait __NoStep { #(fn #names(&self) -> __sycl::hiding::Absent;)* }
                    #probing
                }
            })
        })
    }
}
