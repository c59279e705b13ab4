//! Twins of the standard library's methods.
//!
//! No method can be added to `f32`, and one added by a trait would clash with a user's trait that has the same name. So
//! a call to one of these names goes through a `Receiver`, which has the standard twins and dereferences to the rest.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{
    Error, ExprMethodCall, FnArg, ImplItem, ItemImpl, ItemTrait, PatType, Path, Result, Signature, Token, TraitItem,
    Visibility, parse_quote,
};

use crate::bounds::{Mirror, listed};
use crate::twin::{self, Original, Owner};
use crate::{Author, Sycl, quiet};

/// `#[standard]` refuses a method that is in none of these lists.
const FLOAT_METHODS: &str = "abs sqrt floor ceil trunc round round_ties_even mul_add copysign min max clamp is_nan \
    is_finite is_infinite to_bits from_bits \
    fract signum recip to_degrees to_radians div_euclid rem_euclid midpoint abs_sub total_cmp next_up next_down \
    classify is_normal is_subnormal is_sign_positive is_sign_negative \
    to_le_bytes to_be_bytes to_ne_bytes from_le_bytes from_be_bytes from_ne_bytes \
    exp exp2 exp_m1 ln log log2 log10 ln_1p powf powi cbrt hypot sin cos sin_cos tan asin acos atan atan2 \
    sinh cosh tanh asinh acosh atanh";
const INTEGER_METHODS: &str = "wrapping_add wrapping_sub wrapping_mul wrapping_neg wrapping_div wrapping_rem \
    wrapping_div_euclid wrapping_rem_euclid wrapping_shl wrapping_shr wrapping_pow wrapping_abs \
    overflowing_add overflowing_sub overflowing_mul overflowing_neg overflowing_div overflowing_rem \
    overflowing_div_euclid overflowing_rem_euclid overflowing_shl overflowing_shr overflowing_pow overflowing_abs \
    checked_add checked_sub checked_mul checked_neg checked_div checked_rem checked_div_euclid checked_rem_euclid \
    checked_shl checked_shr checked_pow checked_abs checked_isqrt checked_ilog checked_ilog2 checked_ilog10 \
    checked_next_multiple_of checked_next_power_of_two checked_signed_diff \
    saturating_add saturating_sub saturating_mul saturating_neg saturating_div saturating_pow saturating_abs \
    strict_add strict_sub strict_mul strict_neg strict_div strict_rem strict_div_euclid strict_rem_euclid \
    strict_shl strict_shr strict_pow strict_abs \
    wrapping_add_signed overflowing_add_signed checked_add_signed saturating_add_signed strict_add_signed \
    wrapping_sub_signed overflowing_sub_signed checked_sub_signed saturating_sub_signed strict_sub_signed \
    wrapping_add_unsigned overflowing_add_unsigned checked_add_unsigned saturating_add_unsigned strict_add_unsigned \
    wrapping_sub_unsigned overflowing_sub_unsigned checked_sub_unsigned saturating_sub_unsigned strict_sub_unsigned \
    carrying_add borrowing_sub carrying_mul carrying_mul_add \
    abs abs_diff unsigned_abs signum is_positive is_negative cast_signed cast_unsigned midpoint \
    pow isqrt ilog ilog2 ilog10 div_euclid rem_euclid div_ceil is_multiple_of next_multiple_of \
    is_power_of_two next_power_of_two count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones \
    unbounded_shl unbounded_shr rotate_left rotate_right swap_bytes reverse_bits to_be to_le from_be from_le \
    to_be_bytes to_le_bytes to_ne_bytes from_be_bytes from_le_bytes from_ne_bytes";
const SLICE_METHODS: &str = "len is_empty get get_mut get_unchecked get_unchecked_mut first first_mut last last_mut \
    split_first split_first_mut split_last split_last_mut split_at split_at_mut split_at_checked split_at_mut_checked \
    first_chunk first_chunk_mut last_chunk last_chunk_mut as_chunks as_chunks_mut \
    iter iter_mut windows chunks chunks_mut chunks_exact chunks_exact_mut remainder into_remainder \
    contains starts_with ends_with binary_search binary_search_by binary_search_by_key partition_point \
    is_sorted is_sorted_by is_sorted_by_key rotate_left rotate_right map as_slice as_mut_slice each_ref each_mut";
/// The slice methods that change their receiver, and whose names neither end in `_mut` nor belong to a number's method
/// too.
const MUTATING_SLICE_METHODS: &str = "swap swap_with_slice fill fill_with copy_from_slice copy_within \
    reverse sort sort_by sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key";
