//! Runs a generated kernel after the passes, by the interpreter and in machine code.

use std::sync::LazyLock;

use super::generator::{COUNTER, INPUT, INPUT_LEN, OUTPUT, OUTPUT_LEN, number};
use crate::fault::RECORD_WORDS;
use crate::interpreter::{Argument, Buffer, Bytecode, Invocation};
use crate::ir::{Kernel, Source};
use crate::{Error, cpu, log};

/// The contents of the input. About one element in a thousand is no index into it.
pub(super) static INPUTS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mut random = fastrand::Rng::with_seed(1);
    (0..INPUT_LEN).map(|_| random.u32(..INPUT_LEN as u32 + 250)).collect()
});

/// All that a launch leaves.
#[derive(Debug, PartialEq)]
pub(super) struct Outcome {
    pub output: Vec<u32>,
    pub counter: u32,
    pub prints: u32,
    pub has_panicked: bool,
}

impl Default for Outcome {
    fn default() -> Self {
        Self { output: vec![0; OUTPUT_LEN as usize], counter: 0, prints: 0, has_panicked: false }
    }
}

/// The parameters that are writable memory, in the order in which `launch` hands that memory over.
const WRITABLE: [Source; 5] =
    [Source::WriteBuffer(OUTPUT), Source::WriteBuffer(COUNTER), Source::FaultFlag, Source::FaultRecord, Source::Log];

fn launch(kernel: &Kernel, run: impl FnOnce([&mut [u8]; 5]) -> Result<(), Error>) -> Result<Outcome, Error> {
    let (mut outcome, mut flag, mut record) = (Outcome::default(), 0_u32, [0_u64; RECORD_WORDS]);
    let mut log = vec![0_u64; if kernel.has_log() { log::SIZE / 8 } else { 1 }];
    run([
        bytemuck::cast_slice_mut(&mut outcome.output),
        bytemuck::bytes_of_mut(&mut outcome.counter),
        bytemuck::bytes_of_mut(&mut flag),
        bytemuck::cast_slice_mut(&mut record),
        bytemuck::cast_slice_mut(&mut log),
    ])?;
    Ok(Outcome { prints: log[0] as u32, has_panicked: flag != 0, ..outcome })
}

pub(super) fn interpret(kernel: &Kernel, groups: u32, range: u32) -> Result<Outcome, Error> {
    let arguments = &Vec::from_iter(kernel.params.iter().map(|param| match param.source {
        Source::ReadBuffer(INPUT) => Argument::Buffer(WRITABLE.len()),
        source if let Some(position) = WRITABLE.iter().position(|&it| it == source) => Argument::Buffer(position),
        source => Argument::Bits(number(source, range)),
    }));
    launch(kernel, |memory| {
        let input = Buffer::Read(bytemuck::cast_slice(&INPUTS));
        let buffers = &mut Vec::from_iter(memory.map(Buffer::Write).into_iter().chain([input]));
        let local_memory = kernel.local_memory() as usize;
        Bytecode::new(kernel).run(Invocation { groups: [1, 1, groups], local_memory, arguments, buffers }).map(drop)
    })
}

pub(super) fn execute(kernel: &Kernel, groups: u32, range: u32) -> Result<Outcome, Error> {
    #[derive(Clone)]
    #[repr(align(64))]
    struct Line(#[expect(dead_code, reason = "the kernel uses it")] [u8; cpu::ALIGN]);

    let image = cpu::compile(kernel, &cpu::Host::detect()?, None)?;
    // SAFETY: the image is this kernel's, for this processor.
    let code = unsafe { cpu::LinkedKernel::link(kernel, &image) }?;
    launch(kernel, |memory| {
        let addresses = memory.map(|bytes| bytes.as_mut_ptr() as u64);
        let params = Vec::from_iter(kernel.params.iter().map(|param| match param.source {
            Source::ReadBuffer(INPUT) => INPUTS.as_ptr() as u64,
            source if let Some(position) = WRITABLE.iter().position(|&it| it == source) => addresses[position],
            source => number(source, range),
        }));
        let mut scratch = vec![Line([0; cpu::ALIGN]); code.scratch(0).div_ceil(cpu::ALIGN)];
        // SAFETY: the lengths among the parameters are those of the memory, and the kernel was compiled for this range.
        unsafe { code.run(&params, scratch.as_mut_ptr().cast(), [0; 2], 0..groups) };
        Ok(())
    })
}
