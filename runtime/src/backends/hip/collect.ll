; Runs after a graph, with a thread for each of its fault slots. If a slot's flag is raised, the thread lowers it, and moves
; the slot's record of 256 bytes to the stream's slot of the same rank.

define amdgpu_kernel void @collect(ptr addrspace(1) %flags, ptr addrspace(1) %records, ptr addrspace(1) %targets) {
  %rank = call i32 @llvm.amdgcn.workitem.id.y()
  %flag = getelementptr i32, ptr addrspace(1) %flags, i32 %rank
  %state = load i32, ptr addrspace(1) %flag
  %is_lowered = icmp eq i32 %state, 0
  br i1 %is_lowered, label %done, label %copy

copy:
  store i32 0, ptr addrspace(1) %flag
  %from = getelementptr <32 x i64>, ptr addrspace(1) %records, i32 %rank
  %to = getelementptr <32 x i64>, ptr addrspace(1) %targets, i32 %rank
  %record = load <32 x i64>, ptr addrspace(1) %from, align 8
  store <32 x i64> %record, ptr addrspace(1) %to, align 8
  br label %done

done:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.y()
