//! Finds the fastest version of a kernel for some launches, by compiling several and timing each.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};

use sycl_rs_codegen::ir::Source;
use sycl_rs_codegen::{Assumptions, Machine, Plan};
use tracing::{Dispatch, dispatcher};

use super::{Alternative, Choice};
use crate::base::{Result, contain, lock};
use crate::compile::{CompiledKernel, KernelVariants, background_pool};
use crate::device::PhysicalDevice;
use crate::driver::Description;
use crate::driver::cache::CacheEntry;

/// A kernel that takes less than this has nothing to gain.
const SHORTEST: Duration = Duration::from_micros(8);
/// Timing a launch makes the device wait for the host. While there is nothing to learn from that, it is done only once
/// in this long, which is enough to keep the program from running ahead of the versions to come.
const INTERVAL: Duration = Duration::from_millis(1);
const MOST_UNTIMED: u32 = 12;
/// A version has to beat the first by more than the noise.
const HANDICAP: f64 = 1.02;
/// An alternative has to beat it by more, since a GPU that lowers its clock during a search blurs small differences.
const ALTERNATIVE_HANDICAP: f64 = 1.08;
/// The most generations of plans.
const GENERATIONS: usize = 3;
/// Compiling holds the program up, so a search that has taken this long starts no generation after the second.
const PATIENCE: Duration = Duration::from_millis(500);
/// On a GPU, the next generation does not wait for versions that take longer than this to compile.
const OVERDUE: Duration = Duration::from_millis(250);
/// A plan gets a next generation only if it takes less than this many times as long as the first version.
const PROMISING: f64 = 1.25;
/// For a version that is within some factor of the best, how often it is timed. The closest factor comes first. One that
/// is beyond them all has more likely been held up by something else, and gets a second chance.
const SAMPLES: [(f64, u32); 3] = [(1.15, 3), (1.6, 2), (16.0, 1)];
/// A CPU's short launches are noisy, and cheap to repeat. So there a version within this factor of the best is timed for
/// about this many seconds, in up to this many launches.
const NOISY: (f64, f64, u32) = (3.0, 4e-3, 8);
/// What a version's first launch may take beyond the later ones, in seconds, and any launch while a compiler is at
/// work: that shares a CPU's cores, and holds some GPUs' drivers up.
const FIRST_LAUNCH: f64 = 1e-3;
const BESIDE_COMPILER: f64 = 1.0;

pub(crate) struct Search {
    device: &'static PhysicalDevice,
    variants: Weak<KernelVariants>,
    assumptions: Assumptions,
    alternatives: Vec<Arc<dyn Alternative>>,
    state: Mutex<State>,
    /// The number of launches that are to pass before the next is timed.
    untimed: AtomicU32,
    /// The winner, which is `None` for the first version.
    result: OnceLock<Option<Arc<CompiledKernel>>>,
}

#[derive(Default)]
struct State {
    /// The kernel's first version, and then those that have been compiled.
    versions: Vec<Contender>,
    /// The jobs of the compilers that have not finished, once there have been any.
    jobs: Option<usize>,
    /// The hashes of the versions' code. Two plans often come to the same.
    seen: HashSet<u64>,
    /// The index of the first version of the latest generation.
    newest: usize,
    /// The number of generations, of which the first is counted from the start.
    generations: usize,
    /// When the compilers were first given work, and when last.
    start: Option<Instant>,
    latest_job: Option<Instant>,
}

/// A plan, and how the search came to it.
#[derive(Clone)]
struct Candidate {
    /// The alternative that the plan is for, unless it is for the program's own launch.
    alternative: Option<usize>,
    plan: Plan,
    /// The number of each of the plan's ancestors among its generation, and last the plan's own.
    lineage: Vec<usize>,
}

struct Contender {
    /// The plan and the code, unless this is the kernel's first version.
    tuned: Option<(Candidate, Arc<CompiledKernel>)>,
    /// The time of the version's shortest launch.
    time: Option<Duration>,
    samples: u32,
}

impl Contender {
    fn compiled(&self) -> Option<Arc<CompiledKernel>> {
        self.tuned.as_ref().map(|(.., compiled)| compiled.clone())
    }

    fn score(&self) -> f64 {
        let handicap = match &self.tuned {
            None => 1.0,
            Some((Candidate { alternative: None, .. }, _)) => HANDICAP,
            Some(_) => ALTERNATIVE_HANDICAP,
        };
        self.time.map_or(f64::INFINITY, |time| time.as_secs_f64() * handicap)
    }
}

impl State {
    fn best(&self) -> usize {
        let scores = self.versions.iter().map(Contender::score).enumerate();
        scores.min_by(|(_, one), (_, other)| one.total_cmp(other)).map_or(0, |(index, _)| index)
    }

