//! The `.file` and `.loc` directives, from which NVIDIA's tools know each instruction's line of Rust.
//!
//! Lowering has given the library's code the position of the call that leads to it, so there are no inlined frames.

use std::ffi::c_char;
use std::ptr;

use inkwell::llvm_sys::LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning;
use inkwell::llvm_sys::core::{LLVMAddModuleFlag, LLVMSetCurrentDebugLocation2, LLVMValueAsMetadata};
use inkwell::llvm_sys::debuginfo::*;
use inkwell::llvm_sys::prelude::{LLVMDIBuilderRef, LLVMMetadataRef};
use inkwell::values::AsValueRef;
use rustc_hash::FxHashMap;

use crate::ir::{Kernel, Location, Scalar};
use crate::llvm::Code;

/// Any other kind of emission marks the PTX as `debug`, for which the driver does not optimise.
const DIRECTIVES_ONLY: u32 = 3;

unsafe extern "C" {
    /// Declared as in llvm-sys, whose enum for `emission` lacks [`DIRECTIVES_ONLY`].
    #[rustfmt::skip]
    fn LLVMDIBuilderCreateCompileUnit(
        builder: LLVMDIBuilderRef,
        language: LLVMDWARFSourceLanguage,
        file: LLVMMetadataRef,
        producer: *const c_char,
        _: usize,
        is_optimised: i32,
        flags: *const c_char,
        _: usize,
        runtime: u32,
        split_name: *const c_char,
        _: usize,
        emission: u32,
        split_id: u32,
        splits_inlining: i32,
        is_for_profiling: i32,
        sysroot: *const c_char,
        _: usize,
        sdk: *const c_char,
        _: usize,
    ) -> LLVMMetadataRef;
}

pub(super) struct Lines {
    /// The kernel's own position, which stands in for instructions that have none.
    start: Location,
    /// The debug scope of each file.
    scopes: FxHashMap<&'static str, LLVMMetadataRef>,
}

impl Lines {
    /// Describes the function that `code` fills in.
    pub(super) fn new(code: &Code, kernel: &Kernel) -> Self {
        let (start, name, none) = (kernel.at, &kernel.name, c"".as_ptr());
        // SAFETY: each text comes with its length. The nodes belong to the context, and outlast the builder.
        unsafe {
            let (key, version) = ("Debug Info Version", code.constant(Scalar::U32, LLVMDebugMetadataVersion().into()));
            let (module, version) = (code.module.as_mut_ptr(), LLVMValueAsMetadata(version.as_value_ref()));
            LLVMAddModuleFlag(module, LLVMModuleFlagBehaviorWarning, key.as_ptr().cast(), key.len(), version);

            let builder = LLVMCreateDIBuilder(module);
            let file = |path: &str| LLVMDIBuilderCreateFile(builder, path.as_ptr().cast(), path.len(), none, 0);
            let (home, rust) = (file(start.file), LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageRust);
            #[rustfmt::skip]
            LLVMDIBuilderCreateCompileUnit(
                builder, rust, home, none, 0, 1, none, 0, 0, none, 0, DIRECTIVES_ONLY, 0, 0, 0, none, 0, none, 0,
            );
            let ty = LLVMDIBuilderCreateSubroutineType(builder, home, ptr::null_mut(), 0, 0);
            let (name, len, line) = (name.as_ptr().cast(), name.len(), start.line);
            let function =
                LLVMDIBuilderCreateFunction(builder, home, name, len, none, 0, home, line, ty, 0, 1, line, 0, 1);
            LLVMSetSubprogram(code.function.as_value_ref(), function);

            let mut scopes = FxHashMap::default();
            for Location { file: path, .. } in positions(kernel) {
                scopes
                    .entry(path)
                    .or_insert_with(|| LLVMDIBuilderCreateLexicalBlockFile(builder, function, file(path), 0));
            }
            LLVMDIBuilderFinalize(builder);
            LLVMDisposeDIBuilder(builder);
            Self { start, scopes }
        }
    }

    /// Gives this position to the instructions that follow.
    pub(super) fn enter(&self, code: &Code, at: Location) {
        let Location { file, line, column } = if at.line == 0 { self.start } else { at };
        // SAFETY: the scope and the builder are of one context.
        unsafe {
            let at =
                LLVMDIBuilderCreateDebugLocation(code.context.raw(), line, column, self.scopes[file], ptr::null_mut());
            LLVMSetCurrentDebugLocation2(code.builder.as_mut_ptr(), at);
        }
    }
}

/// The kernel's own, and that of each instruction.
pub(super) fn positions(kernel: &Kernel) -> Vec<Location> {
    let mut positions = vec![kernel.at];
    kernel.body.for_each_inst(|inst| positions.push(inst.at));
    positions
}
