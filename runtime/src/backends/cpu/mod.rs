//! The `cpu` device: kernels in the host's own machine code, on the thread that issues them and a pool of helpers.

mod kernel;
mod pool;

use std::sync::{Arc, Mutex};
use std::{mem, thread};

use sycl_rs_codegen::cpu::Host;
use sycl_rs_codegen::ir::Kernel;
use sycl_rs_codegen::{Cancellation, Need};

use crate::backends::immediate::{ASPECTS, FaultSlots, Immediate};
use crate::base::{Aspect, Process, Result, compile_error, lock, setting};
use crate::driver::{
    Backend, Candidate, Candidates, Description, Dispatch, Driver, Dump, Executable, Identity, Limits, Obstacle, Param,
    Stream, own,
};
use crate::os;
use pool::{CpuKernel, Workers};

pub(super) fn discover() -> Result<Candidates, Obstacle> {
    let (host, threads) = (host()?, threads());
    let memory = os::memory_size().unwrap_or(isize::MAX as usize);
    let description = Description {
        identity: Identity {
            name: os::processor_name().unwrap_or_else(|| host.model().into()),
            vendor: "sycl-rs".into(),
            driver: format!("sycl-rs {}, with LLVM {}", env!("CARGO_PKG_VERSION"), host.llvm_version()),
            backend: Backend::Cpu,
        },
        aspects: [&[Aspect::Cpu, Aspect::Fp64, Aspect::Atomic64, Aspect::SubGroups][..], &ASPECTS].concat(),
        advice: Vec::new(),
        unmet: vec![Need::Ptx],
        sub_group_sizes: vec![4, 8, 16, 32, 64],
        limits: Limits {
            compute_units: threads,
            // Several groups each, so that the others can make up for a thread that is held up.
            resident_items: threads * 128,
            // The next three limits are as large as any GPU's, so that what runs on a GPU runs here.
            work_group_size: 1024,
            local_memory: 256 << 10,
            parameters: 4096,
            private_memory: Limits::PRIVATE_MEMORY,
            global_memory: memory,
            buffer_size: memory,
            groups: [i32::MAX as u32; 3],
            items: 1 << 48,
        },
        // A smaller launch is over in about the time that the analysis takes.
        analysed_from: 1 << 14,
        target: &sycl_rs_codegen::TargetInfo::HOST,
    };
    Ok(vec![Ok(Candidate::new(
        description,
        Cpu { host, threads, pool: Mutex::new((Process::current(), Arc::new(Workers::new(threads)))) },
    ))])
}

/// The processor, less the features in `SYCL_RS_CPU_WITHOUT`.
fn host() -> Result<Host, Obstacle> {
    let host = Host::detect().map_err(|why| Obstacle::new(why.to_string(), "Then run the program again"))?;
    let unwanted = setting::words("SYCL_RS_CPU_WITHOUT").unwrap_or_default();
    unwanted.split(',').map(str::trim).filter(|name| !name.is_empty()).try_fold(host, |host, name| {
        let reason =
            format!("SYCL_RS_CPU_WITHOUT has `{name}`, which is no optional feature of this kind of processor");
        host.without(name).ok_or_else(|| Obstacle::new(reason, "Use LLVM's names, such as `avx512f,fma`"))
    })
}

/// The number of threads to use, counted as rayon does.
fn threads() -> usize {
    let chosen = setting::words("RAYON_NUM_THREADS").and_then(|count| count.parse().ok());
    chosen.or(thread::available_parallelism().ok()).map_or(1, usize::from).min(rayon_core::max_num_threads())
}

struct Cpu {
    host: Host,
    threads: usize,
    /// The worker threads, and the process that has started them.
    pool: Mutex<(Process, Arc<Workers>)>,
}

impl Cpu {
    fn pool(&self) -> Arc<Workers> {
        let mut pool = lock(&self.pool);
        if pool.0.is_ancestor() {
            mem::forget(mem::replace(&mut *pool, (Process::current(), Arc::new(Workers::new(self.threads)))));
        }
        pool.1.clone()
    }
}

impl Driver for Cpu {
    fn load(&self, kernel: &mut Kernel, dump: Option<&Dump>) -> Result<Box<Executable>> {
        let program = kernel::load(kernel, &self.host, dump).map_err(compile_error)?;
        Ok(Box::new(Arc::new(CpuKernel::new(program, Cancellation::of(kernel)))))
    }

    fn stream(&self, _is_timed: bool) -> Result<Box<dyn Stream>> {
        let pool = self.pool();
        Ok(Box::new(Immediate::new(move |launch: &Dispatch, faults: &mut FaultSlots| {
            let params = launch.params.iter().map(|param| match *param {
                Param::Bits(bits) => bits,
                Param::Read(memory) | Param::Write(memory) => memory.start() as u64,
                Param::FaultFlag => (&raw mut faults.flags) as u64,
                Param::FaultRecord => (&raw mut faults.records) as u64,
            });
            // SAFETY: the runtime has made these parameters for this kernel and these groups, and holds their memory.
            unsafe { pool.run(own(launch.executable), params.collect(), launch.groups, launch.local_memory) }
        })))
    }
}