    /// The plan from which to make another generation: the fastest one, if it is new and has come near the best version.
    fn parent(&self) -> Option<Candidate> {
        let tuned = self.versions.iter().enumerate().skip(1);
        let (index, fastest) = tuned.min_by(|(_, one), (_, other)| one.score().total_cmp(&other.score()))?;
        let is_near = fastest.score() < PROMISING * self.versions[0].score();
        let is_gain = |earlier: &Contender| fastest.score() * HANDICAP < earlier.score();
        let candidate = &fastest.tuned.as_ref()?.0;
        let goes_on = index >= self.newest && self.versions[1..self.newest].iter().all(is_gain);
        let most = if self.age() < PATIENCE { GENERATIONS } else { 2 };
        (goes_on && is_near && self.generations < most).then(|| candidate.clone())
    }

    fn age(&self) -> Duration {
        self.start.map_or(Duration::ZERO, |start| start.elapsed())
    }

    /// The version that most needs to be timed, if any does.
    fn undecided(&self, is_noisy: bool) -> Option<usize> {
        let best = self.versions[self.best()].score();
        let is_short = |version: &Contender| {
            let wanted = SAMPLES
                .into_iter()
                .find(|&(factor, _)| version.score() <= factor * best + FIRST_LAUNCH * f64::from(version.samples == 1));
            let (factor, seconds, most) = NOISY;
            let is_cheap = version.score() <= factor * best && version.score() * f64::from(version.samples) < seconds;
            version.samples < wanted.map_or(2, |(_, samples)| samples) || is_noisy && is_cheap && version.samples < most
        };
        let short = self.versions.iter().enumerate().filter(|(_, version)| is_short(version));
        short.min_by_key(|(_, version)| version.samples).map(|(index, _)| index)
    }
}

impl Search {
    pub(super) fn new(
        variants: &Arc<KernelVariants>,
        assumptions: Assumptions,
        alternatives: Vec<Arc<dyn Alternative>>,
    ) -> Arc<Self> {
        let versions = vec![Contender { tuned: None, time: None, samples: 0 }];
        let state = Mutex::new(State { versions, newest: 1, generations: 1, ..State::default() });
        let (device, variants, untimed) = (variants.device, Arc::downgrade(variants), AtomicU32::new(0));
        Arc::new(Self { device, variants, assumptions, alternatives, state, untimed, result: OnceLock::new() })
    }

    pub(super) fn is_over(&self) -> bool {
        self.result.get().is_some()
    }

