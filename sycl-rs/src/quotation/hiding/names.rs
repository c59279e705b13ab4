//! Compares the function that a path names with the twin that was found for it, by the names that rustc gives them.

use std::any::type_name;

use sycl_rs_codegen::quote::{Callee, Fact};

use crate::quotation::slot::Slot;

/// `callee`, if the twin that has given it belongs to the function.
pub fn twin_of<Function, Twin>(_: Slot<(Function, Twin)>, callee: Fact) -> Fact {
    let function = type_name::<Function>();
    if is_twin(type_name::<Twin>(), function) { callee } else { Fact::Callee(Callee::Unmarked(function)) }
}

fn is_twin(twin: &str, function: &str) -> bool {
    if let Some(companion) = path(twin).strip_suffix("::twin") {
        return is_companion(companion, path(function));
    }
    // The methods of two traits would clash on the host. These traits have the twins of standard inherent methods.
    let stands_in = |name: &str| {
        let modules = ["complex::", "glam::", "half::", "int128::", "maybe_uninit::"];
        let module = name.strip_prefix("sycl_rs::standard::");
        name.starts_with("sycl_rs::device::number::")
            || module.is_some_and(|it| modules.iter().any(|m| it.starts_with(m)))
    };
    trait_of(function).is_some() || trait_of(twin).is_none_or(stands_in)
}

fn is_companion(companion: &str, function: &str) -> bool {
    match companion.strip_prefix("sycl_rs::standard::functions::").and_then(|path| path.split_once("::")) {
        Some(("ops", _)) => trait_of(function).is_some_and(|name| name.starts_with("core::")),
        // The standard library may define it deeper inside its module.
        Some((module, name)) => {
            let mut path = function.split("::");
            [path.next(), path.next(), path.last()] == [Some("core"), Some(module), Some(name)]
        }
        None => function == companion,
    }
}

/// The byte offsets in a name that lie inside so many pairs of angle brackets. A bracket is outside its own pair.
fn at_depth(name: &str, wanted: usize) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    name.char_indices().filter_map(move |(index, symbol)| {
        depth -= usize::from(symbol == '>' && !name[..index].ends_with('-'));
        let here = depth;
        depth += usize::from(symbol == '<');
        (here == wanted).then_some(index)
    })
}

/// A function's name without its own generic arguments.
fn path(name: &str) -> &str {
    let arguments = at_depth(name, 0).filter(|&index| name[index..].starts_with('<')).last();
    arguments.filter(|_| name.ends_with('>')).map_or(name, |start| &name[..start])
}

/// The part after the `as` in the name `<Type as Trait>::method`.
fn trait_of(name: &str) -> Option<&str> {
    let end = at_depth(name, 0).nth(1).filter(|_| name.starts_with('<'))?;
    at_depth(&name[..end], 1).find_map(|index| name[index..].strip_prefix(" as "))
}

#[cfg(test)]
mod tests {
    use super::is_twin;

    #[test]
    fn a_companion_has_its_functions_path() {
        assert!(is_twin("app::norm::twin", "app::norm"));
        assert!(is_twin("app::norm::twin<fn() -> u8>", "app::norm<fn() -> u8>"));
        assert!(is_twin("<app::A<_> as app::B>::c::inner::twin<u8>", "<app::A<_> as app::B>::c::inner<u8>"));
        assert!(!is_twin("app::norm::twin", "app::normal") && !is_twin("app::norm::twin", "app::tests::norm"));
        let min = "sycl_rs::standard::functions::cmp::min::twin<u8>";
        assert!(is_twin(min, "core::cmp::min<core::cmp::Ordering>"));
        assert!(!is_twin(min, "core::cmp::max<u8>") && !is_twin(min, "app::cmp::min"));
        assert!(is_twin("sycl_rs::standard::functions::iter::once::twin", "core::iter::sources::once::once<u8>"));
    }

    #[test]
    fn a_traits_twin_does_not_belong_to_an_inherent_function() {
        let twin = "<app::V<fn() -> u8> as app::Shape>::area__twin";
        assert!(is_twin(twin, "<app::V<fn() -> u8> as app::Shape>::area"));
        assert!(!is_twin(twin, "app::V<fn() -> u8>::area") && !is_twin(twin, "<[<u8 as app::A>::B]>::area"));
        assert!(is_twin("app::V::area__twin", "app::V::area"));
        assert!(is_twin("<f32 as sycl_rs::device::number::Real>::sqrt__twin", "f32::sqrt"));
    }
}
