; What every module starts with. This is text because the C API of LLVM 19 cannot give a fence a scope.

@local_memory = external addrspace(3) global [0 x i8], align 16

define internal void @barrier.work_group() alwaysinline convergent {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

define internal void @barrier.sub_group() alwaysinline convergent {
  fence syncscope("wavefront") release
  call void @llvm.amdgcn.wave.barrier()
  fence syncscope("wavefront") acquire
  ret void
}

define internal void @fence.acq_rel.work_group() alwaysinline {
  fence syncscope("workgroup") acq_rel
  ret void
}

define internal void @fence.seq_cst.work_group() alwaysinline {
  fence syncscope("workgroup") seq_cst
  ret void
}

define internal void @fence.acq_rel.device() alwaysinline {
  fence syncscope("agent") acq_rel
  ret void
}

define internal void @fence.seq_cst.device() alwaysinline {
  fence syncscope("agent") seq_cst
  ret void
}

declare void @llvm.amdgcn.s.barrier()
declare void @llvm.amdgcn.wave.barrier()

; Every ROCm from 6.0 on loads version 5 of the code object.
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
