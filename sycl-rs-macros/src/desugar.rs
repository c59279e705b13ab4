//! Rewrites some of Rust in terms of the rest, much as rustc does.

use proc_macro2::{Ident, Span};
use quote::{ToTokens, format_ident};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Error, Expr, ExprAssign, ExprForLoop, ExprGroup, ExprMethodCall, ExprRange, ExprReference, ExprTry, LitStr, Macro,
    Pat, PatGuard, RangeLimits, Result,
};
use syn::{Token, parse_quote, parse_quote_spanned};

use crate::Sycl;
use crate::body::last_name;
use crate::format;

/// Hands out names that no other variable has.
#[derive(Default)]
pub(crate) struct Temporaries(usize);

impl Temporaries {
    pub(crate) fn next(&mut self, at: Span) -> Ident {
        self.0 += 1;
        format_ident!("__temporary{}", self.0, span = at)
    }
}

/// Keeps an expression together. Parentheses would move the position of its panics.
pub(crate) fn grouped(expr: &Expr) -> Expr {
    Expr::Group(ExprGroup { attrs: vec![], group_token: syn::token::Group(expr.span()), expr: Box::new(expr.clone()) })
}

pub(crate) fn for_loop(
    ExprForLoop { label, for_token, pat, expr, body, .. }: &ExprForLoop,
    names: &mut Temporaries,
) -> Expr {
    let (iterator, item) = (names.next(expr.span()), names.next(for_token.span));
    parse_quote_spanned! {expr.span()=> {
        let mut #iterator = IntoIterator::into_iter(#expr);
        #label while let ::core::option::Option::Some(#item) = Iterator::next_in_loop::<true>(&mut #iterator) {
            let #pat = #item;
            #body
        }
    }}
}

