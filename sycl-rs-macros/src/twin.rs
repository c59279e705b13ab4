//! Twins of functions.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Block, Error, FnArg, ItemFn, Pat, ReceiverKind, ReturnType, Safety, Signature, Type, Visibility,
    parse_quote,
};

use crate::body::{self, Function, Param};
use crate::bounds::Mirror;
use crate::{Author, Sycl, bare, quiet, standard};

/// The name is all that a "no method named …" error can say, so it carries the advice.
pub(crate) fn name_for(method: &Ident) -> Ident {
    format_ident!("{}__needs_device_attribute", method.unraw(), span = method.span())
}

/// The name with which a copy calls a twin. All twins' names are alike, so rustc would suggest any other for one that
/// is missing, but it makes no such suggestion for a macro's own token.
pub(crate) fn called_name(method: &Ident) -> Ident {
    let mut name = name_for(method);
    // A standard name always has a twin, for some type.
    if !standard::is_method(method) {
        name.set_span(Span::call_site().located_at(method.span()));
    }
    name
}

/// A function whose body is to be quoted.
#[derive(Clone, Copy)]
pub(crate) struct Original<'a> {
    pub attrs: &'a [Attribute],
    pub sig: &'a Signature,
    pub block: &'a Block,
    pub author: Author,
}

pub(crate) fn mentions(tokens: &impl ToTokens, word: &str) -> bool {
    tokens.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(found) => found == word,
        TokenTree::Group(group) => mentions(&group.stream(), word),
        _ => false,
    })
}

fn return_type(sig: &Signature) -> Type {
    match &sig.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => parse_quote!(#Sycl::__private::Never),
        ReturnType::Type(_, ty) => (**ty).clone(),
    }
}

/// The impl or trait in which a function is defined.
pub(crate) struct Owner {
    /// The type that `Self` stands for.
    pub this: TokenStream,
    /// One of the types in the library's module `origin`.
    pub origin: TokenStream,
}

