//! What the targets that go through LLVM share: finding the library, emitting its instructions, and running it.

mod arithmetic;
mod backend;
mod code;
mod diagnostics;
mod library;
mod signature;
mod simt;
mod stubs;
mod unroll;

pub(crate) use backend::{optimise, parse, refusal, write};
pub(crate) use code::{
    Code, Operand, attribute, built, instruction, lanes_of, module, relax, scalar_type, shaped, suffix,
};
pub(crate) use diagnostics::watched;
pub(crate) use library::{Llvm, load, load_for};
pub(crate) use signature::{GLOBAL, declare_kernel};
pub(crate) use simt::Translator;
pub(crate) use unroll::Hints;
