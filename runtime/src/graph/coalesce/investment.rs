//! Decides when something is worth building, and builds it in the background.

use std::sync::{Arc, LazyLock, OnceLock};

use tracing::{Dispatch, dispatcher};

use super::{MODE, Mode};
use crate::base::{Result, contain, exit};
use crate::compile::background_pool;

/// The most jobs that are waiting or running. A program whose launches come in ever new orders would otherwise queue
/// compilations faster than they end, ahead of the tuner's.
const MOST_JOBS: usize = 8;

/// Each job keeps a clone until it ends, so the count of references tells how many there are.
static JOBS: LazyLock<Arc<()>> = LazyLock::new(Arc::default);

/// Something that takes long to build, and saves a little each time that it is used.
pub(super) struct Investment<T> {
    /// The savings that have been missed so far, as a share of the price.
    forgone: f64,
    /// The cell is there once building has begun. It stays empty if that fails.
    built: Option<Arc<OnceLock<T>>>,
}

impl<T> Default for Investment<T> {
    fn default() -> Self {
        Self { forgone: 0.0, built: None }
    }
}

impl<T: Send + Sync + 'static> Investment<T> {
    /// Returns the thing if it is ready. Otherwise notes that it would have saved this `share` of its price, and once
    /// those shares add up to one, starts the job that `prepare` returns.
    pub(super) fn get<Job>(&mut self, share: f64, prepare: impl FnOnce() -> Job) -> Option<&T>
    where
        Job: FnOnce() -> Result<T> + Send + 'static,
    {
        self.forgone += share;
        let is_due = || self.forgone >= 1.0 && Arc::strong_count(&JOBS) <= MOST_JOBS;
        if self.built.is_none() && (*MODE == Mode::Forced || is_due()) {
            let (cell, job) = (self.built.insert(Arc::default()).clone(), prepare());
            let build = move || match exit::postpone(job) {
                Ok(built) => _ = cell.set(built),
                Err(why) => tracing::info!("some launches are left apart: {why}"),
            };
            if *MODE == Mode::Forced {
                build();
            } else if let Some(pool) = background_pool() {
                let (subscriber, counted) = (dispatcher::get_default(Dispatch::clone), JOBS.clone());
                pool.spawn_fifo(move || {
                    contain(|| dispatcher::with_default(&subscriber, build));
                    drop(counted);
                });
            }
        }
        self.built.as_ref()?.get()
    }
}
