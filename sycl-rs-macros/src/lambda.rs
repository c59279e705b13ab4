//! `lambda!` and `function!`: device code whose parameters are what its closure captures.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Block, Error, Expr, ExprClosure, Pat, PatType, Result, ReturnType, Stmt, Token, parse_quote};

use crate::body::{Function, Param};
use crate::capture::{self, Capture, Usage};
use crate::kernel::Product;
use crate::options::Options;
use crate::{Sycl, kernel, prepare, quiet};

pub(crate) struct Lambda {
    options: Options,
    closure: ExprClosure,
}

impl Parse for Lambda {
    fn parse(input: ParseStream) -> Result<Self> {
        let lambda = Self { options: input.parse()?, closure: input.parse()? };
        input.parse::<Option<Token![,]>>()?;
        Ok(lambda)
    }
}

pub(crate) fn lambda(Lambda { options, closure }: Lambda) -> Result<TokenStream> {
    let item = match &Vec::from_iter(&closure.inputs)[..] {
        [] => None,
        [Pat::Type(item)] => Some(item),
        [untyped] => return Err(Error::new_spanned(untyped, "give the item its type: `Item` or `NdItem`")),
        [_, extra, ..] => {
            return Err(Error::new_spanned(extra, "a kernel closure takes only the item; capture the rest"));
        }
    };
    if let ReturnType::Type(_, ty) = &closure.output {
        return Err(Error::new_spanned(ty, "a kernel returns nothing; write its results to a buffer"));
    }
    expand(Product::Kernel, item, &closure, &options)
}

pub(crate) fn function(Lambda { options, closure }: Lambda) -> Result<TokenStream> {
    let argument = match &Vec::from_iter(&closure.inputs)[..] {
        [Pat::Type(argument)] => argument,
        [untyped] => return Err(Error::new_spanned(untyped, "give the parameter its type")),
        _ => return Err(Error::new_spanned(&closure, "a function takes one parameter, which can be a tuple")),
    };
    if let Some(size) = options.any_size() {
        return Err(Error::new_spanned(size, "the algorithm that calls a function chooses the sizes"));
    }
    expand(Product::Function, Some(argument), &closure, &options)
}

fn expand(product: Product, item: Option<&PatType>, closure: &ExprClosure, options: &Options) -> Result<TokenStream> {
    let stmts = match &*closure.body {
        Expr::Block(body) if body.label.is_none() && body.attrs.is_empty() => body.block.stmts.clone(),
        body => vec![Stmt::Expr(body.clone(), None)],
    };
    let mut block = Block { brace_token: Default::default(), stmts };
    prepare::block(&mut block);
    let mut captures = capture::extract(item.map(|item| &*item.pat), &mut block);
    // Arguments are bound in the order of the parameters, and these only once the quotation has been type-checked.
    captures.sort_by_key(|capture| capture.usage == Usage::ElementCall);

    let mut params = Vec::from_iter(item.map(|item| Param::written((*item.pat).clone(), &item.ty)));
    let mut code = Code::default();
    params.extend(captures.iter().enumerate().map(|(index, capture)| code.bind(capture, index)));
    let mut function = Function::kernel("lambda".into(), params, &block);
    if product == Product::Function {
        function.returns = if let ReturnType::Type(_, ty) = &closure.output { Some((**ty).clone()) } else { None };
    }
    let returns = function.returns.as_ref().map(|ty| quote!(-> #ty));
    let (quotation, launch) = kernel::finish(product, function, item.map(|item| &*item.ty), options);
    let (Code { before, after, views }, binder, body) = (code, kernel::binder(Span::call_site()), &block.stmts);
    Ok(quote! {
        #[allow(unused_imports)]
        use #Sycl::__private::capture::*;
        let mut #binder = #Sycl::__private::Binder::default();
        #before
        #quotation
        #after
        // For the borrow checker and for lints. The `&mut` of `f(&mut buffer)` is what makes the capture mutable.
        #[allow(clippy::needless_borrow, clippy::needless_borrows_for_generic_args)]
        let _ = |#item| #returns { #views #(#body)* };
        #launch
    })
}

/// The statements that bind a closure's captures.
#[derive(Default)]
struct Code {
    /// The statements that go before the closure's quotation. Those in `after` follow it.
    before: TokenStream,
    after: TokenStream,
    /// The statements that give each capture its name and type in the body.
    views: TokenStream,
}

impl Code {
    fn bind(&mut self, Capture { place, name, usage }: &Capture, index: usize) -> Param {
        let [capture, calls, view] = ["capture", "calls", "view"].map(|name| format_ident!("__{name}{index}"));
        let (at, quiet) = (place.span(), quiet());
        let binder = kernel::binder(at);
        // If the place is misspelled, the tuple has no type, and rustc reports nothing more.
        let slot = quote_spanned!(at=> (#Sycl::__private::slot_of(&#place), &#place).0);
        // Each call looks behind one pointer, so this explains a mistake as deep as in a `&Vec<T>`.
        let screened = quote_spanned!(at=> #slot.__screened().__screened().__screened());
        let admitted = quote_spanned!(at=> #screened.admit(&#place));
        let read = quote_spanned!(at=> #admitted.a_kernel_can_capture_only_buffers_and_device_types(&mut #binder));
        let (mutability, calls) = match usage {
            Usage::Read => {
                self.before.extend(quote!(#quiet let #view = #read.view;));
                (None, None)
            }
            Usage::Write => {
                let write = quote_spanned!(at=> #place.a_kernel_can_write_only_to_buffers(&mut #binder));
                self.before.extend(quote!(#quiet let #view = #write.view;));
                (Some(quote!(mut)), None)
            }
            Usage::ElementCall => {
                self.before.extend(quote! {
                    #quiet let #capture = #Sycl::__private::capture::Capture::of(|| {
                        let mut #binder = #Sycl::__private::Binder::default();
                        #read
                    });
                    let (#view, #calls) = (#capture.view, #Sycl::__private::slot());
                });
                let key = Ident::new("__key", at);
                let rebind = quote_spanned!(at=> #place[#key].__rebind(&mut #binder, #view));
                let reread = quote!(#Sycl::__private::first(#Sycl::__private::slot(), _ = #read));
                self.after.extend(quote! {
                    #quiet let #view = match #capture.key(#calls) {
                        ::core::option::Option::Some(#key) => #rebind,
                        ::core::option::Option::None => #reread,
                    };
                });
                (None, Some(calls))
            }
        };
        self.views
            .extend(quote!(#[allow(unused_mut, non_snake_case)] let #mutability #name = #Sycl::__private::get(#view);));
        Param { pat: parse_quote!(#name), slot: view.into_token_stream(), calls }
    }
}
