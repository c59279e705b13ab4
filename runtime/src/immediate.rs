//! A stream for the devices that run on the host, whose work has finished by the time that it has been added.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use sycl_rs_codegen::fault::{RECORD_WORDS, Record};

use crate::driver::{Launch, Mark, Native, Stream, Stretch, own};
use crate::{Aspect, Error, Result, lock};

/// What any such device has, since all memory is the host's.
pub(crate) const ASPECTS: [Aspect; 5] = [
    Aspect::QueueProfiling,
    Aspect::UsmDeviceAllocations,
    Aspect::UsmHostAllocations,
    Aspect::UsmSharedAllocations,
    Aspect::UsmSystemAllocations,
];

/// Where a launch reports a panic.
pub(crate) struct FaultSlot {
    pub record: Record,
    pub flag: u32,
    /// What the sanitizer has found. It comes before any panic.
    pub hazard: Option<Error>,
}

pub(crate) struct Immediate<F> {
    run: F,
    /// That of the latest launch. It is taken before the next begins.
    fault: Mutex<Option<Result<Record>>>,
}

impl<F: Fn(&Launch, &mut FaultSlot) -> Result<()>> Immediate<F> {
    pub(crate) fn new(run: F) -> Self {
        Self { run, fault: Mutex::default() }
    }
}

impl<F: Fn(&Launch, &mut FaultSlot) -> Result<()> + Send + Sync + 'static> Stream for Immediate<F> {
    fn launch(&self, launch: &Launch) -> Result<()> {
        // An earlier part of the same launch may have panicked.
        let raised_earlier = lock(&self.fault).is_some();
        let mut slot = FaultSlot { record: [0; RECORD_WORDS], flag: raised_earlier.into(), hazard: None };
        (self.run)(launch, &mut slot)?;
        if (slot.flag != 0 || slot.hazard.is_some()) && !raised_earlier {
            *lock(&self.fault) = Some(slot.hazard.map_or(Ok(slot.record), Err));
        }
        Ok(())
    }

    fn copy(&self, _: Stretch, _: Stretch) -> Result<()> {
        unreachable!("the host copies its own memory")
    }

    fn zero(&self, _: Stretch) -> Result<()> {
        unreachable!("the host zeroes its own memory")
    }

    fn lend(&self, work: &mut dyn FnMut(Native)) -> Result<()> {
        work(Native::default());
        Ok(())
    }

    fn mark(&self) -> Result<Arc<dyn Mark>> {
        Ok(Arc::new(Instant::now()))
    }

    fn follow(&self, _: &Arc<dyn Mark>) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn take_fault(&self, _slot: usize) -> Result<Option<Record>> {
        lock(&self.fault).take().transpose()
    }
}

impl Mark for Instant {
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn is_reached(&self) -> bool {
        true
    }

    fn since(&self, other: &dyn Mark) -> Result<f64> {
        let other = *own::<Self>(other);
        Ok((*self - other).as_secs_f64() - (other - *self).as_secs_f64())
    }
}
