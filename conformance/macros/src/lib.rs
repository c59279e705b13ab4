//! An attribute macro that changes what an item means, as another crate's might.

use proc_macro::{Group, TokenStream, TokenTree};

/// `#[swapped(a b)]` exchanges two tokens throughout an item.
#[proc_macro_attribute]
pub fn swapped(pair: TokenStream, item: TokenStream) -> TokenStream {
    swap(&Vec::from_iter(pair), item)
}

fn swap(pair: &[TokenTree], tokens: TokenStream) -> TokenStream {
    let swapped = |token| match token {
        TokenTree::Group(group) => Group::new(group.delimiter(), swap(pair, group.stream())).into(),
        token => {
            pair.iter().position(|it| it.to_string() == token.to_string()).map_or(token, |at| pair[1 - at].clone())
        }
    };
    tokens.into_iter().map(swapped).collect()
}
