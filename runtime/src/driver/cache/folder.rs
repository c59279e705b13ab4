//! The cache's files: where they are, whom they may belong to, and which go when there are too many.
//!
//! Processes share the folder without a lock. A file appears whole, by being renamed, and may vanish at any time.

use std::ffi::OsStr;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::{LazyLock, Mutex, Once};
use std::time::SystemTime;

use crate::base::{lock, setting};
use crate::os::{self, Access};

const DEFAULT_LIMIT: u64 = 256 << 20;
/// Listing the folder takes time, so each listing frees one part in this many of the limit for the writes that follow.
const SLACK: u64 = 16;
const SUFFIX: &str = ".sycl-rs";

pub(super) struct Folder {
    path: PathBuf,
    /// The most bytes that all entries may take together.
    limit: u64,
    /// How much this process may write before it lists the folder again.
    room: Mutex<u64>,
}

impl Folder {
    /// The one that the environment names, if any.
    pub(super) fn get() -> Option<&'static Self> {
        static FOLDER: LazyLock<Option<Folder>> =
            LazyLock::new(|| Some(Folder { path: path()?, limit: limit(), room: Mutex::new(0) }));
        FOLDER.as_ref()
    }

    pub(super) fn read(&self, key: u128) -> Option<Vec<u8>> {
        vet(&self.path, Access::of_path(&self.path).ok()?).ok()?;
        // A link could lead to any file of the user's, and opening a pipe would wait for a writer.
        let path = self.entry(key);
        let mut file = os::open_directly(&path).ok().filter(|file| file.metadata().is_ok_and(|it| it.is_file()))?;
        vet(&path, Access::of_file(&file).ok()?).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        // The time of access would be the one to go by, but most file systems do not keep it up.
        let _ = file.set_modified(SystemTime::now());
        Some(bytes)
    }

    pub(super) fn write(&self, key: u128, bytes: &[u8]) -> io::Result<()> {
        os::create_private_folder(&self.path)?;
        vet(&self.path, Access::of_path(&self.path)?)?;
        self.make_room(bytes.len() as u64)?;
        // The draft is named like an entry, so that it is evicted in time if the process dies here.
        let draft = self.entry(RandomState::new().hash_one(process::id()).into());
        let mut file = os::create_private_file(&draft)?;
        // There is no need to wait for the disk: what a crash leaves fails its checksum.
        let written = file.write_all(bytes).and_then(|()| fs::rename(&draft, self.entry(key)));
        written.inspect_err(|_| _ = fs::remove_file(&draft))
    }

    fn entry(&self, key: u128) -> PathBuf {
        self.path.join(format!("{key:032x}{SUFFIX}"))
    }

    fn make_room(&self, size: u64) -> io::Result<()> {
        let rest = self.limit.checked_sub(size).ok_or(io::ErrorKind::FileTooLarge)?;
        let mut room = lock(&self.room);
        if *room < size {
            let slack = rest.min(self.limit / SLACK);
            self.shrink_to(rest - slack)?;
            *room = size + slack;
        }
        *room -= size;
        Ok(())
    }

    /// Removes the entries that were used longest ago. Other files neither count nor go.
    fn shrink_to(&self, most: u64) -> io::Result<()> {
        let mut entries = Vec::from_iter(fs::read_dir(&self.path)?.flatten().filter_map(|file| {
            let metadata = is_entry(&file.file_name()).then(|| file.metadata().ok())??;
            let is_own = metadata.is_file() && Access::of_path(&file.path()).ok()?.is_own;
            is_own.then_some((metadata.modified().ok()?, metadata.len(), file))
        }));
        entries.sort_unstable_by_key(|&(used, ..)| used);
        let mut size: u64 = entries.iter().map(|(_, size, _)| size).sum();
        for (_, freed, file) in entries {
            if size <= most {
                break;
            }
            match fs::remove_file(file.path()) {
                Err(why) if why.kind() != io::ErrorKind::NotFound => return Err(why),
                _ => size -= freed,
            }
        }
        Ok(())
    }
}

/// Whoever can write an entry can run code in this process. Root can anyway, and owns the files of a container's image.
fn vet(path: &Path, access: Access) -> io::Result<()> {
    static WARNING: Once = Once::new();
    if access.is_private {
        return Ok(());
    }
    WARNING.call_once(|| {
        eprintln!(
            "sycl-rs: cached kernels are not loaded from {}, since another user owns it or can write to it. {}, or \
             name another folder in SYCL_RS_CACHE",
            path.display(),
            os::MAKE_PRIVATE
        );
    });
    Err(io::ErrorKind::PermissionDenied.into())
}

fn is_entry(name: &OsStr) -> bool {
    let key = name.to_str().and_then(|name| name.strip_suffix(SUFFIX));
    key.is_some_and(|key| key.len() == 32 && key.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

fn path() -> Option<PathBuf> {
    let usual = || os::cache_folder("sycl-rs").filter(|path| path.is_absolute());
    setting::folder("SYCL_RS_CACHE", usual, true)
}

fn limit() -> u64 {
    let Some(text) = setting::words("SYCL_RS_CACHE_SIZE") else { return DEFAULT_LIMIT };
    setting::bytes(&text).map(|bytes| bytes as u64).unwrap_or_else(|why| {
        eprintln!("sycl-rs: SYCL_RS_CACHE_SIZE: {why}, so the limit is {DEFAULT_LIMIT} bytes");
        DEFAULT_LIMIT
    })
}
