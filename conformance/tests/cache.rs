//! The kernel cache. Each case runs this test program again, with a cache of its own, and reads its `tracing` spans.
//! None needs Rust or the sources, so the program can be copied to a machine with a GPU.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};
use std::{env, io, thread};

use sycl_rs::prelude::*;
use sycl_rs_conformance::child_says;
use tempfile::TempDir;
use tracing_subscriber::fmt::format::FmtSpan;

const COMPILED: &str = "cached=false";
const CACHED: &str = "cached=true";
const DISTRUSTED: &str = "another user owns it or can write to it";

/// Its versions have the same names and lines, as after an edit.
#[device]
fn helper<const FACTOR: u32, const LAST: u32>(x: u32) -> u32 {
    x * FACTOR + const { [5, 6, 7, LAST] }[x as usize % 4]
}

#[kernel]
fn apply<const FACTOR: u32, const LAST: u32>(item: Item, x: &mut [u32]) {
    x[item.id()] = helper::<FACTOR, LAST>(x[item.id()]);
}

fn verify<const FACTOR: u32, const LAST: u32>(queue: &Queue) -> sycl_rs::Result<()> {
    let inputs = 0..env::var("ITEMS").map_or(1024, |items| items.parse().unwrap());
    let mut x: Buffer<u32> = inputs.clone().collect();
    queue.parallel_for(x.len(), apply::<FACTOR, LAST>(&mut x))?;
    assert!(x.to_vec()?.into_iter().eq(inputs.map(helper::<FACTOR, LAST>)));
    Ok(())
}

/// What the cases run: the versions of the kernel that `VERSIONS` has the letters of.
#[test]
fn program() -> sycl_rs::Result<()> {
    match env::var("HARDSHIP").as_deref() {
        Ok("unprivileged") => drop_privileges(),
        Ok("full") => limit_files_to(100),
        _ => {}
    }
    let subscriber = tracing_subscriber::fmt().with_span_events(FmtSpan::CLOSE).with_test_writer();
    let _only_on_this_thread = tracing::subscriber::set_default(subscriber.finish());
    let queue = Queue::new()?;
    env::var("VERSIONS").unwrap_or_else(|_| "a".into()).chars().try_for_each(|version| match version {
        'a' => verify::<3, 8>(&queue),
        'b' => verify::<7, 8>(&queue),
        'c' => verify::<3, 9>(&queue),
        _ => verify::<7, 9>(&queue),
    })
}

/// Makes permissions bind even root, on this thread and those that it starts.
fn drop_privileges() {
    const VERSION_3: u32 = 0x2008_0522;
    // SAFETY: that version of the call takes a header of two words, and two times three sets of capabilities.
    assert_eq!(unsafe { libc::syscall(libc::SYS_capset, [VERSION_3, 0].as_mut_ptr(), [0_u32; 6].as_ptr()) }, 0);
}

/// A write past the limit stops part of the way, as on a full disk.
fn limit_files_to(bytes: u64) {
    // SAFETY: no handler is installed, and the limit is read during the call.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        assert_eq!(libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes }), 0);
    }
}

/// A folder that does not exist yet, and the device that fills it.
struct Cache {
    home: TempDir,
    folder: PathBuf,
    backend: Backend,
}

impl Cache {
    /// One for each back end that compiles, or only for the one that `SYCL_RS_DEVICE` names unless that is `check`.
    fn each() -> impl Iterator<Item = Self> {
        let chosen = env::var_os("SYCL_RS_DEVICE").map(|_| Queue::new().unwrap().device().backend());
        let mut backends = Vec::from_iter(chosen.filter(|&backend| backend != Backend::Check));
        if backends.is_empty() {
            let is_there = |backend: &Backend| Device::all().iter().any(|device| device.backend() == *backend);
            backends.extend(Backend::ALL.iter().copied().filter(|&backend| backend != Backend::Check).filter(is_there));
        }
        assert!(!backends.is_empty(), "no device compiles kernels");
        backends.into_iter().map(|backend| {
            // Shown only if the test fails.
            println!("on {backend}");
            let home = tempfile::tempdir().unwrap();
            Self { folder: home.path().join("kernels"), home, backend }
        })
    }

    /// For what all back ends share.
    fn first() -> Self {
        Self::each().next().unwrap()
    }

    /// Checks that [`program`] gets the right results and says all of `words`, and returns all that it says.
    #[track_caller]
    fn says(&self, variables: &[(&str, &str)], words: &[&str]) -> String {
        let device = self.backend.to_string();
        let own = [("SYCL_RS_CACHE", text(&self.folder)), ("SYCL_RS_CACHE_SIZE", ""), ("SYCL_RS_DEVICE", &device)];
        child_says("program", &[&own, variables].concat(), words)
    }

