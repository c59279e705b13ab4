//! The options of `#[kernel(..)]` and `lambda!(.., |item| ..)`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, ExprRepeat, Ident, Result, Token};

use crate::Sycl;

#[derive(Default)]
pub(crate) struct Options {
    sub_group_size: Option<Expr>,
    work_group_size: Option<Expr>,
    contract: bool,
    fast_math: bool,
}

impl Options {
    pub(crate) fn any_size(&self) -> Option<&Expr> {
        self.sub_group_size.as_ref().or(self.work_group_size.as_ref())
    }
}

/// Stops at the first token that is no name, such as the `|` of a closure.
impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut options = Self::default();
        while input.peek(Ident) {
            let name: Ident = input.parse()?;
            let size = || input.parse::<Token![=]>().and_then(|_| input.parse());
            let repeated = match &*name.to_string() {
                "sub_group_size" => options.sub_group_size.replace(size()?).is_some(),
                "work_group_size" => options.work_group_size.replace(size()?).is_some(),
                "contract" => std::mem::replace(&mut options.contract, true),
                "fast_math" => std::mem::replace(&mut options.fast_math, true),
                _ => {
                    let known =
                        "the options are `sub_group_size = N`, `work_group_size = N`, `contract` and `fast_math`";
                    return Err(Error::new(name.span(), format!("`{name}` is no option; {known}")));
                }
            };
            if repeated {
                return Err(Error::new(name.span(), format!("`{name}` is given twice")));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(options)
    }
}

impl ToTokens for Options {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let number = |size: &Expr| quote!((#size) as usize);
        let sub_group_size = match self.sub_group_size.as_ref().map(number) {
            Some(size) => quote!(::core::option::Option::Some(const { #size })),
            None => quote!(::core::option::Option::None),
        };
        let work_group_size = match &self.work_group_size {
            Some(Expr::Array(shape)) => Vec::from_iter(shape.elems.iter().map(number)),
            Some(Expr::Repeat(ExprRepeat { expr, len, .. })) => {
                let size = number(expr);
                vec![quote!(#size; #len)]
            }
            size => Vec::from_iter(size.as_ref().map(number)),
        };
        let math = match (self.fast_math, self.contract) {
            (true, _) => quote!(Fast),
            (false, true) => quote!(Contract),
            (false, false) => quote!(Exact),
        };
        tokens.extend(quote! {
            #Sycl::__private::Options {
                sub_group_size: #sub_group_size,
                work_group_size: const { &[#(#work_group_size),*] },
                math: #Sycl::__private::Math::#math,
            }
        });
    }
}