impl Owner {
    /// The owner of a standard function, or of a free one.
    pub(crate) fn standard(this: &impl ToTokens) -> Self {
        Self { this: this.to_token_stream(), origin: quote!(#Sycl::__private::origin::Standard) }
    }

    /// An impl, with the name of its origin.
    pub(crate) fn marked(origin: TokenStream) -> Self {
        Self { this: quote!(Self), origin: quote!(#Sycl::__private::origin::#origin) }
    }

    /// The type that says how a function takes `self`.
    fn receiver(&self, sig: &Signature) -> TokenStream {
        let by_reference =
            |is_mutable, ty: &dyn ToTokens| if is_mutable { quote!(ByMut<#ty>) } else { quote!(ByRef<#ty>) };
        let this = &self.this;
        let kind = match sig.receiver().map(|receiver| &receiver.kind) {
            None => quote!(ByValue<()>),
            Some(ReceiverKind::Reference(_, _, mutability)) => by_reference(mutability.is_some(), this),
            Some(ReceiverKind::Typed(_, ty)) => match bare(ty) {
                Type::Reference(reference) => by_reference(reference.mutability.is_some(), &reference.elem),
                _ => quote!(ByValue<#ty>),
            },
            Some(_) => quote!(ByValue<#this>),
        };
        quote!(#Sycl::__private::#kind)
    }
}

/// The name of a twin's parameter. It has the original's span, with which rustc describes a wrong call of either alike.
fn argument(index: usize, original: &Pat) -> Ident {
    format_ident!("__argument{index}", span = original.span())
}

impl Original<'_> {
    /// Statements that define `__result`, a slot for the return type, and `__quotation`. `this` is the type of `self`.
    pub(crate) fn quote(self, this: &Type) -> TokenStream {
        let Self { attrs, sig, block, author } = self;
        let mut output = quote!(let __result = #Sycl::__private::slot(););
        if let Some(keyword) = &sig.asyncness {
            output.extend(Error::new_spanned(keyword, "device code cannot be `async`").into_compile_error());
        }

        let mut params = Vec::new();
        for (index, input) in sig.inputs.iter().enumerate() {
            if let (FnArg::Typed(param), Author::User) = (input, author) {
                output.extend(body::parameter_type(&param.ty));
            }
            params.push(match input {
                FnArg::Receiver(receiver) => {
                    let name = body::self_variable(receiver.self_token.span);
                    let ty = match &receiver.kind {
                        ReceiverKind::Reference(_, _, mutability) => parse_quote!(&#mutability #this),
                        ReceiverKind::Typed(_, ty) => (**ty).clone(),
                        _ => this.clone(),
                    };
                    Param::written(parse_quote!(#name), &ty)
                }
                // Such a type cannot be written again, so it is taken from the twin's own parameter.
                FnArg::Typed(param) if mentions(&param.ty, "impl") => {
                    let name = argument(index, &param.pat);
                    output.extend(quote!(let #name = #Sycl::__private::slot_of(&#name);));
                    Param { pat: (*param.pat).clone(), slot: name.into_token_stream(), calls: None }
                }
                FnArg::Typed(param) => {
                    let written = Param::written((*param.pat).clone(), &param.ty);
                    Param { slot: body::without_heap(&param.ty, written.slot), ..written }
                }
            });
        }

        let has = |name: &str| attrs.iter().any(|attr| attr.path().is_ident(name));
        let returns = Some(return_type(sig)).filter(|ty| !mentions(ty, "impl"));
        let quotation = body::quote(Function {
            name: sig.ident.unraw().to_string(),
            params,
            returns,
            block,
            author,
            track_caller: has("track_caller"),
            inherits_overflow_checks: has("inherit_overflow_checks"),
        });
        output.extend(quote!(let __quotation = #quotation;));
        output
    }

    /// The body of the twin.
    pub(crate) fn twin_body(self, this: &Type) -> TokenStream {
        let definitions = self.quote(this);
        // The closure captures only slots, as `twin` requires.
        quote!({ #definitions unsafe { #Sycl::__private::twin(__result, __quotation) } })
    }
}

/// The twin's signature, with its attributes: the same as the original's, but returning a `Twin`.
pub(crate) fn signature(
    attrs: &[Attribute],
    vis: &Visibility,
    original: &Signature,
    owner: &Owner,
) -> (TokenStream, Signature) {
    let (returns, ident) = (return_type(original), name_for(&original.ident));
    let mut sig = Signature { ident, constness: None, asyncness: None, safety: Safety::Default, ..original.clone() };
    let (receiver, origin) = (owner.receiver(original), &owner.origin);
    let written = if mentions(&returns, "impl") { quote!(Opaque) } else { quote!(Named) };
    let private = quote!(#Sycl::__private);
    sig.output =
        parse_quote!(-> #private::Twin<impl #private::Quote, #returns, #receiver, #private::#written, #origin>);
    for (index, input) in sig.inputs.iter_mut().enumerate() {
        if let FnArg::Typed(param) = input {
            let name = argument(index, &param.pat);
            param.attrs.clear();
            *param.pat = parse_quote!(#name);
        }
    }
    Mirror.visit_signature_mut(&mut sig);
    let (conditions, quiet) = (attrs.iter().filter(|attr| attr.path().is_ident("cfg")), quiet());
    (quote!(#(#conditions)* #[doc(hidden)] #quiet #vis), sig)
}

/// The twin of a free function.
///
/// It lives in a type of the function's name, so that `use` and `use … as` bring it along.
pub(crate) fn companion(function: &ItemFn, author: Author) -> TokenStream {
    let original = Original { attrs: &function.attrs, sig: &function.sig, block: &function.block, author };
    let mut output = companion_type(function, &original.twin_body(&parse_quote!(Self)));
    output.extend(body::direct_recursion(function).map(Error::into_compile_error));
    output
}

pub(crate) fn intrinsic(primitive: &TokenStream, function: &ItemFn) -> TokenStream {
    // The closure captures nothing, as `primitive` requires.
    let companion = companion_type(function, &quote!({ unsafe { #Sycl::__private::primitive(|| #primitive) } }));
    quote!(#function #companion)
}

fn companion_type(function: &ItemFn, body: &TokenStream) -> TokenStream {
    let (vis, quiet) = (&function.vis, quiet());
    let mut name = function.sig.ident.clone();
    name.set_span(name.span().located_at(Span::call_site()));
    let (head, mut sig) = signature(&[], vis, &function.sig, &Owner::standard(&name));
    sig.ident = format_ident!("twin");
    quote! {
        #[doc(hidden)] #quiet #vis enum #name {}
        #quiet impl #name { #head #sig #body }
        #[diagnostic::do_not_recommend]
        impl<__Function> #Sycl::__private::DeviceFn<__Function> for #name {}
    }
}
