//! The listing of the public API, so that no change to it goes unnoticed.
//!
//! The listing is read from rustdoc's pages, which alone show the re-exported items and omit the hidden ones.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::process::{Run, cargo};
use crate::{Result, root, target};

/// The HTML that comes before a signature, and after it.
const SIGNATURES: [(&str, &str); 3] = [
    (r#"<pre class="rust item-decl">"#, "</pre>"),
    (r#"<h3 class="code-header">"#, "</h3>"),
    (r#"<h4 class="code-header">"#, "</h4>"),
];
/// The sections to skip: impls that a type gets from other types, and items that repeat a declaration.
const UNLISTED: [(&str, &str); 6] = [
    (r#"id="blanket-implementations""#, "</main>"),
    (r#"id="deref-methods"#, r#"id="trait-implementations""#),
    (r#"id="required-"#, r#"id="dyn-compatibility""#),
    (r#" trait-impl""#, "</section>"),
    (r#"class="variant""#, "</section>"),
    (r#"<span>Show "#, "</span>"),
];
/// Auto traits that are unstable, or that follow from the others.
const NOISE: [&str; 4] = ["Freeze for", "StructuralPartialEq for", "UnsafeUnpin for", "UnwindSafe for"];

fn file() -> PathBuf {
    root().join("docs/api.txt")
}

pub(crate) fn write() -> Result {
    Ok(fs::write(file(), listing()?)?)
}

pub(crate) fn compare() -> Result {
    let (old, new) = (fs::read_to_string(file())?, listing()?);
    if old == new {
        return Ok(());
    }
    let [old, new] = [&old, &new].map(|text| BTreeSet::from_iter(text.lines()));
    old.difference(&new).for_each(|line| eprintln!("- {line}"));
    new.difference(&old).for_each(|line| eprintln!("+ {line}"));
    Err("the public API has changed; if that is meant, and breaks no program, run `cargo xtask api`".into())
}

fn listing() -> Result<String> {
    let folder = target().join("doc/sycl_rs");
    // A build with private items may have left its pages.
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    cargo("doc --quiet --package sycl-rs --all-features --no-deps").run()?;
    let index = fs::read_to_string(folder.join("all.html"))?;
    let pages = between(&index, (r#"<li><a href=""#, "\"")).filter(|link| link.ends_with(".html"));
    let pages = BTreeSet::from_iter(pages.filter(|link| !link.starts_with("prelude/")));
    let prelude = fs::read_to_string(folder.join("prelude/index.html"))?;
    let names = BTreeSet::from_iter(between(&prelude, ("<dt", "</dt>")).map(|entry| text(&format!("<dt{entry}"))));
    let prelude = format!("prelude\n{}", String::from_iter(names.iter().map(|name| format!("    {name}\n"))));
    pages.into_iter().map(|page| item(&folder, page)).chain([Ok(prelude)]).collect()
}

fn item(folder: &Path, page: &str) -> Result<String> {
    let mut html = fs::read_to_string(folder.join(page))?;
    for (start, end) in UNLISTED {
        while let Some(from) = html.find(start) {
            let len = html[from..].find(end).unwrap_or(html.len() - from);
            html.replace_range(from..from + len, "");
        }
    }
    let signatures = SIGNATURES.iter().flat_map(|&marks| BTreeSet::from_iter(between(&html, marks).map(text)));
    let listed = signatures.filter(|line| NOISE.iter().all(|noise| !line.contains(noise)));
    Ok(format!("{}\n{}", page.trim_end_matches(".html"), String::from_iter(listed.map(|line| format!("    {line}\n")))))
}

fn between<'a>(html: &'a str, (start, end): (&'a str, &'a str)) -> impl Iterator<Item = &'a str> {
    html.split(start).skip(1).filter_map(move |rest| Some(rest.split_once(end)?.0))
}

/// The text of some HTML on one line, without the tags.
fn text(html: &str) -> String {
    let html = html.replace("<div", " <div").replace("</div>", " ");
    let bare = String::from_iter(html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)));
    let words = Vec::from_iter(bare.split_whitespace().filter(|&word| word != "ⓘ")).join(" ");
    let pairs = [("&lt;", "<"), ("&gt;", ">"), ("&#39;", "'"), ("&amp;", "&"), ("( ", "("), (", )", ")")];
    pairs.iter().fold(words, |text, (from, to)| text.replace(from, to))
}
