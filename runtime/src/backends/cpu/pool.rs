//! Shares a launch's work-groups out among threads.
//!
//! The issuing thread starts on the groups at once, and calls helpers only if there is enough to do. It never waits for
//! a helper to wake: one that comes too late finds nothing left. Nor does it run anything else meanwhile, as it would
//! in a scope of rayon's, since its queue is held up until it returns.
//!
//! Where all threads are called, each starts on the same share of the groups every time, and so finds their memory in
//! its own caches. After a panic, the threads count their groups off without running them.

use std::iter;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder};
use sycl_rs_codegen::Cancellation;
use sycl_rs_codegen::cpu::LinkedKernel;

use crate::base::{Result, lock};
use crate::driver::HostMemory;

/// The approximate time that it takes to wake a thread. Each helper has to have at least this much to do.
const WAKING: Duration = Duration::from_micros(25);
/// A thread takes this fraction of its part of what is left. So it reads long stretches, and all finish together.
const PORTIONS: u64 = 4;

/// A kernel, and what its launches have shown.
pub(super) struct CpuKernel {
    code: LinkedKernel,
    cancellation: Option<Cancellation>,
    /// What a work-group is expected to take. Before the first launch that is as long as can be.
    nanoseconds: AtomicU64,
}

impl CpuKernel {
    pub(super) fn new(code: LinkedKernel, cancellation: Option<Cancellation>) -> Self {
        Self { code, cancellation, nanoseconds: AtomicU64::new(u64::MAX) }
    }

    /// A long launch is forgotten slowly, since a helper that is called in vain costs less than one that is missing.
    fn learn(&self, nanoseconds: u64) {
        let remembered = match self.nanoseconds.load(Ordering::Relaxed) {
            u64::MAX => 0,
            earlier => earlier / 2,
        };
        self.nanoseconds.store(nanoseconds.max(remembered), Ordering::Relaxed);
    }
}

pub(super) struct Workers {
    /// The number of threads, including the one that issues a launch.
    threads: u64,
    /// The helpers are started when they are first needed. If that fails, launches run without them.
    helpers: OnceLock<Option<ThreadPool>>,
}

struct Job {
    kernel: Arc<CpuKernel>,
    params: Vec<u64>,
    groups: [u32; 3],
    scratch: usize,
    shares: Vec<Share>,
    /// The number of groups that no thread has finished.
    unfinished: AtomicU64,
    /// Whether the issuer has gone to sleep, and what wakes it.
    is_asleep: Mutex<bool>,
    alarm: Condvar,
}

/// Consecutive groups, counted with the last axis fastest. It has cache lines of its own.
#[repr(align(128))]
struct Share {
    /// The first that no thread has taken.
    next: AtomicU64,
    end: u64,
    /// How many may come to work on it, if the launch takes longer than expected.
    threads: u64,
}

impl Share {
    /// Divides `count` groups into one share for each thread that is `expected` to work on them, out of all `threads`.
    fn divide(count: u64, expected: u64, threads: u64) -> Vec<Self> {
        let (size, threads) = (count.div_ceil(expected).max(1), threads.div_ceil(expected));
        let share = |start: u64| Self { next: start.into(), end: count.min(start + size), threads };
        (0..count).step_by(size as usize).map(share).collect()
    }

    fn take(&self) -> Option<Range<u64>> {
        let after = |start: u64| start + (self.end - start).div_ceil(PORTIONS * self.threads);
        let advance = |start| (start < self.end).then(|| after(start));
        self.next.try_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok().map(|start| start..after(start))
    }
}

impl Workers {
    pub(super) fn new(threads: usize) -> Self {
        Self { threads: threads as u64, helpers: OnceLock::new() }
    }