const MUTATING_OPTION_METHODS: &str = "take take_if replace insert get_or_insert get_or_insert_with";
/// The library's own, which have ordinary twins.
const MUTATING_VIEW_METHODS: &str = "part_mut row_mut plane_mut";
const OTHER_METHODS: &str = "is_some is_some_and is_none is_none_or is_ok is_ok_and is_err is_err_and ok err ok_or \
    ok_or_else unwrap unwrap_err unwrap_or unwrap_or_else unwrap_or_default unwrap_unchecked value_or_reason \
    as_ref as_mut copied cloned map map_err map_or map_or_else inspect inspect_err and and_then or or_else xor \
    filter zip unzip flatten transpose \
    then then_some then_with is_eq is_ne is_lt is_le is_gt is_ge start end peek next_if";

static NAMES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    let lists =
        [FLOAT_METHODS, INTEGER_METHODS, SLICE_METHODS, MUTATING_SLICE_METHODS, MUTATING_OPTION_METHODS, OTHER_METHODS];
    lists.into_iter().flat_map(str::split_whitespace).collect()
});

/// Whether floats have a method of this name, and whether integers do.
fn numbers_with(name: &Ident) -> [bool; 2] {
    static SETS: LazyLock<[BTreeSet<&str>; 2]> =
        LazyLock::new(|| [FLOAT_METHODS, INTEGER_METHODS].map(|list| list.split_whitespace().collect()));
    let name = name.to_string();
    SETS.each_ref().map(|set| set.contains(&*name))
}

pub(crate) fn is_method(name: &Ident) -> bool {
    NAMES.contains(&*name.to_string())
}

/// Whether only `desugar` calls a method of this name, so that the host has none.
pub(crate) fn is_synthetic(name: &Ident) -> bool {
    name == "value_or_reason"
}

