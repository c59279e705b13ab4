//! The macros of sycl-rs, which documents and re-exports them. They know no types and no targets.
//!
//! A device function stays as it is, and gets a *twin* with the same signature. The twin is never called. It returns a
//! type that names the function's quotation, and device code "calls" twins in a copy of itself that never runs. So
//! rustc resolves every call, and the compiler can follow them at run time. `body` makes that copy.
#![forbid(unsafe_code)]

mod body;
mod bounds;
mod bundle;
mod capture;
mod data;
mod derive;
mod desugar;
mod format;
mod hiding;
mod implementation;
mod kernel;
mod lambda;
mod options;
mod prepare;
mod root;
mod standard;
mod twin;
mod unroll;

use std::sync::LazyLock;

use proc_macro::TokenStream as Input;
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{DeriveInput, Error, Item, ItemFn, ItemImpl, Result, Type, parse_macro_input};

use hiding::inherent;
use implementation::Implementors;
use root::Sycl;

/// Whose code is being quoted.
#[derive(Clone, Copy, PartialEq)]
enum Author {
    User,
    Library,
}

/// Parsing and quoting recurse once for each link in a chain of operators or of `else if`s, and Cargo builds macros
/// without optimisation. Only the part of this stack that is used takes memory.
fn with_deep_stack(expand: impl FnOnce() -> Input) -> Input {
    stacker::grow(512 << 20, expand)
}

#[expect(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro_attribute]
pub fn kernel(options: Input, function: Input) -> Input {
    with_deep_stack(|| {
        let function = prepare::tokens(function);
        let function = parse_macro_input!(function as ItemFn);
        kernel::expand(options.into(), function).unwrap_or_else(Error::into_compile_error).into()
    })
}

#[expect(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro]
pub fn lambda(input: Input) -> Input {
    closure(input, lambda::lambda)
}

#[expect(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro]
pub fn function(input: Input) -> Input {
    closure(input, lambda::function)
}

fn closure(input: Input, expand: fn(lambda::Lambda) -> Result<TokenStream>) -> Input {
    with_deep_stack(|| {
        let expansion = syn::parse(prepare::tokens(input)).and_then(expand).unwrap_or_else(Error::into_compile_error);
        quote::quote!({ #expansion }).into()
    })
}

#[expect(missing_docs, reason = "documented where it is re-exported")]
#[proc_macro_attribute]
pub fn device(options: Input, item: Input) -> Input {
    match hiding::macros::let_others_go_first(&options.clone().into(), item.clone().into()) {
        Some(reordered) => reordered.into(),
        None => device_after_others(options, item),
    }
}

/// `#[device]` on an item whose attribute macros have been expanded.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn device_after_others(options: Input, item: Input) -> Input {
    with_deep_stack(|| {
        let item = prepare::tokens(item);
        mark(options.into(), parse_macro_input!(item), Author::User).into()
    })
}

/// `#[device]` for sycl-rs itself.
/// Panics name the caller's line, arithmetic wraps, and a kernel's options do not apply.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn library(options: Input, item: Input) -> Input {
    mark(options.into(), parse_macro_input!(item), Author::Library).into()
}

/// Gives an item of the standard library its device code. The item itself is dropped, so the host never checks it.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn standard(family: Input, item: Input) -> Input {
    let expansion = match parse_macro_input!(item) {
        Item::Impl(item @ ItemImpl { trait_: Some(_), .. }) => implementation::detached(&item, Author::Library),
        Item::Impl(item) => standard::methods(family.into(), item),
        Item::Struct(item) => data::describe(&item.into(), Author::Library),
        Item::Enum(item) => data::describe(&item.into(), Author::Library),
        Item::Trait(item) => Ok(implementation::only_twins(family.into(), item)),
        Item::Fn(function) => Ok(twin::companion(&function, Author::Library)),
        other => Err(Error::new_spanned(other, "expected a function, impl, trait, struct or enum")),
    };
    expansion.unwrap_or_else(Error::into_compile_error).into()
}

