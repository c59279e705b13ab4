//! Keeps compiled code on disk, for the next run of a program.
//!
//! Each slow step of a back end has a [`CacheEntry`], which is named by a hash of all that goes into the step. An entry
//! is a line with its checksum, a line that says which compiler made it, and the code. Nothing here can fail: whatever
//! goes wrong, the step is run as if there were no cache.

mod folder;

use std::fmt::Display;
use std::hash::Hash;

use siphasher::sip128::{Hasher128, SipHasher13};
use tracing::Span;
use tracing::field::{Empty, display};
use tracing::span::EnteredSpan;

use folder::Folder;

/// The place of one step's result. It is also the step's span, so it should live as long as the step takes.
pub(crate) struct CacheEntry {
    /// The cache's folder and the entry's key, unless the cache is off.
    place: Option<(&'static Folder, u128)>,
    span: EnteredSpan,
}

impl CacheEntry {
    /// `code` says what the step makes.
    pub(crate) fn new(code: &str, inputs: impl Hash) -> Self {
        Self::within(tracing::info_span!("build", code, cached = Empty, by = Empty), code, inputs)
    }

    /// As [`new`](Self::new), for a step that has a span already.
    pub(crate) fn within(span: Span, code: &str, inputs: impl Hash) -> Self {
        let span = span.entered();
        Self { place: Folder::get().map(|folder| (folder, hash((sycl_rs_codegen::IDENTITY, code, inputs)))), span }
    }

    /// Whether there is a cache at all, and so whether a key is worth making.
    pub(crate) fn is_on() -> bool {
        Folder::get().is_some()
    }

    /// What `restore` makes of the code, if there is a sound entry and `restore` accepts it.
    pub(crate) fn load<T>(&self, restore: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let restored = self.place.and_then(|(folder, key)| {
            let entry = folder.read(key)?;
            let (found, contents) = first_line(&entry)?;
            let (maker, code) = first_line(contents).filter(|_| found == heading(key, contents))?;
            let restored = restore(code)?;
            self.span.record("by", display(maker));
            Some(restored)
        });
        self.span.record("cached", restored.is_some());
        restored
    }

    /// Keeps the code. A driver may work hard to export it, so it is asked for only if the cache is on.
    pub(crate) fn store<C: AsRef<[u8]>>(self, maker: impl Display, export: impl FnOnce() -> Option<C>) {
        self.span.record("by", display(&maker));
        let Some((folder, key)) = self.place else { return };
        let Some(code) = export() else { return };
        let contents = [format!("{maker}\n").as_bytes(), code.as_ref()].concat();
        if let Err(why) = folder.write(key, &[heading(key, &contents).as_bytes(), b"\n", &contents].concat()) {
            tracing::warn!("cannot write to the kernel cache: {why}");
        }
    }
}

/// The checksum covers the key, so that an entry is good under one name only.
fn heading(key: u128, contents: &[u8]) -> String {
    format!("sycl-rs {:032x}", hash((key, contents)))
}

fn first_line(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let end = bytes.iter().position(|&byte| byte == b'\n')?;
    Some((str::from_utf8(&bytes[..end]).ok()?, &bytes[end + 1..]))
}

/// The hash has to withstand only accidents, since no one else can write to the folder.
fn hash(value: impl Hash) -> u128 {
    let mut hasher = SipHasher13::new();
    value.hash(&mut hasher);
    hasher.finish128().as_u128()
}