    /// Returns when all groups have finished, or have been given up.
    ///
    /// # Safety
    /// As for [`LinkedKernel::run`], until then.
    pub(super) unsafe fn run(
        &self,
        kernel: &Arc<CpuKernel>,
        params: Vec<u64>,
        groups: [u32; 3],
        local_memory: usize,
    ) -> Result<()> {
        let (count, scratch) = (groups.map(u64::from).iter().product::<u64>(), kernel.code.scratch(local_memory));
        let own_scratch = HostMemory::zeroed(scratch)?;
        if count == 1 {
            // SAFETY: the caller vouches for the parameters, and the scratch memory is new.
            unsafe { kernel.code.run(&params, own_scratch.start(), [0; 2], 0..1) };
            return Ok(());
        }
        let helpers_for = |each: u64, groups: u64| {
            (each.saturating_mul(groups) / WAKING.as_nanos() as u64).min(groups.saturating_sub(1)).min(self.threads - 1)
        };
        let mut each = kernel.nanoseconds.load(Ordering::Relaxed);
        let (kernel, shares) = (kernel.clone(), Share::divide(count, helpers_for(each, count) + 1, self.threads));
        let (unfinished, is_asleep, alarm) = (AtomicU64::new(count), Mutex::new(false), Condvar::new());
        let job = Arc::new(Job { kernel, params, groups, scratch, shares, unfinished, is_asleep, alarm });

        let (mut called, mut finished, mut spent) = (0, 0, Duration::ZERO);
        for portion in job.portions(0) {
            let wanted = helpers_for(each, job.unfinished.load(Ordering::Relaxed));
            (called..wanted).for_each(|_| self.call(job.clone()));
            called = called.max(wanted);

            let start = Instant::now();
            finished += job.run(portion, &own_scratch);
            spent += start.elapsed();
            each = spent.as_nanos() as u64 / finished;
        }
        job.kernel.learn(each);
        job.wait();
        Ok(())
    }

    fn call(&self, job: Arc<Job>) {
        let builder = || ThreadPoolBuilder::new().num_threads(self.threads as usize - 1);
        let helpers =
            self.helpers.get_or_init(|| builder().thread_name(|index| format!("sycl-rs cpu {index}")).build().ok());
        if let Some(helpers) = helpers {
            helpers.spawn(move || job.help());
        }
    }
}

impl Job {
    /// Takes groups for a thread: those of its own share, and then what is left of the others.
    fn portions(&self, thread: usize) -> impl Iterator<Item = Range<u64>> {
        let shares = self.shares.iter().cycle().skip(thread).take(self.shares.len());
        shares.flat_map(|share| iter::from_fn(|| share.take()))
    }

    /// Runs groups that have been taken, and returns their number.
    fn run(&self, Range { mut start, end }: Range<u64>, scratch: &HostMemory) -> u64 {
        let (count, [_, rows, columns]) = (end - start, self.groups.map(u64::from));
        let cancellation = self.kernel.cancellation.as_ref();
        let assured = cancellation.map_or(u64::MAX, |it| it.assured_groups(|index| self.params[index]));
        // SAFETY: the issuer waits for these groups, and so the flag is there. Kernels access it only atomically.
        let flag = cancellation.map(|it| unsafe { AtomicU32::from_ptr(self.params[it.flag] as *mut u32) });
        while start < end && (start < assured || flag.is_none_or(|flag| flag.load(Ordering::Relaxed) == 0)) {
            let (row, first) = (start / columns, start % columns);
            let last = columns.min(first + (end - start).min(assured));
            let position = [row / rows, row % rows].map(|id| id as u32);
            // SAFETY: the issuer waits for these groups, and so its promise holds. The scratch memory is this thread's.
            unsafe { self.kernel.code.run(&self.params, scratch.start(), position, first as u32..last as u32) };
            start += last - first;
        }
        let is_last = self.unfinished.fetch_sub(count, Ordering::Release) == count;
        if is_last && *lock(&self.is_asleep) {
            self.alarm.notify_one();
        }
        count
    }

    fn help(&self) {
        // A helper that gets no scratch memory leaves the work to the others.
        let Ok(scratch) = HostMemory::zeroed(self.scratch) else { return };
        for portion in self.portions(rayon_core::current_thread_index().map_or(0, |index| index + 1)) {
            self.run(portion, &scratch);
        }
    }

    /// The last portions are small, and mostly end sooner than a sleep would.
    fn wait(&self) {
        let (start, is_running) = (Instant::now(), || self.unfinished.load(Ordering::Acquire) > 0);
        while is_running() && start.elapsed() < 2 * WAKING {
            std::hint::spin_loop();
        }
        let mut is_asleep = lock(&self.is_asleep);
        *is_asleep = true;
        drop(self.alarm.wait_while(is_asleep, |_| is_running()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn portions(count: u64, expected: u64, threads: u64) -> Vec<Range<u64>> {
        Share::divide(count, expected, threads).iter().flat_map(|share| iter::from_fn(|| share.take())).collect()
    }

    #[test]
    fn each_group_is_taken_once() {
        for count in [0, 2, 7, 64, 1000] {
            for expected in 1..=8 {
                assert!(portions(count, expected, 8).into_iter().flatten().eq(0..count), "{count} for {expected}");
            }
        }
    }

    #[test]
    fn too_low_an_estimate_leaves_work_for_all_threads() {
        for expected in 1..=8 {
            let largest = portions(3200, expected, 8).into_iter().map(Iterator::count).max();
            assert!(largest.is_some_and(|largest| largest <= 100), "{largest:?} for {expected}");
        }
    }
}