/// The expression on which to call the twin of a method of `this`.
pub(crate) fn twins_receiver(name: &Ident, this: TokenStream) -> TokenStream {
    if is_method(name) { quote_spanned!(name.span()=> __sycl::receiver(&#this)) } else { this }
}

/// A statement that makes `this`, a reference to a receiver, lead to the method's [stand-in](stand_in_for_host) if
/// that applies. Otherwise the host's own method is called, whose errors are those of the original call.
pub(crate) fn hosts_receiver(name: &Ident, this: &Ident) -> Option<TokenStream> {
    let family = match numbers_with(name) {
        [false, false] => return None,
        [true, false] => quote!(Floats),
        [false, true] => quote!(Integers),
        [true, true] => quote!(Numbers),
    };
    Some(quote_spanned!(name.span()=> let #this = __sycl::member::<__sycl::#family, _>(#this).__for_host();))
}

pub(crate) fn is_number_method(name: &Ident) -> bool {
    numbers_with(name).contains(&true)
}

/// The name of a method of `Receiver` that exists if the standard inherent method of this name has a twin.
pub(crate) fn twin_marker(name: &Ident) -> Ident {
    quote::format_ident!("{}__has_twin", name.unraw(), span = name.span())
}

/// Declares a [`twin_marker`]. It takes the value that would be probed, and gives one that passes the probe.
fn declare_twin_marker(name: &Ident) -> TokenStream {
    let name = twin_marker(name);
    quote!(fn #name<'__any, __T>(self, _: __T) -> &'__any mut #Sycl::__private::hiding::Absent { loop {} })
}

/// A method of `Receiver` that the [check of a call](crate::hiding::lints) takes for the host's.
///
/// The copy may reach a call before it has inferred which integer or float the receiver is. A twin can be called on
/// such a number, and the host's own method cannot.
fn stand_in_for_host(original: &Signature, twin: &Signature) -> TokenStream {
    let sig = Signature { ident: original.ident.clone(), output: original.output.clone(), ..twin.clone() };
    quote!(#sig { loop {} })
}

/// Hides that the parameters of a number's method are generic. For a wrong argument rustc would add a hint with the
/// method's name, and so report the twin apart from its stand-in.
fn disguise_parameters(sig: &mut Signature) {
    for input in &mut sig.inputs {
        if let FnArg::Typed(PatType { ty, .. }) = input {
            **ty = parse_quote!(#Sycl::__private::Disguised<#ty>);
        }
    }
}

/// The markers for a trait `Name` that has the twins of a type's inherent methods. They go into a trait `NameList`.
pub(crate) fn twin_markers(item: &ItemTrait) -> TokenStream {
    let markers = item.items.iter().filter_map(|member| match member {
        TraitItem::Fn(method) => Some(declare_twin_marker(&method.sig.ident)),
        _ => None,
    });
    let (name, list, quiet) = (&item.ident, quote::format_ident!("{}List", item.ident), quiet());
    let params = Vec::from_iter(&item.generics.params);
    quote! {
        #quiet pub trait #list<#(#params),*>: Sized { #(#markers)* }
        impl<R: #name<#(#params),*>, #(#params),*> #list<#(#params),*> for #Sycl::__private::Receiver<R> {}
    }
}

/// Whether a call looks like one of a standard method that changes its receiver.
pub(crate) fn mutates(call: &ExprMethodCall) -> bool {
    let name = &call.method;
    // With an argument, these two are an iterator's and a sub-group's.
    let is_another = listed("take reverse", name) && !call.args.is_empty();
    let is_listed = listed(MUTATING_SLICE_METHODS, name) || listed(MUTATING_OPTION_METHODS, name);
    is_listed && !is_another
        || listed(MUTATING_VIEW_METHODS, name)
        || is_method(name) && name.to_string().contains("_mut")
}

/// The companion type of the standard library's free function that this path may name.
pub(crate) fn function(path: &Path) -> Option<TokenStream> {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    let (name, module) = (names.next()?, names.next());
    let module = match name {
        _ if listed("min max min_by max_by min_by_key max_by_key", name) => quote!(cmp),
        _ if listed("swap replace take size_of align_of drop", name) => quote!(mem),
        _ if name == "transmute" => quote!(intrinsics),
        _ if name == "from_fn" && module.is_none_or(|module| module != "iter") => quote!(array),
        _ if listed("from_fn once repeat repeat_n successors zip", name) => quote!(iter),
        _ => return None,
    };
    Some(quote!(__sycl::functions::#module::#name))
}

/// The companion type for a path that names an operator's method through its trait, such as `Add::add`.
pub(crate) fn operator(path: &Path) -> Option<TokenStream> {
    let [.., owner, method] = Vec::from_iter(path.segments.iter().map(|segment| &segment.ident))[..] else {
        return None;
    };
    let is_operator = match &*owner.to_string() {
        "PartialEq" => listed("eq ne", method),
        "PartialOrd" => listed("lt le gt ge", method),
        name => is_arithmetic_trait(name) && *method == name.replace("Assign", "_assign").to_lowercase(),
    };
    is_operator.then(|| quote_spanned!(method.span()=> __sycl::functions::ops::#method))
}

fn is_arithmetic_trait(name: &str) -> bool {
    let base = name.strip_suffix("Assign").unwrap_or(name);
    ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr", "Neg", "Not"].contains(&base)
}

pub(crate) fn is_primitive(name: &Ident) -> bool {
    listed("bool f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize", name)
}

/// Expands `#[standard(Family)] impl<T> Target { … }`, for every receiver that is `In<Family, Target = Target>`.
///
/// The twins go into a trait `FamilyMethods`. A further impl for one family names its own: `Family as Other`.
pub(crate) fn methods(family: TokenStream, mut item: ItemImpl) -> Result<TokenStream> {
    let (family, name) = Parser::parse2(
        |input: ParseStream| {
            let family: Ident = input.parse()?;
            let name = if input.parse::<Option<Token![as]>>()?.is_some() { input.parse()? } else { family.clone() };
            Ok((family, quote::format_ident!("{name}Methods")))
        },
        family,
    )?;
    let target = &item.self_ty;
    let mut twins = TokenStream::new();
    for member in &item.items {
        let ImplItem::Fn(method) = member else { return Err(Error::new_spanned(member, "expected a method")) };
        if !is_method(&method.sig.ident) {
            return Err(Error::new_spanned(&method.sig.ident, "add this name to a list of methods in sycl-rs-macros"));
        }
        let (head, mut sig) = twin::signature(&[], &Visibility::Inherited, &method.sig, &Owner::standard(target));
        if let Some(receiver @ FnArg::Receiver(_)) = sig.inputs.first_mut() {
            *receiver = parse_quote!(self);
            if is_number_method(&method.sig.ident) {
                disguise_parameters(&mut sig);
                twins.extend(stand_in_for_host(&method.sig, &sig));
            }
        }
        let original =
            Original { attrs: &method.attrs, sig: &method.sig, block: &method.block, author: Author::Library };
        let body = original.twin_body(target);
        twins.extend([quote!(#head #sig #body), declare_twin_marker(&method.sig.ident)]);
    }

    Mirror.visit_generics_mut(&mut item.generics);
    let (quiet, (params, args, bounds)) = (quiet(), item.generics.split_for_impl());
    let mut generics = item.generics.clone();
    generics.params.push(parse_quote!(__Receiver: ?Sized + #Sycl::__private::In<#family, Target = #target>));
    let (all_params, ..) = generics.split_for_impl();
    Ok(quote! {
        #quiet pub trait #name #params: Sized #bounds { #twins }
        impl #all_params #name #args for #Sycl::__private::Receiver<__Receiver> #bounds {}
    })
}