pub(crate) fn question_mark(ExprTry { expr, question_token, .. }: &ExprTry, names: &mut Temporaries) -> Expr {
    let value = names.next(question_token.span);
    parse_quote_spanned! {question_token.span=>
        match #Sycl::__private::Try::branch(#expr) {
            ::core::result::Result::Ok(#value) => #value,
            ::core::result::Result::Err(#value) => return #Sycl::__private::FromResidual::from_residual(#value),
        }
    }
}

pub(crate) fn range(ExprRange { start, limits, end, .. }: &ExprRange) -> Expr {
    let (at, closed) = (limits.span(), matches!(limits, RangeLimits::Closed(_)));
    match (start, end) {
        (Some(start), Some(end)) if closed => parse_quote_spanned!(at=> #Sycl::__private::inclusive(#start, #end)),
        (Some(start), Some(end)) => parse_quote_spanned!(at=> ::core::ops::Range { start: #start, end: #end }),
        (Some(start), None) => parse_quote_spanned!(at=> ::core::ops::RangeFrom { start: #start }),
        (None, Some(end)) if closed => parse_quote_spanned!(at=> ::core::ops::RangeToInclusive { end: #end }),
        (None, Some(end)) => parse_quote_spanned!(at=> ::core::ops::RangeTo { end: #end }),
        (None, None) => parse_quote_spanned!(at=> ::core::ops::RangeFull),
    }
}

/// `expect` with a literal or a `&format!(..)`. Device code has no strings, so no other method can take those.
pub(crate) fn expect(call: &ExprMethodCall, names: &mut Temporaries) -> Option<Result<Expr>> {
    let ExprMethodCall { receiver, method, args, .. } = call;
    let (at, message) = (method.span(), args.first().filter(|_| method == "expect" && args.len() == 1)?);
    let (text, mut args) = match (format::literal(message), message) {
        (Some(text), _) => (LitStr::new(&escaped(&text.value()), text.span()), vec![]),
        (_, Expr::Reference(ExprReference { expr, .. })) => match &**expr {
            Expr::Macro(call) if macro_name(&call.mac) == "format" => match format_arguments(&call.mac) {
                Ok(parts) => parts,
                Err(error) => return Some(Err(error)),
            },
            _ => return None,
        },
        _ => return None,
    };
    // The arguments are evaluated even if there is a value.
    let (mut variables, mut values) = (Vec::new(), Vec::new());
    for arg in &mut args {
        let value = if let Expr::Assign(named) = arg { &mut named.right } else { arg };
        if format::literal(value).is_none() {
            let variable = names.next(value.span());
            values.push(grouped(&std::mem::replace(value, parse_quote!(#variable))));
            variables.push(variable);
        }
    }
    let (outcome, value) = (names.next(at), names.next(at));
    let text = LitStr::new(&(text.value() + "{__reason}"), text.span());
    Some(Ok(parse_quote_spanned! {at=> {
        let #outcome = #receiver.value_or_reason();
        #(let #variables = &#values;)*
        match #outcome {
            ::core::result::Result::Ok(#value) => #value,
            ::core::result::Result::Err(#value) => ::core::panic!(#text #(, #args)*, __reason = #value),
        }
    }}))
}

fn format_arguments(mac: &Macro) -> Result<(LitStr, Vec<Expr>)> {
    let args = Vec::from_iter(arguments(mac)?);
    let (text, args) = args.split_first().ok_or_else(|| Error::new_spanned(mac, "`format!` needs more arguments"))?;
    Ok((format::expect_literal(text)?.clone(), args.to_vec()))
}

/// A format string that gives `text`.
fn escaped(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// `(a, b) = e` becomes `{ let (x, y) = e; a = x; b = y; }`. An assignment to one place is left alone.
pub(crate) fn destructuring(ExprAssign { left, right, .. }: &ExprAssign, names: &mut Temporaries) -> Option<Expr> {
    fn convert(expr: &mut Expr, places: &mut Vec<(Expr, Ident)>, names: &mut Temporaries) {
        let parts: Vec<&mut Expr> = match expr {
            Expr::Infer(_) | Expr::Range(_) => vec![],
            Expr::Tuple(tuple) => tuple.elems.iter_mut().collect(),
            Expr::Array(array) => array.elems.iter_mut().collect(),
            Expr::Call(call) => call.args.iter_mut().collect(),
            Expr::Paren(inner) => vec![&mut inner.expr],
            Expr::Group(inner) => vec![&mut inner.expr],
            Expr::Struct(literal) => {
                literal.fields.iter_mut().for_each(|field| _ = field.colon_token.get_or_insert_default());
                literal.fields.iter_mut().map(|field| &mut field.expr).collect()
            }
            _ => {
                let name = names.next(expr.span());
                return places.push((std::mem::replace(expr, parse_quote!(#name)), name));
            }
        };
        parts.into_iter().for_each(|part| convert(part, places, names));
    }

    fn is_pattern(expr: &Expr) -> bool {
        match expr {
            Expr::Paren(inner) => is_pattern(&inner.expr),
            Expr::Group(inner) => is_pattern(&inner.expr),
            _ => matches!(expr, Expr::Infer(_) | Expr::Tuple(_) | Expr::Array(_) | Expr::Call(_) | Expr::Struct(_)),
        }
    }

    if !is_pattern(left) {
        return None;
    }
    let (mut pattern, mut places) = (left.clone(), Vec::new());
    convert(&mut pattern, &mut places, names);
    let (places, values): (Vec<_>, Vec<_>) = places.into_iter().unzip();
    Some(parse_quote!({ let #pattern = #right; #(#places = #values;)* }))
}

pub(crate) fn macro_name(mac: &Macro) -> String {
    last_name(&mac.path).to_string()
}

pub(crate) fn arguments(mac: &Macro) -> Result<Punctuated<Expr, Token![,]>> {
    mac.parse_body_with(Punctuated::parse_terminated)
}

/// The scrutinee of `matches!`, and its pattern with any guard.
pub(crate) fn matches_arguments(mac: &Macro) -> Result<(Expr, Pat)> {
    mac.parse_body_with(|input: ParseStream| {
        let (scrutinee, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
        let mut pat = Pat::parse_multi_with_leading_vert(input)?;
        if let Some(if_token) = input.parse()? {
            pat = Pat::Guard(PatGuard { attrs: vec![], pat: Box::new(pat), if_token, guard: input.parse()? });
        }
        input.parse::<Option<Token![,]>>()?;
        Ok((scrutinee, pat))
    })
}

/// Rewrites a standard macro in terms of `panic!` and plain code.
/// What any other macro expands to cannot be seen from here.
pub(crate) fn standard_macro(mac: &Macro, names: &mut Temporaries) -> Result<Expr> {
    let (name, at) = (macro_name(mac), mac.path.span());
    let args = || arguments(mac).map(Vec::from_iter);
    let missing = || Error::new_spanned(mac, format!("`{name}!` needs more arguments"));
    Ok(match &*name {
        "cfg" => parse_quote_spanned!(at=> const { #mac }),
        "matches" => {
            let (scrutinee, pat) = matches_arguments(mac)?;
            parse_quote_spanned!(at=> match #scrutinee { #pat => true, _ => false })
        }
        "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
            let plain = Ident::new(&name["debug_".len()..], at);
            let plain = Macro { path: parse_quote_spanned!(at=> ::core::#plain), ..mac.clone() };
            parse_quote_spanned!(at=> if ::core::cfg!(debug_assertions) { #plain })
        }
        "unreachable" => panic(at, "internal error: entered unreachable code", &args()?, None)?,
        "todo" => panic(at, "not yet implemented", &args()?, None)?,
        "unimplemented" => panic(at, "not implemented", &args()?, None)?,
        "assert" => {
            let args = args()?;
            let (condition, message) = args.split_first().ok_or_else(missing)?;
            let failure = match message {
                [] => panic(at, &format!("assertion failed: {}", source_text(mac, condition)), &[], None)?,
                _ => parse_quote_spanned!(at=> ::core::panic!(#(#message),*)),
            };
            let condition = grouped(condition);
            parse_quote_spanned!(at=> if #condition {} else { #failure })
        }
        "assert_eq" | "assert_ne" => {
            let args = args()?;
            let ([a, b], message) = args.split_first_chunk().ok_or_else(missing)?;
            let op: syn::BinOp =
                if name == "assert_eq" { parse_quote_spanned!(at=> ==) } else { parse_quote_spanned!(at=> !=) };
            let (left, right) = (names.next(a.span()), names.next(b.span()));
            let (a, b) = (grouped(a), grouped(b));
            let headline = format!("assertion `left {} right` failed", op.to_token_stream());
            let failure = panic(at, &headline, message, Some([&left, &right]))?;
            parse_quote_spanned! {at=> {
                let (#left, #right) = (&#a, &#b);
                if *#left #op *#right {} else { #failure }
            }}
        }
        "vec" => return Err(Error::new_spanned(&mac.path, "device code has no `Vec`; use an array, or take a slice")),
        "format" => {
            return Err(Error::new_spanned(
                &mac.path,
                "device code has no `String`; only a panic and `println!` can format",
            ));
        }
        _ => {
            let advice = "only `assert!`, `panic!`, `println!`, `matches!` and their kin can; write a #[device] \
                function instead";
            return Err(Error::new_spanned(&mac.path, format!("`{name}!` cannot be used in device code: {advice}")));
        }
    })
}

/// The only argument of a macro as the user wrote it, on one line.
fn source_text(mac: &Macro, argument: &Expr) -> String {
    let written = mac.delimiter.span().join().source_text();
    let inside = written.as_deref().and_then(|text| text.get(1..text.len().checked_sub(1)?));
    let text =
        inside.filter(|text| !text.contains('$')).map_or_else(|| argument.to_token_stream().to_string(), str::to_owned);
    text.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches(',').to_owned()
}

/// A `panic!` that says `headline`, then the user's message if there is one, and then the operands of a comparison.
fn panic(at: Span, headline: &str, message: &[Expr], operands: Option<[&Ident; 2]>) -> Result<Expr> {
    let (mut text, mut args, mut hygiene) = (escaped(headline), Vec::new(), at);
    if let [first, rest @ ..] = message {
        let literal = format::expect_literal(first)?;
        (text, args, hygiene) = (format!("{text}: {}", literal.value()), rest.to_vec(), literal.span());
    }
    if let Some([left, right]) = operands {
        text += "\n  left: {__left:?}\n right: {__right:?}";
        args.extend([parse_quote!(__left = #left), parse_quote!(__right = #right)]);
    }
    let text = LitStr::new(&text, hygiene);
    Ok(parse_quote_spanned!(at=> ::core::panic!(#text #(, #args)*)))
}
