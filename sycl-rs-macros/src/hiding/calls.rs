//! Checks of method calls: that rustc finds no method of the same name at an earlier step than it has found the twin.
//!
//! A *probe* is a method of that name which every type has. It is called on a value for each of those steps. Any other
//! method there either clashes with it, or is called in its place and returns another type.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

/// The length of the library's list of earlier steps.
const STEPS: usize = 13;

#[derive(Default)]
pub(crate) struct Calls {
    names: BTreeSet<Ident>,
    /// The statements that call the probes.
    probing: TokenStream,
}

impl Calls {
    /// `call` is the slot that describes the call.
    pub(crate) fn check(&mut self, name: &Ident, call: &Ident) {
        let (at, steps) = (name.span(), (0..STEPS).map(syn::Index::from));
        self.names.insert(name.clone());
        self.probing.extend(quote_spanned! {at=> {
            let __steps = __sycl::hiding::search::<&dyn __NoStep, _, _, _>(#call).earlier();
            __sycl::hiding::is_first((#(__steps.#steps.#name()),*));
        }});
    }

    /// A statement that uses the slots, once the copy has filled them.
    pub(crate) fn finish(self) -> Option<TokenStream> {
        let Self { names, probing } = self;
        // rustc shows the name of the probes' trait for a clash, and also offers it as an import when the host's own
        // call finds no method.
        let probes = blanket_trait(quote!(DoNotImport_OnlyChecksThatNoOtherMethodComesFirst), &names);
        let rival = rival(&names);
        // A trait object's methods come before those of any trait in scope, and need no bodies.
        (!names.is_empty()).then(|| {
            quote!(if false {
                loop {}
                #probes
                #rival
                trait __NoStep { #(fn #names(&self) -> __sycl::hiding::Absent;)* }
                #probing
            })
        })
    }
}

/// A second trait with probes, which is visible in the whole crate and in scope nowhere.
///
/// If only one trait has a missing method, rustc adds that "the method is available", depending on the type that is
/// expected of the call. The host's error and the copy's would then differ. A name needs only one rival.
fn rival(names: &BTreeSet<Ident>) -> Option<TokenStream> {
    static RIVALLED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut rivalled = RIVALLED.lock().unwrap_or_else(PoisonError::into_inner);
    let new = BTreeSet::from_iter(names.iter().filter(|name| rivalled.insert(name.to_string())).cloned());
    let rival = blanket_trait(quote!(DoNotImport_TheMethodIsMisspelledOrItsOwnTraitIsNotImported), &new);
    (!new.is_empty()).then(|| quote!({ pub(crate) #rival }))
}

/// A trait that gives every type a probe for each name.
fn blanket_trait(name: TokenStream, probes: &BTreeSet<Ident>) -> TokenStream {
    quote! {
        trait #name: ::core::marker::Sized { #(fn #probes(self) -> __sycl::hiding::Absent { loop {} })* }
        impl<T> #name for T {}
    }
}