/// Checks that a type has no unmarked inherent method by any of these names.
#[doc(hidden)]
#[proc_macro]
pub fn inherent_methods_are_marked(input: Input) -> Input {
    parse_macro_input!(input with inherent::expand).into()
}

/// Takes from a type the bound that only its derives were to see.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn without_switch(_: Input, item: Input) -> Input {
    inherent::without_switch(parse_macro_input!(item)).into_token_stream().into()
}

/// Makes a function stand for one of the compiler's primitives in device code. Its body is for the host.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn intrinsic(primitive: Input, function: Input) -> Input {
    twin::intrinsic(&primitive.into(), &parse_macro_input!(function)).into()
}

fn mark(options: TokenStream, mut item: Item, author: Author) -> TokenStream {
    let is_users_device_code = author == Author::User && options.to_string() != "bounds";
    let members = if is_users_device_code { hiding::macros::check_members(&item) } else { Ok(()) };
    let expansion = expand(options, &mut item, author);
    // The item stays even after an error, so that its uses report nothing more.
    let mut output = item.into_token_stream();
    output.extend(members.err().map(Error::into_compile_error));
    output.extend(expansion.unwrap_or_else(Error::into_compile_error));
    output
}

/// Returns what goes beside the item. Traits and their impls also gain members.
fn expand(options: TokenStream, item: &mut Item, author: Author) -> Result<TokenStream> {
    let mut bundle = TokenStream::new();
    let implementors = match &*options.to_string() {
        "" => Implementors::Sized,
        text if text.split([' ', '=']).next() == Some("from")
            && let Item::Struct(item) = item =>
        {
            bundle = bundle::implement(item, &syn::parse2(options)?)?;
            Implementors::Sized
        }
        "unsized" if matches!(item, Item::Trait(_)) => Implementors::All,
        "bounds" => return bounds::of_host_item(item).map(|()| TokenStream::new()),
        _ => {
            let why = "#[device] takes only `bounds`, `unsized` on a trait, or `from = &Host` on a struct; \
                       a kernel's options reach all it calls";
            return Err(Error::new_spanned(options, why));
        }
    };
    prepare::item(item);
    match item {
        Item::Fn(function) => Ok(twin::companion(function, author)),
        Item::Impl(item) => implementation::implementation(item, author),
        Item::Trait(item) => Ok(implementation::definition(item, author, implementors)),
        Item::Struct(data) => mark_data(data.clone().into(), item, author).map(|output| quote::quote!(#output #bundle)),
        Item::Enum(data) => mark_data(data.clone().into(), item, author),
        Item::Const(_) | Item::Static(_) => {
            Err(Error::new_spanned(item, "device code can use a constant or a static without #[device]"))
        }
        _ => Err(Error::new_spanned(item, "#[device] goes on a function, impl, trait, struct or enum")),
    }
}

fn mark_data(mut data: DeriveInput, item: &mut Item, author: Author) -> Result<TokenStream> {
    let mut output = data::describe(&data, author)?;
    if author == Author::User {
        output.extend(inherent::check_derives(&mut data)?);
        *item = data.into();
    }
    Ok(output)
}

/// A type without the parentheses around it, visible or not.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => bare(&inner.elem),
        Type::Paren(inner) => bare(&inner.elem),
        _ => ty,
    }
}

/// Whether the expansion is only shown to a reader. It then goes without what the checks add to the user's items.
fn is_rustdoc_or_editor() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        let program = std::env::current_exe().unwrap_or_default();
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        name == "rustdoc" || name.starts_with("rust-analyzer")
    });
    *ANSWER
}

/// Silences lints on generated code. The user's own copy of it is still linted.
fn quiet() -> TokenStream {
    quote::quote! {
        #[allow(warnings, unused, unreachable_pub, overflowing_literals, unconditional_panic, arithmetic_overflow)]
        #[allow(deprecated_in_future, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
    }
}
