//! Launches: their limits and their parameters.

use std::ptr;
use std::sync::Arc;

use crate::device::{self, LOCAL_MEMORY, MOST_THREADS};
use crate::module::FUNCTIONS;
use crate::stream::Stream;
use crate::{Status, memory, require, status, violation, wavefront};

#[derive(Clone)]
pub(crate) struct Launch {
    function: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub local_memory: u32,
    /// Each parameter, in the low bytes of a word.
    pub words: Vec<u64>,
}

impl Launch {
    /// # Safety
    /// `params` has the address of each of the function's parameters.
    pub(crate) unsafe fn new(
        handle: usize,
        [grid, block]: [[u32; 3]; 2],
        local_memory: u32,
        params: *const *const u8,
        extra: usize,
    ) -> Result<Self, Status> {
        let (function, threads) = (FUNCTIONS.get(handle), block.iter().product::<u32>());
        require(extra == 0 && !params.is_null(), Status::InvalidValue)?;
        // The hardware counts the threads along each axis in 32 bits.
        let fits = |axis: usize| grid[axis].checked_mul(block[axis]).is_some_and(|threads| threads > 0);
        require((0..3).all(fits), Status::InvalidConfiguration)?;
        require(grid[0] <= i32::MAX as u32 && grid[1].max(grid[2]) <= u16::MAX.into(), Status::InvalidValue)?;
        require(
            local_memory + function.fixed_local_memory <= LOCAL_MEMORY && threads <= MOST_THREADS,
            Status::InvalidValue,
        )?;
        require(threads <= *function.program.threads.end(), Status::LaunchFailure)?;
        if threads < *function.program.threads.start() {
            violation("a block is smaller than its kernel was compiled for");
        }
        let read = |(index, param): (usize, &crate::jit::Param)| {
            let mut word = [memory::GARBAGE.0; 8];
            // SAFETY: by this function's contract.
            unsafe { ptr::copy_nonoverlapping(*params.add(index), word.as_mut_ptr(), param.size) };
            u64::from_le_bytes(word)
        };
        let words = function.program.params.iter().enumerate().map(read).collect();
        Ok(Self { function: handle, grid, block, local_memory, words })
    }

    /// Adds the launch to a stream, which holds `user` until the launch has ended.
    pub(crate) fn issue(mut self, stream: &Stream, user: Arc<impl Send + Sync + 'static>) -> Result<(), Status> {
        /// Any access to this address crashes.
        const NOWHERE: u64 = 1 << 62;
        let (function, mut on_host) = (FUNCTIONS.get(self.function), Vec::new());
        require(function.device == stream.device, Status::InvalidDevice)?;
        for (word, _) in self.words.iter_mut().zip(&function.program.params).filter(|(_, param)| param.is_address) {
            let found = memory::find(*word as usize).filter(|(it, _)| it.device.is_none_or(|it| it == stream.device));
            *word = found.as_ref().map_or(NOWHERE, |&(_, byte)| byte as u64);
            on_host.extend(found.filter(|(it, _)| it.device.is_none()).map(|(it, _)| it.bytes));
        }
        stream.add(move || {
            wavefront::run(&function.program, &self, device::width(function.device), &on_host);
            drop(user);
        });
        Ok(())
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleLaunchKernel(
    function: usize,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    local_memory: u32,
    stream: usize,
    params: *const *const u8,
    extra: usize,
) -> Status {
    let sizes = [[grid_x, grid_y, grid_z], [block_x, block_y, block_z]];
    // SAFETY: HIP has the same contract.
    let launch = unsafe { Launch::new(function, sizes, local_memory, params, extra) };
    status(|| launch?.issue(&Stream::get(stream), Arc::new(())))
}