    pub(super) fn choice(self: &Arc<Self>) -> Choice {
        let passes =
            || self.untimed.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).is_ok();
        let compiled = match self.result.get() {
            Some(winner) => winner.clone(),
            None if passes() => {
                let state = lock(&self.state);
                state.versions[state.best()].compiled()
            }
            None => return Choice::Trial(self.clone()),
        };
        compiled.map_or(Choice::First, Choice::Tuned)
    }

    /// Has `launch` run a version, or with `None` the first. If it is told to, it waits and returns the time.
    pub(crate) fn try_one(
        self: &Arc<Self>,
        launch: impl FnOnce(Option<Arc<CompiledKernel>>, bool) -> Result<Option<Duration>>,
    ) -> Result<()> {
        if let Some(winner) = self.result.get() {
            return launch(winner.clone(), false).map(drop);
        }
        let state = lock(&self.state);
        let index = state.undecided(self.is_on_cpu()).unwrap_or_else(|| state.best());
        let compiled = state.versions[index].compiled();
        drop(state);
        // A launch that has panicked may have been cut short, and has no time.
        let Some(time) = launch(compiled, true)? else { return Ok(()) };

        let state = &mut *lock(&self.state);
        let version = &mut state.versions[index];
        (version.time, version.samples) =
            (Some(version.time.map_or(time, |least| least.min(time))), version.samples + 1);
        let (samples, untimed) = (version.samples, INTERVAL.div_duration_f64(time).min(MOST_UNTIMED.into()) as u32);
        match state.jobs {
            None if time < SHORTEST => self.conclude(&state.versions[0]),
            // The program may not go on for long enough to be worth the compiler's time.
            None if samples == 1 && untimed > 0 => self.untimed.store(untimed, Ordering::Relaxed),
            None => self.spawn(state, Self::plan),
            Some(_) if state.undecided(self.is_on_cpu()).is_some() => {}
            Some(jobs)
                if (jobs == 0 || self.is_overdue(state))
                    && let Some(parent) = state.parent() =>
            {
                (state.newest, state.generations) = (state.versions.len(), state.generations + 1);
                self.spawn(state, move |this, variants| this.compile_generation(variants, Some(&parent)));
            }
            Some(0) => {
                let winner = &state.versions[state.best()];
                self.conclude(winner);
                self.announce(winner, state);
            }
            // The longer a compiler takes, the less it matters how far the program is ahead when that finishes.
            Some(_) => {
                let waited = (state.age() / 16).div_duration_f64(time) as u32;
                self.untimed.store(untimed.max(waited), Ordering::Relaxed);
            }
        }
        Ok(())
    }

    fn is_on_cpu(&self) -> bool {
        self.device.description.target.has_thread_per_group
    }

    /// On a CPU, a launch that shares the cores with a compiler says little about its version. Among alternatives, the
    /// one with the largest tiles is slowest to compile, and often the best.
    fn is_overdue(&self, state: &State) -> bool {
        !self.is_on_cpu() && self.alternatives.is_empty() && state.latest_job.is_some_and(|at| at.elapsed() > OVERDUE)
    }

    fn conclude(&self, winner: &Contender) {
        let _ = self.result.set(winner.compiled());
    }

    /// Tells `tracing` and the cache.
    fn announce(&self, winner: &Contender, state: &State) {
        let Some(variants) = self.variants.upgrade() else { return };
        let kernel = variants.prepared.kernel().title();
        let report = |Contender { tuned, time, .. }: &Contender| {
            let name = tuned.as_ref().map_or("its first version".into(), |(candidate, _)| self.name(candidate));
            format!("{:.1?} with {name}", time.unwrap_or_default())
        };
        state.versions.iter().for_each(|version| tracing::debug!("`{kernel}` has taken {}", report(version)));
        let (now, before) = (report(winner), report(&state.versions[0]));
        tracing::info!("`{kernel}` takes {now}, and took {before}; the search took {:.0?}", state.age());
        let lineage = winner.tuned.iter().flat_map(|(candidate, _)| &candidate.lineage);
        self.memory(&variants).store("measurement", || Some(Vec::from_iter(lineage.map(|&number| number as u8))));
    }

    fn name(&self, Candidate { alternative, plan, .. }: &Candidate) -> String {
        alternative.map_or_else(|| plan.to_string(), |number| format!("{}, {plan}", self.alternatives[number].name()))
    }

    /// Where the cache keeps the lineage of the winner's plan, which is empty for the first version.
    fn memory(&self, variants: &KernelVariants) -> CacheEntry {
        let description = &self.device.description;
        let device = (&description.identity.name, description.identity.backend, description.limits.resident_items);
        CacheEntry::new("plan", (variants.prepared.kernel(), &self.assumptions, device))
    }

    fn spawn(self: &Arc<Self>, state: &mut State, job: impl FnOnce(&Arc<Self>, &KernelVariants) + Send + 'static) {
        let Some(compilers) = background_pool() else { return self.conclude(&state.versions[0]) };
        *state.jobs.get_or_insert(0) += 1;
        state.start.get_or_insert(*state.latest_job.insert(Instant::now()));
        // A search that nothing refers to any more has been given up.
        let (this, subscriber) = (Arc::downgrade(self), dispatcher::get_default(Dispatch::clone));
        compilers.spawn_fifo(move || {
            let Some(this) = this.upgrade() else { return };
            if let Some(variants) = this.variants.upgrade() {
                contain(|| dispatcher::with_default(&subscriber, || job(&this, &variants)));
            }
            let state = &mut *lock(&this.state);
            state.jobs = state.jobs.map(|jobs| jobs - 1);
            if state.jobs == Some(0) {
                // The first version and the best are timed again too, to meet the new ones under the same conditions.
                let (best, newest) = (state.best(), state.newest);
                let limit = 2.0 * state.versions[best].score() + BESIDE_COMPILER;
                for (index, version) in state.versions.iter_mut().enumerate() {
                    if (index >= newest || index == best || index == 0) && version.score() < limit {
                        version.samples = 0;
                    }
                }
            }
            this.untimed.store(0, Ordering::Relaxed);
        });
    }

    /// The kernel of an alternative, or else the `own` one, and what its versions may assume.
    fn subject<'a>(
        &'a self,
        own: &'a KernelVariants,
        alternative: Option<usize>,
    ) -> Result<(&'a KernelVariants, Cow<'a, Assumptions>)> {
        let Some(number) = alternative else { return Ok((own, Cow::Borrowed(&self.assumptions))) };
        let (variants, mut assumptions) = self.alternatives[number].lower()?;
        let leaves = self.assumptions.numbers.iter().filter(|(source, _)| matches!(source, Source::Leaf(_)));
        assumptions.numbers.extend(leaves.cloned());
        assumptions.aligned.clone_from(&self.assumptions.aligned);
        Ok((variants, Cow::Owned(assumptions)))
    }

    /// The first generation of plans, or the one after a `parent`, for a device that `threads` keep busy. The first ends
    /// with a plan for each alternative.
    fn generation(
        &self,
        variants: &KernelVariants,
        parent: Option<&Candidate>,
        threads: usize,
    ) -> Result<Vec<Candidate>> {
        let Description { target, limits, .. } = &self.device.description;
        let (threads, work_group_size) = (threads as u64, limits.work_group_size as u32);
        let machine = Machine { target, threads, work_group_size, groups: limits.groups };
        let alternative = parent.and_then(|parent| parent.alternative);
        let (variants, assumptions) = self.subject(variants, alternative)?;
        let plans = variants.plans(&assumptions, machine, parent.map(|parent| &parent.plan))?;
        let mut entries = Vec::from_iter(plans.iter().map(|&plan| (alternative, plan)));
        // A plan that leaves the work-groups as they are suits any launch.
        if let (None, Some(&plan)) = (parent, plans.iter().find(|plan| plan.tiling.is_none())) {
            entries.extend((0..self.alternatives.len()).map(|number| (Some(number), plan)));
        }
        let ancestors = parent.map_or(&[][..], |parent| &parent.lineage);
        let candidate =
            |(number, (alternative, plan))| Candidate { alternative, plan, lineage: [ancestors, &[number]].concat() };
        Ok(entries.into_iter().enumerate().map(candidate).collect())
    }

    /// Has the first generation compiled, or only the plan that has won in an earlier run.
    fn plan(self: &Arc<Self>, variants: &KernelVariants) {
        let threads = self.device.description.limits.resident_items;
        let remembered = self.memory(variants).load(|lineage| {
            lineage.iter().try_fold(None, |parent: Option<Candidate>, &number| {
                self.generation(variants, parent.as_ref(), threads).ok()?.into_iter().nth(number.into()).map(Some)
            })
        });
        let Some(winner) = remembered else { return self.compile_generation(variants, None) };
        let _ = self.result.set(winner.and_then(|winner| self.compile(variants, &winner, |_| true).ok()?));
    }

    fn compile_generation(self: &Arc<Self>, variants: &KernelVariants, parent: Option<&Candidate>) {
        let candidates = self.generation(variants, parent, self.device.description.limits.resident_items);
        let state = &mut *lock(&self.state);
        for candidate in candidates.unwrap_or_default() {
            self.spawn(state, move |this, variants| {
                let is_new = |code| lock(&this.state).seen.insert(code);
                match this.compile(variants, &candidate, is_new) {
                    Ok(None) => {}
                    Ok(Some(compiled)) => {
                        let version = Contender { tuned: Some((candidate, compiled)), time: None, samples: 0 };
                        lock(&this.state).versions.push(version);
                    }
                    Err(error) => tracing::info!("a version with {} is left out: {error}", this.name(&candidate)),
                }
            });
        }
    }

    /// A plan's version, unless the hash of its code shows that it is not new.
    fn compile(
        &self,
        variants: &KernelVariants,
        &Candidate { alternative, ref plan, .. }: &Candidate,
        is_new: impl Fn(u64) -> bool + Sync,
    ) -> Result<Option<Arc<CompiledKernel>>> {
        static HASHER: LazyLock<std::hash::RandomState> = LazyLock::new(Default::default);
        let (variants, assumptions) = self.subject(variants, alternative)?;
        let compiled =
            variants.specialised(&assumptions, plan, |kernel| is_new(HASHER.hash_one((alternative, kernel))))?;
        Ok(compiled.map(|compiled| Arc::new(CompiledKernel { alternative, ..compiled })))
    }

    /// Ends the search at once with the plan that a number picks, however few threads that leaves. Its last two decimal
    /// digits pick a plan of the first generation, and any digits before them pick a change to that plan, from 1.
    pub(super) fn force(&self, number: usize) -> Result<()> {
        let variants = self.variants.upgrade().expect("it is being launched");
        let pick = |parent: Option<&Candidate>, number: usize| -> Result<_> {
            let candidates = self.generation(&variants, parent, 0)?;
            Ok(candidates.get(number % candidates.len().max(1)).cloned())
        };
        let mut chosen = pick(None, number % 100)?;
        if let Some(change) = (number / 100).checked_sub(1) {
            chosen = pick(chosen.as_ref(), change)?.or(chosen);
        }
        let compiled = chosen.map(|chosen| self.compile(&variants, &chosen, |_| true));
        let _ = self.result.set(compiled.transpose()?.flatten());
        Ok(())
    }
}
