//! The file that an owner of untried hardware can send us.

use std::path::Path;
use std::{env, fs, io};

use serde_json::{Value, json};

use crate::listing::Listing;
use crate::matrix::Matrix;

/// Runs the probes, and writes the report. If a probe ends the process, the file has all the rest.
pub(crate) fn write(file: &Path) -> io::Result<Matrix> {
    let Value::Object(listing) = Listing::new().json() else { unreachable!("a listing has named parts") };
    let mut report = json!({
        "versions": {
            "sycl-rs": env!("CARGO_PKG_VERSION"),
            "system": whoami::fallible::distro().unwrap_or_else(|_| env::consts::OS.into()),
            "architecture": env::consts::ARCH,
        },
    });
    listing.into_iter().for_each(|(name, part)| report[name] = part);
    let identity = Identity::own();
    let mut save = |probes| {
        report["probes"] = probes;
        fs::write(file, format!("{:#}\n", identity.removed_from(report.clone())))
    };
    save("the program has ended while it ran them".into())?;
    let matrix = Matrix::probe();
    save(matrix.json()["devices"].take()).map(|()| matrix)
}

/// The words that say who has made the report and where, each with what stands for it. A driver's or the system's
/// message may have any of them.
struct Identity(Vec<(String, &'static str)>);

impl Identity {
    fn own() -> Self {
        let (home, host) = (env::home_dir().unwrap_or_default(), whoami::fallible::hostname().unwrap_or_default());
        let name_of_home = home.file_name().unwrap_or_default().to_string_lossy().into();
        let bare_host = host.split('.').next().unwrap_or_default().into();
        let users = [name_of_home, whoami::fallible::username().unwrap_or_default()].map(|name| (name, "<user>"));
        Self(users.into_iter().chain([(host, "<host>"), (bare_host, "<host>")]).collect())
    }

    fn removed_from(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.scrubbed(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.removed_from(item)).collect(),
            Value::Object(fields) => fields.into_iter().map(|(name, field)| (name, self.removed_from(field))).collect(),
            other => other,
        }
    }

    fn scrubbed(&self, text: &str) -> String {
        let clauses = text.split_inclusive('\n').flat_map(|line| line.split_inclusive(": "));
        let words = self.0.iter().filter(|(word, _)| !word.is_empty());
        words.fold(clauses.map(without_folders).collect(), |text, (word, mask)| replace_word(&text, word, mask))
    }
}

/// Keeps only the last part of a path. A folder's name may have spaces, so the path is taken to reach the last
/// separator.
fn without_folders(clause: &str) -> String {
    let starts_path = |at: usize| match &clause.as_bytes()[at..] {
        _ if clause[..at].ends_with(char::is_alphanumeric) => false,
        [b'/' | b'\\', ..] | [b'.' | b'~', b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..] => true,
        _ => false,
    };
    match (clause.char_indices().find(|&(at, _)| starts_path(at)), clause.rfind(['/', '\\'])) {
        (Some((start, _)), Some(end)) => format!("{}…/{}", &clause[..start], &clause[end + 1..]),
        _ => clause.into(),
    }
}

/// Replaces a word where it is no part of a longer one.
fn replace_word(text: &str, word: &str, mask: &str) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric) {
            replaced.extend([&text[done..start], mask]);
            done = end;
        }
    }
    replaced + &text[done..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn folders_and_names_go_and_the_rest_stays() {
        let identity = super::Identity(vec![("al".into(), "<user>"), ("box-7".into(), "<host>"), (String::new(), "?")]);
        for (text, scrubbed) in [
            ("not found (/home/jo/lib/x.so: no such file)", "not found (…/x.so: no such file)"),
            (r"cannot open C:\Users\Jo Doe\x.dll: error 126", "cannot open …/x.dll: error 126"),
            (r"`\\server\share\x` and more", "`…/x` and more"),
            ("../Jörg/a: b\n~/c/d", ".…/a: b\n…/d"),
            ("al@box-7 has local memory, al", "<user>@<host> has local memory, <user>"),
            ("Radeon RX 7900 XT/XTX (gfx1100)", "Radeon RX 7900 XT/XTX (gfx1100)"),
        ] {
            assert_eq!(identity.scrubbed(text), scrubbed);
        }
    }
}