    /// Runs a version of the kernel for the first time, and returns its entry.
    #[track_caller]
    fn add(&self, version: &str, variables: &[(&str, &str)]) -> PathBuf {
        let before = files(&self.folder);
        self.says(&[&[("VERSIONS", version)], variables].concat(), &[COMPILED]);
        let new = Vec::from_iter(&files(&self.folder) - &before);
        assert_eq!(new.len(), 1, "{new:?}");
        new[0].clone()
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn files(folder: &Path) -> BTreeSet<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().map(|file| file.unwrap().path()).collect()
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

#[test]
fn the_next_run_compiles_nothing() {
    for cache in Cache::each() {
        let first = cache.says(&[], &["lower{device=", "compile{device=", "kernel=\"apply\"", COMPILED]);
        let maker = first.split_once(" by=").unwrap().1.split_once('}').unwrap().0;
        assert!(!cache.says(&[], &[CACHED, maker]).contains(COMPILED));
        assert_eq!(files(&cache.folder).len(), 1);
    }
}

#[test]
fn a_changed_constant_in_a_helper_gives_the_new_result() {
    for cache in Cache::each() {
        ["a", "b", "c"].into_iter().for_each(|version| _ = cache.add(version, &[]));
        assert_eq!(cache.says(&[("VERSIONS", "cba")], &[]).matches(CACHED).count(), 3);
    }
}

#[test]
fn a_damaged_or_foreign_entry_is_recompiled_and_replaced() -> io::Result<()> {
    let cache = Cache::first();
    let (entry, foreign) = (cache.add("a", &[]), fs::read(cache.add("b", &[]))?);
    let sound = fs::read(&entry)?;
    let truncated = [0, 20, sound.len() / 2, sound.len() - 1].map(|len| sound[..len].to_vec());
    let flipped = [0, 20, 43, sound.len() / 2, sound.len() - 1].map(|at| {
        let mut bytes = sound.clone();
        bytes[at] ^= 1;
        bytes
    });
    for bytes in
        truncated.into_iter().chain(flipped).chain([vec![0; sound.len()], [&sound[..], b"\n"].concat(), foreign])
    {
        fs::write(&entry, bytes)?;
        cache.says(&[], &[COMPILED]);
        cache.says(&[], &[CACHED]);
    }
    Ok(())
}

#[test]
fn what_is_no_file_is_no_entry() -> io::Result<()> {
    let cache = Cache::first();
    let (entry, elsewhere) = (cache.add("a", &[]), cache.home.path().join("elsewhere"));
    fs::rename(&entry, &elsewhere)?;
    symlink(&elsewhere, &entry)?;
    cache.says(&[], &[COMPILED]);

    fs::remove_file(&entry)?;
    assert!(Command::new("mkfifo").arg(&entry).status()?.success());
    cache.says(&[], &[COMPILED]);

    fs::remove_file(&entry).and_then(|()| fs::create_dir(&entry))?;
    cache.says(&[], &[COMPILED]);
    assert_eq!(files(&cache.folder), [entry].into());
    Ok(())
}

#[test]
fn eight_processes_can_start_on_an_empty_cache() {
    for cache in Cache::each() {
        let cache = &cache;
        thread::scope(|scope| {
            for versions in ["ab", "ba"].repeat(4) {
                scope.spawn(move || cache.says(&[("VERSIONS", versions)], &[]));
            }
        });
        assert_eq!(files(&cache.folder).len(), 2);
        assert_eq!(cache.says(&[("VERSIONS", "ab")], &[]).matches(CACHED).count(), 2);
    }
}

#[test]
fn a_read_only_cache_is_read_and_left_as_it_is() -> io::Result<()> {
    let cache = Cache::first();
    let entry = cache.add("a", &[]);
    set_mode(&entry, 0o400).and(set_mode(&cache.folder, 0o500))?;
    cache.says(&[("VERSIONS", "ab"), ("HARDSHIP", "unprivileged")], &[CACHED, COMPILED, "Permission denied"]);
    assert_eq!(files(&cache.folder), [entry].into());
    cache.says(&[("SYCL_RS_CACHE", "/dev/null/kernels")], &[COMPILED, "cannot write to the kernel cache"]);
    set_mode(&cache.folder, 0o700)
}

#[test]
fn a_full_disk_is_left_with_no_part_of_an_entry() {
    let cache = Cache::first();
    let entry = cache.add("a", &[]);
    cache.says(&[("VERSIONS", "ab"), ("HARDSHIP", "full")], &[CACHED, COMPILED, "File too large"]);
    assert_eq!(files(&cache.folder), [entry].into());
}

#[test]
fn the_entries_used_longest_ago_make_room_and_other_files_stay() -> io::Result<()> {
    let cache = Cache::first();
    let [a, b, c] = ["a", "b", "c"].map(|version| cache.add(version, &[]));
    let (size, notes) = (fs::metadata(&a)?.len(), cache.folder.join("notes.txt"));
    fs::write(&notes, vec![b'x'; 10 * size as usize])?;
    for (file, hours) in [(&notes, 4), (&a, 3), (&b, 2), (&c, 1)] {
        File::open(file)?.set_modified(SystemTime::now() - Duration::from_hours(hours))?;
    }
    cache.says(&[("VERSIONS", "a")], &[CACHED]);
    let d = cache.add("d", &[("SYCL_RS_CACHE_SIZE", &(size * 7 / 2).to_string())]);
    assert_eq!(files(&cache.folder), [a, c, d, notes].into());
    Ok(())
}

#[test]
fn one_process_keeps_to_the_limit_as_it_writes() -> io::Result<()> {
    let cache = Cache::first();
    cache.says(&[("SYCL_RS_CACHE_SIZE", "10")], &[COMPILED]);
    assert_eq!(files(&cache.folder).len(), 0);

    let size = fs::metadata(cache.add("a", &[]))?.len();
    cache.says(&[("VERSIONS", "bcd"), ("SYCL_RS_CACHE_SIZE", &(size * 5 / 2).to_string())], &[COMPILED]);
    assert_eq!(files(&cache.folder).len(), 2);

    cache.says(&[("VERSIONS", "d"), ("SYCL_RS_CACHE_SIZE", "plenty")], &["`plenty` is no size", CACHED]);
    Ok(())
}

#[test]
fn the_cache_is_private_and_what_others_can_write_is_not_loaded() -> io::Result<()> {
    let cache = Cache::first();
    let entry = cache.add("a", &[]);
    assert_eq!([fs::metadata(&cache.folder)?, fs::metadata(&entry)?].map(|file| file.mode() & 0o777), [0o700, 0o600]);

    set_mode(&entry, 0o620)?;
    cache.says(&[], &[DISTRUSTED, COMPILED]);
    set_mode(&cache.folder, 0o707)?;
    let said = cache.says(&[("VERSIONS", "ab")], &[]);
    assert_eq!([DISTRUSTED, CACHED].map(|words| said.matches(words).count()), [1, 0]);
    assert_eq!(files(&cache.folder), [entry.clone()].into());

    set_mode(&entry, 0o644).and(set_mode(&cache.folder, 0o755))?;
    assert!(!cache.says(&[], &[CACHED]).contains(DISTRUSTED));
    Ok(())
}

#[test]
fn the_default_folder_is_among_the_users_caches_unless_it_is_off() {
    let cache = Cache::first();
    let (home, caches) = (text(cache.home.path()), cache.home.path().join("caches"));
    let entries =
        || [caches.join("sycl-rs"), cache.home.path().join(".cache/sycl-rs")].map(|folder| files(&folder).len());
    for (own, xdg, expected) in [("off", text(&caches), [0, 0]), ("", text(&caches), [1, 0]), ("", "relative", [1, 1])]
    {
        cache.says(&[("SYCL_RS_CACHE", own), ("XDG_CACHE_HOME", xdg), ("HOME", home)], &[COMPILED]);
        assert_eq!(entries(), expected);
    }
    // A folder of that name would have the kernel the second time.
    for off in ["off", "OFF", " Off ", "0", "false"].repeat(2) {
        cache.says(&[("SYCL_RS_CACHE", off), ("XDG_CACHE_HOME", text(&caches))], &[COMPILED]);
    }
    for on in ["ON", "1", " "] {
        cache.says(&[("SYCL_RS_CACHE", on), ("XDG_CACHE_HOME", text(&caches))], &[CACHED]);
    }
}

#[test]
fn a_copy_of_the_cache_serves_as_well_and_only_the_cpu_still_needs_llvm() -> io::Result<()> {
    for cache in Cache::each() {
        let (entry, copy) = (cache.add("a", &[]), cache.home.path().join("copy"));
        fs::create_dir(&copy).and_then(|()| set_mode(&copy, 0o755))?;
        fs::copy(&entry, copy.join(entry.file_name().unwrap()))?;
        let no_llvm = (cache.backend != Backend::Cpu).then_some(("SYCL_RS_LLVM", "/nonexistent"));
        let there = [&[("SYCL_RS_CACHE", text(&copy))], no_llvm.as_slice()].concat();
        cache.says(&there, &[CACHED]);
        // So large a launch would rather have a version of the kernel without its checks.
        cache.says(&[&there[..], &[("ITEMS", "262144")]].concat(), &[]);
    }
    Ok(())
}

#[test]
fn a_dump_is_whole_with_a_warm_cache() {
    for cache in Cache::each() {
        let [cold, warm] = ["cold", "warm"].map(|name| {
            let dump = cache.home.path().join(name);
            cache.says(&[("SYCL_RS_DUMP", text(&dump))], &[]);
            Vec::from_iter(files(&dump).iter().map(|file| file.file_name().unwrap().to_owned()))
        });
        assert!(cold.len() >= 2 && cold == warm, "{cold:?} and {warm:?}");
    }
}

#[cfg(feature = "drivers")]
mod drivers {
    use super::{Backend, CACHED, COMPILED, Cache};

    #[test]
    fn a_binary_that_its_driver_refuses_is_built_again() {
        let mut cache = Cache::first();
        cache.backend = Backend::LevelZero;
        cache.add("a", &[]);
        cache.says(&[("TEST_DRIVER_REFUSES_BINARIES", "1")], &[COMPILED]);
        cache.says(&[], &[CACHED]);
    }
}
