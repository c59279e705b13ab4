//! Decides when something is worth building, and builds it in the background.

use std::sync::{Arc, OnceLock};

use tracing::{Dispatch, dispatcher};

use super::{MODE, Mode};
use crate::base::{Result, contain, exit};
use crate::compile::background_pool;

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
        if self.built.is_none() && (self.forgone >= 1.0 || *MODE == Mode::Forced) {
            let (cell, job) = (self.built.insert(Arc::default()).clone(), prepare());
            let build = move || match exit::postpone(job) {
                Ok(built) => _ = cell.set(built),
                Err(why) => tracing::info!("some launches are left apart: {why}"),
            };
            if *MODE == Mode::Forced {
                build();
            } else if let Some(pool) = background_pool() {
                let subscriber = dispatcher::get_default(Dispatch::clone);
                pool.spawn_fifo(move || _ = contain(|| dispatcher::with_default(&subscriber, build)));
            }
        }
        self.built.as_ref()?.get()
    }
}
