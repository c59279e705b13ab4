//! The kernel cache. Each case runs this test program again, with a cache of its own, and reads its `tracing` spans.
//! None needs Rust or the sources, so the program can be copied to a machine with a GPU.

#[cfg(unix)]
mod unix;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io, thread};

use sycl_rs::prelude::*;
use sycl_rs_conformance::{child_says, os, refused};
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

/// A kernel that is worth keeping in its lowered form. Its versions differ in a constant far down among its calls.
#[kernel]
fn wave<const LAST: u32>(item: Item, x: &mut [f32]) {
    assert!(x[item.id()] >= 0.0, "{} is negative", x[item.id()]);
    x[item.id()] = (x[item.id()].sin() + x[item.id()].cos()).exp().round() + helper::<3, LAST>(3) as f32;
}

fn verify_wave<const LAST: u32>(queue: &Queue) -> sycl_rs::Result<()> {
    let mut x = Buffer::from([0.0]);
    queue.parallel_for(1, wave::<LAST>(&mut x))?;
    assert_eq!(x.to_vec()?, [12.0 + LAST as f32]);
    for (items, input, words) in [(1, -2.5, "-2.5 is negative"), (2, 0.0, "the len is 1 but the index is 1")] {
        queue.parallel_for(items, wave::<LAST>(&mut Buffer::from([input])))?;
        refused(queue.wait(), sycl_rs::ErrorKind::Panic, &[words, file!()]);
    }
    Ok(())
}

/// What the cases run: the versions of the kernel that `VERSIONS` has the letters of.
#[test]
fn program() -> sycl_rs::Result<()> {
    #[cfg(unix)]
    unix::impose_hardship();
    let subscriber = tracing_subscriber::fmt().with_span_events(FmtSpan::CLOSE).with_test_writer();
    let _only_on_this_thread = tracing::subscriber::set_default(subscriber.finish());
    let queue = Queue::new()?;
    env::var("VERSIONS").unwrap_or_else(|_| "a".into()).chars().try_for_each(|version| match version {
        'a' => verify::<3, 8>(&queue),
        'b' => verify::<7, 8>(&queue),
        'c' => verify::<3, 9>(&queue),
        'd' => verify::<7, 9>(&queue),
        'v' => verify_wave::<8>(&queue),
        _ => verify_wave::<9>(&queue),
    })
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
fn the_next_run_lowers_no_long_kernel_unless_it_has_changed() {
    let cache = Cache::first();
    let restored = |versions| cache.says(&[("VERSIONS", versions)], &[]).contains("restored=true");
    assert_eq!(["v", "v", "w", "w", "v"].map(restored), [false, true, false, true, true]);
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
fn the_entries_used_longest_ago_make_room_and_other_files_stay() -> io::Result<()> {
    let cache = Cache::first();
    let [a, b, c] = ["a", "b", "c"].map(|version| cache.add(version, &[]));
    let (size, notes) = (fs::metadata(&a)?.len(), cache.folder.join("notes.txt"));
    fs::write(&notes, vec![b'x'; 10 * size as usize])?;
    for (file, hours) in [(&notes, 4), (&a, 3), (&b, 2), (&c, 1)] {
        File::options().write(true).open(file)?.set_modified(SystemTime::now() - Duration::from_hours(hours))?;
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
fn nothing_is_loaded_from_a_file_or_a_folder_that_others_can_write() -> io::Result<()> {
    let cache = Cache::first();
    let entry = cache.add("a", &[]);
    for path in [&entry, &cache.folder] {
        os::share(path, os::Others::Read)?;
        assert!(!cache.says(&[], &[CACHED]).contains(DISTRUSTED));
        os::share(path, os::Others::Write)?;
        cache.says(&[], &[DISTRUSTED, COMPILED]);
    }
    Ok(())
}

#[test]
fn a_new_cache_is_private_inside_a_folder_that_is_not() -> io::Result<()> {
    let cache = Cache::first();
    os::share(cache.home.path(), os::Others::Write)?;
    cache.add("a", &[]);
    assert!(!cache.says(&[], &[CACHED]).contains(DISTRUSTED));
    Ok(())
}

#[test]
fn the_default_folder_is_among_the_users_caches_unless_it_is_off() {
    for (index, &(variable, below)) in os::CACHE_HOMES.iter().enumerate() {
        let cache = Cache::first();
        let entries = || files(&cache.home.path().join(below).join("sycl-rs")).len();
        // A variable that comes first does not count if its path is relative.
        let mut variables = Vec::from_iter(os::CACHE_HOMES[..index].iter().map(|&(earlier, _)| (earlier, "relative")));
        variables.push((variable, text(cache.home.path())));
        let says = |own, words| cache.says(&[&variables[..], &[("SYCL_RS_CACHE", own)]].concat(), &[words]);
        for (own, expected) in [("off", 0), ("", 1)] {
            says(own, COMPILED);
            assert_eq!(entries(), expected);
        }
        if index == 0 {
            // A folder of that name would have the kernel the second time.
            ["off", "OFF", " Off ", "0", "false"].repeat(2).into_iter().for_each(|off| _ = says(off, COMPILED));
            ["ON", "1", " "].into_iter().for_each(|on| _ = says(on, CACHED));
        }
    }
}

#[test]
fn a_copy_of_the_cache_serves_as_well_and_only_the_cpu_still_needs_llvm() -> io::Result<()> {
    for cache in Cache::each() {
        let (entry, copy) = (cache.add("a", &[]), cache.home.path().join("copy"));
        fs::create_dir(&copy).and_then(|()| os::share(&copy, os::Others::Read))?;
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
