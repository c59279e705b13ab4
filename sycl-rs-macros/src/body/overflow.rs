//! Reads from rustc's command line whether overflow is checked.

use proc_macro2::TokenStream;
use quote::quote;

/// Whether the crate being compiled checks for overflow. Stable Rust has no `cfg` for it, but a procedural macro runs
/// inside rustc and can see its arguments.
pub(super) fn overflow_checks() -> TokenStream {
    static SETTING: std::sync::LazyLock<Option<bool>> = std::sync::LazyLock::new(|| {
        let args = std::env::args_os().map(|arg| arg.to_string_lossy().into_owned());
        // Cargo moves a long command line into a file.
        let from_file =
            |arg: &str| Some(std::fs::read_to_string(arg.strip_prefix('@')?).ok()?.lines().map(String::from).collect());
        overflow_setting(args.flat_map(|arg| from_file(&arg).unwrap_or_else(|| vec![arg])))
    });
    SETTING.map_or(quote!(::core::cfg!(debug_assertions)), |checks| quote!(#checks))
}

fn overflow_setting(args: impl Iterator<Item = String>) -> Option<bool> {
    let setting = |arg: String| {
        let option = arg.trim_start_matches("--codegen=").trim_start_matches("-C").replace('_', "-");
        let value = option.strip_prefix("overflow-checks")?;
        (value.is_empty() || value.starts_with('=')).then_some(!matches!(value, "=n" | "=no" | "=off" | "=false"))
    };
    args.filter_map(setting).last()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_last_overflow_flag_counts() {
        let setting = |line: &str| super::overflow_setting(line.split(' ').map(String::from));
        assert_eq!(setting("-C opt-level=3"), None);
        assert_eq!(setting("-C overflow-checks=on"), Some(true));
        assert_eq!(setting("-Coverflow_checks"), Some(true));
        assert_eq!(setting("-C overflow-checks=yes --codegen=overflow-checks=off"), Some(false));
        assert_eq!(setting("-C overflow-checks=off overflow-checks-tool/src/main.rs"), Some(false));
    }
}
