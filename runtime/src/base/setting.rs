//! Reads our environment variables as people type them.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use super::Result;

/// A variable's value, unless it is unset or blank.
fn get(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.as_encoded_bytes().trim_ascii().is_empty())
}

/// The value of a variable that holds words or numbers, in lower case and without spaces around it.
pub(crate) fn words(name: &str) -> Option<String> {
    get(name).map(|value| value.to_string_lossy().trim().to_lowercase())
}

/// What a word in lower case says, if it is one for yes or for no.
pub(crate) fn switch(word: &str) -> Option<bool> {
    match word {
        "on" | "true" | "yes" | "1" => Some(true),
        "off" | "false" | "no" | "none" | "0" => Some(false),
        _ => None,
    }
}

/// The folder that a variable names. A word for yes means the `usual` folder, and a word for no means none.
pub(crate) fn folder(name: &str, usual: impl FnOnce() -> Option<PathBuf>, is_on_by_default: bool) -> Option<PathBuf> {
    match words(name).map_or(Some(is_on_by_default), |word| switch(&word)) {
        Some(is_on) => is_on.then(usual)?,
        // The program may change its working directory later.
        None => std::path::absolute(get(name)?).ok(),
    }
}

/// A number of bytes, from text in lower case.
pub(crate) fn bytes(text: &str) -> Result<usize, String> {
    let number = text.strip_suffix("ib").or(text.strip_suffix('b')).unwrap_or(text);
    let scaled = |(suffix, unit)| number.strip_suffix(suffix)?.trim().parse::<usize>().ok()?.checked_mul(unit);
    let units = [("", 1), ("k", 1 << 10), ("m", 1 << 20), ("g", 1 << 30)];
    units
        .into_iter()
        .find_map(scaled)
        .ok_or_else(|| format!("`{text}` is no size, such as `4096`, `32K`, `8M` or `2G`"))
}
