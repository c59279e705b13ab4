//! Stands in for LLVM at link time.
//!
//! inkwell calls LLVM's C functions by name. Each one that we reach is defined here as a jump through a slot, and
//! [`bind`] fills the slots from a library opened at run time. If the linker reports an undefined `LLVM…` symbol, add
//! it to the list.

use std::sync::atomic::{AtomicUsize, Ordering};

use libloading::Library;

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("sycl-rs supports Linux on x86-64 and AArch64");

macro_rules! stubs {
    ($($(#[$only:meta])? $name:ident)*) => {
        $($(#[$only])?
        #[expect(non_snake_case)]
        mod $name {
            pub(super) static SLOT: super::AtomicUsize = super::AtomicUsize::new(0);

            // SAFETY: a tail jump leaves the arguments and the return address alone, whatever the signature is. LLVM
            // is only used with an `Llvm` in hand, which proves that the slot has been filled.
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                #[cfg(target_arch = "x86_64")]
                core::arch::naked_asm!("jmp qword ptr [rip + {}]", sym SLOT);
                #[cfg(target_arch = "aarch64")]
                core::arch::naked_asm!("adrp x16, {0}", "ldr x16, [x16, :lo12:{0}]", "br x16", sym SLOT);
            }
        })*

        static SLOTS: &[(&str, &AtomicUsize)] = &[$($(#[$only])? (stringify!($name), &$name::SLOT)),*];
    };
}

/// LLVM 19 lacks these, and is never asked for them.
const SINCE_20: [&str; 2] = ["LLVMGetSyncScopeID", "LLVMSetAtomicSyncScopeID"];

/// Points every stub into `library`, which must stay loaded. The error is the name of a function that it lacks.
pub(super) fn bind(library: &Library) -> Result<(), &'static str> {
    SLOTS.iter().try_for_each(|&(name, slot)| {
        // SAFETY: the address is only copied here. It is called with the signature that llvm-sys declares.
        match unsafe { library.get::<usize>(name) } {
            Ok(address) => slot.store(*address, Ordering::Relaxed),
            Err(_) if SINCE_20.contains(&name) => {}
            Err(_) => return Err(name),
        }
        Ok(())
    })
}

stubs! {
    LLVMAddAttributeAtIndex LLVMAddCallSiteAttribute LLVMAddFunction LLVMAddGlobal LLVMAddGlobalInAddressSpace
    LLVMAddIncoming LLVMAddModuleFlag LLVMAddNamedMetadataOperand LLVMAppendBasicBlockInContext LLVMArrayType
    LLVMBuildAddrSpaceCast LLVMBuildAlloca LLVMBuildAtomicCmpXchg LLVMBuildAtomicRMW LLVMBuildBinOp LLVMBuildBr
    LLVMBuildCall2 LLVMBuildCast LLVMBuildCondBr LLVMBuildExtractElement LLVMBuildExtractValue LLVMBuildFCmp
    LLVMBuildFNeg LLVMBuildFence LLVMBuildFreeze LLVMBuildGEP2 LLVMBuildICmp LLVMBuildInBoundsGEP2
    LLVMBuildInsertElement LLVMBuildLoad2 LLVMBuildPhi LLVMBuildRet LLVMBuildRetVoid LLVMBuildSelect
    LLVMBuildShuffleVector LLVMBuildStore LLVMBuildZExtOrBitCast LLVMCanValueUseFastMathFlags LLVMCloneModule
    LLVMConstInt LLVMConstNull LLVMConstPointerNull LLVMConstStringInContext2 LLVMConstVector LLVMContextCreate
    LLVMContextDispose LLVMContextSetDiagnosticHandler LLVMCopyStringRepOfTargetData LLVMCountParams
    LLVMCountStructElementTypes LLVMCreateBuilderInContext LLVMCreateDIBuilder LLVMCreateEnumAttribute
    LLVMCreateMemoryBufferWithMemoryRangeCopy LLVMCreateMessage LLVMCreatePassBuilderOptions LLVMCreateStringAttribute
    LLVMCreateTargetDataLayout LLVMCreateTargetMachine LLVMDIBuilderCreateCompileUnit LLVMDIBuilderCreateDebugLocation
    LLVMDIBuilderCreateFile LLVMDIBuilderCreateFunction LLVMDIBuilderCreateLexicalBlockFile
    LLVMDIBuilderCreateSubroutineType LLVMDIBuilderFinalize LLVMDebugMetadataVersion LLVMDisposeBuilder
    LLVMDisposeDIBuilder LLVMDisposeErrorMessage LLVMDisposeExecutionEngine LLVMDisposeMemoryBuffer LLVMDisposeMessage
    LLVMDisposeModule LLVMDisposePassBuilderOptions LLVMDisposeTargetData LLVMDisposeTargetMachine
    LLVMDoubleTypeInContext LLVMFloatTypeInContext LLVMFunctionType LLVMGetArrayLength LLVMGetBasicBlockParent
    LLVMGetBufferSize LLVMGetBufferStart LLVMGetDataLayoutStr LLVMGetDefaultTargetTriple LLVMGetDiagInfoDescription
    LLVMGetDiagInfoSeverity LLVMGetEnumAttributeKindForName LLVMGetErrorMessage LLVMGetFirstBasicBlock
    LLVMGetFirstFunction LLVMGetFirstInstruction LLVMGetFirstParam LLVMGetFirstUse LLVMGetHostCPUFeatures
    LLVMGetHostCPUName LLVMGetInlineAsm LLVMGetInsertBlock LLVMGetInstructionOpcode LLVMGetInstructionParent
    LLVMGetIntTypeWidth LLVMGetMDKindIDInContext LLVMGetMDNodeNumOperands LLVMGetMDNodeOperands LLVMGetMDString
    LLVMGetMetadata LLVMGetNamedFunction LLVMGetNextBasicBlock LLVMGetNextFunction LLVMGetNextInstruction
    LLVMGetNextParam LLVMGetNumOperands LLVMGetOperand LLVMGetParams LLVMGetPoison LLVMGetReturnType
    LLVMGetTargetFromTriple LLVMGetTargetMachineTriple LLVMGetTypeKind LLVMGetUser LLVMGetValueKind LLVMGetValueName2
    LLVMGetVectorSize LLVMGetVersion LLVMGlobalGetValueType LLVMHalfTypeInContext LLVMInitializeNVPTXAsmPrinter
    LLVMInitializeNVPTXTarget LLVMInitializeNVPTXTargetInfo LLVMInitializeNVPTXTargetMC LLVMInstructionEraseFromParent
    LLVMInt16TypeInContext LLVMInt1TypeInContext LLVMInt32TypeInContext LLVMInt64TypeInContext LLVMInt8TypeInContext
    LLVMIntTypeInContext LLVMIsABasicBlock LLVMIsAConstantArray LLVMIsAConstantDataArray LLVMIsAFunction
    LLVMIsAInstruction LLVMIsAMDNode LLVMIsAMDString LLVMIsConstant LLVMIsNull LLVMIsPoison LLVMIsUndef
    LLVMMDNodeInContext2 LLVMMDStringInContext2 LLVMMetadataAsValue LLVMMetadataReplaceAllUsesWith
    LLVMModuleCreateWithNameInContext LLVMOrcAbsoluteSymbols LLVMOrcCreateLLJIT LLVMOrcDisposeLLJIT
    LLVMOrcJITDylibDefine LLVMOrcLLJITAddObjectFile LLVMOrcLLJITGetMainJITDylib LLVMOrcLLJITLookup
    LLVMOrcLLJITMangleAndIntern LLVMPointerTypeInContext LLVMPositionBuilderAtEnd LLVMPositionBuilderBefore
    LLVMPrintModuleToString LLVMPrintTypeToString LLVMPrintValueToString LLVMReplaceAllUsesWith LLVMRunPasses
    LLVMSetAlignment LLVMSetCurrentDebugLocation2 LLVMSetDataLayout LLVMSetFastMathFlags LLVMSetFunctionCallConv
    LLVMSetGlobalConstant LLVMSetInitializer LLVMSetLinkage LLVMSetMetadata LLVMSetOrdering LLVMSetSubprogram
    LLVMSetTarget LLVMSetValueName2 LLVMStructTypeInContext LLVMTargetMachineEmitToMemoryBuffer LLVMTemporaryMDNode
    LLVMTypeOf LLVMValueAsBasicBlock LLVMValueAsMetadata LLVMValueIsBasicBlock LLVMVectorType LLVMVerifyModule
    LLVMVoidTypeInContext LLVMGetSyncScopeID LLVMSetAtomicSyncScopeID
    #[cfg(target_arch = "x86_64")] LLVMInitializeX86AsmParser
    #[cfg(target_arch = "x86_64")] LLVMInitializeX86AsmPrinter
    #[cfg(target_arch = "x86_64")] LLVMInitializeX86Disassembler
    #[cfg(target_arch = "x86_64")] LLVMInitializeX86Target
    #[cfg(target_arch = "x86_64")] LLVMInitializeX86TargetInfo
    #[cfg(target_arch = "x86_64")] LLVMInitializeX86TargetMC
    #[cfg(target_arch = "aarch64")] LLVMInitializeAArch64AsmParser
    #[cfg(target_arch = "aarch64")] LLVMInitializeAArch64AsmPrinter
    #[cfg(target_arch = "aarch64")] LLVMInitializeAArch64Disassembler
    #[cfg(target_arch = "aarch64")] LLVMInitializeAArch64Target
    #[cfg(target_arch = "aarch64")] LLVMInitializeAArch64TargetInfo
    #[cfg(target_arch = "aarch64")] LLVMInitializeAArch64TargetMC
}
