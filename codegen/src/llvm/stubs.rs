//! Stands in for LLVM at link time.
//!
//! inkwell calls LLVM's C functions by name. Each one that we reach is defined here as a jump through a slot, and
//! [`bind`] fills the slots from a library opened at run time. If the linker reports an undefined `LLVM…` symbol, add
//! it to the list.

use std::sync::atomic::{AtomicUsize, Ordering};

macro_rules! stubs {
    ($($name:ident)*) => {
        $(#[expect(non_snake_case)]
        mod $name {
            pub(super) static SLOT: super::AtomicUsize = super::AtomicUsize::new(0);

            // SAFETY: a tail jump leaves the arguments and the return address alone, whatever the signature is. LLVM
            // is only used with an `Llvm` in hand, which proves that the slot has been filled.
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                crate::os::jump_through!(SLOT)
            }
        })*

        static SLOTS: &[(&str, &AtomicUsize)] = &[$((stringify!($name), &$name::SLOT)),*];
    };
}

/// Only some versions have these, and the others are never asked for them.
const OPTIONAL: [&str; 4] =
    ["LLVMGetSyncScopeID", "LLVMSetAtomicSyncScopeID", "LLVMParseIRInContext", "LLVMParseIRInContext2"];

/// Points every stub to the address that `find` gives for its name. The error is the name of a function that has none.
pub(super) fn bind(find: impl Fn(&str) -> Option<usize>) -> Result<(), &'static str> {
    SLOTS.iter().try_for_each(|&(name, slot)| {
        match find(name) {
            Some(address) => slot.store(address, Ordering::Relaxed),
            None if OPTIONAL.contains(&name) => {}
            None => return Err(name),
        }
        Ok(())
    })
}

