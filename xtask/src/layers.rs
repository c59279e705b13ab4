//! Checks that no module of a layered crate uses one above it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

use crate::{Result, root};

/// The folder of each layered crate, with the modules of its `lib.rs`, the lowest first. A module may use itself and
/// those before it. Two that are joined by `+` are one layer. What `lib.rs` defines is above them all, and what it
/// re-exports counts as the module it comes from.
const CRATES: &[(&str, &str)] = &[
    ("runtime", "os base driver backends device timeline memory compile tuning launch command graph queue"),
    (
        "codegen",
        "os ir error fault log cancellation target specialisation types+quote analysis plan lower passes fusion candidates \
         sources prepared llvm ptx amdgpu spirv cpu interpreter tests",
    ),
];

pub(crate) fn check() -> Result {
    let mut faults = Vec::new();
    for (folder, layers) in CRATES {
        let mut files = Vec::new();
        read_sources(&root().join(folder).join("src"), "", &mut files)?;
        faults.extend(violations(layers, &files)?.into_iter().map(|fault| format!("{folder}/src/{fault}")));
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

/// Adds the Rust files under a folder, each as its path from `src` and its text.
fn read_sources(folder: &Path, prefix: &str, files: &mut Vec<(String, String)>) -> Result {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.file_type()?.is_dir() {
            read_sources(&entry.path(), &format!("{name}/"), files)?;
        } else if name.ends_with(".rs") {
            files.push((name, fs::read_to_string(entry.path())?));
        }
    }
    Ok(())
}

fn violations(layers: &str, files: &[(String, String)]) -> Result<Vec<String>> {
    let tokens = |text: &str| text.parse().map(trees).map_err(|why| format!("{why}"));
    let rank = |name: &str| layers.split_whitespace().position(|layer| layer.split('+').any(|it| it == name));
    let (_, lib) = files.iter().find(|(path, _)| path == "lib.rs").ok_or("the crate has no lib.rs")?;
    let (reexports, mut faults) = (reexports(&tokens(lib)?), Vec::new());
    for (path, text) in files.iter().filter(|(path, _)| path != "lib.rs") {
        let module = Vec::from_iter(path.trim_end_matches(".rs").trim_end_matches("/mod").split('/'));
        let Some(own) = rank(module[0]) else {
            faults.push(format!("{path}: `{}` is not in the list of layers in xtask/src/layers.rs", module[0]));
            continue;
        };
        // A file of tests may drive the whole crate.
        if module.contains(&"tests") {
            continue;
        }
        let mut names = Vec::new();
        names_in_root(&tokens(text)?, module.len(), &mut names);
        for name in names {
            if rank(&name).or_else(|| rank(reexports.get(&name)?)).is_none_or(|used| used > own) {
                faults.push(format!("{path}: `{}` uses `crate::{name}`, which is above it", module[0]));
            }
        }
    }
    Ok(faults)
}

fn trees(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

/// The rest of a path that starts with `segment::`.
fn after<'a>(segment: &str, tokens: &'a [TokenTree]) -> Option<&'a [TokenTree]> {
    let [first, colon, second_colon, rest @ ..] = tokens else { return None };
    (is(first, segment) && is(colon, ":") && is(second_colon, ":")).then_some(rest)
}

/// For each name in a `use` of `lib.rs`, the module with which that `use` starts.
fn reexports(lib: &[TokenTree]) -> BTreeMap<String, String> {
    let uses = lib.split(|token| is(token, ";")).filter_map(|item| item.split(|token| is(token, "use")).nth(1));
    let mut modules = BTreeMap::new();
    for path in uses {
        let text = TokenStream::from_iter(path.iter().cloned()).to_string();
        let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').map(str::to_owned);
        let module = words.next().unwrap_or_default();
        modules.extend(words.map(|name| (name, module.clone())));
    }
    modules
}

/// Adds the names that some code looks up in the crate's root. The code is `depth` modules below the root.
fn names_in_root(tokens: &[TokenTree], depth: usize, names: &mut Vec<String>) {
    for (index, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = index >= 2 && is(&tokens[index - 2], "mod");
            names_in_root(&trees(group.stream()), depth + usize::from(is_module), names);
        }
        let by_super = (0..depth).try_fold(&tokens[index..], |path, _| after("super", path));
        match after("crate", &tokens[index..]).or(by_super) {
            Some([TokenTree::Group(group), ..]) => {
                let paths = trees(group.stream());
                names.extend(paths.split(|token| is(token, ",")).filter_map(<[_]>::first).map(TokenTree::to_string));
            }
            Some([name, ..]) => names.push(name.to_string()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    fn is_refused(path: &str, code: &str) -> bool {
        let lib = "mod low; mod high; pub use low::{Low, deep::Deep}; pub use high::High; struct Top;";
        let files = [("lib.rs", lib), (path, code)].map(|(path, text)| (path.into(), text.into()));
        !super::violations("low high", &files).unwrap().is_empty()
    }

    #[test]
    fn every_way_up_is_refused() {
        for (path, code) in [
            ("low.rs", "use crate::high::Thing;"),
            ("low/mod.rs", "use super::high;"),
            ("low/deep.rs", "use super::super::{low, high::Thing};"),
            ("low/deep.rs", "fn f() { g(crate::High::new()) }"),
            ("low.rs", "mod inner { use super::super::high; }"),
            ("high.rs", "use crate::Top;"),
            ("high.rs", "use crate::*;"),
            ("unlisted.rs", ""),
        ] {
            assert!(is_refused(path, code), "{path}: {code}");
        }
    }

    #[test]
    fn the_ways_down_and_sideways_are_allowed() {
        for (path, code) in [
            ("high.rs", "use crate::{Deep, High, Low, low::Thing};"),
            ("low/deep.rs", "use super::Thing; pub(crate) fn f() {}"),
            ("low.rs", "/// See [`crate::High`].\nmod inner { use super::*; }"),
        ] {
            assert!(!is_refused(path, code), "{path}: {code}");
        }
    }
}