stubs! {
    LLVMAddAttributeAtIndex LLVMAddCallSiteAttribute LLVMAddFunction LLVMAddGlobal LLVMAddGlobalInAddressSpace
    LLVMAddIncoming LLVMAddModuleFlag LLVMAddNamedMetadataOperand LLVMAppendBasicBlockInContext LLVMArrayType
    LLVMBFloatTypeInContext LLVMBuildAddrSpaceCast LLVMBuildAlloca LLVMBuildAtomicCmpXchg LLVMBuildAtomicRMW
    LLVMBuildBinOp LLVMBuildBr LLVMBuildCall2 LLVMBuildCast LLVMBuildCondBr LLVMBuildExtractElement
    LLVMBuildExtractValue LLVMBuildFCmp LLVMBuildFNeg LLVMBuildFence LLVMBuildFreeze LLVMBuildGEP2 LLVMBuildICmp
    LLVMBuildInBoundsGEP2 LLVMBuildInsertElement LLVMBuildLoad2 LLVMBuildPhi LLVMBuildRet LLVMBuildRetVoid
    LLVMBuildSelect LLVMBuildShuffleVector LLVMBuildStore LLVMBuildZExtOrBitCast LLVMCanValueUseFastMathFlags
    LLVMCloneModule LLVMConstInt LLVMConstNull LLVMConstPointerNull LLVMConstStringInContext2 LLVMConstVector
    LLVMContextCreate LLVMContextDispose LLVMContextSetDiagnosticHandler LLVMCopyStringRepOfTargetData LLVMCountParams
    LLVMCountStructElementTypes LLVMCreateBuilderInContext LLVMCreateDIBuilder LLVMCreateEnumAttribute
    LLVMCreateMemoryBufferWithMemoryRangeCopy LLVMCreateMessage LLVMCreatePassBuilderOptions LLVMCreateStringAttribute
    LLVMCreateTargetData LLVMCreateTargetDataLayout LLVMCreateTargetMachine LLVMDIBuilderCreateCompileUnit
    LLVMDIBuilderCreateDebugLocation LLVMDIBuilderCreateFile LLVMDIBuilderCreateFunction
    LLVMDIBuilderCreateLexicalBlockFile LLVMDIBuilderCreateSubroutineType LLVMDIBuilderFinalize LLVMDebugMetadataVersion
    LLVMDisposeBuilder LLVMDisposeDIBuilder LLVMDisposeErrorMessage LLVMDisposeExecutionEngine LLVMDisposeMemoryBuffer
    LLVMDisposeMessage LLVMDisposeModule LLVMDisposePassBuilderOptions LLVMDisposeTargetData LLVMDisposeTargetMachine
    LLVMDoubleTypeInContext LLVMFloatTypeInContext LLVMFunctionType LLVMGetArrayLength LLVMGetBasicBlockParent
    LLVMGetBufferSize LLVMGetBufferStart LLVMGetDataLayoutStr LLVMGetDefaultTargetTriple LLVMGetDiagInfoDescription
    LLVMGetDiagInfoSeverity LLVMGetEnumAttributeKindForName LLVMGetErrorMessage LLVMGetFirstBasicBlock
    LLVMGetFirstFunction LLVMGetFirstInstruction LLVMGetFirstParam LLVMGetFirstUse LLVMGetHostCPUFeatures
    LLVMGetHostCPUName LLVMGetInlineAsm LLVMGetInsertBlock LLVMGetInstructionOpcode LLVMGetInstructionParent
    LLVMGetIntTypeWidth LLVMGetMDKindIDInContext LLVMGetMDNodeNumOperands LLVMGetMDNodeOperands LLVMGetMDString
    LLVMGetMetadata LLVMGetNamedFunction LLVMGetNamedGlobal LLVMGetNextBasicBlock LLVMGetNextFunction
    LLVMGetNextInstruction LLVMGetNextParam LLVMGetNumOperands LLVMGetOperand LLVMGetParams LLVMGetPoison
    LLVMGetReturnType LLVMGetSyncScopeID LLVMGetTargetFromTriple LLVMGetTargetMachineTriple LLVMGetTypeKind LLVMGetUser
    LLVMGetValueKind LLVMGetValueName2 LLVMGetVectorSize LLVMGetVersion LLVMGlobalGetValueType LLVMHalfTypeInContext
    LLVMInstructionEraseFromParent LLVMInt16TypeInContext LLVMInt1TypeInContext LLVMInt32TypeInContext
    LLVMInt64TypeInContext LLVMInt8TypeInContext LLVMIntTypeInContext LLVMIsABasicBlock LLVMIsAConstantArray
    LLVMIsAConstantDataArray LLVMIsAFunction LLVMIsAInstruction LLVMIsAMDNode LLVMIsAMDString LLVMIsConstant LLVMIsNull
    LLVMIsPoison LLVMIsUndef LLVMMDNodeInContext2 LLVMMDStringInContext2 LLVMMetadataAsValue
    LLVMMetadataReplaceAllUsesWith LLVMModuleCreateWithNameInContext LLVMOrcAbsoluteSymbols LLVMOrcCreateLLJIT
    LLVMOrcDisposeLLJIT LLVMOrcJITDylibDefine LLVMOrcLLJITAddObjectFile LLVMOrcLLJITGetMainJITDylib LLVMOrcLLJITLookup
    LLVMOrcLLJITMangleAndIntern LLVMParseIRInContext LLVMParseIRInContext2 LLVMPointerTypeInContext
    LLVMPositionBuilderAtEnd LLVMPositionBuilderBefore LLVMPrintModuleToString LLVMPrintTypeToString
    LLVMPrintValueToString LLVMReplaceAllUsesWith LLVMRunPasses LLVMSetAlignment LLVMSetAtomicSyncScopeID
    LLVMSetCurrentDebugLocation2 LLVMSetDataLayout LLVMSetFastMathFlags LLVMSetFunctionCallConv LLVMSetGlobalConstant
    LLVMSetInitializer LLVMSetLinkage LLVMSetMetadata LLVMSetOrdering LLVMSetSubprogram LLVMSetTarget LLVMSetValueName2
    LLVMStructTypeInContext LLVMTargetMachineEmitToMemoryBuffer LLVMTemporaryMDNode LLVMTypeOf LLVMValueAsBasicBlock
    LLVMValueAsMetadata LLVMValueIsBasicBlock LLVMVectorType LLVMVerifyModule LLVMVoidTypeInContext
}
